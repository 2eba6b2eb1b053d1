#include "h5boost/preload/call/call.h"

#include "base/memory.h"

static herr_t select_box(const struct hdf5_library *library, hid_t space, const uint64_t *start,
                         const struct shape *size)
{
    if (space < 0)
        return -1;
    return library->H5Sselect_hyperslab(space, ABI_SELECT_SET, start, NULL, size->dim, NULL);
}

int read_box_by_hdf5(const struct read *read, const struct box *box, const struct shape *array,
                     void *buffer)
{
    const struct hdf5_library *library = read->library;
    const uint64_t origin[MAX_RANK] = {0};

    struct read own = *read;
    own.memory_space = library->H5Screate_simple((int)array->rank, array->dim, NULL);
    own.file_space = library->calls.H5Dget_space(read->id);
    own.memory_type = library->calls.H5Dget_type(read->id);
    own.transfer_list = ABI_DEFAULT_LIST;
    own.buffer = buffer;

    bool has_failed =
        own.memory_type < 0 || select_box(library, own.memory_space, origin, &box->size) < 0 ||
        select_box(library, own.file_space, box->start, &box->size) < 0 || read_by_hdf5(&own) < 0;
    if (has_failed)
        (void)call_failed(&library->calls, "HDF5 cannot read it");

    if (own.memory_space >= 0 && library->calls.H5Sclose(own.memory_space) < 0)
        has_failed = true;
    if (own.file_space >= 0 && library->calls.H5Sclose(own.file_space) < 0)
        has_failed = true;
    if (own.memory_type >= 0 && library->calls.H5Tclose(own.memory_type) < 0)
        has_failed = true;
    return has_failed ? -1 : 0;
}

/* Cuts a box down to a large part of it that has at most so many elements. */
static void cut_down(struct shape *size, uint64_t elements)
{
    for (unsigned i = size->rank; i-- > 0;) {
        size->dim[i] = max_u64(1, min_u64(size->dim[i], elements));
        elements /= size->dim[i];
    }
}

int read_elements_by_hdf5(const struct read *read, const struct grid *grid, uint64_t number,
                          uint64_t elements)
{
    /* The count ends at a whole chunk. */
    uint64_t left = min_u64(elements, shape_elements(&grid->layout.chunk));
    void *unwanted = memory_untouched(left * grid->layout.element_bytes);
    int result = unwanted ? 0 : -1;

    while (result == 0 && left > 0) {
        struct box part;
        grid_box(grid, number, &part);
        cut_down(&part.size, left);
        result = read_box_by_hdf5(read, &part, &part.size, unwanted);
        left -= shape_elements(&part.size);
    }

    free(unwanted);
    return result;
}

hid_t read_memory_space(const struct read *read)
{
    const struct hdf5_library *library = read->library;
    if (space_is_id(read->memory_space))
        return library->H5Scopy(read->memory_space);

    hid_t space = read->file_space == ABI_SPACE_ALL ? library->calls.H5Dget_space(read->id)
                                                    : library->H5Scopy(read->file_space);
    if (space < 0 || read->memory_space == ABI_SPACE_ALL)
        return space;

    int64_t elements = library->H5Sget_select_npoints(space);
    bool is_block =
        read->memory_space == ABI_SPACE_BLOCK && hdf5_has_block_space(library_version(library));
    if (library->calls.H5Sclose(space) < 0 || elements < 0 || !is_block)
        return -1;
    return library->H5Screate_simple(1, &(hsize_t){(hsize_t)elements}, NULL);
}

int read_pack(const struct read *read, hid_t space, uint8_t *packed, size_t bytes)
{
    herr_t result =
        read->library->H5Dgather(space, read->buffer, read->memory_type, bytes, packed, NULL, NULL);
    return result < 0 ? -1 : 0;
}

static herr_t give_all(const void **bytes, size_t *size, void *context)
{
    const struct span *packed = context;

    *bytes = packed->bytes;
    *size = packed->size;
    return 0;
}

int read_unpack(const struct read *read, hid_t space, struct span packed)
{
    herr_t result =
        read->library->H5Dscatter(give_all, &packed, read->memory_type, space, read->buffer);
    return result < 0 ? -1 : 0;
}

bool read_corners(const struct read *read, struct corners *corners)
{
    const struct hdf5_library *library = read->library;
    hid_t space = read->file_space;

    return id_kind(space) == ID_DATASPACE && library->H5Iis_valid(space) > 0 &&
           library->H5Sget_select_npoints(space) > 0 &&
           library->calls.H5Sget_select_bounds(space, corners->first, corners->last) >= 0;
}

struct touch_search {
    const struct read *read;
    const struct grid *grid;
    bool asks_selection;
    touched_visitor visit;
    void *context;
};

static bool may_touch(const struct touch_search *search, const struct overlap *range)
{
    hsize_t first[MAX_RANK], last[MAX_RANK];
    for (unsigned i = 0; i < range->rank; i++) {
        first[i] = grid_start_along(search->grid, i, range->first[i]);
        last[i] = grid_start_along(search->grid, i, range->last[i] + 1) - 1;
    }

    const struct read *read = search->read;
    return !search->asks_selection ||
           read->library->H5Sselect_intersect_block(read->file_space, first, last) != 0;
}

/* By halves, since a few points may lie far apart. */
static void visit_range(const struct touch_search *search, struct overlap *range)
{
    if (!may_touch(search, range))
        return;

    unsigned axis = 0;
    while (axis < range->rank && range->first[axis] == range->last[axis])
        axis++;
    if (axis == range->rank) {
        search->visit(grid_number(&search->grid->counts, range->first), false, search->context);
        return;
    }

    uint64_t first = range->first[axis], last = range->last[axis];
    uint64_t middle = first + (last - first) / 2;
    range->last[axis] = middle;
    visit_range(search, range);

    range->first[axis] = middle + 1;
    range->last[axis] = last;
    visit_range(search, range);
    range->first[axis] = first;
}

/* Only the bounds have H5Soffset_simple's offset in them. */
static bool has_no_offset(const struct read *read, const struct box *bounds)
{
    const struct hdf5_library *library = read->library;
    const int64_t none[MAX_RANK] = {0};
    hsize_t first[MAX_RANK], last[MAX_RANK];

    hid_t copy = library->H5Scopy(read->file_space);
    if (copy < 0)
        return false;

    bool is_same = library->H5Soffset_simple(copy, none) >= 0 &&
                   library->calls.H5Sget_select_bounds(copy, first, last) >= 0 &&
                   memcmp(first, bounds->start, bounds->size.rank * sizeof *first) == 0;
    return library->calls.H5Sclose(copy) >= 0 && is_same;
}

/* Narrows the dataset's box. False if the read touches none of it, or will fail. */
static bool find_bounds(const struct read *read, struct box *box)
{
    const struct hdf5_library *library = read->library;
    hsize_t last[MAX_RANK];
    if (library->calls.H5Sget_simple_extent_dims(read->file_space, NULL, NULL) !=
            (int)box->size.rank ||
        library->calls.H5Sget_select_bounds(read->file_space, box->start, last) < 0)
        return false;

    for (unsigned i = 0; i < box->size.rank; i++) {
        last[i] = min_u64(last[i], box->size.dim[i] - 1);
        if (box->start[i] > last[i])
            return false;
        box->size.dim[i] = last[i] - box->start[i] + 1;
    }
    return true;
}

void read_each_chunk(const struct read *read, const struct grid *grid, touched_visitor visit,
                     void *context)
{
    struct box bounds = {.size = grid->layout.shape};
    bool has_selection = space_is_id(read->file_space);
    if (has_selection && !find_bounds(read, &bounds))
        return;

    struct overlap range;
    overlap_start(&range, grid, &bounds);
    if (overlap_chunks(&range) == 1) {
        visit(grid_number(&grid->counts, range.first), true, context);
        return;
    }

    bool asks_selection =
        has_selection && read->library->H5Sselect_intersect_block && has_no_offset(read, &bounds);
    visit_range(&(struct touch_search){read, grid, asks_selection, visit, context}, &range);
}

/* H5Dread_chunk moves as many bytes as the index says, even where there is no filter and the file
 * is damaged. 0 if that is not known. */
static uint64_t room_for_unfiltered(const struct read *read, const struct grid *grid,
                                    const hsize_t *start)
{
    const struct hdf5_library *library = read->library;
    unsigned skipped;
    uint64_t address, bytes;

    if (!library->H5Dget_chunk_info_by_coord ||
        library->H5Dget_chunk_info_by_coord(read->id, start, &skipped, &address, &bytes) < 0)
        return 0;
    return max_u64(bytes, grid->chunk_bytes);
}

static uint64_t room_for_filtered(const struct read *read, const struct grid *grid,
                                  const hsize_t *start)
{
    hsize_t bytes = 0;

    /* It fails for a chunk that was never written, which may be in the cache all the same. */
    if (read->library->calls.H5Dget_chunk_storage_size(read->id, start, &bytes) < 0)
        quiet_weigh_failure("");
    return quiet_has_kept_errors() ? 0 : max_u64(bytes, most_stored_bytes(&grid->layout));
}

/* A direct read evicts the chunk first. */
void evict_chunk(const struct read *read, const struct grid *grid, uint64_t number)
{
    if (quiet_has_kept_errors())
        return;

    struct box inside;
    uint64_t at[MAX_RANK];
    grid_box(grid, number, &inside);
    grid_place(&grid->counts, number, at);

    size_t bytes = grid->layout.filtered ? room_for_filtered(read, grid, inside.start)
                                         : room_for_unfiltered(read, grid, inside.start);
    void *unwanted = bytes > 0 ? memory_untouched(bytes) : NULL;

    uint32_t skipped;
    if (unwanted &&
        stored_read(&read->library->calls, read->id, &grid->layout, at, unwanted, &bytes, &skipped))
        error_clear();
    free(unwanted);
}

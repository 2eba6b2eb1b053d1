#include "by_value.h"

#include "base/memory.h"

#define BOX_BYTES MIB

/* A box whose variable-length values take more than this is halved. */
#define MOST_VALUE_BYTES (4 * MIB)
#define BYTES_PER_ALLOCATION 32

/* Of a dataset's elements in a box. A zeroed one is empty. */
struct read_box {
    void *elements;
    size_t count;
    struct arena values;
    uint64_t value_bytes;
    bool is_too_large;
};

/* One of `copy` and `files` is set, if the type may have references. */
struct visit {
    const struct dataset_pair *pair;
    struct copy *copy;
    const struct inventory_pair *files;
    hid_t type;
    const struct value_plan *plan;
    hid_t transfer;
};

/* The two dataspaces of a transfer. A box of rank 0 is a scalar's. */
struct spaces {
    hid_t in_memory, in_file;
};

static int select_box(hid_t id, const struct box *box, struct spaces *spaces)
{
    if (box->size.rank == 0)
        return 0;

    spaces->in_memory = h5_space(&box->size);
    spaces->in_file = store_select(id, box);
    return spaces->in_memory < 0 || spaces->in_file < 0 ? -1 : 0;
}

static void close_spaces(struct spaces *spaces)
{
    (void)h5_close(&spaces->in_memory);
    (void)h5_close(&spaces->in_file);
}

#define AUTO_SPACES __attribute__((cleanup(close_spaces))) struct spaces

static void *allocate_value(size_t bytes, void *context)
{
    struct read_box *read = context;

    read->value_bytes += bytes + BYTES_PER_ALLOCATION;
    read->is_too_large = read->count > 1 && read->value_bytes > MOST_VALUE_BYTES;
    return read->is_too_large ? NULL : arena_new(&read->values, bytes, 1);
}

static void leave_value(void *value, void *context)
{
    (void)value, (void)context;
}

static int fail_to_read(const struct box *box)
{
    struct shape start = box->size;
    for (unsigned i = 0; i < start.rank; i++)
        start.dim[i] = box->start[i];

    if (start.rank == 0)
        return h5_fail("cannot read it");
    return h5_fail("cannot read the %s elements at (%s), so a chunk there may be damaged",
                   label_shape(&box->size, "x").text, label_shape(&start, ", ").text);
}

/* Succeeds too if the box is too large. free_box is due even after a failure. */
static int read_box(const struct visit *visit, hid_t id, const struct box *box,
                    struct read_box *read)
{
    read->count = shape_elements(&box->size);
    read->elements = memory_new(read->count, visit->plan->bytes);

    AUTO_SPACES spaces = {H5S_ALL, H5S_ALL};
    if (!read->elements || select_box(id, box, &spaces))
        return -1;
    if (H5Pset_vlen_mem_manager(visit->transfer, allocate_value, read, leave_value, NULL) < 0)
        return h5_fail("cannot read it");

    if (H5Dread(id, visit->type, spaces.in_memory, spaces.in_file, visit->transfer,
                read->elements) >= 0)
        return 0;

    read->count = 0;
    return read->is_too_large && !error_status() ? 0 : fail_to_read(box);
}

static int free_box(const struct visit *visit, struct read_box *read)
{
    int result =
        read->elements ? elements_release_references(visit->plan, read->elements, read->count) : 0;

    free(read->elements);
    arena_free(&read->values);
    return result;
}

static int write_box(const struct visit *visit, const struct box *box, const struct read_box *read)
{
    hid_t id = visit->pair->copy.id;
    AUTO_SPACES spaces = {H5S_ALL, H5S_ALL};

    if (elements_map_references(visit->copy, visit->plan, read->elements, read->count) ||
        select_box(id, box, &spaces))
        return -1;
    if (H5Dwrite(id, visit->type, spaces.in_memory, spaces.in_file, visit->transfer,
                 read->elements) < 0)
        return h5_fail("cannot write its copy");
    return 0;
}

static int compare_with_copy(const struct visit *visit, const struct box *box,
                             const struct read_box *original)
{
    struct read_box copied = {0};
    int equal = read_box(visit, visit->pair->copy.id, box, &copied) ? -1 : 0;

    if (equal == 0 && !copied.is_too_large)
        equal = elements_equal(visit->files, visit->plan, original->elements, copied.elements,
                               original->count);
    if (free_box(visit, &copied) || equal < 0)
        return -1;
    return equal ? 0 : fail("the copy differs in its values");
}

static int visit_box(const struct visit *visit, const struct box *box);

/* NOLINTBEGIN(misc-no-recursion): each step halves the box */

static int visit_halves(const struct visit *visit, const struct box *box)
{
    unsigned axis = 0;
    while (box->size.dim[axis] == 1)
        axis++;

    struct box half = *box;
    half.size.dim[axis] /= 2;
    if (visit_box(visit, &half))
        return -1;

    half.start[axis] += half.size.dim[axis];
    half.size.dim[axis] = box->size.dim[axis] - half.size.dim[axis];
    return visit_box(visit, &half);
}

static int visit_box(const struct visit *visit, const struct box *box)
{
    uint64_t count = shape_elements(&box->size);
    if (count > 1 && capped_product(count, visit->plan->bytes) > 2 * BOX_BYTES)
        return visit_halves(visit, box);

    struct read_box read = {0};
    int result = read_box(visit, visit->pair->original.id, box, &read);
    if (result == 0 && !read.is_too_large)
        result = visit->copy ? write_box(visit, box, &read) : compare_with_copy(visit, box, &read);

    if (free_box(visit, &read) || result)
        return -1;
    return read.is_too_large ? visit_halves(visit, box) : 0;
}

/* NOLINTEND(misc-no-recursion) */

struct visit_in_box {
    const struct visit *visit;
    const struct box *box;
};

static int visit_part_in_chunk(void *context, uint64_t number)
{
    const struct visit_in_box *whole = context;
    const struct grid *grid = &whole->visit->pair->original.store.grid;
    struct overlap overlap = {.rank = grid_rank(grid)};
    struct box part;

    grid_place(&grid->counts, number, overlap.at);
    overlap_part(&overlap, grid, whole->box, &part);
    return visit_box(whole->visit, &part);
}

/* To read a hole, HDF5 would write a variable-length fill value into the file's heap, and so it
 * fails on a read-only file. The copy fills its own holes. */
static int visit_around_holes(const struct visit *visit, const struct box *box)
{
    const struct store *source = &visit->pair->original.store;
    const struct dataset *dataset = source->dataset;
    if (!dataset->type.variable_length || dataset->fill.kind != FILL_USER_DEFINED)
        return visit_box(visit, box);

    return chunk_set_each_in(&source->chunks, &source->grid, box, visit_part_in_chunk,
                             &(struct visit_in_box){visit, box});
}

/* Boxes are runs of the copy's chunks; where there are holes, single ones. */
static int visit_stored(const struct visit *visit, progress_listener listener)
{
    const struct store *source = &visit->pair->original.store;
    const struct dataset *copy = &visit->pair->copy.dataset;
    bool has_holes = source->chunks.count < grid_chunks(&source->grid);

    struct grid grid = visit->pair->copy.store.grid;
    if (!has_holes) {
        struct layout runs = layout_in_runs(&copy->layout, &grid.layout.chunk, BOX_BYTES);
        grid_make(&grid, &runs, NULL);
    }

    struct chunk_set boxes = chunk_set_all(&grid);
    int result = 0;
    if (copy->storage == STORAGE_CHUNKED || source->chunks.count == 0)
        result = chunk_set_project(&source->chunks, &source->grid, &grid, &boxes);

    uint64_t number = chunk_set_next(&boxes, 0);
    for (; number != NO_CHUNK && result == 0; number = chunk_set_next(&boxes, number + 1)) {
        struct box box;
        grid_box(&grid, number, &box);
        result = has_holes ? visit_around_holes(visit, &box) : visit_box(visit, &box);
        if (listener)
            listener(grid.chunk_bytes);
    }

    chunk_set_free(&boxes);
    return result;
}

/* Of one box, or for NULL of all that is stored. */
static int run_visit(struct visit *visit, const struct box *box, progress_listener listener)
{
    ARENA_SCOPE;
    const struct dataset_pair *pair = visit->pair;

    H5_AUTO hid_t stored_type = H5Dget_type(pair->original.id);
    H5_AUTO hid_t type = stored_type < 0 ? -1 : H5Tcopy(stored_type);
    H5_AUTO hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    if (type < 0 || transfer < 0)
        return h5_fail("cannot read its type");
    if (value_plan_make(type, &visit->plan) < 0)
        return -1;

    visit->type = type;
    visit->transfer = transfer;
    if (box)
        return visit_box(visit, box);
    if (dataset_pair_has_stores(pair))
        return visit_stored(visit, listener);
    return pair->surveyed->stored_bytes > 0 ? visit_box(visit, &(struct box){0}) : 0;
}

int copy_by_value(struct copy *copy, const struct dataset_pair *pair, progress_listener listener)
{
    if (run_visit(&(struct visit){.pair = pair, .copy = copy}, NULL, listener))
        return -1;

    /* Chunks that are only in the cache would not count toward its size. */
    if (pair->copy.dataset.storage == STORAGE_CHUNKED && H5Dflush(pair->copy.id) < 0)
        return h5_fail("cannot write its copy");
    return 0;
}

int compare_by_value(const struct inventory_pair *files, const struct dataset_pair *pair,
                     progress_listener listener)
{
    return run_visit(&(struct visit){.pair = pair, .files = files}, NULL, listener);
}

int compare_box(const struct dataset_pair *pair, const struct box *box)
{
    return run_visit(&(struct visit){.pair = pair}, box, NULL);
}

#include "contents/value_boxes.h"

#include "base/memory.h"
#include "rewrite/store.h"

#define BOX_BYTES MIB

/* A box whose variable-length values take more than this is halved. */
#define MOST_VALUE_BYTES (4 * MIB)
#define BYTES_PER_ALLOCATION 32

struct box_visit {
    const struct value_reader *reader;
    box_visitor each;
    void *context;
};

/* The two dataspaces of a transfer. A box that is the whole dataset needs none. */
struct spaces {
    hid_t in_memory, in_file;
};

static int select_box(const struct store *store, const struct box *box, struct spaces *spaces)
{
    if (shape_equal(&box->size, &store->dataset->layout.shape))
        return 0;

    spaces->in_memory = h5_space(&box->size);
    spaces->in_file = store_select(store->id, box);
    return spaces->in_memory < 0 || spaces->in_file < 0 ? -1 : 0;
}

static void close_spaces(struct spaces *spaces)
{
    (void)H5_CLOSE(&spaces->in_memory, &spaces->in_file);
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

int value_reader_open(struct value_reader *reader, const struct store *store)
{
    *reader = (struct value_reader){.store = store, .type = H5Tcopy(store->type)};
    if (reader->type < 0)
        return h5_fail("cannot read its type");
    if (value_plan_make(reader->type, &reader->plan) < 0)
        return -1;

    /* HDF5 takes longer over any list but its default one. */
    if (datatype_holds_addresses(&store->dataset->type))
        reader->transfer = H5Pcreate(H5P_DATASET_XFER);
    return reader->transfer < 0 ? h5_fail("cannot read its type") : 0;
}

int value_reader_close(struct value_reader *reader)
{
    return h5_close(&reader->transfer) | h5_close(&reader->type);
}

struct box_reading {
    const struct value_reader *reader;
    const struct box *box;
    struct read_box *read;
};

static int read_elements(void *context)
{
    const struct box_reading *reading = context;
    const struct value_reader *reader = reading->reader;
    struct read_box *read = reading->read;

    AUTO_SPACES spaces = {H5S_ALL, H5S_ALL};
    if (select_box(reader->store, reading->box, &spaces))
        return -1;
    if (reader->transfer != H5P_DEFAULT &&
        H5Pset_vlen_mem_manager(reader->transfer, allocate_value, read, leave_value, NULL) < 0)
        return h5_fail("cannot read it");

    if (H5Dread(reader->store->id, reader->type, spaces.in_memory, spaces.in_file, reader->transfer,
                read->elements) >= 0)
        return 0;

    read->count = 0;
    return read->is_too_large && !error_status() ? 0 : fail_to_read(reading->box);
}

int box_read(const struct value_reader *reader, const struct box *box, struct read_box *read)
{
    read->count = shape_elements(&box->size);
    read->elements = memory_new(read->count, reader->plan->bytes);
    if (!read->elements)
        return -1;
    return store_read_checked(reader->store, box, read_elements,
                              &(struct box_reading){reader, box, read});
}

int box_free(const struct value_reader *reader, struct read_box *read)
{
    int result = read->elements ? release_references(reader->plan, read->elements, read->count) : 0;

    free(read->elements);
    arena_free(&read->values);
    return result;
}

int box_write(const struct value_reader *reader, const struct box *box, const struct read_box *read,
              const struct store *other)
{
    AUTO_SPACES spaces = {H5S_ALL, H5S_ALL};
    if (select_box(other, box, &spaces))
        return -1;

    if (H5Dwrite(other->id, reader->type, spaces.in_memory, spaces.in_file, reader->transfer,
                 read->elements) < 0)
        return h5_fail("cannot write its copy");
    return 0;
}

static int visit_box(const struct box_visit *visit, const struct box *box);

/* NOLINTBEGIN(misc-no-recursion): each step halves the box */

static int visit_halves(const struct box_visit *visit, const struct box *box)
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

static int visit_box(const struct box_visit *visit, const struct box *box)
{
    uint64_t count = shape_elements(&box->size);
    if (count > 1 && capped_product(count, visit->reader->plan->bytes) > 2 * BOX_BYTES)
        return visit_halves(visit, box);

    struct read_box read = {0};
    int result = box_read(visit->reader, box, &read);
    if (result == 0 && !read.is_too_large)
        result = visit->each(visit->context, box, &read);

    if (box_free(visit->reader, &read) || result)
        return -1;
    return read.is_too_large ? visit_halves(visit, box) : 0;
}

/* NOLINTEND(misc-no-recursion) */

struct visit_in_box {
    const struct box_visit *visit;
    const struct box *box;
};

static int visit_part_in_chunk(void *context, uint64_t number)
{
    const struct visit_in_box *whole = context;
    const struct grid *grid = &whole->visit->reader->store->grid;
    struct overlap overlap = {.rank = grid_rank(grid)};
    struct box part;

    grid_place(&grid->counts, number, overlap.at);
    overlap_part(&overlap, grid, whole->box, &part);
    return visit_box(whole->visit, &part);
}

/* To read a hole, HDF5 would write a variable-length fill value into the file's heap, and so it
 * fails on a read-only file. */
static int visit_around_holes(const struct box_visit *visit, const struct box *box)
{
    const struct store *source = visit->reader->store;
    const struct dataset *dataset = source->dataset;
    if (!dataset->type.variable_length || dataset->fill.kind != FILL_USER_DEFINED)
        return visit_box(visit, box);

    return chunk_set_each_in(&source->chunks, &source->grid, box, visit_part_in_chunk,
                             &(struct visit_in_box){visit, box});
}

int values_visit_box(const struct value_reader *reader, const struct box *box, box_visitor each,
                     void *context)
{
    return visit_box(&(struct box_visit){reader, each, context}, box);
}

/* Boxes are runs of the target's chunks; where there are holes, single ones. */
int values_visit_stored(const struct value_reader *reader, const struct store *target,
                        box_visitor each, void *context, progress_listener listener)
{
    const struct box_visit visit = {reader, each, context};
    const struct store *source = reader->store;
    if (source->dataset->layout.shape.rank == 0)
        return source->chunks.count > 0 ? visit_box(&visit, &(struct box){0}) : 0;

    bool has_holes = source->chunks.count < grid_chunks(&source->grid);
    struct grid grid = target->grid;
    if (!has_holes) {
        struct layout runs =
            layout_in_runs(&target->dataset->layout, &grid.layout.chunk, BOX_BYTES);
        grid_make(&grid, &runs, NULL);
    }

    struct chunk_set boxes = chunk_set_all(&grid);
    int result = 0;
    if (target->dataset->storage == STORAGE_CHUNKED || source->chunks.count == 0)
        result = chunk_set_project(&source->chunks, &source->grid, &grid, &boxes);

    uint64_t number = chunk_set_next(&boxes, 0);
    for (; number != NO_CHUNK && result == 0; number = chunk_set_next(&boxes, number + 1)) {
        struct box box;
        grid_box(&grid, number, &box);
        result = has_holes ? visit_around_holes(&visit, &box) : visit_box(&visit, &box);
        if (listener)
            listener(grid.chunk_bytes);
    }

    chunk_set_free(&boxes);
    return result;
}

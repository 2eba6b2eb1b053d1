#include "h5rewrite/check/internal.h"

#include "dataset/input.h"

/* Boxes beyond those on the edges: so many, if they decode no more than this. */
#define MOST_INNER_BOXES 8
#define MOST_INNER_BYTES (16 * MIB)

#define MOST_BOX_BYTES MIB

struct sampling {
    const struct dataset_pair *pair;
    struct map taken; /* a set of the pairs of chunks that have been read, by a hash */
};

static uint64_t chunk_holding(const struct grid *grid, const uint64_t *element)
{
    uint64_t at[MAX_RANK];

    for (unsigned i = 0; i < grid_rank(grid); i++)
        at[i] = grid_place_along(grid, i, element[i]);
    return grid_number(&grid->counts, at);
}

/* Keeps the half that has the element, for as long as the box is too large. */
static void shrink_around(struct box *box, const uint64_t *element, uint64_t element_bytes)
{
    for (unsigned i = 0; i < box->size.rank; i++) {
        while (box->size.dim[i] > 1 &&
               shape_elements(&box->size) * element_bytes > MOST_BOX_BYTES) {
            uint64_t half = box->size.dim[i] / 2;
            bool is_in_second = element[i] >= box->start[i] + half;

            box->start[i] += is_in_second ? half : 0;
            box->size.dim[i] = is_in_second ? box->size.dim[i] - half : half;
        }
    }
}

/* Whether HDF5 is sure of a chunk's values: it leaves those of a hole undefined if it may not fill,
 * and from version 2 on refuses a chunk that lacks its padding. Gives 1, 0 or -1. */
static int hdf5_can_tell(const struct store *store, uint64_t number, const struct box *box)
{
    if (!chunk_set_has(&store->chunks, number))
        return store->dataset->layout.fills;
    if (!store_runs_filters(store) || !grid_box_is_partial(&store->grid, box) ||
        !hdf5_refuses_short_chunks(h5_built_version()))
        return 1;

    size_t end = 0;
    uint32_t skipped = 0;
    struct chunk_bundle bundle = {&number, 1, .ends = &end, .skipped = &skipped};
    struct coder coder = {0};
    int result = store_fetch(store, &bundle);

    struct span data = {bundle.bytes.bytes, end};
    if (result == 0)
        result = store_decode(store, &coder, number, skipped, &data);

    coder_free(&coder);
    buffer_free(&bundle.bytes);
    return result ? -1 : data.size == store->grid.chunk_bytes;
}

/* The box is what the element's old and new chunks share, so that each file decodes just one. */
static int check_around(struct sampling *sampling, const uint64_t *element)
{
    const struct grid *old_grid = &sampling->pair->original.store.grid;
    const struct grid *new_grid = &sampling->pair->copy.store.grid;
    uint64_t old_chunk = chunk_holding(old_grid, element);

    int is_new = set_add(&sampling->taken, mix64(old_chunk) + chunk_holding(new_grid, element));
    if (is_new <= 0)
        return is_new;

    struct box of_old, shared;
    struct overlap overlap = {.rank = grid_rank(new_grid)};
    grid_box(old_grid, old_chunk, &of_old);
    int can_tell = hdf5_can_tell(&sampling->pair->original.store, old_chunk, &of_old);
    if (can_tell <= 0)
        return can_tell;

    grid_place(&new_grid->counts, chunk_holding(new_grid, element), overlap.at);
    overlap_part(&overlap, new_grid, &of_old, &shared);

    shrink_around(&shared, element, old_grid->layout.element_bytes);
    return compare_box(sampling->pair, &shared);
}

/* An element of one of the stored chunks, by its index among them. */
static void choose_element(const struct store *store, uint64_t index, uint64_t random,
                           uint64_t *element)
{
    struct box box;

    grid_box(&store->grid, chunk_set_member(&store->chunks, index), &box);
    for (unsigned i = 0; i < box.size.rank; i++)
        element[i] = box.start[i] + mix64(random + i) % box.size.dim[i];
}

static int check_edges(struct sampling *sampling, uint64_t seed)
{
    const struct store *source = &sampling->pair->original.store;
    const struct shape *shape = &source->grid.layout.shape;
    uint64_t element[MAX_RANK] = {0};
    if (check_around(sampling, element))
        return -1;

    for (unsigned axis = 0; axis < shape->rank; axis++) {
        uint64_t random = mix64(seed + axis);
        choose_element(source, random % source->chunks.count, random, element);
        element[axis] = shape->dim[axis] - 1;
        if (check_around(sampling, element))
            return -1;
    }

    for (unsigned i = 0; i < shape->rank; i++)
        element[i] = shape->dim[i] - 1;
    return check_around(sampling, element);
}

static int check_inside(struct sampling *sampling, uint64_t seed)
{
    const struct store *source = &sampling->pair->original.store;
    uint64_t box_bytes = source->grid.chunk_bytes + sampling->pair->copy.store.grid.chunk_bytes;
    uint64_t boxes = max_u64(1, min_u64(MOST_INNER_BOXES, MOST_INNER_BYTES / box_bytes));

    for (uint64_t i = 0; i < boxes; i++) {
        uint64_t element[MAX_RANK] = {0};
        uint64_t random = mix64(~seed + i);
        choose_element(source, random % source->chunks.count, random, element);
        if (check_around(sampling, element))
            return -1;
    }
    return 0;
}

int check_sample(const struct dataset_pair *pair, uint64_t seed)
{
    if (pair->original.store.chunks.count == 0 ||
        input_missing_filter(&pair->original.dataset.filters))
        return 0;

    struct sampling sampling = {.pair = pair};
    int result = check_edges(&sampling, seed) || check_inside(&sampling, seed) ? -1 : 0;
    map_free(&sampling.taken);
    return result;
}

#include "chunkio/pieces.h"

#include "base/memory.h"

#include <string.h>

#define LEAST_POPULATED_BYTES (64 * KIB)

/* Of a list. Its numbers are row-major, over the axes up to the runs' own. */
struct selected_run {
    uint64_t chunk;
    uint64_t first, length; /* in the dataset */
    uint64_t buffer_offset;
};

/* A piece is made of boxes. */
struct piece_box {
    struct shape size;
    size_t chunk_offset;
    uint8_t *in_buffer;
};

struct box_walk {
    const struct pieces *pieces;
    const uint64_t *at;
    void (*visit)(struct box_walk *walk, const struct piece_box *box);

    /* For the visits. */
    const uint8_t *from;
    uint8_t *to;
    uint64_t elements;
    size_t first_byte, end_byte;
};

static bool is_listed(const struct pieces *pieces)
{
    return pieces->selection->kind != SELECT_REGULAR;
}

/* Whether its selected indices are evenly spaced. */
static bool is_even(const struct axis *axis)
{
    return axis->count == 1 || axis->block == 1;
}

static uint64_t number_up_to(const struct shape *shape, const uint64_t *at, unsigned last_axis)
{
    uint64_t number = 0;

    for (unsigned i = 0; i <= last_axis; i++)
        number = number * shape->dim[i] + at[i];
    return number;
}

static void place_up_to(const struct shape *shape, uint64_t number, unsigned last_axis,
                        uint64_t *at)
{
    for (unsigned i = last_axis + 1; i-- > 0;) {
        at[i] = number % shape->dim[i];
        number /= shape->dim[i];
    }
}

static const uint64_t *first_corner(const struct selection *selection, size_t item)
{
    return selection->list + item * selection->rank * (selection->kind == SELECT_BLOCKS ? 2 : 1);
}

static const uint64_t *last_corner(const struct selection *selection, size_t item)
{
    return first_corner(selection, item) + (selection->kind == SELECT_BLOCKS ? selection->rank : 0);
}

static unsigned last_differing_axis(const struct selection *selection)
{
    unsigned found = 0;

    for (size_t item = 1; item < selection->items; item++)
        for (unsigned i = found + 1; i < selection->rank; i++)
            if (first_corner(selection, item)[i] != first_corner(selection, 0)[i] ||
                last_corner(selection, item)[i] != last_corner(selection, 0)[i])
                found = i;
    return found;
}

/* One for each of the item's rows, and each chunk along that. */
static int add_runs(struct pieces *pieces, size_t item, size_t *capacity)
{
    const struct grid *grid = pieces->grid;
    const uint64_t *first = first_corner(pieces->selection, item);
    const uint64_t *last = last_corner(pieces->selection, item);
    unsigned axis = pieces->run_axis;

    struct overlap rows;
    for (unsigned i = 0; i <= axis; i++) {
        rows.at[i] = rows.first[i] = first[i];
        rows.last[i] = last[i];
    }

    do {
        for (rows.at[axis] = first[axis]; rows.at[axis] <= last[axis];) {
            uint64_t place[MAX_RANK];
            for (unsigned i = 0; i <= axis; i++)
                place[i] = grid_place_along(grid, i, rows.at[i]);

            uint64_t end = min_u64(last[axis] + 1, grid_start_along(grid, axis, place[axis] + 1));
            struct selected_run run = {.chunk = number_up_to(&grid->counts, place, axis),
                                       .first = number_up_to(&grid->layout.shape, rows.at, axis),
                                       .length = end - rows.at[axis]};
            if (ARRAY_APPEND(pieces->runs, pieces->run_count, *capacity, run))
                return -1;
            rows.at[axis] = end;
        }
    } while (overlap_step(&rows, axis));
    return 0;
}

static int by_first(const void *left, const void *right)
{
    const struct selected_run *a = left;
    const struct selected_run *b = right;

    return compare_u64(&a->first, &b->first);
}

static int by_chunk(const void *left, const void *right)
{
    const struct selected_run *a = left;
    const struct selected_run *b = right;

    return a->chunk != b->chunk ? compare_u64(&a->chunk, &b->chunk)
                                : compare_u64(&a->buffer_offset, &b->buffer_offset);
}

static int make_runs(struct pieces *pieces)
{
    const struct selection *selection = pieces->selection;
    size_t capacity = 0;

    pieces->run_axis = last_differing_axis(selection);
    selection_bounds(selection, pieces->bounds.start, &pieces->bounds.size);
    pieces->in_buffer = strides_of(&pieces->bounds.size, pieces->grid->layout.element_bytes);
    for (size_t item = 0; item < selection->items; item++)
        if (add_runs(pieces, item, &capacity))
            return -1;

    if (selection->kind == SELECT_BLOCKS)
        qsort(pieces->runs, pieces->run_count, sizeof *pieces->runs, by_first);

    uint64_t offset = 0;
    for (size_t i = 0; i < pieces->run_count; i++) {
        pieces->runs[i].buffer_offset = offset;
        offset += pieces->runs[i].length * pieces->in_buffer.bytes[pieces->run_axis];
    }

    qsort(pieces->runs, pieces->run_count, sizeof *pieces->runs, by_chunk);
    return 0;
}

int pieces_make(struct pieces *pieces, const struct grid *grid, const struct selection *selection,
                void *buffer, const struct strides *strides)
{
    /* Field by field, since clearing all of it would show in the time of a small read. */
    pieces->grid = grid;
    pieces->selection = selection;
    pieces->buffer = buffer;
    pieces->buffer_is_new = false;
    pieces->runs = NULL;
    pieces->run_count = 0;

    size_t packed_bytes = grid->layout.element_bytes;
    pieces->in_buffer.element_bytes = pieces->in_chunk.element_bytes = packed_bytes;
    for (unsigned i = selection->rank; i-- > 0;) {
        pieces->in_chunk.bytes[i] = grid->strides.bytes[i];
        if (is_listed(pieces))
            continue;

        const struct axis *axis = &selection->axis[i];
        if (axis->count > 1 && axis->block == 1)
            pieces->in_chunk.bytes[i] *= axis->stride;
        pieces->in_buffer.bytes[i] = strides ? strides->bytes[i] : packed_bytes;
        packed_bytes *= axis_length(axis);
    }
    return is_listed(pieces) ? make_runs(pieces) : 0;
}

void pieces_free(struct pieces *pieces)
{
    free(pieces->runs);
    pieces->runs = NULL;
}

/* The first whose chunk is not below that one. */
static const struct selected_run *find_run(const struct pieces *pieces, uint64_t chunk)
{
    size_t low = 0;
    size_t high = pieces->run_count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (pieces->runs[middle].chunk < chunk)
            low = middle + 1;
        else
            high = middle;
    }
    return pieces->runs + low;
}

/* Those that are walked each on its own: all, or those after the runs'. */
static unsigned first_plain_axis(const struct pieces *pieces)
{
    return is_listed(pieces) ? pieces->run_axis + 1 : 0;
}

static struct axis plain_axis(const struct pieces *pieces, unsigned i)
{
    if (!is_listed(pieces))
        return pieces->selection->axis[i];
    return (struct axis){pieces->bounds.start[i], 1, 1, pieces->bounds.size.dim[i]};
}

void pieces_first(const struct pieces *pieces, uint64_t *at)
{
    if (is_listed(pieces))
        place_up_to(&pieces->grid->counts, pieces->runs[0].chunk, pieces->run_axis, at);

    for (unsigned i = first_plain_axis(pieces); i < pieces->selection->rank; i++)
        at[i] = grid_place_along(pieces->grid, i, plain_axis(pieces, i).start);
}

bool pieces_next(const struct pieces *pieces, uint64_t *at)
{
    const struct grid *grid = pieces->grid;

    for (unsigned i = pieces->selection->rank; i-- > first_plain_axis(pieces);) {
        struct axis axis = plain_axis(pieces, i);
        uint64_t next = axis_from(&axis, grid_start_along(grid, i, at[i] + 1));

        at[i] = grid_place_along(grid, i, next == NO_SELECTED_INDEX ? axis.start : next);
        if (next != NO_SELECTED_INDEX)
            return true;
    }
    if (!is_listed(pieces))
        return false;

    const struct selected_run *run =
        find_run(pieces, number_up_to(&grid->counts, at, pieces->run_axis) + 1);
    if (run == pieces->runs + pieces->run_count)
        return false;

    place_up_to(&grid->counts, run->chunk, pieces->run_axis, at);
    return true;
}

/* The box has its sizes before that axis, and starts at those offsets. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each axis */
static void visit_from_axis(struct box_walk *walk, unsigned i, struct piece_box *box,
                            size_t chunk_offset, uint8_t *in_buffer)
{
    const struct pieces *pieces = walk->pieces;
    if (i == box->size.rank) {
        box->chunk_offset = chunk_offset;
        box->in_buffer = in_buffer;
        walk->visit(walk, box);
        return;
    }

    struct axis axis = plain_axis(pieces, i);
    uint64_t start = grid_start_along(pieces->grid, i, walk->at[i]);
    uint64_t end = axis_below(&axis, grid_start_along(pieces->grid, i, walk->at[i] + 1));

    for (uint64_t n = axis_below(&axis, start); n < end; n += box->size.dim[i]) {
        box->size.dim[i] = is_even(&axis) ? end - n : min_u64(end - n, axis.block - n % axis.block);
        visit_from_axis(walk, i + 1, box,
                        chunk_offset +
                            (axis_nth(&axis, n) - start) * pieces->grid->strides.bytes[i],
                        in_buffer + n * pieces->in_buffer.bytes[i]);
    }
}

static void visit_boxes(struct box_walk *walk)
{
    const struct pieces *pieces = walk->pieces;
    const struct grid *grid = pieces->grid;
    struct piece_box box;

    box.size.rank = pieces->selection->rank;
    if (!is_listed(pieces)) {
        visit_from_axis(walk, 0, &box, 0, pieces->buffer);
        return;
    }

    unsigned axis = pieces->run_axis;
    uint64_t chunk = number_up_to(&grid->counts, walk->at, axis);
    for (const struct selected_run *run = find_run(pieces, chunk);
         run < pieces->runs + pieces->run_count && run->chunk == chunk; run++) {
        uint64_t first[MAX_RANK];
        place_up_to(&grid->layout.shape, run->first, axis, first);

        size_t offset = 0;
        for (unsigned i = 0; i <= axis; i++) {
            box.size.dim[i] = i == axis ? run->length : 1;
            offset += (first[i] - grid_start_along(grid, i, walk->at[i])) * grid->strides.bytes[i];
        }
        visit_from_axis(walk, axis + 1, &box, offset, pieces->buffer + run->buffer_offset);
    }
}

static void count_box(struct box_walk *walk, const struct piece_box *box)
{
    walk->elements += shape_elements(&box->size);
}

uint64_t piece_elements(const struct pieces *pieces, const uint64_t *at)
{
    struct box_walk walk = {pieces, at, .visit = count_box};

    visit_boxes(&walk);
    return walk.elements;
}

static void populate_box(const struct pieces *pieces, const struct piece_box *box)
{
    size_t element_bytes = pieces->in_buffer.element_bytes;
    size_t bytes = shape_elements(&box->size) * element_bytes;
    if (bytes < LEAST_POPULATED_BYTES)
        return;

    struct strides dense = strides_of(&box->size, element_bytes);
    if (box_run_bytes(&pieces->in_buffer, &dense, &box->size) == bytes)
        memory_populate(box->in_buffer, bytes);
}

static void scatter_box(struct box_walk *walk, const struct piece_box *box)
{
    const struct pieces *pieces = walk->pieces;

    size_t end_byte = box->chunk_offset + pieces->in_chunk.element_bytes;
    for (unsigned i = 0; i < box->size.rank; i++)
        end_byte += (box->size.dim[i] - 1) * pieces->in_chunk.bytes[i];
    walk->first_byte = min_u64(walk->first_byte, box->chunk_offset);
    walk->end_byte = max_u64(walk->end_byte, end_byte);

    if (pieces->buffer_is_new)
        populate_box(pieces, box);
    box_copy(box->in_buffer, &pieces->in_buffer, walk->from + box->chunk_offset, &pieces->in_chunk,
             &box->size);
}

struct span piece_scatter(const struct pieces *pieces, const uint64_t *at, const uint8_t *chunk)
{
    struct box_walk walk = {pieces, at, scatter_box, .from = chunk, .first_byte = SIZE_MAX};

    visit_boxes(&walk);
    return (struct span){chunk + walk.first_byte, walk.end_byte - walk.first_byte};
}

static void gather_box(struct box_walk *walk, const struct piece_box *box)
{
    box_copy(walk->to + box->chunk_offset, &walk->pieces->in_chunk, box->in_buffer,
             &walk->pieces->in_buffer, &box->size);
}

void piece_gather(const struct pieces *pieces, const uint64_t *at, uint8_t *chunk)
{
    visit_boxes(&(struct box_walk){pieces, at, gather_box, .to = chunk});
}

static void fill_box(struct box_walk *walk, const struct piece_box *box)
{
    const struct strides *strides = &walk->pieces->in_buffer;

    box_fill(box->in_buffer, strides, &box->size, walk->from, strides->element_bytes);
}

void piece_fill(const struct pieces *pieces, const uint64_t *at, const void *value)
{
    visit_boxes(&(struct box_walk){pieces, at, fill_box, .from = value});
}

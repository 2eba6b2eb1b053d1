#include "chunkio/pieces.h"

#include "base/memory.h"

#include <string.h>

#define LEAST_POPULATED_BYTES (64 * KIB)

/* A piece is made of boxes. */
struct piece_box {
    struct shape size;
    size_t chunk_offset, buffer_offset;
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

static bool is_listed_axis(const struct pieces *pieces, unsigned i)
{
    return is_listed(pieces) && i >= pieces->list.first_axis && i <= pieces->list.last_axis;
}

/* Any but a listed one. */
static struct axis plain_axis(const struct pieces *pieces, unsigned i)
{
    if (!is_listed(pieces))
        return pieces->selection->axis[i];
    return (struct axis){pieces->list.bounds.start[i], 1, 1, pieces->list.bounds.size.dim[i]};
}

int pieces_make(struct pieces *pieces, const struct grid *grid, const struct selection *selection)
{
    /* Field by field, since clearing all of it would show in the time of a small read. */
    pieces->grid = grid;
    pieces->selection = selection;
    pieces->buffer_is_new = false;
    pieces->conversion = NULL;
    pieces->list.runs = NULL;

    pieces->in_chunk.element_bytes = grid->layout.element_bytes;
    for (unsigned i = 0; i < selection->rank; i++) {
        const struct axis *axis = &selection->axis[i];
        bool has_steps = !is_listed(pieces) && axis->count > 1 && axis->block == 1;
        pieces->in_chunk.bytes[i] = grid->strides.bytes[i] * (has_steps ? axis->stride : 1);
    }
    return is_listed(pieces) ? runs_make(&pieces->list, grid, selection) : 0;
}

void pieces_aim(struct pieces *pieces, void *buffer, size_t element_bytes,
                const struct strides *strides)
{
    pieces->buffer = buffer;
    pieces->in_buffer.element_bytes = element_bytes;

    for (unsigned i = pieces->selection->rank; i-- > 0;) {
        pieces->in_buffer.bytes[i] = strides ? strides->bytes[i] : element_bytes;
        if (!is_listed_axis(pieces, i)) {
            struct axis axis = plain_axis(pieces, i);
            element_bytes *= axis_length(&axis);
        } else if (i == pieces->list.last_axis) {
            element_bytes *= pieces->list.length;
        }
    }
}

void pieces_free(struct pieces *pieces)
{
    free(pieces->list.runs);
    pieces->list.runs = NULL;
}

/* The place of the next chunk along a plain axis that has a piece; or NO_SELECTED_INDEX. */
static uint64_t next_place(const struct pieces *pieces, unsigned i, uint64_t place)
{
    struct axis axis = plain_axis(pieces, i);
    uint64_t next = axis_from(&axis, grid_start_along(pieces->grid, i, place + 1));

    return next == NO_SELECTED_INDEX ? next : grid_place_along(pieces->grid, i, next);
}

static uint64_t first_place(const struct pieces *pieces, unsigned i)
{
    return grid_place_along(pieces->grid, i, plain_axis(pieces, i).start);
}

static uint64_t places_along(const struct pieces *pieces, unsigned i)
{
    struct axis axis = plain_axis(pieces, i);
    uint64_t place = first_place(pieces, i);
    if (axis.count == 1)
        return grid_place_along(pieces->grid, i, axis.start + axis.block - 1) - place + 1;

    uint64_t places = 0;
    for (; place != NO_SELECTED_INDEX; place = next_place(pieces, i, place))
        places++;
    return places;
}

uint64_t pieces_count(const struct pieces *pieces)
{
    uint64_t count = is_listed(pieces) ? pieces->list.chunks : 1;

    for (unsigned i = 0; i < pieces->selection->rank; i++)
        if (!is_listed_axis(pieces, i))
            count *= places_along(pieces, i);
    return count;
}

void pieces_first(const struct pieces *pieces, uint64_t *at)
{
    if (is_listed(pieces))
        runs_chunk_place(&pieces->list, pieces->grid, pieces->list.runs[0].chunk, at);

    for (unsigned i = 0; i < pieces->selection->rank; i++)
        if (!is_listed_axis(pieces, i))
            at[i] = first_place(pieces, i);
}

/* Along all the listed axes at once. After their last place they go back to the first. */
static bool step_listed(const struct pieces *pieces, uint64_t *at)
{
    const struct runs_of_list *list = &pieces->list;
    size_t next = runs_find(list, runs_chunk_number(list, pieces->grid, at) + 1);

    runs_chunk_place(list, pieces->grid, list->runs[next % list->count].chunk, at);
    return next < list->count;
}

static bool step_plain(const struct pieces *pieces, unsigned i, uint64_t *at)
{
    uint64_t next = next_place(pieces, i, at[i]);

    at[i] = next == NO_SELECTED_INDEX ? first_place(pieces, i) : next;
    return next != NO_SELECTED_INDEX;
}

bool pieces_next(const struct pieces *pieces, uint64_t *at)
{
    for (unsigned i = pieces->selection->rank; i-- > 0;)
        if (is_listed_axis(pieces, i) ? i == pieces->list.last_axis && step_listed(pieces, at)
                                      : step_plain(pieces, i, at))
            return true;
    return false;
}

/* The box has all its sizes but along the last listed axis. */
static void visit_runs(struct box_walk *walk, struct piece_box *box)
{
    const struct pieces *pieces = walk->pieces;
    const struct runs_of_list *list = &pieces->list;
    size_t chunk_offset = box->chunk_offset, buffer_offset = box->buffer_offset;
    uint64_t chunk = runs_chunk_number(list, pieces->grid, walk->at);

    for (const struct selected_run *run = list->runs + runs_find(list, chunk);
         run < list->runs + list->count && run->chunk == chunk; run++) {
        box->size.dim[list->last_axis] = run->length;
        box->chunk_offset = chunk_offset + run->chunk_offset;
        box->buffer_offset =
            buffer_offset + run->preceding * pieces->in_buffer.bytes[list->last_axis];
        walk->visit(walk, box);
    }
}

/* The box has its sizes before that axis, and starts at those offsets. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each axis */
static void visit_from_axis(struct box_walk *walk, unsigned i, struct piece_box *box,
                            size_t chunk_offset, size_t buffer_offset)
{
    const struct pieces *pieces = walk->pieces;
    for (; i < box->size.rank && is_listed_axis(pieces, i); i++)
        box->size.dim[i] = 1;

    if (i == box->size.rank) {
        box->chunk_offset = chunk_offset;
        box->buffer_offset = buffer_offset;
        if (is_listed(pieces))
            visit_runs(walk, box);
        else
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
                        buffer_offset + n * pieces->in_buffer.bytes[i]);
    }
}

static void visit_boxes(struct box_walk *walk)
{
    struct piece_box box;

    box.size.rank = walk->pieces->selection->rank;
    visit_from_axis(walk, 0, &box, 0, 0);
}

/* In the conversion's floating-point environment, if there is one. */
static void visit_converting(struct box_walk *walk)
{
    const struct conversion *conversion = walk->pieces->conversion;
    fenv_t own;
    bool is_set = conversion && fegetenv(&own) == 0 && fesetenv(&conversion->environment) == 0;

    visit_boxes(walk);
    if (is_set)
        (void)fesetenv(&own);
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
        memory_populate(pieces->buffer + box->buffer_offset, bytes);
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

    uint8_t *to = pieces->buffer + box->buffer_offset;
    const uint8_t *from = walk->from + box->chunk_offset;
    if (pieces->conversion)
        box_convert(to, &pieces->in_buffer, from, &pieces->in_chunk, &box->size,
                    pieces->conversion);
    else
        box_copy(to, &pieces->in_buffer, from, &pieces->in_chunk, &box->size);
}

struct span piece_scatter(const struct pieces *pieces, const uint64_t *at, const uint8_t *chunk)
{
    struct box_walk walk = {pieces, at, scatter_box, .from = chunk, .first_byte = SIZE_MAX};

    visit_converting(&walk);
    return (struct span){chunk + walk.first_byte, walk.end_byte - walk.first_byte};
}

static void gather_box(struct box_walk *walk, const struct piece_box *box)
{
    const struct pieces *pieces = walk->pieces;

    box_copy(walk->to + box->chunk_offset, &pieces->in_chunk, pieces->buffer + box->buffer_offset,
             &pieces->in_buffer, &box->size);
}

void piece_gather(const struct pieces *pieces, const uint64_t *at, uint8_t *chunk)
{
    visit_boxes(&(struct box_walk){pieces, at, gather_box, .to = chunk});
}

static void fill_box(struct box_walk *walk, const struct piece_box *box)
{
    static const struct strides no_steps;
    const struct pieces *pieces = walk->pieces;
    const struct strides *strides = &pieces->in_buffer;
    uint8_t *to = pieces->buffer + box->buffer_offset;

    if (pieces->conversion)
        box_convert(to, strides, walk->from, &no_steps, &box->size, pieces->conversion);
    else
        box_fill(to, strides, &box->size, walk->from, strides->element_bytes);
}

void piece_fill(const struct pieces *pieces, const uint64_t *at, const void *value)
{
    visit_converting(&(struct box_walk){pieces, at, fill_box, .from = value});
}

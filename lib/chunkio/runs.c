#include "chunkio/runs.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

struct cutting {
    struct runs_of_list *list;
    const struct grid *grid;
    size_t capacity;

    /* The latest chunk, which most runs share with the one before. */
    uint64_t place[MAX_RANK], start[MAX_RANK], end[MAX_RANK];
};

static const uint64_t *first_corner(const struct selection *selection, size_t item)
{
    return selection->list + item * selection->rank * (selection->kind == SELECT_BLOCKS ? 2 : 1);
}

static const uint64_t *last_corner(const struct selection *selection, size_t item)
{
    return first_corner(selection, item) + (selection->kind == SELECT_BLOCKS ? selection->rank : 0);
}

static bool items_differ_along(const struct selection *selection, unsigned axis)
{
    for (size_t item = 1; item < selection->items; item++)
        if (first_corner(selection, item)[axis] != first_corner(selection, 0)[axis] ||
            last_corner(selection, item)[axis] != last_corner(selection, 0)[axis])
            return true;
    return false;
}

static void find_listed_axes(struct runs_of_list *list, const struct selection *selection)
{
    list->first_axis = 0;
    list->last_axis = selection->rank - 1;

    while (list->last_axis > 0 && !items_differ_along(selection, list->last_axis))
        list->last_axis--;
    while (list->first_axis < list->last_axis && !items_differ_along(selection, list->first_axis))
        list->first_axis++;
}

static uint64_t listed_number(const struct runs_of_list *list, const struct shape *shape,
                              const uint64_t *at)
{
    uint64_t number = 0;

    for (unsigned i = list->first_axis; i <= list->last_axis; i++)
        number = number * shape->dim[i] + at[i];
    return number;
}

uint64_t runs_chunk_number(const struct runs_of_list *list, const struct grid *grid,
                           const uint64_t *at)
{
    return listed_number(list, &grid->counts, at);
}

void runs_chunk_place(const struct runs_of_list *list, const struct grid *grid, uint64_t number,
                      uint64_t *at)
{
    for (unsigned i = list->last_axis + 1; i-- > list->first_axis;) {
        at[i] = number % grid->counts.dim[i];
        number /= grid->counts.dim[i];
    }
}

/* From that element, up to the last index or the chunk's end. For now, `preceding` is the element's
 * own number. */
static struct selected_run run_from(struct cutting *cutting, const uint64_t *at, uint64_t last)
{
    const struct runs_of_list *list = cutting->list;
    const struct grid *grid = cutting->grid;
    uint64_t offset = 0;

    for (unsigned i = list->first_axis; i <= list->last_axis; i++) {
        if (at[i] < cutting->start[i] || at[i] >= cutting->end[i]) {
            cutting->place[i] = grid_place_along(grid, i, at[i]);
            cutting->start[i] = grid_start_along(grid, i, cutting->place[i]);
            cutting->end[i] = grid_start_along(grid, i, cutting->place[i] + 1);
        }
        offset += (at[i] - cutting->start[i]) * grid->strides.bytes[i];
    }

    return (struct selected_run){
        .chunk = runs_chunk_number(list, grid, cutting->place),
        .chunk_offset = offset,
        .length = min_u64(last + 1, cutting->end[list->last_axis]) - at[list->last_axis],
        .preceding = listed_number(list, &grid->layout.shape, at),
    };
}

/* Joins it to the one before, if it goes on from there. */
static int add_run(struct cutting *cutting, struct selected_run run)
{
    struct runs_of_list *list = cutting->list;
    struct selected_run *before = list->count > 0 ? &list->runs[list->count - 1] : NULL;
    size_t step = cutting->grid->strides.bytes[list->last_axis];

    if (before && before->chunk == run.chunk &&
        before->preceding + before->length == run.preceding &&
        before->chunk_offset + before->length * step == run.chunk_offset) {
        before->length += run.length;
        return 0;
    }

    /* Not memory_reserve, which would touch all the room that it adds. */
    if (list->count == cutting->capacity) {
        struct selected_run *runs = reallocarray(list->runs, 2 * list->count, sizeof *runs);
        if (!runs) {
            error_out_of_memory();
            return -1;
        }
        list->runs = runs;
        cutting->capacity *= 2;
    }
    list->runs[list->count++] = run;
    return 0;
}

/* One for each of the item's rows, and each chunk along that. */
static int add_item(struct cutting *cutting, const uint64_t *first, const uint64_t *last)
{
    unsigned first_axis = cutting->list->first_axis, axis = cutting->list->last_axis;
    struct overlap rows;
    for (unsigned i = 0; i <= axis; i++) {
        rows.at[i] = rows.first[i] = first[i];
        rows.last[i] = i < first_axis ? first[i] : last[i];
    }

    do {
        for (rows.at[axis] = first[axis]; rows.at[axis] <= last[axis];) {
            struct selected_run run = run_from(cutting, rows.at, last[axis]);
            if (add_run(cutting, run))
                return -1;
            rows.at[axis] += run.length;
        }
    } while (overlap_step(&rows, axis));
    return 0;
}

/* Of the runs' chunks, or else of what precedes them. */
static uint64_t key_of(const struct selected_run *run, bool by_chunk)
{
    return by_chunk ? run->chunk : run->preceding;
}

/* By radix, which keeps the order of equals and takes one pass for most grids. */
static int sort_runs(struct runs_of_list *list, bool by_chunk)
{
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

    uint64_t used_bits = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < list->count; i++) {
        used_bits |= key_of(&list->runs[i], by_chunk);
        is_sorted &=
            i == 0 || key_of(&list->runs[i - 1], by_chunk) <= key_of(&list->runs[i], by_chunk);
    }
    if (is_sorted)
        return 0;

    struct selected_run *other = memory_untouched(list->count * sizeof *other);
    size_t *starts = memory_untouched((DIGITS + 1) * sizeof *starts);
    int result = other && starts ? 0 : -1;

    for (unsigned shift = 0; result == 0 && shift < 64 && used_bits >> shift; shift += DIGIT_BITS) {
        struct selected_run *runs = list->runs;
        memset(starts, 0, (DIGITS + 1) * sizeof *starts);
        for (size_t i = 0; i < list->count; i++)
            starts[(key_of(&runs[i], by_chunk) >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < list->count; i++)
            other[starts[(key_of(&runs[i], by_chunk) >> shift) % DIGITS]++] = runs[i];

        list->runs = other;
        other = runs;
    }

    free(starts);
    free(other);
    return result;
}

int runs_make(struct runs_of_list *list, const struct grid *grid, const struct selection *selection)
{
    struct cutting cutting = {list, grid, .capacity = selection->items};
    *list = (struct runs_of_list){.runs = memory_untouched(selection->items * sizeof *list->runs)};
    if (!list->runs)
        return -1;

    find_listed_axes(list, selection);
    selection_bounds(selection, list->bounds.start, &list->bounds.size);
    for (size_t item = 0; item < selection->items; item++)
        if (add_item(&cutting, first_corner(selection, item), last_corner(selection, item)))
            return -1;

    if (selection->kind == SELECT_BLOCKS && sort_runs(list, false))
        return -1;
    for (size_t i = 0; i < list->count; i++) {
        list->runs[i].preceding = list->length;
        list->length += list->runs[i].length;
    }

    if (sort_runs(list, true))
        return -1;
    for (size_t i = 0; i < list->count; i++)
        list->chunks += i == 0 || list->runs[i].chunk != list->runs[i - 1].chunk;
    return 0;
}

size_t runs_find(const struct runs_of_list *list, uint64_t chunk)
{
    size_t low = 0;
    size_t high = list->count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->runs[middle].chunk < chunk)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

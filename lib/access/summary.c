/* What a recording's accesses come to as a whole. */
#include "access/summary.h"

#include "access/visit.h"
#include "base/memory.h"

#define KINDS 32 /* of window that are told apart */
#define LOOKED_AT 200000
#define MOST_PAINTED ((uint64_t)1 << 31)

struct kind {
    struct pattern pattern;
    uint64_t last[MAX_RANK], row_steps, column_steps, elements;
};

/* Counts the steps to a neighbouring window, as a tiling makes them. */
static void note_step(struct kind *kind, const uint64_t *start)
{
    const struct shape *window = &kind->pattern.window;
    unsigned first = 0, last = window->rank;
    while (first < last && start[first] == kind->last[first])
        first++;
    while (last > first && start[last - 1] == kind->last[last - 1])
        last--;
    if (first < last && kind->pattern.limit) {
        /* A step along one axis alone shows which axis is fastest only if a later one could have
         * moved. */
        bool later_could = false;
        for (unsigned i = last; i < window->rank; i++)
            later_could |= window->dim[i] < kind->pattern.shape.dim[i];
        bool onward = start[first] > kind->last[first] &&
                      start[first] - kind->last[first] <= 2 * window->dim[first];
        kind->column_steps += onward && last == first + 1 && later_could;
        kind->row_steps += onward && last == first + 1 && !later_could;
    }
    for (unsigned i = 0; i < window->rank; i++)
        kind->last[i] = start[i];
}

static int by_elements(const void *left, const void *right)
{
    const struct kind *a = left, *b = right;
    return (a->elements < b->elements) - (a->elements > b->elements);
}

static void note_access(struct kind *kinds, size_t *count, const struct access *access,
                        const struct shape *shape)
{
    uint64_t start[MAX_RANK];
    struct shape window;
    size_t i = 0;
    selection_bounds(&access->selection, start, &window);
    while (i < *count && (kinds[i].pattern.operation != access->operation ||
                          !shape_equal(&kinds[i].pattern.window, &window)))
        i++;
    if (i == KINDS)
        return;
    if (i == *count)
        kinds[(*count)++].pattern =
            (struct pattern){.operation = access->operation, .shape = *shape, .window = window};
    note_step(&kinds[i], start);
    kinds[i].pattern.limit++;
    kinds[i].elements = min_u64(MAX_SIZE, kinds[i].elements + access->selection.elements +
                                              1000); /* a call costs as much as so many */
}

int recording_patterns(struct recording *recording, uint64_t seed, struct pattern *patterns,
                       size_t most)
{
    struct source *source = &recording->source;
    struct kind *kinds = memory_new(KINDS, sizeof *kinds);
    const struct access *access;
    uint64_t seen = 0;
    size_t count = 0;
    int result = kinds ? source->rewind(source) : -1;
    while (result >= 0 && seen < LOOKED_AT && (result = source->next(source, &access)) > 0)
        if (access->operation <= OP_WRITE && ++seen)
            note_access(kinds, &count, access, &recording->dataset.layout.shape);
    if (result >= 0)
        qsort(kinds, count, sizeof *kinds, by_elements);
    for (size_t i = 0; result >= 0 && i < min_u64(count, most); i++) {
        struct kind *kind = &kinds[i];
        patterns[i] = kind->pattern;
        patterns[i].order = 2 * (kind->row_steps + kind->column_steps + 1) < kind->pattern.limit
                                ? ORDER_RANDOM
                            : kind->column_steps > kind->row_steps ? ORDER_COLMAJ
                                                                   : ORDER_ROWMAJ;
        patterns[i].limit = max_u64(
            1, (uint64_t)((double)kind->pattern.limit * (double)source->length / (double)seen));
        patterns[i].seed = seed;
    }
    free(kinds);
    return result < 0 ? -1 : (int)min_u64(count, most);
}

struct canvas {
    const struct shape *shape;
    uint64_t *bits, painted;
};

static void paint_run(struct canvas *canvas, uint64_t first, uint64_t count)
{
    for (uint64_t end = first + count, width; first < end; first += width) {
        width = min_u64(64 - first % 64, end - first);
        uint64_t mask = UINT64_MAX >> (64 - width) << (first % 64),
                 *word = &canvas->bits[first / 64];
        canvas->painted += (uint64_t)__builtin_popcountll(mask & ~*word);
        *word |= mask;
    }
}

static void paint_regular(struct canvas *canvas, const struct selection *selection)
{
    struct shape rows = selection_shape(selection);
    unsigned last = selection->rank - 1;
    uint64_t row[MAX_RANK] = {0}, at[MAX_RANK];
    rows.dim[last] = selection->axis[last].count;
    do {
        for (unsigned i = 0; i <= last; i++) {
            const struct axis *axis = &selection->axis[i];
            at[i] = axis->start +
                    (i == last ? row[i] * axis->stride
                               : row[i] / axis->block * axis->stride + row[i] % axis->block);
        }
        paint_run(canvas, grid_number(canvas->shape, at), selection->axis[last].block);
    } while (shape_step(&rows, row));
}

int recording_distinct(struct recording *recording, uint64_t *elements)
{
    struct source *source = &recording->source;
    struct canvas canvas = {.shape = &recording->dataset.layout.shape};
    const struct access *access;
    struct selection box;
    *elements = UINT64_MAX;
    if (shape_elements(canvas.shape) > MOST_PAINTED || !canvas.shape->rank)
        return 0;
    canvas.bits = memory_new(ceil_div(shape_elements(canvas.shape), 64), sizeof *canvas.bits);
    int result = canvas.bits ? source->rewind(source) : -1;
    while (result >= 0 && (result = source->next(source, &access)) > 0) {
        const struct selection *selection = &access->selection;
        if (access->operation <= OP_WRITE && selection->kind == SELECT_REGULAR)
            paint_regular(&canvas, selection);
        for (size_t item = 0; access->operation <= OP_WRITE && selection->kind != SELECT_REGULAR &&
                              item < selection->items;
             item++) {
            selection_item(selection, item, &box);
            paint_regular(&canvas, &box);
        }
    }
    free(canvas.bits);
    *elements = canvas.painted;
    return result;
}

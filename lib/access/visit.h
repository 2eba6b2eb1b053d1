/* The chunks that a selection touches, in the row-major order in which HDF5 visits them. */
#ifndef ACCESS_VISIT_H
#define ACCESS_VISIT_H

#include "access/access.h"

struct visit {
    uint64_t elements;         /* selected in this chunk */
    uint64_t at[MAX_RANK];     /* its place in the grid */
    uint64_t inside[MAX_RANK]; /* selected along each axis, for a regular selection */
};

typedef int (*visitor)(void *context, const struct visit *visit);

int visit_listed(const struct selection *selection, const struct layout *layout, visitor each,
                 void *context);

/* Moves to the chunk that holds `index`, which is selected. */
static inline void visit_enter(struct visit *visit, unsigned i, const struct axis *axis,
                               uint64_t chunk, uint64_t index)
{
    visit->at[i] = index / chunk;
    uint64_t end = (visit->at[i] + 1) * chunk;
    visit->inside[i] = axis->count == 1 ? min_u64(end, axis->start + axis->block) - index
                                        : axis_below(axis, end) - axis_below(axis, index);
}

/* Moves to the next chunk along an axis; false if there is none. */
static inline bool visit_step(struct visit *visit, unsigned i, const struct axis *axis,
                              uint64_t chunk)
{
    uint64_t begin = (visit->at[i] + 1) * chunk;
    if (axis->count > 1) {
        uint64_t index = axis_from(axis, begin);
        if (index != UINT64_MAX)
            visit_enter(visit, i, axis, chunk, index);
        return index != UINT64_MAX;
    }
    if (begin >= axis->start + axis->block)
        return false;
    visit->at[i]++;
    visit->inside[i] = min_u64(chunk, axis->start + axis->block - begin);
    return true;
}

/* Calls `each` for every chunk until it returns non-zero, and returns that. Inline, so that `each`
 * is too. */
static inline int visit_chunks(const struct selection *selection, const struct layout *layout,
                               visitor each, void *context)
{
    struct visit visit;
    uint64_t first_at[MAX_RANK], first_inside[MAX_RANK];
    unsigned rank = selection->rank, i;
    if (!selection->elements)
        return 0;
    if (selection->kind != SELECT_REGULAR)
        return visit_listed(selection, layout, each, context);
    for (i = 0; i < rank; i++) {
        visit_enter(&visit, i, &selection->axis[i], layout->chunk.dim[i], selection->axis[i].start);
        first_at[i] = visit.at[i];
        first_inside[i] = visit.inside[i];
    }
    do {
        uint64_t elements = 1;
        for (i = 0; i < rank; i++)
            elements *= visit.inside[i];
        visit.elements = elements;
        int result = each(context, &visit);
        if (result)
            return result;
        for (i = rank;
             i > 0 && !visit_step(&visit, i - 1, &selection->axis[i - 1], layout->chunk.dim[i - 1]);
             i--) {
            visit.at[i - 1] = first_at[i - 1];
            visit.inside[i - 1] = first_inside[i - 1];
        }
    } while (i > 0);
    return 0;
}

/* A chunk's row-major number in a grid. */
static inline uint64_t grid_number(const struct shape *grid, const uint64_t *at)
{
    uint64_t number = 0;
    for (unsigned i = 0; i < grid->rank; i++)
        number = number * grid->dim[i] + at[i]; /* NOLINT(*core.*): `at` has the grid's rank */
    return number;
}

static inline void grid_place(const struct shape *grid, uint64_t number, uint64_t *at)
{
    for (unsigned i = grid->rank; i-- > 0; number /= grid->dim[i])
        at[i] = number % grid->dim[i];
}

#endif

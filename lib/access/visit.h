/* The chunks that a selection touches, in the row-major order in which HDF5 visits them. */
#ifndef ACCESS_VISIT_H
#define ACCESS_VISIT_H

#include "access/access.h"

/* What a selection has in one chunk. */
struct visit {
    uint64_t elements;         /* selected in this chunk */
    uint64_t at[MAX_RANK];     /* its place in the grid */
    uint64_t inside[MAX_RANK]; /* selected along each axis, for a regular selection */
};

/* Returns 0 to go on. */
typedef int (*visitor)(void *context, const struct visit *visit);

/* At most how many chunks a selection touches. */
uint64_t visit_most_chunks(const struct selection *selection, const struct layout *layout);

/* Moves along axis `i` to the chunk that holds `index`, which is selected. */
static inline void visit_enter(struct visit *visit, unsigned i, const struct axis *axis,
                               uint64_t chunk_extent, uint64_t index)
{
    visit->at[i] = index / chunk_extent;

    uint64_t chunk_end = (visit->at[i] + 1) * chunk_extent;
    if (axis->count == 1)
        visit->inside[i] = min_u64(chunk_end, axis->start + axis->block) - index;
    else
        visit->inside[i] = axis_below(axis, chunk_end) - axis_below(axis, index);
}

/* Moves along axis `i` to the next chunk that has something selected; false if there is none. */
static inline bool visit_step(struct visit *visit, unsigned i, const struct axis *axis,
                              uint64_t chunk_extent)
{
    uint64_t chunk_end = (visit->at[i] + 1) * chunk_extent;

    if (axis->count > 1) {
        uint64_t index = axis_from(axis, chunk_end);
        if (index == NO_SELECTED_INDEX)
            return false;

        visit_enter(visit, i, axis, chunk_extent, index);
        return true;
    }

    /* A single block goes on in the very next chunk, so it needs no division. */
    uint64_t block_end = axis->start + axis->block;
    if (chunk_end >= block_end)
        return false;

    visit->at[i]++;
    visit->inside[i] = min_u64(chunk_extent, block_end - chunk_end);
    return true;
}

/* Moves to the next chunk of a regular selection; false after the last. An axis that has run out
 * starts again as it was in the `first` visit. */
static inline bool visit_next(struct visit *visit, const struct visit *first, unsigned rank,
                              const struct axis *axes, const struct shape *chunk)
{
    for (unsigned axes_left = rank; axes_left > 0; axes_left--) {
        unsigned i = axes_left - 1;

        if (visit_step(visit, i, &axes[i], chunk->dim[i]))
            return true;

        visit->at[i] = first->at[i];
        visit->inside[i] = first->inside[i];
    }
    return false;
}

/* visit_chunks, for a list of points or blocks. */
int visit_listed(const struct selection *selection, const struct layout *layout, visitor each,
                 void *context);

/* Calls `each` for every chunk until it returns non-zero, and returns that. Inline, so that `each`
 * is too. */
static inline int visit_chunks(const struct selection *selection, const struct layout *layout,
                               visitor each, void *context)
{
    if (selection->elements == 0)
        return 0;
    if (selection->kind != SELECT_REGULAR)
        return visit_listed(selection, layout, each, context);

    unsigned rank = selection->rank;
    struct visit visit;
    struct visit first;
    for (unsigned i = 0; i < rank; i++) {
        const struct axis *axis = &selection->axis[i];

        visit_enter(&visit, i, axis, layout->chunk.dim[i], axis->start);
        first.at[i] = visit.at[i];
        first.inside[i] = visit.inside[i];
    }

    do {
        uint64_t elements = 1;
        for (unsigned i = 0; i < rank; i++)
            elements *= visit.inside[i];
        visit.elements = elements;

        int result = each(context, &visit);
        if (result)
            return result;
    } while (visit_next(&visit, &first, rank, selection->axis, &layout->chunk));
    return 0;
}

#endif

/* The elements of a dataset that one call reads or writes. */
#ifndef CHUNKIO_SELECTION_H
#define CHUNKIO_SELECTION_H

#include "base/numbers.h"

#define NO_SELECTED_INDEX UINT64_MAX

/* Traces store these numbers. */
enum selection_kind { SELECT_REGULAR, SELECT_BLOCKS, SELECT_POINTS };

/* One axis of a regular hyperslab, as H5Sselect_hyperslab takes it. Blocks that adjoin are given as
 * one. */
struct axis {
    uint64_t start;
    uint64_t stride;
    uint64_t count;
    uint64_t block;
};

struct selection {
    enum selection_kind kind;
    unsigned rank;
    uint64_t elements;

    /* Unless it is regular: the coordinates of each point, or of the first and then the last corner
     * of each block. Whoever made the selection owns them. */
    const uint64_t *list;
    size_t items;

    /* If it is regular. */
    struct axis axis[MAX_RANK];
};

/* Selects a box. `start` may be NULL for the origin. */
void selection_box(struct selection *selection, const uint64_t *start, const struct shape *extent);

/* The shape of the selected elements, packed together: one axis unless the selection is regular. */
struct shape selection_shape(const struct selection *selection);

/* Whether that is this one. For timed loops, where clearing and copying a whole shape would show.
 */
bool selection_has_dims(const struct selection *selection, unsigned rank, const uint64_t *dim);

static inline bool selection_has_shape(const struct selection *selection, const struct shape *shape)
{
    return selection_has_dims(selection, shape->rank, shape->dim);
}

/* One point or block of a listed selection, as a box. */
void selection_item(const struct selection *selection, size_t item, struct selection *box);

/* The smallest box around a selection that is not empty. */
void selection_bounds(const struct selection *selection, uint64_t *start, struct shape *extent);

/* How many coordinates its list holds. */
static inline size_t selection_list_length(const struct selection *selection)
{
    if (selection->kind == SELECT_REGULAR)
        return 0;

    size_t corners = selection->kind == SELECT_BLOCKS ? 2 : 1;
    return selection->items * selection->rank * corners;
}

/* How many indices an axis selects. */
static inline uint64_t axis_length(const struct axis *axis)
{
    return axis->count * axis->block;
}

/* How many of the selected indices on an axis are below `index`. */
uint64_t axis_below(const struct axis *axis, uint64_t index);

/* The first selected index at or above `index`, or NO_SELECTED_INDEX. */
uint64_t axis_from(const struct axis *axis, uint64_t index);

/* The selected index that has `n` others below it. */
static inline uint64_t axis_nth(const struct axis *axis, uint64_t n)
{
    if (axis->count == 1)
        return axis->start + n;
    return axis->start + n / axis->block * axis->stride + n % axis->block;
}

#endif

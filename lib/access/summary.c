#include "access/summary.h"

#include "access/visit.h"
#include "base/bits.h"
#include "base/memory.h"

#define MAX_WINDOW_GROUPS 32        /* accesses of any further shape are left out */
#define MAX_GROUPED_ACCESSES 200000 /* the first so many stand for the whole recording */
#define ELEMENTS_PER_CALL 1000      /* a call costs as much as moving so many */
#define MAX_STEP_WINDOWS 2          /* a step to a neighbour is at most so many windows long */
#define MAX_BITMAP_ELEMENTS ((uint64_t)1 << 31) /* which take 256 MiB */

/* The accesses that have one operation and one shape of bounding box. */
struct window_group {
    struct pattern pattern; /* its limit counts them */
    uint64_t last_start[MAX_RANK];
    uint64_t row_steps;    /* to a neighbouring window, as ORDER_ROWMAJ makes them */
    uint64_t column_steps; /* and as ORDER_COLMAJ does */
    uint64_t cost;         /* in elements */
};

struct window_groups {
    struct window_group group[MAX_WINDOW_GROUPS];
    size_t count;
    uint64_t accesses; /* that were looked at */
};

/* Whether a window could move along any axis after this one. */
static bool has_room_after(const struct pattern *pattern, unsigned axis)
{
    for (unsigned i = axis + 1; i < pattern->window.rank; i++)
        if (pattern->window.dim[i] < pattern->shape.dim[i])
            return true;
    return false;
}

/* Counts the step from the last window to `start`, if it is one that a tiling makes. */
static void count_step(struct window_group *group, const uint64_t *start)
{
    const struct shape *window = &group->pattern.window;
    const uint64_t *last = group->last_start;

    unsigned moved_axes = 0;
    unsigned axis = 0;
    for (unsigned i = 0; i < window->rank; i++) {
        if (start[i] != last[i]) {
            moved_axes++;
            axis = i;
        }
    }
    if (moved_axes != 1)
        return;
    if (start[axis] < last[axis] || start[axis] - last[axis] > MAX_STEP_WINDOWS * window->dim[axis])
        return;

    /* A step along one axis shows that it is faster than a later one only if that could have
     * moved. */
    if (has_room_after(&group->pattern, axis))
        group->column_steps++;
    else
        group->row_steps++;
}

/* NULL when a new group is needed and there is no room. */
static struct window_group *find_or_add_group(struct window_groups *groups,
                                              enum operation operation, const struct shape *window,
                                              const struct shape *shape)
{
    for (size_t i = 0; i < groups->count; i++) {
        const struct pattern *pattern = &groups->group[i].pattern;
        if (pattern->operation == operation && shape_equal(&pattern->window, window))
            return &groups->group[i];
    }
    if (groups->count == MAX_WINDOW_GROUPS)
        return NULL;

    struct window_group *group = &groups->group[groups->count++];
    group->pattern = (struct pattern){.operation = operation, .shape = *shape, .window = *window};
    return group;
}

static void group_access(struct window_groups *groups, const struct access *access,
                         const struct shape *shape)
{
    uint64_t start[MAX_RANK];
    struct shape window;
    selection_bounds(&access->selection, start, &window);

    groups->accesses++;
    struct window_group *group = find_or_add_group(groups, access->operation, &window, shape);
    if (!group)
        return;

    if (group->pattern.limit > 0)
        count_step(group, start);
    for (unsigned i = 0; i < window.rank; i++)
        group->last_start[i] = start[i];

    group->pattern.limit++;
    group->cost = min_u64(MAX_SIZE, group->cost + access->selection.elements + ELEMENTS_PER_CALL);
}

static int group_accesses(struct window_groups *groups, struct source *source,
                          const struct shape *shape)
{
    if (source->rewind(source))
        return -1;

    while (groups->accesses < MAX_GROUPED_ACCESSES) {
        const struct access *access;
        int found = source->next(source, &access);
        if (found <= 0)
            return found;

        if (access_is_counted(access))
            group_access(groups, access, shape);
    }
    return 0;
}

static int by_largest_cost(const void *left, const void *right)
{
    const struct window_group *a = left;
    const struct window_group *b = right;

    if (a->cost == b->cost)
        return 0;
    return a->cost > b->cost ? -1 : 1;
}

/* It is a tiling if at least half of its windows follow a neighbour. */
static enum order group_order(const struct window_group *group)
{
    uint64_t in_order = group->row_steps + group->column_steps + 1;

    if (2 * in_order < group->pattern.limit)
        return ORDER_RANDOM;
    return group->column_steps > group->row_steps ? ORDER_COLMAJ : ORDER_ROWMAJ;
}

int source_patterns(struct source *source, const struct shape *shape, uint64_t seed,
                    struct pattern *patterns, size_t most)
{
    struct window_groups *groups = memory_new(1, sizeof *groups);
    if (!groups)
        return -1;
    if (group_accesses(groups, source, shape)) {
        free(groups);
        return -1;
    }

    qsort(groups->group, groups->count, sizeof *groups->group, by_largest_cost);

    size_t count = min_u64(groups->count, most);
    for (size_t i = 0; i < count; i++) {
        const struct window_group *group = &groups->group[i];
        double in_whole_recording =
            (double)group->pattern.limit * (double)source->length / (double)groups->accesses;

        patterns[i] = group->pattern;
        patterns[i].order = group_order(group);
        patterns[i].limit = max_u64(1, (uint64_t)in_whole_recording);
        patterns[i].seed = seed;
    }

    free(groups);
    return (int)count;
}

/* A bit for each element of a dataset, in row-major order. */
struct element_bitmap {
    const struct shape *shape;
    uint64_t *bits;
    uint64_t marked;
};

static void mark_run(struct element_bitmap *bitmap, uint64_t first, uint64_t count)
{
    uint64_t end = first + count;

    while (first < end) {
        uint64_t offset = first % BITS_PER_WORD;
        uint64_t width = min_u64(BITS_PER_WORD - offset, end - first);
        uint64_t mask = UINT64_MAX >> (BITS_PER_WORD - width) << offset;
        uint64_t *word = &bitmap->bits[first / BITS_PER_WORD];

        bitmap->marked += count_set_bits(mask & ~*word);
        *word |= mask;
        first += width;
    }
}

static void mark_regular(struct element_bitmap *bitmap, const struct selection *selection)
{
    /* A run is one block of the last axis. */
    unsigned last = selection->rank - 1;
    const struct axis *last_axis = &selection->axis[last];
    struct shape runs = selection_shape(selection);
    runs.dim[last] = last_axis->count;

    uint64_t run[MAX_RANK] = {0};
    do {
        uint64_t at[MAX_RANK];
        for (unsigned i = 0; i < last; i++)
            at[i] = axis_nth(&selection->axis[i], run[i]);
        at[last] = last_axis->start + run[last] * last_axis->stride;

        mark_run(bitmap, grid_number(bitmap->shape, at), last_axis->block);
    } while (shape_step(&runs, run));
}

static void mark_selection(struct element_bitmap *bitmap, const struct selection *selection)
{
    if (selection->kind == SELECT_REGULAR) {
        mark_regular(bitmap, selection);
        return;
    }

    for (size_t item = 0; item < selection->items; item++) {
        struct selection box;

        selection_item(selection, item, &box);
        mark_regular(bitmap, &box);
    }
}

static int mark_accesses(struct element_bitmap *bitmap, struct source *source,
                         enum which_transfers which)
{
    if (source->rewind(source))
        return -1;

    for (;;) {
        const struct access *access;
        int found = source->next(source, &access);
        if (found <= 0)
            return found;

        if (!access_is_counted(access))
            continue;
        if (which == WRITES_BEFORE_ANY_READ && access->operation == OP_READ)
            return 0;
        mark_selection(bitmap, &access->selection);
    }
}

int recording_distinct(struct recording *recording, enum which_transfers which, uint64_t *elements)
{
    const struct shape *shape = &recording->dataset.layout.shape;

    *elements = UNKNOWN;
    if (shape->rank == 0 || shape_elements(shape) > MAX_BITMAP_ELEMENTS)
        return 0;

    struct element_bitmap bitmap = {.shape = shape};
    bitmap.bits = memory_new(ceil_div(shape_elements(shape), BITS_PER_WORD), sizeof *bitmap.bits);
    if (!bitmap.bits)
        return -1;

    int result = mark_accesses(&bitmap, &recording->source, which);
    free(bitmap.bits);
    *elements = bitmap.marked;
    return result;
}

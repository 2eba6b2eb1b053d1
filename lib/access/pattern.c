#include "access/pattern.h"

const char *const order_names[] = {"rowmaj", "colmaj", "diag", "random", NULL};

static struct shape window_grid(const struct pattern *pattern)
{
    struct shape grid = {.rank = pattern->shape.rank};
    for (unsigned i = 0; i < grid.rank; i++)
        grid.dim[i] = ceil_div(pattern->shape.dim[i], pattern->window.dim[i]);
    return grid;
}

/* A window that spans an axis has nowhere to go on it. */
static uint64_t diagonal_step(const struct pattern *pattern, unsigned axis)
{
    return pattern->window.dim[axis] == pattern->shape.dim[axis]
               ? 0
               : max_u64(1, pattern->window.dim[axis] / 2);
}

static uint64_t diagonal_windows(const struct pattern *pattern)
{
    uint64_t windows = UINT64_MAX;
    for (unsigned i = 0; i < pattern->shape.rank; i++) {
        uint64_t step = diagonal_step(pattern, i), extent = pattern->shape.dim[i];
        if (step)
            windows = min_u64(windows, min_u64((extent - pattern->window.dim[i]) / step + 2,
                                               ceil_div(extent, step)));
    }
    return windows == UINT64_MAX ? 1 : windows;
}

uint64_t pattern_windows(const struct pattern *pattern)
{
    struct shape grid = window_grid(pattern);
    uint64_t windows =
        pattern->order == ORDER_DIAG ? diagonal_windows(pattern) : shape_elements(&grid);
    return pattern->limit ? min_u64(windows, pattern->limit) : windows;
}

/* The axis that is `n` places slower than the fastest. */
static unsigned nth_fastest(const struct pattern *pattern, unsigned n)
{
    return pattern->order == ORDER_COLMAJ ? n : pattern->shape.rank - 1 - n;
}

static void locate(struct pattern_source *self, uint64_t index)
{
    for (unsigned n = 0; n < self->grid.rank; n++) {
        unsigned i = nth_fastest(&self->pattern, n);
        self->at[i] = index % self->grid.dim[i];
        index /= self->grid.dim[i];
    }
}

static int rewind_pattern(struct source *source)
{
    struct pattern_source *self = (struct pattern_source *)source;
    self->next = self->first;
    locate(self, self->first);
    return 0;
}

static int next_window(struct source *source, const struct access **access)
{
    struct pattern_source *self = (struct pattern_source *)source;
    const struct pattern *pattern = &self->pattern;
    struct selection *selection = &self->access.selection;
    if (self->next == self->first + source->length)
        return 0;
    if (pattern->order == ORDER_RANDOM)
        locate(self, shuffled(self->next, shape_elements(&self->grid), pattern->seed));
    uint64_t elements = 1;
    for (unsigned i = 0; i < selection->rank; i++) {
        struct axis *axis = &selection->axis[i];
        axis->start = pattern->order == ORDER_DIAG ? self->next * diagonal_step(pattern, i)
                                                   : self->at[i] * pattern->window.dim[i];
        axis->block = min_u64(pattern->window.dim[i], pattern->shape.dim[i] - axis->start);
        elements *= axis->block;
    }
    selection->elements = elements;
    self->next++;
    for (unsigned n = 0; n < selection->rank; n++) {
        unsigned i = nth_fastest(pattern, n);
        if (++self->at[i] < self->grid.dim[i])
            break;
        self->at[i] = 0;
    }
    *access = &self->access;
    return 1;
}

struct source *pattern_open(struct pattern_source *self, const struct pattern *pattern)
{
    uint64_t windows = pattern_windows(pattern), shares = max_u64(1, pattern->partitions);
    *self = (struct pattern_source){
        .source = {rewind_pattern, next_window,
                   windows / shares + (pattern->partition < windows % shares), &self->pattern},
        .pattern = *pattern,
        .grid = window_grid(pattern),
        .first =
            windows / shares * pattern->partition + min_u64(pattern->partition, windows % shares),
        .access.operation = pattern->operation};
    selection_box(&self->access.selection, NULL, &pattern->window);
    rewind_pattern(&self->source);
    return &self->source;
}

/* The elements of the first `windows` of a tiling, without walking it: whole slabs, axis by axis.
 */
static uint64_t tiled_elements(struct pattern_source *self, uint64_t windows)
{
    const struct pattern *pattern = &self->pattern;
    uint64_t slab = shape_elements(&pattern->shape), elements = 0, thickness = 1;
    if (windows == shape_elements(&self->grid))
        return slab;
    locate(self, windows);
    for (unsigned n = pattern->shape.rank; n-- > 0;) {
        unsigned i = nth_fastest(pattern, n);
        uint64_t start = self->at[i] * pattern->window.dim[i];
        slab /= pattern->shape.dim[i];
        elements += thickness * start * slab;
        thickness *= min_u64(pattern->window.dim[i], pattern->shape.dim[i] - start);
    }
    return elements;
}

void pattern_elements(const struct pattern *pattern, uint64_t *requested, uint64_t *distinct)
{
    struct pattern_source self;
    struct source *source = pattern_open(&self, pattern);
    const struct access *access;
    uint64_t ends[MAX_RANK] = {0};
    if (pattern->order < ORDER_DIAG ||
        (pattern->order == ORDER_RANDOM && source->length == shape_elements(&self.grid))) {
        *requested = *distinct =
            tiled_elements(&self, self.first + source->length) - tiled_elements(&self, self.first);
        return;
    }
    for (*requested = *distinct = 0; next_window(source, &access);) {
        /* On the diagonal, whatever a window shares with earlier ones it shares with the last. */
        uint64_t shared = pattern->order == ORDER_DIAG;
        for (unsigned i = 0; i < pattern->shape.rank; i++) {
            const struct axis *axis = &access->selection.axis[i];
            shared *= ends[i] > axis->start ? ends[i] - axis->start : 0;
            ends[i] = axis->start + axis->block;
        }
        *requested += access->selection.elements;
        *distinct += access->selection.elements - shared;
    }
}

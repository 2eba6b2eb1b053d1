#include "access/pattern.h"

const char *const order_names[] = {"rowmaj", "colmaj", "diag", "random", NULL};

static struct shape window_grid(const struct pattern *pattern)
{
    struct shape grid = {.rank = pattern->shape.rank};

    for (unsigned i = 0; i < grid.rank; i++)
        grid.dim[i] = ceil_div(pattern->shape.dim[i], pattern->window.dim[i]);
    return grid;
}

static uint64_t diagonal_step(const struct pattern *pattern, unsigned axis)
{
    /* A window that spans an axis has nowhere to go on it. */
    if (pattern->window.dim[axis] == pattern->shape.dim[axis])
        return 0;
    return max_u64(1, pattern->window.dim[axis] / 2);
}

static uint64_t diagonal_windows(const struct pattern *pattern)
{
    uint64_t windows = UINT64_MAX;

    for (unsigned i = 0; i < pattern->shape.rank; i++) {
        uint64_t step = diagonal_step(pattern, i);
        if (step == 0)
            continue;

        /* Those that fit and one that is clipped, provided that it starts inside the dataset. */
        uint64_t extent = pattern->shape.dim[i];
        uint64_t fitting = (extent - pattern->window.dim[i]) / step + 1;
        windows = min_u64(windows, min_u64(fitting + 1, ceil_div(extent, step)));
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

/* Sets `at` to the place of the window with that number. */
static void locate(struct pattern_source *self, uint64_t number)
{
    for (unsigned n = 0; n < self->grid.rank; n++) {
        unsigned i = nth_fastest(&self->pattern, n);

        self->at[i] = number % self->grid.dim[i];
        number /= self->grid.dim[i];
    }
}

/* Moves on by one window, without locate's divisions. */
static void advance(struct pattern_source *self)
{
    self->next++;

    for (unsigned n = 0; n < self->access.selection.rank; n++) {
        unsigned i = nth_fastest(&self->pattern, n);

        self->at[i]++;
        if (self->at[i] < self->grid.dim[i])
            return;
        self->at[i] = 0;
    }
}

/* Selects the next window, clipped to the dataset. */
static void select_window(struct pattern_source *self)
{
    const struct pattern *pattern = &self->pattern;
    struct selection *selection = &self->access.selection;
    uint64_t elements = 1;

    for (unsigned i = 0; i < selection->rank; i++) {
        struct axis *axis = &selection->axis[i];

        if (pattern->order == ORDER_DIAG)
            axis->start = self->next * diagonal_step(pattern, i);
        else
            axis->start = self->at[i] * pattern->window.dim[i];
        axis->block = min_u64(pattern->window.dim[i], pattern->shape.dim[i] - axis->start);
        elements *= axis->block;
    }
    selection->elements = elements;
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
    if (self->next == self->first + source->length)
        return 0;

    if (self->pattern.order == ORDER_RANDOM)
        locate(self, shuffled(self->next, shape_elements(&self->grid), self->pattern.seed));
    select_window(self);
    advance(self);

    *access = &self->access;
    return 1;
}

struct source *pattern_open(struct pattern_source *self, const struct pattern *pattern)
{
    /* The first partitions each take one of the windows that are left over. */
    uint64_t windows = pattern_windows(pattern);
    uint64_t partitions = max_u64(1, pattern->partitions);
    uint64_t each = windows / partitions;
    uint64_t left_over = windows % partitions;

    *self = (struct pattern_source){
        .source.rewind = rewind_pattern,
        .source.next = next_window,
        .source.length = pattern->partition < left_over ? each + 1 : each,
        .source.pattern = &self->pattern,
        .pattern = *pattern,
        .grid = window_grid(pattern),
        .first = each * pattern->partition + min_u64(pattern->partition, left_over),
        .access.operation = pattern->operation,
    };

    selection_box(&self->access.selection, NULL, &pattern->window);
    rewind_pattern(&self->source);
    return &self->source;
}

/* The elements of a tiling's first `windows`, without walking it: whole slabs, axis by axis. */
static uint64_t tiled_elements(struct pattern_source *self, uint64_t windows)
{
    const struct pattern *pattern = &self->pattern;
    uint64_t slab = shape_elements(&pattern->shape);
    if (windows == shape_elements(&self->grid))
        return slab;

    locate(self, windows);

    uint64_t elements = 0;
    uint64_t thickness = 1; /* of the next window, across the slower axes */
    for (unsigned n = pattern->shape.rank; n-- > 0;) {
        unsigned i = nth_fastest(pattern, n);
        uint64_t start = self->at[i] * pattern->window.dim[i];

        slab /= pattern->shape.dim[i];
        elements += thickness * start * slab;
        thickness *= min_u64(pattern->window.dim[i], pattern->shape.dim[i] - start);
    }
    return elements;
}

/* Whether its windows are consecutive ones of a tiling, in whatever order they come. */
static bool covers_consecutive_tiles(const struct pattern_source *self)
{
    if (self->pattern.order == ORDER_RANDOM)
        return self->source.length == shape_elements(&self->grid);
    return self->pattern.order != ORDER_DIAG;
}

/* On the diagonal, whatever a window has in common with earlier ones it has in common with the
 * last. `ends` are that one's, and become this one's. */
static uint64_t diagonal_overlap(const struct selection *window, uint64_t *ends)
{
    uint64_t elements = 1;

    for (unsigned i = 0; i < window->rank; i++) {
        const struct axis *axis = &window->axis[i];

        elements *= ends[i] > axis->start ? ends[i] - axis->start : 0;
        ends[i] = axis->start + axis->block;
    }
    return elements;
}

void pattern_elements(const struct pattern *pattern, uint64_t *requested, uint64_t *distinct)
{
    struct pattern_source self;
    struct source *source = pattern_open(&self, pattern);

    if (covers_consecutive_tiles(&self)) {
        uint64_t before = tiled_elements(&self, self.first);

        *requested = tiled_elements(&self, self.first + source->length) - before;
        *distinct = *requested;
        return;
    }

    uint64_t selected = 0;
    uint64_t repeated = 0;
    uint64_t ends[MAX_RANK] = {0};
    const struct access *access;
    while (next_window(source, &access)) {
        selected += access->selection.elements;
        if (pattern->order == ORDER_DIAG)
            repeated += diagonal_overlap(&access->selection, ends);
    }

    *requested = selected;
    *distinct = selected - repeated;
}

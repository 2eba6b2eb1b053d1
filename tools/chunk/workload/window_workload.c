#include "chunk/workload/workload.h"

#include "base/bits.h"
#include "base/text.h"
#include "dataset/input.h"
#include "team/team.h"

#include <ctype.h>
#include <math.h>

#define MAX_ROWS 100000
#define MAX_WALKED_WINDOWS ((uint64_t)1 << 30)

#define CLASSIC_CACHE_CHUNKS 25
#define CLASSIC_W0 0

struct window {
    struct shape shape; /* clipped to the dataset */
    double weight;
    double scale;        /* NaN unless it is a multiple of the chunk */
    unsigned operations; /* a bit for each; 0 for those of --op */
};

struct windows {
    struct window *items;
    size_t count;
};

/* Windows that come to the same after clipping are measured once. */
static void add_window(struct windows *windows, const struct window *window)
{
    for (size_t i = 0; i < windows->count; i++) {
        if (!shape_equal(&windows->items[i].shape, &window->shape) ||
            windows->items[i].operations != window->operations)
            continue;

        /* Only the weights of --window add up. */
        if (isnan(window->scale))
            windows->items[i].weight += window->weight;
        return;
    }

    windows->items[windows->count] = *window;
    windows->count++;
}

static int add_given_window(struct windows *windows, const struct weighted_window *given,
                            const struct target *target)
{
    const struct shape *shape = &target->dataset.layout.shape;
    struct shape own = target_window(target, &given->shape);
    if (own.rank != shape->rank)
        return fail_usage("--window: it has %u axes, but the dataset (%s) has %u",
                          given->shape.rank, label_shape(shape, "x").text, shape->rank);

    struct window window = {.shape.rank = shape->rank,
                            .weight = given->weight,
                            .scale = NAN,
                            .operations = given->operations};
    for (unsigned i = 0; i < shape->rank; i++)
        window.shape.dim[i] = min_u64(own.dim[i], shape->dim[i]);

    add_window(windows, &window);
    return 0;
}

static void add_scaled_window(struct windows *windows, double scale, const struct layout *layout)
{
    struct window window = {.shape.rank = layout->shape.rank, .weight = 1, .scale = scale};

    for (unsigned i = 0; i < layout->shape.rank; i++) {
        double scaled = round(scale * (double)layout->chunk.dim[i]);
        window.shape.dim[i] = (uint64_t)fmax(1, fmin(scaled, (double)layout->shape.dim[i]));
    }
    add_window(windows, &window);
}

/* One index of the first axis; or one chunk, if there is no other axis. */
static void add_default_window(struct windows *windows, const struct chunk_workload *workload)
{
    const struct layout *layout = &workload->target.dataset.layout;
    struct window window = {.shape = layout->shape, .weight = 1, .scale = NAN};

    window.shape.dim[0] =
        layout->shape.rank > 1 ? 1 : min_u64(layout->chunk.dim[0], layout->shape.dim[0]);
    add_window(windows, &window);

    messages_note(workload->messages,
                  "No --window was given, so this takes %s at a time; give the window that your "
                  "program uses.",
                  label_shape(&window.shape, "x").text);
}

static int choose_windows(const struct chunk_workload *workload, struct windows *windows)
{
    const struct chunk_options *options = workload->options;
    const struct layout *layout = &workload->target.dataset.layout;
    size_t asked = options->window_count + options->scales.count;

    windows->items = arena_new(arena_current(), max_u64(1, asked), sizeof *windows->items);
    if (!windows->items)
        return -1;

    if (asked == 0)
        add_default_window(windows, workload);
    for (size_t i = 0; i < options->scales.count; i++)
        add_scaled_window(windows, options->scales.values[i].number, layout);
    for (size_t i = 0; i < options->window_count; i++)
        if (add_given_window(windows, &options->windows[i], &workload->target))
            return -1;
    return 0;
}

static int check_limits(const struct pattern *pattern, const struct layout *layout)
{
    uint64_t windows = pattern_windows(pattern);

    if (layout->chunk.rank > 0) {
        double window_chunks = pattern_visits(pattern, layout) / (double)windows;
        if (window_chunks > (double)MAX_WINDOW_CHUNKS)
            return fail_usage("--window: %s spans %s chunks, over the limit of 2^30 for one window",
                              label_shape(&pattern->window, "x").text,
                              label_count(window_chunks).text);
    }

    /* The elements of these are counted by walking every window. */
    bool is_walked =
        pattern->order == ORDER_DIAG || (pattern->order == ORDER_RANDOM && pattern->limit > 0);
    if (is_walked && windows > MAX_WALKED_WINDOWS)
        return fail_usage(
            "--pattern %s: %s windows are over the limit of 2^30; give a smaller --count",
            order_names[pattern->order], label_count((double)windows).text);
    return 0;
}

static const char *stream_name(enum order order, enum operation operation)
{
    const char *name = order_names[order];

    return text_format("%c%s-%s", toupper(name[0]), name + 1, operation == OP_READ ? "rd" : "wr");
}

static int add_stream(struct chunk_workload *workload, enum order order, enum operation operation,
                      const struct window *window)
{
    const struct layout *layout = &workload->target.dataset.layout;
    struct pattern pattern = {
        .order = order,
        .operation = operation,
        .shape = layout->shape,
        .window = window->shape,
        .limit = workload->options->window_limit,
        .seed = workload->options->seed,
    };
    if (check_limits(&pattern, layout))
        return -1;

    /* The elements are those of all ranks; the accesses are only this rank's. */
    uint64_t requested_elements;
    uint64_t distinct_elements;
    pattern_elements(&pattern, &requested_elements, &distinct_elements);
    pattern.partition = team_rank();
    pattern.partitions = team_size();

    struct stream_details *details = &workload->details[workload->stream_count];
    details->name = stream_name(order, operation);
    details->scale = window->scale;
    details->distinct_bytes = distinct_elements * layout->element_bytes;
    details->writes = operation == OP_WRITE;

    workload->streams[workload->stream_count] = (struct stream){
        .source = pattern_open(&details->windows, &pattern),
        .typical = pattern,
        .weight = window->weight,
    };
    workload->stream_count++;
    return 0;
}

static unsigned operations_of(const struct window *window, const struct chunk_options *options)
{
    return window->operations ? window->operations : options->operations;
}

static int add_streams_in_order(struct chunk_workload *workload, enum order order,
                                const struct windows *windows)
{
    for (enum operation operation = OP_READ; transfer_names[operation]; operation++) {
        for (size_t i = 0; i < windows->count; i++) {
            const struct window *window = &windows->items[i];
            bool is_wanted = operations_of(window, workload->options) & 1U << operation;
            if (is_wanted && add_stream(workload, order, operation, window))
                return -1;
        }
    }
    return 0;
}

static const char *window_name(const struct window *window)
{
    struct label shape = label_shape(&window->shape, "x");

    if (!window->operations)
        return text_format("%s", shape.text);
    return text_format("%s:%s", transfer_names[lowest_set_bit(window->operations)], shape.text);
}

static int add_streams(struct chunk_workload *workload)
{
    const struct chunk_options *options = workload->options;

    struct windows windows = {0};
    if (choose_windows(workload, &windows))
        return -1;

    size_t streams = 0;
    for (size_t i = 0; i < windows.count; i++)
        streams += count_set_bits(options->orders) *
                   count_set_bits(operations_of(&windows.items[i], options));

    size_t rows = streams * chunk_options_cache_count(options);
    if (rows > MAX_ROWS)
        return fail_usage("these sweeps make %zu rows, over the limit of %d", rows, MAX_ROWS);
    if (workload_reserve(workload, streams))
        return -1;

    workload->window_names = arena_new(arena_current(), windows.count, sizeof(const char *));
    if (!workload->window_names)
        return -1;
    for (size_t i = 0; i < windows.count; i++)
        workload->window_names[workload->window_count++] = window_name(&windows.items[i]);

    workload->target.program.writes = chunk_options_has_operation(options, OP_WRITE);
    for (enum order order = 0; order_names[order]; order++)
        if ((options->orders & 1U << order) && add_streams_in_order(workload, order, &windows))
            return -1;
    return 0;
}

static bool asks_only_to_measure_reads(const struct chunk_options *options)
{
    return options->window_count > 0 && team_size() == 1 && !options->model && !options->fresh &&
           !chunk_options_has_operation(options, OP_WRITE);
}

/* Of the datasets without a cache, a contiguous array can still have its reads measured. */
static int build_uncached(struct chunk_workload *workload)
{
    const struct dataset *dataset = &workload->target.dataset;
    const struct datatype *type = &workload->target.imitation.type;

    bool is_array = dataset->layout.shape.rank > 0 && dataset_elements(dataset) > 0;
    if (dataset->storage != STORAGE_CONTIGUOUS || !is_array)
        return 0;

    if (datatype_is_number(type))
        messages_note(workload->messages,
                      "To see what chunks would do for it, give --shape %s --type %s instead of "
                      "--file and --dataset.",
                      label_shape(&dataset->layout.shape, "x").text, datatype_name(type).text);

    return asks_only_to_measure_reads(workload->options) ? add_streams(workload) : 0;
}

static int open_target(struct target *target, const struct chunk_options *options,
                       struct messages *messages)
{
    if (options->file)
        return target_from_file(target, options->file, options->dataset_name)
                   ? -1
                   : target_follow_to_source(target, messages);

    target_from_made_up(target, &options->made_up);
    if (!options->classic_dataset)
        return target_use_default_cache(target);

    struct cache classic = {
        .bytes = CLASSIC_CACHE_CHUNKS * layout_chunk_bytes(&target->dataset.layout),
        .slots = USUAL_SLOTS,
        .w0 = CLASSIC_W0,
    };
    target_use_cache(target, &classic);
    return 0;
}

int window_workload_build(struct chunk_workload *workload)
{
    if (open_target(&workload->target, workload->options, workload->messages))
        return -1;

    const struct target *target = &workload->target;
    if (target->is_being_written)
        messages_note(workload->messages, BEING_WRITTEN_NOTE, target->dataset.file);

    const char *why_uncached = target_why_uncached(target);
    if (why_uncached) {
        messages_note(workload->messages, "%s", why_uncached);
        return build_uncached(workload);
    }

    if (target->default_cache.note && workload->options->caches.count == 0)
        messages_note(workload->messages, "%s", target->default_cache.note);
    if (add_streams(workload))
        return -1;
    return stored_chunks_find(&workload->target, workload->options->fresh);
}

#include "advice/search/search.h"

#include "base/memory.h"

#include <math.h>

#define MOST_CHUNK_BYTES (16 * MIB)

/* The lengths that are tried along one axis. */
#define MAX_LENGTHS 160
#define MOST_EQUAL_PARTS 64 /* it is cut into so many, as well as into parts of growing length */
#define GROWTH_DIVISOR 4    /* each of those is longer by a quarter */

/* A score is the logarithm of a time. Of shapes that serve the whole workload about equally, the
 * one that fetches a lone window fastest wins. */
#define LONE_WINDOW_WEIGHT 0.1
#define FREE_PADDING 1.05 /* padding beyond this counts against a shape, as it costs space too */
#define OUT_OF_BOUNDS_SCORE 1000
#define LEAST_STEP_GAIN 1e-9
#define LEAST_ROUND_GAIN 1e-6

/* A shape may take this much longer than the best, and give up this share of its gain (as a
 * logarithm), if that cuts its harm to other accesses by so much. Of those that harm alike, the
 * faster wins. */
#define NEARLY_AS_FAST 1.15
#define MOST_GAIN_GIVEN_UP 0.2
#define LEAST_HARM_SAVED 1.2
#define SPEED_WEIGHT 0.5

#define MOST_WINDOW_STARTS 3 /* the search starts from one element, and from so many windows */

struct lengths {
    size_t count;
    uint64_t items[MAX_LENGTHS];
};

struct shape_search {
    const struct model_workload *workload;
    struct model_setup setup; /* with the chunk that is being scored */
    uint64_t least_bytes, most_bytes;
    struct lengths lengths[MAX_RANK];

    /* While the least harm is sought: the accesses to spare, and the worst score that will do. */
    const struct usual_accesses *spared;
    double worst_speed_score;
    double most_seconds;
    double calls_of_fastest;
};

static double pattern_seconds(const struct shape_search *search, const struct pattern *pattern)
{
    struct traffic traffic = forecast_roughly(&search->setup, pattern);

    return costs_seconds(search->workload->costs, &traffic, &search->setup.layout);
}

/* The time for one window on a cold cache. */
static double lone_window_seconds(const struct shape_search *search, const struct pattern *pattern)
{
    struct pattern lone = *pattern;

    lone.order = ORDER_RANDOM;
    lone.limit = 1;
    return pattern_seconds(search, &lone);
}

static double workload_seconds(struct shape_search *search, const struct shape *chunk)
{
    double seconds = 0;

    search->setup.layout.chunk = *chunk;
    for (size_t i = 0; i < search->workload->stream_count; i++) {
        const struct stream *stream = &search->workload->streams[i];
        seconds += stream->weight * pattern_seconds(search, &stream->typical);
        for (size_t n = 0; n < stream->lesser_count; n++)
            seconds += stream->weight * pattern_seconds(search, &stream->lesser[n]);
    }
    return seconds;
}

/* Lower is better. */
static double speed_score(struct shape_search *search, const struct shape *chunk)
{
    struct layout *layout = &search->setup.layout;
    layout->chunk = *chunk;

    /* Outside the limits, the score still leads back toward them. */
    double bytes = (double)layout_chunk_bytes(layout);
    if (bytes < (double)search->least_bytes || bytes > (double)search->most_bytes)
        return OUT_OF_BOUNDS_SCORE + fabs(log(bytes / (double)search->least_bytes));

    double seconds = workload_seconds(search, chunk);
    if (search->spared && seconds > search->most_seconds)
        return INFINITY;

    double lone_score = 0;
    double weights = 0;
    for (size_t i = 0; i < search->workload->stream_count; i++) {
        const struct stream *stream = &search->workload->streams[i];
        lone_score += stream->weight * log(lone_window_seconds(search, &stream->typical));
        weights += stream->weight;
    }

    double padded = bytes * (double)layout_chunks(layout) / (double)layout_bytes(layout);
    double padding_score = log(fmax(1, padded / FREE_PADDING));
    return log(seconds) + LONE_WINDOW_WEIGHT * lone_score / weights + padding_score;
}

static double workload_calls(struct shape_search *search, const struct shape *chunk)
{
    double calls = 0;

    search->setup.layout.chunk = *chunk;
    for (size_t i = 0; i < search->workload->stream_count; i++) {
        const struct stream *stream = &search->workload->streams[i];
        struct traffic traffic = forecast_roughly(&search->setup, &stream->typical);
        calls += stream->weight * (double)(traffic.read_calls + traffic.write_calls);
    }
    return fmax(1, calls);
}

/* More calls are a harm too: they cost little in the page cache, but decide on remote storage. */
static double harm_score(struct shape_search *search, const struct shape *chunk)
{
    double calls_ratio = workload_calls(search, chunk) / search->calls_of_fastest;

    return rough_harm(search->spared, chunk) + log(fmax(1, calls_ratio));
}

static double score(struct shape_search *search, const struct shape *chunk)
{
    double speed = speed_score(search, chunk);

    if (!search->spared)
        return speed;
    if (speed > search->worst_speed_score)
        return INFINITY;
    return harm_score(search, chunk) + SPEED_WEIGHT * speed;
}

static void add_length(struct lengths *lengths, uint64_t length, uint64_t most)
{
    if (length == 0 || length > most || lengths->count == MAX_LENGTHS)
        return;

    for (size_t i = 0; i < lengths->count; i++)
        if (lengths->items[i] == length)
            return;
    lengths->items[lengths->count++] = length;
}

/* Lengths that share the axis out evenly, and lengths that line up with the windows. */
static void list_lengths(struct lengths *lengths, const struct model_workload *workload,
                         unsigned axis)
{
    uint64_t extent = workload->setup.layout.shape.dim[axis];
    uint64_t most = min_u64(extent, MOST_CHUNK_BYTES);

    add_length(lengths, 1, most);
    for (uint64_t step = 1; step <= most; step += max_u64(1, step / GROWTH_DIVISOR)) {
        if (step < MOST_EQUAL_PARTS)
            add_length(lengths, ceil_div(extent, step), most);
        add_length(lengths, ceil_div(extent, ceil_div(extent, step)), most);
    }

    for (uint64_t factor = 1; factor <= most; factor *= 2) {
        for (size_t i = 0; i < workload->stream_count; i++) {
            uint64_t window = workload->streams[i].typical.window.dim[axis];
            add_length(lengths, capped_product(window, factor), most);
            if (window % factor == 0)
                add_length(lengths, window / factor, most);
        }
    }
}

/* Tries every pair of lengths on two axes, which may be the same one, and keeps the best. */
static void improve_axes(struct shape_search *search, unsigned first, unsigned second,
                         struct shape *best, double *lowest)
{
    const struct lengths *first_lengths = &search->lengths[first];
    const struct lengths *second_lengths = &search->lengths[second];
    size_t second_count = first == second ? 1 : second_lengths->count;
    struct shape chunk = *best;

    for (size_t i = 0; i < first_lengths->count; i++) {
        for (size_t j = 0; j < second_count; j++) {
            chunk.dim[second] = second_lengths->items[j];
            chunk.dim[first] = first_lengths->items[i];

            double scored = score(search, &chunk);
            if (scored < *lowest - LEAST_STEP_GAIN) {
                *lowest = scored;
                *best = chunk;
            }
        }
    }
}

/* Changes two axes at a time for as long as that helps. Returns the score that it ends at. */
static double descend(struct shape_search *search, struct shape *chunk)
{
    double lowest = score(search, chunk);
    double before = INFINITY;

    while (lowest < before - LEAST_ROUND_GAIN) {
        before = lowest;
        for (unsigned first = 0; first < chunk->rank; first++)
            for (unsigned second = first; second < chunk->rank; second++)
                improve_axes(search, first, second, chunk, &lowest);
    }
    return lowest;
}

static struct shape starting_chunk(const struct model_workload *workload, size_t start)
{
    if (start > 0)
        return workload->streams[start - 1].typical.window;

    struct shape element = {.rank = workload->setup.layout.shape.rank};
    for (unsigned i = 0; i < element.rank; i++)
        element.dim[i] = 1;
    return element;
}

static struct shape choose_chunk(struct shape_search *search)
{
    const struct model_workload *workload = search->workload;
    struct shape chosen = workload->setup.layout.chunk;
    double lowest = INFINITY;

    for (size_t start = 0; start <= min_u64(workload->stream_count, MOST_WINDOW_STARTS); start++) {
        struct shape chunk = starting_chunk(workload, start);
        double scored = descend(search, &chunk);
        if (scored < lowest) {
            lowest = scored;
            chosen = chunk;
        }
    }
    return chosen;
}

static struct shape least_harmful_near(struct shape_search *search, const struct shape *fastest)
{
    struct usual_accesses usual;
    usual_accesses_list(&usual, search->workload);

    double harm = rough_harm(&usual, fastest);
    if (harm < log(LEAST_HARM_SAVED))
        return *fastest;

    double fastest_s = workload_seconds(search, fastest);
    double gain = workload_seconds(search, &search->workload->setup.layout.chunk) / fastest_s;
    search->most_seconds = fastest_s * fmin(NEARLY_AS_FAST, pow(fmax(1, gain), MOST_GAIN_GIVEN_UP));

    struct shape gentler = *fastest;
    search->worst_speed_score = speed_score(search, fastest) + log(NEARLY_AS_FAST);
    search->calls_of_fastest = workload_calls(search, fastest);
    search->spared = &usual;
    (void)descend(search, &gentler);

    double harm_saved = harm - harm_score(search, &gentler);
    search->spared = NULL;
    return harm_saved > log(LEAST_HARM_SAVED) ? gentler : *fastest;
}

static void prepare(struct shape_search *search, const struct model_workload *workload)
{
    const struct layout *layout = &workload->setup.layout;
    const struct stored_chunks *stored = &workload->setup.stored;

    /* Shapes are scored with all the memory as their cache. New chunks have other holes. */
    search->workload = workload;
    search->setup = workload->setup;
    search->setup.cache = (struct cache){.bytes = workload->memory_bytes, .slots = 1};
    search->setup.stored = (struct stored_chunks){
        .extent = stored->extent == STORED_NONE ? STORED_NONE : STORED_ALL,
        .size_ratio = stored->size_ratio,
    };

    search->least_bytes = min_u64(LEAST_CHUNK_BYTES, layout_bytes(layout));
    search->most_bytes = max_u64(2 * max_u64(search->least_bytes, layout->element_bytes),
                                 min_u64(MOST_CHUNK_BYTES, workload->memory_bytes));
    for (unsigned i = 0; i < layout->chunk.rank; i++)
        list_lengths(&search->lengths[i], workload, i);
}

static int search_shape(const struct model_workload *workload, bool spares_others,
                        struct prediction *best)
{
    struct shape_search *search = memory_new(1, sizeof *search);
    if (!search)
        return -1;

    prepare(search, workload);
    struct shape chunk = choose_chunk(search);
    if (spares_others)
        chunk = least_harmful_near(search, &chunk);
    search->setup.layout.chunk = chunk;

    int result = best_cache(workload, &search->setup, best, NULL);
    free(search);
    return result;
}

int best_shape(const struct model_workload *workload, struct prediction *best)
{
    return search_shape(workload, true, best);
}

int best_shape_for_contiguous(const struct layout *layout, const struct pattern *pattern,
                              struct prediction *best)
{
    const struct cache usual = {USUAL_CACHE_BYTES, USUAL_SLOTS, USUAL_W0};
    struct pattern_source windows;
    struct stream stream = {
        .source = pattern_open(&windows, pattern), .typical = *pattern, .weight = 1};
    struct model_workload workload = {
        .setup = {.layout = *layout, .cache = usual, .stored.size_ratio = 1},
        .streams = &stream,
        .stream_count = 1,
        .memory_bytes = usual.bytes,
        .least_cache = usual,
        .costs = &usual_costs,
    };
    workload.setup.layout.chunk = layout->shape;
    if (pattern->operation == OP_WRITE)
        workload.setup.stored.extent = STORED_NONE;

    struct prediction tuned;
    if (search_shape(&workload, false, &tuned))
        return -1;

    tuned.setup.cache = usual;
    return predict_workload(&workload, &tuned.setup, best);
}

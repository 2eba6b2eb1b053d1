#include "advice/advice.h"

#include "base/memory.h"

#include <math.h>

#define MOST_CHUNK_BYTES (16 * MIB)
#define MAX_LENGTHS 160
/* Of shapes that serve the whole workload about equally, the one that fetches a lone window fastest
 * wins. */
#define LONE_WINDOW_WEIGHT 0.1
#define FREE_PADDING 1.05 /* padding beyond this counts against a shape, as it costs space too */

struct search {
    const struct chunk_workload *problem;
    struct model_setup setup;
    uint64_t least_bytes, most_bytes;

    struct lengths {
        size_t count;
        uint64_t of[MAX_LENGTHS];
    } lengths[MAX_RANK];
};

double window_seconds(const struct chunk_workload *problem, const struct model_setup *setup,
                      const struct pattern *pattern)
{
    struct pattern lone = *pattern;
    lone.order = ORDER_RANDOM;
    lone.limit = 1;
    struct traffic traffic = forecast_roughly(setup, &lone);
    return costs_seconds(problem->costs, &traffic, &setup->layout);
}

static double score(struct search *search, const struct shape *chunk)
{
    const struct chunk_workload *problem = search->problem;
    struct layout *layout = &search->setup.layout;
    layout->chunk = *chunk;
    double bytes = (double)layout_chunk_bytes(layout), seconds = 0, lone = 0, weights = 0;
    /* Outside the limits, the score still leads back toward them. */
    if (bytes < (double)search->least_bytes || bytes > (double)search->most_bytes)
        return 1000 + fabs(log(bytes / (double)search->least_bytes));
    for (size_t i = 0; i < problem->part_count; i++) {
        const struct stream *part = &problem->parts[i];
        struct traffic traffic = forecast_roughly(&search->setup, &part->typical);
        seconds += part->weight * costs_seconds(problem->costs, &traffic, layout);
        for (size_t n = 0; n < part->other_count; n++) {
            traffic = forecast_roughly(&search->setup, &part->others[n]);
            seconds += part->weight * costs_seconds(problem->costs, &traffic, layout);
        }
        lone += part->weight * log(window_seconds(problem, &search->setup, &part->typical));
        weights += part->weight;
    }
    double padded = bytes * (double)layout_chunks(layout) / (double)layout_bytes(layout);
    return log(seconds) + LONE_WINDOW_WEIGHT * lone / weights + log(fmax(1, padded / FREE_PADDING));
}

static void add_length(struct lengths *lengths, uint64_t length, uint64_t extent)
{
    for (size_t i = 0; i < lengths->count; i++)
        if (lengths->of[i] == length)
            return;
    if (length && length <= extent && lengths->count < MAX_LENGTHS)
        lengths->of[lengths->count++] = length;
}

/* Lengths that line up with the windows, and lengths that share the axis out evenly. */
static void list_lengths(struct lengths *lengths, const struct chunk_workload *problem,
                         unsigned axis)
{
    uint64_t extent = problem->setup.layout.shape.dim[axis],
             most = min_u64(extent, MOST_CHUNK_BYTES);
    add_length(lengths, 1, most);
    for (uint64_t step = 1; step <= most; step = max_u64(step + 1, step * 5 / 4)) {
        if (step < 64)
            add_length(lengths, ceil_div(extent, step), most);
        add_length(lengths, ceil_div(extent, ceil_div(extent, step)), most);
    }
    for (uint64_t factor = 1; factor <= most; factor *= 2)
        for (size_t i = 0; i < problem->part_count; i++) {
            uint64_t window = problem->parts[i].typical.window.dim[axis];
            add_length(lengths, capped_product(window, factor), most);
            if (window % factor == 0)
                add_length(lengths, window / factor, most);
        }
}

/* Changes two axes at a time for as long as that helps. */
static double descend(struct search *search, struct shape *best)
{
    double lowest = score(search, best), before = INFINITY;
    while (lowest < before - 1e-6) {
        before = lowest;
        for (unsigned pair = 0; pair < best->rank * best->rank; pair++) {
            unsigned a = pair / best->rank, b = pair % best->rank;
            struct shape chunk = *best;
            size_t others = a == b ? 1 : search->lengths[b].count;
            for (size_t n = 0; a <= b && n < search->lengths[a].count * others; n++) {
                chunk.dim[b] = search->lengths[b].of[n % others];
                chunk.dim[a] = search->lengths[a].of[n / others];
                double scored = score(search, &chunk);
                if (scored < lowest - 1e-9) {
                    lowest = scored;
                    *best = chunk;
                }
            }
        }
    }
    return lowest;
}

int advise_shape(const struct chunk_workload *problem, struct prediction *best)
{
    const struct layout *layout = &problem->setup.layout;
    struct search *search = memory_new(1, sizeof *search);
    struct shape chosen = layout->chunk;
    double lowest = INFINITY;
    if (!search)
        return -1;
    search->problem = problem;
    search->setup = problem->setup;
    search->setup.cache = (struct cache){problem->memory_bytes, 1, 0};
    search->setup.stored = (struct stored_chunks){
        problem->setup.stored.extent == STORED_NONE ? STORED_NONE : STORED_ALL,
        .size_ratio = problem->setup.stored.size_ratio};
    search->least_bytes = min_u64(LEAST_CHUNK_BYTES, layout_bytes(layout));
    search->most_bytes = max_u64(2 * max_u64(search->least_bytes, layout->element_bytes),
                                 min_u64(MOST_CHUNK_BYTES, problem->memory_bytes));
    for (unsigned i = 0; i < chosen.rank; i++)
        list_lengths(&search->lengths[i], problem, i);
    /* From the first windows, and from a single element. */
    for (size_t start = 0; start <= min_u64(problem->part_count, 3); start++) {
        struct shape chunk = problem->parts[start ? start - 1 : 0].typical.window;
        for (unsigned i = 0; !start && i < chunk.rank; i++)
            chunk.dim[i] = 1;
        double scored = descend(search, &chunk);
        if (scored < lowest) {
            lowest = scored;
            chosen = chunk;
        }
    }
    search->setup.layout.chunk = chosen;
    int result = advise_cache(problem, &search->setup, best, &(uint64_t){0});
    free(search);
    return result;
}

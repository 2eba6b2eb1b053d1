#include "model/forecast.h"

#include <math.h>

/* The first windows of a tiling, which stand for all of it. */
struct tiling_sample {
    uint64_t windows;
    unsigned slower_levels; /* those whose reuse of chunks the sample does not show */

    /* What the model found. */
    double miss_share;      /* of the visits */
    double collision_share; /* of the evictions */
};

static void scale_count(uint64_t *count, double factor)
{
    *count = nearest_count((double)*count * factor);
}

/* From the traffic of a sample to that of a workload `factor` times as long. */
static void scale_traffic(struct traffic *traffic, double factor)
{
    uint64_t *counts[] = {
        &traffic->read_bytes,
        &traffic->written_bytes,
        &traffic->read_calls,
        &traffic->write_calls,
        &traffic->hits,
        &traffic->misses,
        &traffic->capacity_evictions,
        &traffic->collision_evictions,
        &traffic->accesses,
        &traffic->requested_bytes,
        &traffic->pieces,
        &traffic->piece_reach,
        &traffic->bypasses,
        &traffic->filter_reads,
        &traffic->filter_writes,
        &traffic->moved_bytes,
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        scale_count(counts[i], factor);

    traffic->sampled = true;
    traffic->estimated = ESTIMATED_ALL;
}

/* As many windows as `budget` visits allow. In a fixed order, those are whole sweeps of the fastest
 * axes and whole periods of the next. */
static struct tiling_sample choose_sample(const struct tiling *tiling, double budget)
{
    if (tiling->shuffled) {
        double affordable = budget * tiling->windows / tiling->visits;
        return (struct tiling_sample){.windows = nearest_count(fmax(1, affordable))};
    }

    double visits_per_window = tiling->visits / tiling->windows;
    struct tiling_sample sample = {.windows = 1, .slower_levels = tiling->rank};
    while (sample.slower_levels > 0) {
        const struct tiling_level *level = &tiling->level[sample.slower_levels - 1];
        uint64_t affordable = (uint64_t)(budget / (visits_per_window * (double)sample.windows));
        if (affordable < level->period)
            break;

        sample.slower_levels--;
        if (affordable < level->windows) {
            sample.windows *= affordable / level->period * level->period;
            break;
        }
        sample.windows *= level->windows;
    }
    return sample;
}

/* Runs the model on the sample, and scales its traffic up to the whole tiling. */
static int model_sample(const struct model_setup *setup, const struct pattern *pattern,
                        const struct tiling *tiling, struct tiling_sample *sample,
                        struct traffic *traffic)
{
    struct pattern first_windows = *pattern;
    first_windows.limit = sample->windows;

    struct pattern_source source;
    if (access_run(pattern_open(&source, &first_windows), model_new(setup), traffic))
        return -1;

    double visits = (double)(traffic->hits + traffic->misses);
    double evictions = (double)(traffic->collision_evictions + traffic->capacity_evictions);
    sample->miss_share = (double)traffic->misses / visits;
    sample->collision_share = (double)traffic->collision_evictions / fmax(1, evictions);

    scale_traffic(traffic, tiling->visits / visits);
    traffic->accesses = nearest_count(tiling->windows);
    traffic->requested_bytes =
        nearest_count(tiling->elements * (double)setup->layout.element_bytes);
    return 0;
}

/* A sample is too short to come back to chunks along the slower axes, or to warm the cache for
 * shuffled windows. This allows for both by formula. */
static int add_unsampled_reuse(const struct model_setup *setup, const struct pattern *pattern,
                               const struct tiling *tiling, const struct tiling_sample *sample,
                               struct traffic *traffic)
{
    double capacity = (double)cache_capacity(&setup->cache, &setup->layout);
    if (traffic->bypasses || (capacity == 0 && !setup->layout.filtered))
        return 0; /* the formulas are for chunks that are moved whole */

    double held = (double)traffic->peak_entries;
    double misses;
    if (tiling->shuffled) {
        double usable = fmin(capacity, (double)setup->cache.slots);
        misses = formula_shuffled_misses(tiling, &setup->layout, usable, &held);
    } else {
        double remaining =
            formula_miss_share(tiling, sample->slower_levels, setup, COLLISIONS_COUNTED, &held);
        misses = tiling->visits * sample->miss_share * remaining;
    }
    if (misses < 0)
        return -1;

    formula_set_traffic(traffic, tiling, setup, pattern, misses);
    traffic->peak_entries = max_u64(traffic->peak_entries, nearest_count(held));

    /* Once the cache is full, each miss evicts. */
    double evictions = capacity > 0 ? (double)traffic->misses - (double)traffic->peak_entries : 0;
    traffic->collision_evictions = nearest_count(evictions * sample->collision_share);
    traffic->capacity_evictions = nearest_count(evictions * (1 - sample->collision_share));
    return 0;
}

static int sample_tiling(const struct model_setup *setup, const struct pattern *pattern,
                         const struct tiling *tiling, uint64_t budget, struct traffic *traffic)
{
    struct tiling_sample sample = choose_sample(tiling, (double)budget);

    if (model_sample(setup, pattern, tiling, &sample, traffic))
        return -1;
    return add_unsampled_reuse(setup, pattern, tiling, &sample, traffic);
}

/* The first windows of a dataset with holes may meet nothing else. So the sample takes it to be
 * full, and its reads are then thinned by the share of the chunks that are there. */
static int sample_with_holes(const struct model_setup *setup, const struct pattern *pattern,
                             const struct tiling *tiling, uint64_t budget, struct traffic *traffic)
{
    struct model_setup full = *setup;
    full.stored = (struct stored_chunks){
        .extent = STORED_ALL,
        .size_ratio = setup->stored.size_ratio,
    };
    if (sample_tiling(&full, pattern, tiling, budget, traffic))
        return -1;

    if (pattern->operation == OP_READ) {
        scale_count(&traffic->read_calls, setup->stored.fraction);
        scale_count(&traffic->read_bytes, setup->stored.fraction);
        scale_count(&traffic->filter_reads, setup->stored.fraction);
        scale_count(&traffic->moved_bytes, setup->stored.fraction);
    }
    return 0;
}

/* Models accesses until the setup's visit limit, and takes the rest to be like them. */
static int model_from_start(const struct model_setup *setup, struct source *source,
                            struct traffic *traffic)
{
    if (access_run(source, model_new(setup), traffic))
        return -1;

    if (traffic->sampled)
        scale_traffic(traffic, (double)source->length / (double)traffic->accesses);
    return 0;
}

/* Recordings, diagonals and partitions have no formula. */
static bool is_tiling(const struct pattern *pattern)
{
    return pattern && pattern->order != ORDER_DIAG && pattern->partitions < 2;
}

int forecast(const struct model_setup *setup, struct source *source, uint64_t visits,
             struct traffic *traffic)
{
    const struct pattern *pattern = source->pattern;

    if (!is_tiling(pattern)) {
        struct model_setup limited = *setup;
        limited.visit_limit = visits;
        return model_from_start(&limited, source, traffic);
    }

    struct tiling tiling;
    tiling_init(&tiling, pattern, &setup->layout);

    if (visits == 0 || tiling.visits <= (double)visits)
        return model_from_start(setup, source, traffic);
    if (setup->stored.extent == STORED_SOME)
        return sample_with_holes(setup, pattern, &tiling, visits, traffic);
    return sample_tiling(setup, pattern, &tiling, visits, traffic);
}

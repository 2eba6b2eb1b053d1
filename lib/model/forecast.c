#include "model/forecast.h"

#include <math.h>

#define MOST_VARIED_LEVELS 3 /* each doubles the number of places that are sampled */

/* A run of a tiling's windows, which stands for all of it. */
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

/* Where a sample starts, and the share of the tiling's visits that are in such places. */
struct place {
    uint64_t first_window;
    double share;
};

/* A sample stays under one window of each slower level. Under a wide one it needs up to twice the
 * cache, so there is a place for each mix of narrow and wide. Gives how many. */
static size_t choose_places(const struct tiling *tiling, const struct tiling_sample *sample,
                            struct place places[static 1 << MOST_VARIED_LEVELS])
{
    size_t count = 1;
    uint64_t stride = 1; /* the windows in one step along the level */

    places[0] = (struct place){.share = 1};
    for (unsigned n = tiling->rank; n-- > 0; stride *= tiling->level[n].windows) {
        const struct tiling_level *level = &tiling->level[n];
        if (n >= sample->slower_levels || !level->first_wide || count == 1 << MOST_VARIED_LEVELS)
            continue;

        for (size_t i = 0; i < count; i++) {
            places[count + i] = (struct place){
                .first_window = places[i].first_window + level->first_wide * stride,
                .share = places[i].share * level->wide_share,
            };
            places[i].share -= places[count + i].share;
        }
        count *= 2;
    }
    return count;
}

/* Runs the model on the sample at one place, and adds that place's part to its shares. */
static int model_place(const struct model_setup *setup, const struct pattern *pattern,
                       const struct place *place, struct tiling_sample *sample,
                       struct traffic *traffic)
{
    struct pattern windows = *pattern;
    windows.limit = sample->windows;

    struct pattern_source source;
    pattern_open(&source, &windows);
    source.first = place->first_window;
    if (access_run(&source.source, model_new(setup), traffic))
        return -1;

    double visits = (double)(traffic->hits + traffic->misses);
    double evictions = (double)(traffic->collision_evictions + traffic->capacity_evictions);
    sample->miss_share += place->share * (double)traffic->misses / visits;
    sample->collision_share +=
        place->share * (double)traffic->collision_evictions / fmax(1, evictions);
    return 0;
}

/* Runs the model on the sample, and scales the first place's traffic up to the whole tiling. */
static int model_sample(const struct model_setup *setup, const struct pattern *pattern,
                        const struct tiling *tiling, struct tiling_sample *sample,
                        struct traffic *traffic)
{
    struct place places[1 << MOST_VARIED_LEVELS];
    size_t count = choose_places(tiling, sample, places);
    if (model_place(setup, pattern, &places[0], sample, traffic))
        return -1;

    for (size_t i = 1; i < count; i++) {
        struct traffic there = {0};
        if (model_place(setup, pattern, &places[i], sample, &there))
            return -1;
        traffic->peak_entries = max_u64(traffic->peak_entries, there.peak_entries);
    }

    scale_traffic(traffic, tiling->visits / (double)(traffic->hits + traffic->misses));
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

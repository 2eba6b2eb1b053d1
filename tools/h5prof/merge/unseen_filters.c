#include "h5prof/merge/internal.h"

#include "base/memory.h"
#include "model/costs.h"

#include <math.h>

/* The table has the least that a call or a copy takes. With its selection, and in a real program's
 * memory, it takes about so many times that. */
#define CALL_FACTOR 4

/* No usual filter is so many times slower than gzip. Time beyond that went to something else. */
#define SLOWEST_DECODING_FACTOR 6
#define SLOWEST_ENCODING_FACTOR 25

static uint64_t unexplained_ns(const struct profiled_dataset *profiled, uint64_t chunk_bytes)
{
    const struct costs *costs = &usual_costs;
    const struct usage *usage = &profiled->usage;
    double ns = (double)(usage->time.library_ns + usage->time.metadata_ns);

    double calls_s =
        (double)usage_transfers(usage) * costs->access + (double)usage->opens * costs->dataset;
    double copying_s = (double)usage_requested_bytes(usage) * costs->copied_byte;
    double explained_s =
        CALL_FACTOR * (calls_s + copying_s) + (double)file_io_calls(&usage->io) * costs->chunk;
    double most_s =
        (double)chunk_bytes *
        (SLOWEST_DECODING_FACTOR * costs->unfiltered_byte * (double)usage->io.read_calls +
         SLOWEST_ENCODING_FACTOR * costs->filtered_byte * (double)usage->io.write_calls);

    return (uint64_t)fmin(fmax(0, ns - explained_s * NS_PER_S), most_s * NS_PER_S);
}

static void move_to_filters(struct time_parts *time, uint64_t *from_ns, uint64_t ns)
{
    ns = min_u64(ns, *from_ns);
    *from_ns -= ns;
    time->filters_ns += ns;
}

/* A flush or a close puts chunks through the filters too. */
static int estimate_filters_of(struct profile *profile, struct profiled_dataset *profiled)
{
    ARENA_SCOPE;
    struct dataset_details details;
    if (profiled_dataset_details(profiled, &details))
        return -1;
    if (!details.dataset.layout.filtered)
        return 0;

    struct time_parts *time = &profiled->usage.time;
    uint64_t ns = unexplained_ns(profiled, layout_chunk_bytes(&details.dataset.layout));
    uint64_t library_ns = min_u64(ns, time->library_ns);

    move_to_filters(time, &time->library_ns, library_ns);
    move_to_filters(time, &time->metadata_ns, ns - library_ns);
    move_to_filters(&profile->time, &profile->time.library_ns, library_ns);
    move_to_filters(&profile->time, &profile->time.metadata_ns, ns - library_ns);
    profiled->usage.filters_are_estimated = profile->filters_are_estimated = true;
    return 0;
}

/* A bucket's part in its dataset's estimate. Filters ran where chunks were moved. */
static double filtering_weight(const struct profile *profile, const struct bucket *bucket)
{
    bool may_filter = bucket->dataset != NO_INDEX && file_io_calls(&bucket->io) > 0 &&
                      profile->datasets[bucket->dataset].usage.filters_are_estimated;

    return may_filter ? bucket->seconds[COST_LIBRARY] : 0;
}

static int estimate_filters_in_buckets(struct profile *profile)
{
    double *weights = memory_new(profile->dataset_count, sizeof *weights);
    if (!weights)
        return -1;

    for (size_t i = 0; i < profile->bucket_count; i++) {
        double weight = filtering_weight(profile, &profile->buckets[i]);
        if (weight > 0)
            weights[profile->buckets[i].dataset] += weight;
    }

    for (size_t i = 0; i < profile->bucket_count; i++) {
        struct bucket *bucket = &profile->buckets[i];
        double weight = filtering_weight(profile, bucket);
        if (weight <= 0)
            continue;

        const struct time_parts *time = &profile->datasets[bucket->dataset].usage.time;
        double filters_s = (double)time->filters_ns / NS_PER_S;
        double moved_s = weight * fmin(1, filters_s / weights[bucket->dataset]);
        bucket->seconds[COST_LIBRARY] -= moved_s;
        bucket->seconds[COST_FILTERS] += moved_s;
    }
    free(weights);
    return 0;
}

int unseen_filters_estimate(struct profile *profile)
{
    if (profile->time.filters_ns > 0)
        return 0;

    for (size_t i = 0; i < profile->dataset_count; i++) {
        struct profiled_dataset *profiled = &profile->datasets[i];
        const struct usage *usage = &profiled->usage;
        bool may_have_filtered = profiled->chunked && file_io_calls(&usage->io) > 0;

        if (may_have_filtered && !usage->direct_chunks && estimate_filters_of(profile, profiled))
            return -1;
    }
    return profile->filters_are_estimated ? estimate_filters_in_buckets(profile) : 0;
}

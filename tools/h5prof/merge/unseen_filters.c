#include "run_time.h"

#include "base/memory.h"

#include <math.h>

/* What a dataset's calls take apart from filters and I/O, on a 3 GHz server. */
#define NS_PER_CALL 3000
#define NS_PER_OPEN 60000
#define NS_PER_CHUNK 2000
#define COPIED_BYTES_PER_NS 3

/* Slower than any usual filter. Time beyond these went to something else. */
#define MOST_DECODING_NS_PER_BYTE 20
#define MOST_ENCODING_NS_PER_BYTE 500

static uint64_t unexplained_ns(const struct profiled_dataset *profiled, uint64_t chunk_bytes)
{
    const struct usage *usage = &profiled->usage;
    uint64_t ns = usage->time.library_ns + usage->time.metadata_ns;
    uint64_t explained_ns = NS_PER_CALL * usage_transfers(usage) + NS_PER_OPEN * usage->opens +
                            NS_PER_CHUNK * file_io_calls(&usage->io) +
                            usage_requested_bytes(usage) / COPIED_BYTES_PER_NS;
    uint64_t most_ns_per_byte = MOST_DECODING_NS_PER_BYTE * usage->io.read_calls +
                                MOST_ENCODING_NS_PER_BYTE * usage->io.write_calls;

    return min_u64(ns - min_u64(ns, explained_ns), capped_product(most_ns_per_byte, chunk_bytes));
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

int run_time_estimate_filters(struct profile *profile)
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

struct run_time run_time_of(const struct profile *profile, double elapsed_s)
{
    double threads_s = (double)time_parts_ns(&profile->time) / NS_PER_S;
    double whole_s = fmax(elapsed_s * fmax(1, (double)profile->ranks.count), profile->active_s);

    return (struct run_time){
        .whole_s = whole_s,
        .program_s = fmax((double)profile->between_ns / NS_PER_S, whole_s - threads_s),
    };
}

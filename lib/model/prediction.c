#include "model/prediction.h"

#define LEAST_VISITS 20000 /* to chunks, for any one stream */

int predict_source(const struct model_setup *setup, struct source *source, uint64_t visits,
                   struct traffic *traffic)
{
    struct model_setup timed = *setup;
    timed.counts_pieces = true;

    /* Typical sizes do for weighing settings, and spare the look-ups. */
    if (timed.stored.extent == STORED_ALL)
        timed.stored.bytes = NULL;

    return forecast(&timed, source, visits, traffic);
}

int predict_stream(const struct model_workload *workload, const struct model_setup *setup,
                   size_t stream, struct traffic *traffic)
{
    uint64_t visits = max_u64(LEAST_VISITS, VISITS_PER_PREDICTION / workload->stream_count);

    return predict_source(setup, workload->streams[stream].source, visits, traffic);
}

static void add_stream(struct prediction *sum, const struct traffic *traffic, double weight,
                       const struct costs *costs)
{
    const struct layout *layout = &sum->setup.layout;

    sum->seconds += weight * costs_seconds(costs, traffic, layout);
    sum->io_seconds += weight * costs_io_seconds(costs, traffic, layout);
    sum->storage_seconds += weight * costs_storage_seconds(costs, traffic);

    sum->calls += weight * (double)(traffic->read_calls + traffic->write_calls);
    sum->moved_bytes += weight * (double)traffic->moved_bytes;
    sum->requested_bytes += weight * (double)traffic->requested_bytes;
    sum->collisions += weight * (double)traffic->collision_evictions;
    sum->filter_passes += weight * (double)(traffic->filter_reads + traffic->filter_writes);

    sum->peak_entries = max_u64(sum->peak_entries, traffic->peak_entries);
    sum->sampled |= traffic->sampled;
}

int predict_workload(const struct model_workload *workload, const struct model_setup *setup,
                     struct prediction *prediction)
{
    *prediction = (struct prediction){.setup = *setup};

    for (size_t i = 0; i < workload->stream_count; i++) {
        struct traffic traffic;
        if (predict_stream(workload, setup, i, &traffic))
            return -1;
        add_stream(prediction, &traffic, workload->streams[i].weight, workload->costs);
    }
    return 0;
}

/* From traffic to time. */
#include "advice/advice.h"

/* All the parts together get this many visits for each outcome: about 10 ms. */
#define VISITS_PER_OUTCOME 600000
#define LEAST_VISITS 20000

const struct costs usual_costs = {.access = 2e-6,
                                  .visit = 1e-6,
                                  .piece = 3e-9,
                                  .reach = 1.5e-9,
                                  .copied_byte = 0.05e-9,
                                  .call = 2e-6,
                                  .moved_byte = 0.15e-9,
                                  .held_byte = 0.2e-9,
                                  .filter_call = 3e-6,
                                  .unfiltered_byte = 3e-9,
                                  .filtered_byte = 25e-9};

double costs_io_seconds(const struct costs *costs, const struct traffic *traffic,
                        const struct layout *layout)
{
    double chunk_bytes = (double)layout_chunk_bytes(layout);
    return (double)(traffic->read_calls + traffic->write_calls) * costs->call +
           (double)(traffic->read_bytes + traffic->written_bytes) * costs->moved_byte +
           (double)traffic->filter_reads *
               (costs->filter_call + chunk_bytes * costs->unfiltered_byte) +
           (double)traffic->filter_writes *
               (costs->filter_call + chunk_bytes * costs->filtered_byte);
}

double costs_seconds(const struct costs *costs, const struct traffic *traffic,
                     const struct layout *layout)
{
    double copies = traffic->bypasses ? 0
                                      : (double)traffic->pieces * costs->piece +
                                            (double)traffic->piece_reach * costs->reach +
                                            (double)traffic->requested_bytes * costs->copied_byte;
    /* A miss also finds its chunk in the index, which has a key and an address for each. */
    double index_bytes = (double)traffic->misses * (24 + 8 * layout->chunk.rank);
    return costs_io_seconds(costs, traffic, layout) + copies + index_bytes * costs->moved_byte +
           (double)traffic->accesses * costs->access +
           (double)(traffic->hits + traffic->misses) * costs->visit +
           (double)traffic->peak_entries * (double)layout_chunk_bytes(layout) * costs->held_byte;
}

int predict_stream(const struct chunk_workload *problem, const struct model_setup *setup,
                   size_t part, struct traffic *traffic)
{
    struct model_setup timed = *setup;
    timed.counts_pieces = true;
    /* Typical sizes do for weighing settings, and spare the look-ups. */
    if (timed.stored.extent == STORED_ALL)
        timed.stored.bytes = NULL;
    return forecast(&timed, problem->parts[part].source,
                    max_u64(LEAST_VISITS, VISITS_PER_OUTCOME / problem->part_count), traffic);
}

int predict_workload(const struct chunk_workload *problem, const struct model_setup *setup,
                     struct prediction *outcome)
{
    *outcome = (struct prediction){.setup = *setup};
    for (size_t i = 0; i < problem->part_count; i++) {
        struct traffic traffic;
        double weight = problem->parts[i].weight;
        if (predict_stream(problem, &outcome->setup, i, &traffic))
            return -1;
        outcome->seconds +=
            weight * costs_seconds(problem->costs, &traffic, &outcome->setup.layout);
        outcome->io_seconds +=
            weight * costs_io_seconds(problem->costs, &traffic, &outcome->setup.layout);
        outcome->calls += weight * (double)(traffic.read_calls + traffic.write_calls);
        outcome->moved_bytes += weight * (double)traffic.moved_bytes;
        outcome->requested_bytes += weight * (double)traffic.requested_bytes;
        outcome->collisions += weight * (double)traffic.collision_evictions;
        outcome->filter_passes += weight * (double)(traffic.filter_reads + traffic.filter_writes);
        outcome->peak_entries = max_u64(outcome->peak_entries, traffic.peak_entries);
        outcome->sampled |= traffic.sampled;
    }
    return 0;
}

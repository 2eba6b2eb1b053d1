#include "modelling.h"

#include "advice/rules.h"
#include "model/recorded.h"

#define LEAST_MODELLED_CALLS 8

/* The model may predict so many times the calls that were seen. MPI-IO, for one, has no cache. */
#define MOST_PREDICTION_EXCESS 2

bool is_worth_modelling(const struct profiled_dataset *profiled)
{
    const struct usage *usage = &profiled->usage;

    if (!profiled->chunked || !profiled->conditions.inspected || usage_transfers(usage) == 0)
        return false;
    if (is_pytables_index(profiled->file.name, profiled->name) || profiled->index_usage)
        return false;
    if (flushes_too_often(usage))
        return false;

    /* The model is of HDF5's cache. h5boost does without that, unless its own is too small too. */
    if (2 * usage->boosted_reads > usage->reads &&
        2 * usage->boosted_refetches < usage->io.read_calls)
        return false;
    if (profiled->conditions.unwatched || profiled->conditions.page_buffered)
        return true;
    return file_io_calls(&usage->io) >= LEAST_MODELLED_CALLS;
}

bool is_unchunked_and_busy(const struct profiled_dataset *profiled)
{
    return !profiled->chunked && profiled->usage.io.read_calls >= LEAST_MODELLED_CALLS;
}

bool counts_bear_out(const struct profiled_dataset *profiled, double predicted_calls)
{
    const struct dataset_conditions *conditions = &profiled->conditions;
    bool can_be_checked =
        conditions->by_system_calls || !(conditions->unwatched || conditions->page_buffered);

    return !can_be_checked ||
           predicted_calls <= MOST_PREDICTION_EXCESS * (double)file_io_calls(&profiled->usage.io);
}

int model_recording(const struct profiled_dataset *profiled, struct recording *recording,
                    uint64_t copies, uint64_t seed, const struct costs *costs,
                    struct diagnosis *diagnosis)
{
    const struct usage *usage = &profiled->usage;
    struct stream stream;
    if (recorded_stream(&recording->source, &recording->dataset, seed, &stream))
        return -1;

    struct model_workload workload = {
        .setup = recorded_setup(recording),
        .streams = &stream,
        .stream_count = 1,
        .memory_bytes = DEFAULT_MEMORY,
        .least_cache = recording->conditions.cache,
        .keeps_chunks = usage->direct_chunks || profiled->has_index,
        .costs = costs,
    };
    struct cures cures;
    if (cures_search(&workload, &cures))
        return -1;
    if (!counts_bear_out(profiled, cures.present.calls))
        return 0;

    if (recording->source.length < usage_transfers(usage) ||
        recording_shortens_inheritance(recording))
        cures.present.sampled = true;
    if (diagnose(&workload, &cures, recording, diagnosis))
        return -1;
    return diagnose_without_large_cache(&workload, copies, recording, diagnosis) ? -1 : 1;
}

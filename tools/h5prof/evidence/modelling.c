/* Running the cache model on what the program was seen to do. */
#include "h5prof/evidence/internal.h"

#include "access/summary.h"
#include "model/recorded.h"

/* The model may predict so many times the calls that were seen. MPI-IO, for one, has no cache. */
#define MOST_PREDICTION_EXCESS 2

bool is_worth_modelling(const struct profiled_dataset *profiled)
{
    const struct usage *usage = &profiled->usage;

    if (!profiled->conditions.inspected || usage_transfers(usage) == 0)
        return false;
    if (is_pytables_index(profiled->file.name, profiled->name) || profiled->updates_index)
        return false;

    /* A larger cache or a rewritten copy would give its readers old values. */
    if (usage->changed_by_others && usage->reads > 0)
        return false;

    /* The model is of HDF5's cache. h5boost does without that, unless its own is too small too. */
    if (2 * usage->boosted_reads > usage->reads &&
        2 * usage->boosted_refetches < usage->io.read_calls)
        return false;
    if (!profiled->chunked)
        return usage->io.read_calls >= LEAST_REPEATS;
    if (profiled->conditions.unwatched || profiled->conditions.page_buffered)
        return true;
    return file_io_calls(&usage->io) >= LEAST_REPEATS;
}

static bool counts_bear_out(const struct profiled_dataset *profiled, double predicted_calls)
{
    const struct dataset_conditions *conditions = &profiled->conditions;
    bool can_be_checked =
        conditions->by_system_calls || !(conditions->unwatched || conditions->page_buffered);

    return !can_be_checked ||
           predicted_calls <= MOST_PREDICTION_EXCESS * (double)file_io_calls(&profiled->usage.io);
}

int model_workload(struct gathering *gathering, const struct profiled_dataset *profiled,
                   const struct model_workload *workload, struct recording *recording,
                   struct what_if **what_if)
{
    struct tuning tuning;
    if (tuning_search(workload, &tuning))
        return -1;
    if (!counts_bear_out(profiled, tuning.present.calls))
        return 0;

    if (recording->source.length < usage_transfers(&profiled->usage) ||
        recording_shortens_inheritance(recording))
        tuning.present.sampled = true;

    *what_if = arena_new(gathering->arena, 1, sizeof **what_if);
    return *what_if ? what_if_try(workload, &tuning, recording, *what_if) : -1;
}

static int model_chunked(struct gathering *gathering, const struct profiled_dataset *profiled,
                         struct recording *recording, struct subject *subject)
{
    ARENA_SCOPE;
    struct costs costs = usual_costs_on(&gathering->run->storage);
    struct stream stream;
    if (recorded_stream(&recording->source, &recording->dataset, gathering->run->seed, &stream))
        return -1;

    struct model_workload workload = {
        .setup = recorded_setup(recording),
        .streams = &stream,
        .stream_count = 1,
        .memory_bytes = DEFAULT_MEMORY,
        .least_cache = recording->conditions.cache,
        .keeps_chunks = profiled->usage.direct_chunks || profiled->has_index,
        .costs = &costs,
    };
    struct what_if *what_if = NULL;
    if (model_workload(gathering, profiled, &workload, recording, &what_if))
        return -1;

    /* Each member of its group has a cache in each process. */
    uint64_t caches = gathering->run->groups->items[profiled->group].usage.processes;
    subject->data.what_if = what_if;
    return what_if ? what_if_without_large_cache(&workload, caches, recording, what_if) : 0;
}

/* Small reads and writes go through the sieve buffer, which makes each of them a large one. A close
 * empties that buffer, and is then the cause. */
static int model_contiguous(struct gathering *gathering, const struct profiled_dataset *profiled,
                            struct recording *recording, struct subject *subject)
{
    ARENA_SCOPE;
    const struct usage *usage = &profiled->usage;
    const struct layout *layout = &subject->dataset.layout;
    if (usage_reopens(usage) ||
        (double)usage->io.read_bytes < LEAST_RECHUNKING_GAIN * (double)usage_requested_bytes(usage))
        return 0;

    struct pattern pattern;
    struct prediction *chunked = arena_new(gathering->arena, 1, sizeof *chunked);
    int count =
        source_patterns(&recording->source, &layout->shape, gathering->run->seed, &pattern, 1);
    if (!chunked || count <= 0)
        return chunked ? count : -1;

    pattern.limit = usage_transfers(usage);
    subject->data.if_chunked = chunked;
    return best_shape_for_contiguous(layout, &pattern, chunked);
}

int model_subject(struct gathering *gathering, size_t dataset, struct subject *subject)
{
    const struct profiled_dataset *profiled = &gathering->profile->datasets[dataset];
    struct recording *recording = trace_find(&gathering->trace, dataset);
    if (!recording || recording->source.length == 0 || subject->dataset.type.variable_length)
        return 0;

    if (profiled->chunked)
        return model_chunked(gathering, profiled, recording, subject);
    if (subject->dataset.storage == STORAGE_VIRTUAL)
        return model_sources(gathering, profiled, recording, subject);
    return dataset_is_contiguous(&subject->dataset)
               ? model_contiguous(gathering, profiled, recording, subject)
               : 0;
}

#include "findings.h"

#include "access/summary.h"
#include "advice/rules.h"
#include "base/memory.h"
#include "model/recorded.h"

#include <sys/stat.h>

/* The model is run on the start of the trace, for a few datasets that did some I/O. */
#define MOST_TRACE_BYTES (32 * MIB)
#define MOST_MODELLED_DATASETS 8
#define LEAST_MODELLED_CALLS 8

/* The model's word is taken only where the driver's counts bear it out: MPI-IO, for one, has no
 * cache. It may predict so many times the calls that were seen. */
#define MOST_PREDICTION_EXCESS 2

struct judge {
    const struct profile *profile;
    struct findings *findings;
    uint64_t seed;

    size_t *order;       /* the indexes of the datasets, those that took longest first */
    struct map modelled; /* the set of those that the model is run for */
    struct map traced;   /* of those, and of all others that the trace is opened for */
    struct trace trace;
    struct cache largest_cache; /* the most bytes, and the most slots, that any had */
};

static bool is_worth_modelling(const struct profiled_dataset *profiled)
{
    const struct usage *usage = &profiled->usage;

    if (!profiled->chunked || !profiled->conditions.inspected || usage_transfers(usage) == 0)
        return false;
    if (is_pytables_index(profiled->file.name, profiled->name) || profiled->index_usage)
        return false;
    if (flushes_too_often(usage))
        return false;
    if (profiled->conditions.unwatched || profiled->conditions.page_buffered)
        return true;
    return file_io_calls(&usage->io) >= LEAST_MODELLED_CALLS;
}

/* Gives 1 with a diagnosis, 0 without one, or -1. */
static int run_model(const struct profiled_dataset *profiled, struct recording *recording,
                     uint64_t seed, struct diagnosis *diagnosis)
{
    const struct usage *usage = &profiled->usage;
    struct stream stream;
    if (recorded_stream(recording, seed, &stream))
        return -1;

    struct model_workload workload = {
        .setup = recorded_setup(recording),
        .streams = &stream,
        .stream_count = 1,
        .memory_bytes = DEFAULT_MEMORY,
        .least_cache = recording->conditions.cache,
        .keeps_chunks = usage->direct_chunks || profiled->has_index,
        .costs = &usual_costs,
    };
    struct cures cures;
    if (cures_search(&workload, &cures))
        return -1;

    double most_calls = MOST_PREDICTION_EXCESS * (double)file_io_calls(&usage->io);
    const struct dataset_conditions *conditions = &profiled->conditions;
    bool can_be_checked =
        conditions->by_system_calls || !(conditions->unwatched || conditions->page_buffered);
    if (can_be_checked && cures.present.calls > most_calls)
        return 0;

    if (recording->source.length < usage_transfers(usage) ||
        recording_shortens_inheritance(recording))
        cures.present.sampled = true;
    return diagnose(&workload, &cures, recording, diagnosis) ? -1 : 1;
}

static struct program program_of(const struct judge *judge, const struct profiled_dataset *profiled)
{
    return (struct program){
        .writes = profiled->usage.writes > 0,
        .reads = profiled->usage.reads > 0,
        .creates = profiled->conditions.fresh,
        .profiled = true,
        .parallel = profiled->conditions.by_system_calls,
        .moves_chunks = profiled->usage.direct_chunks,
        .updates_index = profiled->index_usage != NULL,
        .reopens_file = usage_reopens_file(&profiled->usage),
        .cache = profiled->conditions.cache,
        .largest_cache = judge->largest_cache,
    };
}

/* Leaves it UNKNOWN unless it matters and the recording has every write. */
static int count_written_elements(const struct profiled_dataset *profiled,
                                  struct recording *recording, uint64_t *elements)
{
    if (!recording || !filling_matters(&profiled->usage) || recording->conditions.partial)
        return 0;
    if (recording->source.length < usage_transfers(&profiled->usage))
        return 0;
    return recording_distinct(recording, ONLY_WRITES, elements);
}

static int judge_dataset(struct judge *judge, size_t index)
{
    ARENA_SCOPE;
    const struct profiled_dataset *profiled = &judge->profile->datasets[index];
    struct dataset_details details;
    if (profiled_dataset_details(profiled, &details))
        return -1;

    struct evidence evidence = {
        .dataset = &details.dataset,
        .program = program_of(judge, profiled),
        .usage = &profiled->usage,
        .slow_usage = &profiled->slow_usage,
        .index_usage = profiled->index_usage,
        .written_elements = UNKNOWN,
        .commonest_selection = details.selections.count ? &details.selections.items[0].shape : NULL,
    };

    struct recording *recording = trace_find(&judge->trace, index);
    if (count_written_elements(profiled, recording, &evidence.written_elements))
        return -1;

    bool is_modelled = recording && set_has(&judge->modelled, index);
    if (!is_modelled || recording->source.length == 0 || details.dataset.type.variable_length)
        return findings_judge(judge->findings, &evidence);

    struct diagnosis diagnosis;
    int diagnosed = run_model(profiled, recording, judge->seed, &diagnosis);
    if (diagnosed < 0)
        return -1;

    evidence.program.meets_holes = recording->holes.count > 0;
    evidence.diagnosis = diagnosed ? &diagnosis : NULL;
    return findings_judge(judge->findings, &evidence);
}

/* Of indexes into the datasets. */
static int by_time(const void *left, const void *right, void *context)
{
    const struct profiled_dataset *datasets = context;
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;

    if (datasets[a].usage.ns != datasets[b].usage.ns)
        return datasets[a].usage.ns > datasets[b].usage.ns ? -1 : 1;
    return a < b ? -1 : 1;
}

static int choose_datasets(struct judge *judge)
{
    const struct profile *profile = judge->profile;
    judge->order = arena_new(arena_current(), profile->dataset_count, sizeof *judge->order);
    if (!judge->order)
        return -1;

    for (size_t i = 0; i < profile->dataset_count; i++) {
        judge->order[i] = i;
        judge->largest_cache =
            cache_covering(&judge->largest_cache, &profile->datasets[i].conditions.cache);
    }
    qsort_r(judge->order, profile->dataset_count, sizeof *judge->order, by_time, profile->datasets);

    size_t chosen = 0;
    for (size_t i = 0; i < profile->dataset_count && chosen < MOST_MODELLED_DATASETS; i++) {
        if (!is_worth_modelling(&profile->datasets[judge->order[i]]))
            continue;
        if (set_add(&judge->modelled, judge->order[i]) < 0 ||
            set_add(&judge->traced, judge->order[i]) < 0)
            return -1;
        chosen++;
    }

    for (size_t i = 0; i < profile->dataset_count; i++)
        if (filling_matters(&profile->datasets[i].usage) && set_add(&judge->traced, i) < 0)
            return -1;
    return 0;
}

/* A trace that cannot be read back, as from a pipe, costs only the findings that need it. */
static int open_trace(struct judge *judge, const char *path, struct messages *messages)
{
    struct trace_part part = {.datasets = &judge->traced, .most_bytes = MOST_TRACE_BYTES};
    struct stat status;
    if (judge->traced.count == 0)
        return 0;
    if (stat(path, &status))
        return fail_errno("cannot read '%s'", path);
    if (S_ISREG(status.st_mode) && status.st_size > 0)
        return trace_open(&judge->trace, path, &part);

    messages_warn(messages, "there are no findings about caches: '%s' cannot be read back", path);
    return 0;
}

static int judge_datasets(struct judge *judge)
{
    const struct profile *profile = judge->profile;

    for (size_t i = 0; i < profile->dataset_count; i++) {
        size_t index = judge->order[i];
        if (profile->datasets[index].conditions.inspected && judge_dataset(judge, index))
            return -1;
    }
    return 0;
}

int findings_from_profile(struct findings *findings, const struct profile *profile,
                          const char *trace_path, uint64_t seed, struct messages *messages)
{
    ARENA_SCOPE;
    struct judge judge = {.profile = profile, .findings = findings, .seed = seed};

    int result = choose_datasets(&judge);
    if (result == 0)
        result = open_trace(&judge, trace_path, messages);
    if (result == 0)
        result = judge_datasets(&judge);

    trace_close(&judge.trace);
    map_free(&judge.modelled);
    map_free(&judge.traced);
    return result;
}

#include "findings.h"

#include "advice/rules.h"
#include "base/memory.h"
#include "model/recorded.h"

/* The model is run on the start of the trace, for a few datasets that did some I/O. */
#define MOST_TRACE_BYTES (32 * MIB)
#define MOST_MODELLED_DATASETS 8
#define LEAST_MODELLED_CALLS 8

/* The model's word is taken only where the kernel's counts bear it out: MPI-IO, for one, has no
 * cache. It may predict so many times the calls that were seen. */
#define MOST_PREDICTION_EXCESS 2

struct judge {
    struct findings *findings;
    struct trace trace;
    uint64_t seed;
    size_t modelled; /* datasets so far */
};

static bool is_worth_modelling(const struct profiled_dataset *profiled,
                               const struct recording *recording)
{
    const struct dataset *dataset = &profiled->dataset;

    if (!recording || recording->source.length == 0)
        return false;
    if (dataset->storage != STORAGE_CHUNKED || dataset->type.variable_length)
        return false;
    if (flushes_too_often(&profiled->usage))
        return false;
    return file_io_calls(&profiled->usage.io) >= LEAST_MODELLED_CALLS;
}

/* Gives 1 with a diagnosis, 0 without one, or -1. */
static int run_model(const struct usage *usage, struct recording *recording, uint64_t seed,
                     struct diagnosis *diagnosis)
{
    struct stream stream;
    if (recorded_stream(recording, seed, &stream))
        return -1;

    struct model_workload workload = {
        .setup = recorded_setup(recording),
        .streams = &stream,
        .stream_count = 1,
        .memory_bytes = DEFAULT_MEMORY,
        .costs = &usual_costs,
    };
    struct cures cures;
    if (cures_search(&workload, &cures))
        return -1;
    if (cures.present.calls > MOST_PREDICTION_EXCESS * (double)file_io_calls(&usage->io))
        return 0;

    if (recording->source.length < usage_transfers(usage))
        cures.present.sampled = true;
    return diagnose(&workload, &cures, recording, diagnosis) ? -1 : 1;
}

/* `recording` is NULL if the trace does not have the dataset. */
static int judge_dataset(struct judge *judge, const struct profiled_dataset *profiled,
                         struct recording *recording)
{
    ARENA_SCOPE;
    struct evidence evidence = {
        .dataset = &profiled->dataset,
        .program = {.profiled = true},
        .usage = &profiled->usage,
    };
    if (judge->modelled == MOST_MODELLED_DATASETS || !is_worth_modelling(profiled, recording))
        return findings_judge(judge->findings, &evidence);

    judge->modelled++;
    struct diagnosis diagnosis;
    int diagnosed = run_model(&profiled->usage, recording, judge->seed, &diagnosis);
    if (diagnosed < 0)
        return -1;

    if (diagnosed) {
        evidence.diagnosis = &diagnosis;
        evidence.program.writes = recording->writes;
        evidence.program.creates = recording->conditions.fresh;
    }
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

static int judge_datasets(struct judge *judge, const struct profile *profile)
{
    ARENA_SCOPE;
    size_t *order = arena_new(arena_current(), profile->dataset_count, sizeof *order);
    if (!order)
        return -1;

    for (size_t i = 0; i < profile->dataset_count; i++)
        order[i] = i;
    qsort_r(order, profile->dataset_count, sizeof *order, by_time, profile->datasets);

    for (size_t i = 0; i < profile->dataset_count; i++) {
        size_t index = order[i];
        if (!profile->datasets[index].conditions.inspected)
            continue;

        struct trace *trace = &judge->trace;
        struct recording *recording = index < trace->count ? &trace->recordings[index] : NULL;
        if (judge_dataset(judge, &profile->datasets[index], recording))
            return -1;
    }
    return 0;
}

/* A trace that makes no sense costs only the findings that need it, and is left empty. */
static int open_trace(struct trace *trace, const char *path, struct messages *messages)
{
    if (trace_open(trace, path, MOST_TRACE_BYTES) == 0)
        return 0;
    if (error_cause())
        return -1;

    messages_warn(messages, "there are no findings about caches: %s", error_message());
    error_clear();
    trace_close(trace);
    return 0;
}

int findings_from_profile(struct findings *findings, const struct profile *profile,
                          const char *trace_path, uint64_t seed, struct messages *messages)
{
    struct judge judge = {.findings = findings, .seed = seed};

    int result = open_trace(&judge.trace, trace_path, messages);
    if (result == 0)
        result = judge_datasets(&judge, profile);

    trace_close(&judge.trace);
    return result;
}

/* --trace: a study of each dataset that a profiled program used. */
#include "study.h"

#include "access/summary.h"
#include "base/memory.h"
#include "model/recorded.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#define MOST_CONCLUDED 20 /* the costliest datasets get findings and advice */

static bool is_named(const struct request *request, const struct dataset *dataset)
{
    return !request->dataset || !strcmp(request->dataset + (*request->dataset == '/'),
                                        dataset->name + (*dataset->name == '/'));
}

/* The program's own file, if it still is as the program found it. */
static bool adopt_file(struct study *study, const struct recording *recording)
{
    const struct dataset *dataset = &recording->dataset;
    const char *path = study->request->file           ? study->request->file
                       : !access(dataset->path, R_OK) ? dataset->path
                                                      : dataset->file;
    struct target own = study->target;
    if (recording->writes || recording->resizes || recording->conditions.fresh)
        return false;
    if (!target_from_file(&own, path, dataset->name) &&
        shape_equal(&own.dataset.layout.shape, &dataset->layout.shape) &&
        shape_equal(&own.dataset.layout.chunk, &dataset->layout.chunk) &&
        !stored_chunks_find(&own, false)) {
        study->target = own;
        study->target.stored.context = &study->target;
        return true;
    }
    target_close(&own);
    if (study->request->file)
        (void)fail("'%s' in '%s' does not have the layout that the trace records", dataset->name,
                   path);
    else
        error_clear();
    return false;
}

static void adopt_layout(struct study *study, struct recording *recording)
{
    const struct dataset *dataset = &recording->dataset;
    struct target *target = &study->target;
    struct dataset spec = dataset_plain();
    static const unsigned level = 1;
    static const struct filter gzip = {FILTER_GZIP, true, 1, &level};
    (void)dataset_imitate(dataset, arena_current(), &spec);
    dataset_set_unlimited(&spec, recording->resizes ? MAX_RANK : 0);
    spec.layout.fills = dataset->layout.fills;
    spec.layout.raw_edges = dataset->layout.raw_edges;
    if (dataset->layout.filtered && (!spec.filters.count || create_check_filters(&spec.filters))) {
        error_clear();
        dataset_set_filters(&spec, &(struct filters){&gzip, 1});
        report_note(study->report,
                    text_format("Where data is made up, gzip stands in for the filter %s.",
                                filters_text(&dataset->filters)));
    }
    target_from_made_up(target, &spec);
    target->dataset = *dataset;
    target->dataset.type.variable_length &= study->request->model;
    target->stored = recorded_setup(recording).stored;
    target->program = (struct program){recording->writes, recording->conditions.fresh, true};
    if (!study->request->model || study->request->verify)
        report_note(study->report,
                    "A dataset that the program wrote, or whose file is gone, is replayed on "
                    "made-up data, so its compressed sizes differ.");
}

static int open_study(struct study *study, struct recording *recording)
{
    const struct request *request = study->request;
    uint64_t distinct;
    study->rules =
        request->model ? cache_rules_of(recording->conditions.hdf5_major) : h5_cache_rules();
    if ((!request->model || request->verify || request->file) && adopt_file(study, recording))
        study->target.program.profiled = true;
    else
        adopt_layout(study, recording);
    study->target.default_cache = recording->conditions.cache;
    study->parts = memory_new(1, sizeof *study->parts);
    study->uses = memory_new(1, sizeof *study->uses);
    if (error_status() || recorded_stream(recording, request->shared->seed, study->parts) ||
        recording_distinct(recording, &distinct))
        return -1;
    study->count = 1;
    study->recording = recording;
    study->uses->name = recording->reads && recording->writes ? "Trace-rw"
                        : recording->writes                   ? "Trace-wr"
                                                              : "Trace-rd";
    study->uses->scale = NAN;
    study->uses->distinct_bytes = capped_product(distinct, recording->dataset.layout.element_bytes);
    study->uses->writes = recording->writes || recording->resizes;
    if (recording->conditions.partial)
        report_warn(study->report,
                    text_format("the trace lacks some accesses to '%s', or has only their bounds",
                                recording->dataset.name));
    return 0;
}

static int run_study(struct study *study, struct recording *recording, bool concluded)
{
    struct costs costs = usual_costs;
    json_t *advice =
        concluded && study->request->advise
            ? add_object(put_array(put_object(study->report, KEY_advice), KEY_datasets))
            : NULL;
    int result =
        open_study(study, recording) || study_rows(study) ||
                (advice && study_calibrate(study, &costs)) ||
                (concluded && study_conclude(study, advice ? &costs : &usual_costs, advice))
            ? -1
            : 0;
    study_close(study);
    return result;
}

struct ranked {
    struct recording *recording;
    double seconds;
};

static int by_cost(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->seconds != b->seconds      ? a->seconds < b->seconds ? 1 : -1
           : a->recording < b->recording ? -1
                                         : 1;
}

/* Lists the recordings to study, costliest first. Returns how many, or -1. */
static ssize_t rank_recordings(const struct study *like, struct trace *trace, struct ranked *ranked)
{
    size_t count = 0, unchunked = 0;
    const char *names = "";
    for (size_t i = 0; i < trace->count; i++) {
        struct recording *recording = &trace->recordings[i];
        const struct dataset *dataset = &recording->dataset;
        struct traffic traffic;
        if (i < 20)
            names = text_join(names, ", ", dataset->name);
        if (!recording->source.length || !is_named(like->request, dataset))
            continue;
        if (!dataset->layout.chunk.rank) {
            unchunked++;
            continue;
        }
        struct model_setup setup = recorded_setup(recording);
        if (forecast(&setup, &recording->source, 1000000, &traffic))
            return -1;
        ranked[count++] =
            (struct ranked){recording, costs_seconds(&usual_costs, &traffic, &dataset->layout)};
    }
    if (like->request->dataset && !count && !unchunked)
        return fail_usage("--dataset: the trace has no access to '%s'; it has %s",
                          like->request->dataset, *names ? names : "no dataset");
    if (unchunked)
        report_note(like->report, text_format("The chunk cache does not apply to %zu of the "
                                              "trace's datasets, which are not chunked.",
                                              unchunked));
    if (!count && !unchunked)
        report_note(like->report, "The trace has no read or write of a dataset.");
    if (count > MOST_CONCLUDED)
        report_note(
            like->report,
            text_format(
                "Findings and advice cover the %d costliest datasets; --dataset chooses another.",
                MOST_CONCLUDED));
    qsort(ranked, count, sizeof *ranked, by_cost);
    return (ssize_t)count;
}

int study_trace(const struct study *like)
{
    struct trace trace;
    struct ranked *ranked = trace_open(&trace, like->request->trace, MAX_SIZE)
                                ? NULL
                                : memory_new(trace.count, sizeof *ranked);
    ssize_t count = ranked ? rank_recordings(like, &trace, ranked) : -1;
    int result = count < 0 ? -1 : 0;
    if (trace.cut)
        report_warn(like->report, text_format("'%s' is truncated, and was read up to the cut",
                                              like->request->trace));
    put_flag(report_parameters(like->report), KEY_diagnosed, true);
    put_text(report_parameters(like->report), KEY_dataset, like->request->dataset);
    for (ssize_t i = 0; !result && i < count; i++) {
        struct study study = *like;
        result = run_study(&study, ranked[i].recording, i < MOST_CONCLUDED);
    }
    json_t *advice = get_value(like->report, KEY_advice);
    if (advice)
        json_object_update(advice, json_array_get(get_value(advice, KEY_datasets), 0));
    free(ranked);
    trace_close(&trace);
    return result;
}

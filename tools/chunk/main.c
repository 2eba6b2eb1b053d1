/* chunk: how well HDF5's chunk cache serves an access pattern, and which cache and chunks would. */
#include "app/tool.h"
#include "chunk/advise/advise.h"
#include "chunk/measure/measure.h"
#include "chunk/output/output.h"
#include "chunk/workload/workload.h"
#include "team/team.h"

/* What all the datasets of a run add to. */
struct chunk_run {
    const struct chunk_options *options;
    json_t *report;
    struct messages messages;
    struct findings findings;

    /* With --advise, its rewrites are the plan. They are listed for each dataset that got advice.
     */
    struct rewrites advised;
    size_t rewrite_of[MAX_DIAGNOSED_DATASETS];
    size_t advice_count;
};

/* The table: each stream with each cache, measured or, with --model, predicted. */
static int add_rows(struct chunk_run *run, struct chunk_workload *workload)
{
    struct rows rows = {.workload = workload};

    for (size_t i = 0; i < rows_count(&rows); i++) {
        ARENA_SCOPE;
        const struct chunk_row *row = rows_run(&rows, i);
        if (!row) {
            (void)rows_finish(&rows);
            return -1;
        }
        report_add_chunk_row(run->report, row);
    }
    return rows_finish(&rows);
}

/* --advise, and --verify. */
static int add_advice(struct chunk_run *run, struct chunk_workload *workload,
                      const struct costs *costs, const struct tuning *tuning)
{
    struct dataset_advice advice;
    if (dataset_advise(workload, costs, tuning, &run->advised, &advice))
        return -1;

    /* The trials run here, whichever storage the advice is for. */
    struct costs local = *costs;
    local.storage = (struct storage_profile){0};

    struct verify_trials trials = {0};
    if (run->options->verify && verify_advice(workload, &local, &advice, &trials)) {
        const char *reason = workload_excuse_failure(workload);
        if (!reason)
            return -1;
        messages_note(&run->messages, "Not verified: %s.", reason);
    }

    bool rechunks = advice.setting_count == SETTING_KINDS;
    run->rewrite_of[run->advice_count++] =
        rechunks ? advice.settings[SETTING_RECHUNK].rewrite : NO_REWRITE;
    report_add_advice(run->report, &advice, &trials, run->options->trace != NULL);
    return 0;
}

/* What --plot draws besides the rows. */
static int add_series(struct chunk_run *run, const struct chunk_workload *workload,
                      const struct tuning *tuning)
{
    struct efficiency_curves curves;
    if (efficiency_curves_model(workload, tuning, &curves))
        return -1;

    struct read_map map;
    if (read_map_model(workload, &map))
        return -1;

    report_put_series(run->report, &curves, &map);
    return 0;
}

/* What the model makes of other caches and chunks: findings, advice, and the series to plot. */
static int analyse(struct chunk_run *run, struct chunk_workload *workload, bool plots)
{
    const struct costs *costs = &usual_costs;
    struct costs calibrated;
    if (run->options->advise) {
        if (calibrate_costs(&workload->target, run->options->work_dir, &run->messages, &calibrated))
            return -1;
        calibrated.storage = run->options->storage.profile;
        costs = &calibrated;
    }

    struct tuning tuning;
    if (workload_diagnose(workload, costs, &tuning, &run->findings))
        return -1;
    if (run->options->advise && add_advice(run, workload, costs, &tuning))
        return -1;
    if (!plots)
        return 0;

    step_begin("modelling the plots");
    return step_end(add_series(run, workload, &tuning));
}

static bool needs_analysis(const struct chunk_workload *workload)
{
    const struct chunk_options *options = workload->options;

    /* Findings are computed from the windows that rank 0 read. */
    if (team_rank() > 0 || options->classic_test || target_why_uncached(&workload->target))
        return false;
    return !options->classic_dataset || options->advise || options->plots;
}

/* Without --trace: windows moved over one dataset. */
static int measure_windows(struct chunk_run *run)
{
    AUTO(workload_close)
    struct chunk_workload workload = workload_new(run->options, &run->messages);
    if (window_workload_build(&workload))
        return -1;
    report_put_workload(run->report, &workload);

    if (add_rows(run, &workload))
        return -1;
    if (!needs_analysis(&workload))
        return 0;

    report_put_diagnosed(run->report, !run->options->classic_dataset);
    return analyse(run, &workload, run->options->plots && team_size() == 1);
}

/* One dataset of a trace. The costliest has place 0, and gets the plots. */
static int run_recording(struct chunk_run *run, struct chunk_workload *workload,
                         const struct trace_ranking *ranking, size_t place)
{
    struct recording *recording = ranking->items[place].recording;
    if (trace_workload_build(workload, recording, &ranking->largest_cache))
        return -1;
    if (add_rows(run, workload))
        return -1;

    /* Advice for an index's array is given only on request, and then says to leave it alone. */
    bool is_index = is_pytables_index(recording->dataset.file, recording->dataset.name);
    if (place >= MAX_DIAGNOSED_DATASETS || (is_index && !run->options->dataset_name))
        return 0;
    return analyse(run, workload, run->options->plots && place == 0);
}

static int measure_trace(struct chunk_run *run)
{
    const char *path = run->options->trace;
    AUTO(trace_close) struct trace trace;
    if (trace_open(&trace, path, NULL))
        return -1;
    if (trace.cut)
        messages_warn(&run->messages, "'%s' is truncated, and was read up to the cut", path);

    struct trace_ranking ranking;
    if (trace_rank(&trace, run->options->dataset_name, &run->messages, &ranking))
        return -1;
    if (run->options->model)
        report_put_modelled_versions(run->report, &trace);

    for (size_t place = 0; place < ranking.count; place++) {
        ARENA_SCOPE;
        AUTO(workload_close)
        struct chunk_workload workload = workload_new(run->options, &run->messages);
        if (run_recording(run, &workload, &ranking, place))
            return -1;
    }
    return 0;
}

static int measure_workload(struct chunk_run *run)
{
    const struct chunk_options *options = run->options;

    report_put_options(run->report, options);
    if (options->trace ? measure_trace(run) : measure_windows(run))
        return -1;
    if (findings_rank(&run->findings, run->findings.modelled_s))
        return -1;

    report_add_findings(run->report, &run->findings,
                        FINDINGS_WITH_SAVED_TIME | (options->trace ? FINDINGS_WITH_FILE : 0));
    report_finish_advice(run->report, &run->advised, run->rewrite_of);
    return 0;
}

static int measure_codecs(struct chunk_run *run)
{
    AUTO(target_close) struct target target = {0};
    struct codec_study study;
    if (target_from_file(&target, run->options->file, run->options->dataset_name) ||
        target_follow_to_source(&target, &run->messages) ||
        codecs_study(&study, &target, run->options, &run->messages))
        return -1;

    report_put_codecs(run->report, &study, &run->advised);
    return 0;
}

static int measure(void *state, const struct options *shared, json_t *report)
{
    ARENA_SCOPE;
    struct chunk_run run = {.options = state, .report = report};
    run.findings.rewrites.saved_result = options_saved_result(shared);
    run.advised.saved_result = options_saved_result(shared);

    int result = run.options->codecs ? measure_codecs(&run) : measure_workload(&run);
    if (run.options->codecs || run.options->advise)
        report_put_plan(report, &run.advised);
    report_add_messages(report, &run.messages);

    rewrites_free(&run.advised);
    findings_free(&run.findings);
    messages_free(&run.messages);
    return result;
}

int main(int argc, char **argv)
{
    static const struct tool tool = {
        .name = "chunk",
        .doc = "Measure how well HDF5's chunk cache serves an access pattern, and find the cache "
               "and chunk shape that would.\v"
               "With no options, the classic test prints its table and writes x-gnuplot. For your "
               "own file:\n"
               "  chunk --file data.h5 --dataset /temp --window :,1,1 --advise",
        .options = command_line_options,
        .fields = chunk_columns,
        .parse = command_line_parse,
        .measure = measure,
        .print = chunk_print,
        .plot = chunk_plot,
    };
    struct chunk_options options;

    chunk_options_init(&options);
    tool_main(&tool, &options, argc, argv);
}

#include "request.h"

#include "app/sweep_json.h"

#include "audit.h"
#include "report/findings_json.h"
#include "tuning.h"

#include <stdlib.h>

static void describe(const struct request *request, json_t *parameters)
{
    const struct experiment *experiment = &request->experiment;
    put_text(parameters, KEY_test,
             experiment->listed ? "listing"
             : request->classic ? "classic"
                                : "experiment");
    put_text(parameters, KEY_style, chosen_names(request->styles, style_names));
    put_text(parameters, KEY_index, chosen_names(request->indexes, index_names));
    put_dataset(parameters, &experiment->spec);
    if (!experiment->spec.layout.shape.rank)
        put_sweep(parameters, KEY_chunks, &request->chunks);
    for (int i = 0; i < 3; i++)
        add_real(put_array(parameters, KEY_split_ratios), experiment->ratios[i]);
    put_flag(parameters, KEY_cache, experiment->cached);
    put_flag(parameters, KEY_advise, request->advise);
    put_count(parameters, KEY_seed, experiment->seed);
}

static void note_idle_ratios(const struct request *request, json_t *report)
{
    void (*say)(json_t *, const char *) = request->classic ? report_warn : report_note;
    if (request->indexes != 1U << BTREE1)
        say(report, "Split ratios have no effect on btree2, earray and farray.");
    if (!request->ratios_given)
        return;
    if (request->experiment.cached)
        say(report,
            "Split ratios have no effect on chunks that stay cached until the dataset is closed.");
    EACH (row, report_rows(report))
        if (get_real(row, KEY_chunks) <= 64)
            say(report, "Split ratios have no effect on 64 chunks or fewer, which fit one node.");
}

static int add_rows(const struct request *request, struct experiment *experiment, bool plotted,
                    json_t *report)
{
    for (size_t i = 0; i < request->chunks.count; i++)
        for (experiment->style = 0; experiment->style < STYLES; experiment->style++) {
            if (!((request->styles >> experiment->style) & 1))
                continue;
            json_t *row = report_add_row(report, style_names[experiment->style]);
            experiment->chunks = (uint64_t)request->chunks.values[i].number;
            experiment->kept = getenv("HDF5_NOCLEANUP") && i + 1 == request->chunks.count &&
                               request->styles >> experiment->style == 1 &&
                               request->indexes >> experiment->index == 1;
            bool growth =
                experiment->listed || (plotted && experiment->chunks == request->experiment.chunks);
            step_begin("filling %s, %s", index_names[experiment->index],
                       style_names[experiment->style]);
            if (step_end(
                    experiment_run(experiment, row, growth ? put_array(row, KEY_growth) : NULL)))
                return -1;
        }
    return 0;
}

int request_experiments(const struct request *request, bool plotted, json_t *report)
{
    struct experiment experiment = request->experiment;
    describe(request, report_parameters(report));
    if (create_check_filters(&experiment.spec.filters))
        return -1;
    for (experiment.index = 0; experiment.index < INDEXES; experiment.index++)
        if ((request->indexes >> experiment.index) & 1 &&
            add_rows(request, &experiment, plotted, report))
            return -1;
    note_idle_ratios(request, report);
    experiment = request->experiment;
    experiment.index = (enum index)__builtin_ctz(request->indexes);
    for (experiment.style = 0; experiment.style < STYLES && (plotted || request->advise);
         experiment.style++) {
        const char *style = style_names[experiment.style];
        if (!((request->styles >> experiment.style) & 1))
            continue;
        step_begin("trying other settings, %s", style);
        if (step_end(
                (plotted && tuning_curve(&experiment,
                                         put_named_array(put_object(put_object(report, KEY_series),
                                                                    KEY_split_ratio),
                                                         style))) ||
                        (request->advise &&
                         tuning_advise(&experiment, add_object(put_array(report, KEY_advice))))
                    ? -1
                    : 0))
            return -1;
    }
    return 0;
}

int request_audits(const struct request *request, json_t *report)
{
    json_t *parameters = report_parameters(report);
    struct findings findings = {0};
    bool failed = false, unreadable = false;
    put_text(parameters, KEY_test, "audit");
    put_array(report, KEY_files);
    for (size_t i = 0; i < request->file_count; i++) {
        const char *path = request->files[i];
        add_text(put_array(parameters, KEY_file), path);
        step_begin("auditing %s", path);
        if (!step_end(audit_file(path, &findings, report)))
            continue;
        if (request->file_count == 1)
            return -1;
        json_t *totals = add_object(put_array(report, KEY_files));
        put_text(totals, KEY_file, path);
        put_text(totals, KEY_error, error_message());
        report_warn(report, error_message());
        error_clear();
        failed = true;
    }
    rows_sort(report_rows(report), KEY_stored_bytes, DESCENDING);
    rows_sort(report_rows(report), KEY_overhead_bytes, DESCENDING);
    (void)findings_sort_by_saving(&findings);
    report_add_findings(report, &findings, FINDINGS_WITH_FILE | FINDINGS_WITH_SAVING);
    findings_free(&findings);
    EACH (totals, get_value(report, KEY_files))
        unreadable |= get_real(totals, KEY_unreadable_objects) > 0;
    bool found = json_array_size(get_value(report, KEY_findings));
    return failed                                     ? STATUS_FAILED
           : request->strict && (found || unreadable) ? STATUS_FLAGGED
                                                      : STATUS_DONE;
}

/* What follows from a study: findings, and advice as it appears in the report. */
#include "study.h"

#include "report/findings_json.h"
#include "team/team.h"

/* The settings of an outcome, and what they do for each part. */
static int put_outcome(const struct study *study, const struct chunk_workload *problem,
                       const struct prediction *outcome, json_t *out)
{
    const struct model_setup *setup = &outcome->setup;
    put_shape(out, KEY_chunk, &setup->layout.chunk);
    put_count(out, KEY_bytes, setup->cache.bytes);
    put_count(out, KEY_slots, setup->cache.slots);
    put_real(out, KEY_w0, setup->cache.w0);
    put_real(out, KEY_predicted_s, outcome->seconds);
    put_flag(out, KEY_sampled, outcome->sampled);
    put_count(out, KEY_chunks, layout_chunks(&setup->layout));
    put_count(out, KEY_padding_bytes,
              capped_product(layout_chunks(&setup->layout), layout_chunk_bytes(&setup->layout)) -
                  layout_bytes(&setup->layout));
    for (size_t i = 0; i < study->count; i++) {
        const struct pattern *likeness = &study->parts[i].typical;
        struct traffic traffic;
        if (predict_stream(problem, setup, i, &traffic))
            return -1;
        json_t *pattern = add_object(put_array(out, KEY_patterns));
        put_text(pattern, KEY_name, study->uses[i].name);
        put_shape(pattern, KEY_window, &likeness->window);
        put_count(pattern, KEY_read_calls, traffic.read_calls);
        put_count(pattern, KEY_write_calls, traffic.write_calls);
        put_real(pattern, KEY_predicted_s, costs_seconds(problem->costs, &traffic, &setup->layout));
        put_text(pattern, KEY_estimated,
                 traffic.sampled ? keys_text(KEYS(KEY_read_calls, KEY_write_calls)) : NULL);
        struct pattern_source lone;
        struct pattern first = *likeness;
        first.order = ORDER_RANDOM;
        first.limit = 1;
        struct model_setup timed = *setup;
        timed.counts_pieces = true;
        timed.stored.bytes = NULL;
        if (forecast(&timed, pattern_open(&lone, &first), 0, &traffic))
            return -1;
        put_real(pattern, KEY_lone_window_s,
                 costs_seconds(problem->costs, &traffic, &setup->layout));
    }
    return 0;
}

static int put_advice(struct study *study, const struct chunk_workload *problem,
                      const struct cures *diagnosis, json_t *advice)
{
    const struct dataset *dataset = &study->target.dataset;
    const struct program *program = &study->target.program;
    const struct prediction *present = &diagnosis->present, *cached = &diagnosis->cached,
                            *rechunked = &diagnosis->rechunked;
    bool good = cures_cache_is_good(diagnosis, problem->memory_bytes);
    bool rewrite = cures_rechunk_pays(diagnosis);
    struct plan cache_plan = plan_cache(cached), rechunk_plan = plan_rechunk(rechunked);
    put_text(advice, KEY_file, dataset->file);
    put_text(advice, KEY_dataset, dataset->name);
    put_flag(advice, KEY_already_good, good);
    if (put_outcome(study, problem, present, put_object(advice, KEY_present)) ||
        put_outcome(study, problem, cached, put_object(advice, KEY_cache)))
        return -1;
    put_count(put_object(advice, KEY_cache), KEY_edge_bytes, diagnosis->edge_bytes);
    put_text(put_object(advice, KEY_cache), KEY_fix, fix_for_plan(&cache_plan, dataset, program));
    put_text(advice, KEY_rechunk, NULL);
    if (rewrite) {

        if (put_outcome(study, problem, rechunked, put_object(advice, KEY_rechunk)))
            return -1;
        put_text(put_object(advice, KEY_rechunk), KEY_fix,
                 fix_for_plan(&rechunk_plan, dataset, program));
    }
    if (!study->request->verify)
        return 0;
    return study_verify(
        study, problem, (const struct prediction *const[]){present, cached, rechunked},
        (const char *const[]){"present", "cache", "rechunk"}, rewrite ? 3 : 2, advice);
}

int study_conclude(struct study *study, const struct costs *costs, json_t *advice)
{
    const struct request *request = study->request;
    struct chunk_workload problem = study_problem(study, costs);
    struct cures diagnosis;
    struct diagnosis found = {0};
    struct findings findings = {0};
    step_begin("trying other caches and chunk shapes on the model");
    int result = cures_search(&problem, &diagnosis);
    if (!result && !request->classic_dataset)
        result =
            diagnose(&problem, &diagnosis, study->recording, &found) ||
                    findings_judge(&findings, &(struct evidence){.dataset = &study->target.dataset,
                                                                 .program = study->target.program,
                                                                 .diagnosis = &found})
                ? -1
                : 0;
    report_add_findings(study->report, &findings, study->recording ? FINDINGS_WITH_FILE : 0);
    findings_free(&findings);
    bool cured = !result && found.interruption != INTERRUPTED_NEVER;
    if (cured)
        result = cures_search(&problem, &diagnosis);
    if (cured && advice)
        report_note(
            study->report,
            text_format("The advice for '%s' assumes that the program is mended first, to %s.",
                        study->target.dataset.name,
                        study->recording->skips_closes ? "keep the dataset open"
                                                       : "flush only at the close"));

    if (step_end(result) || (advice && put_advice(study, &problem, &diagnosis, advice)))
        return -1;
    return request->shared->plot && team_size() == 1 ? study_series(study, &problem, &diagnosis)
                                                     : 0;
}

#include "dataset_advice.h"

#include "app/progress.h"

#define WHOLE_DATASET_SHARE 0.9 /* a cache that must hold this much holds about all */

const char *const setting_names[SETTING_KINDS] = {
    [SETTING_PRESENT] = "present",
    [SETTING_CACHE] = "cache",
    [SETTING_RECHUNK] = "rechunk",
};

static int predict_lone_window(const struct model_setup *setup, const struct pattern *pattern,
                               const struct costs *costs, double *seconds)
{
    struct pattern one_window = *pattern;
    one_window.order = ORDER_RANDOM;
    one_window.limit = 1;

    /* A typical stored size does, which spares the look-ups. */
    struct model_setup timed = *setup;
    timed.counts_pieces = true;
    timed.stored.bytes = NULL;

    struct pattern_source windows;
    struct traffic traffic;
    if (forecast(&timed, pattern_open(&windows, &one_window), ALL_VISITS, &traffic))
        return -1;

    *seconds = costs_seconds(costs, &traffic, &setup->layout);
    return 0;
}

static int predict_streams(const struct chunk_workload *workload, const struct costs *costs,
                           struct setting *setting)
{
    const struct model_setup *setup = &setting->prediction->setup;
    struct model_workload modelled = workload_for_model(workload, costs);

    setting->streams = arena_new(arena_current(), workload->stream_count, sizeof *setting->streams);
    if (!setting->streams)
        return -1;
    setting->stream_count = workload->stream_count;

    for (size_t i = 0; i < workload->stream_count; i++) {
        const struct pattern *pattern = &workload->streams[i].typical;
        struct traffic traffic;
        if (predict_stream(&modelled, setup, i, &traffic))
            return -1;

        setting->streams[i] = (struct stream_prediction){
            .name = workload->details[i].name,
            .window = &pattern->window,
            .read_calls = traffic.read_calls,
            .write_calls = traffic.write_calls,
            .sampled = traffic.sampled,
            .predicted_s = costs_seconds(costs, &traffic, &setup->layout),
        };
        if (predict_lone_window(setup, pattern, costs, &setting->streams[i].lone_window_s))
            return -1;
    }
    return 0;
}

static struct setting advised_setting(const struct chunk_workload *workload,
                                      const struct prediction *prediction, struct plan plan)
{
    const struct recording *recording = workload->recording;
    plan.follows_mending = recording && (recording->close_interval || recording->flush_interval);

    return (struct setting){
        .prediction = prediction,
        .fix = fix_for_plan(&plan, &workload->target.dataset, &workload->target.program),
        .rewrite = NO_REWRITE,
    };
}

/* That no other shape is worth a rewrite holds only for these accesses, and with that cache. */
static const char *why_not_rechunked(const struct target *target, const struct cures *cures,
                                     bool keeps_cache)
{
    const char *obstacle = why_chunks_must_stay(&target->dataset, &target->program);
    if (obstacle)
        return text_format("Leave its chunks as they are. %s", obstacle);

    const struct model_setup *setup = keeps_cache ? &cures->present.setup : &cures->cached.setup;
    struct label cache = label_bytes((double)setup->cache.bytes);
    double needed_share = (double)cures->edge_bytes / (double)layout_bytes(&setup->layout);
    if (needed_share >= WHOLE_DATASET_SHARE)
        return text_format(
            "No other chunk shape is worth a rewrite, as long as each reader can spend %s on a "
            "cache that holds the whole dataset. If not, give --memory what it can spend.",
            cache.text);
    return text_format("For these accesses and a cache of %s, no other chunk shape is worth a "
                       "rewrite.",
                       cache.text);
}

static int advise_rechunk(struct chunk_workload *workload, const struct cures *cures,
                          struct rewrites *rewrites, struct dataset_advice *advice)
{
    struct target *target = &workload->target;
    struct plan plan = plan_rechunk(&cures->rechunked);
    struct setting *setting = &advice->settings[advice->setting_count++];

    *setting = advised_setting(workload, &cures->rechunked, plan);
    if (fix_rewrites(&plan, &target->dataset, &target->program))
        setting->rewrite = rewrites_add(rewrites, &plan, &target->dataset, NULL);
    advice->harms = &cures->harms;

    step_begin("trying the new chunks on a sample");
    return step_end(real_data_price_rechunk(target, &plan.chunk, &advice->price));
}

int dataset_advise(struct chunk_workload *workload, const struct costs *costs,
                   const struct cures *cures, struct rewrites *rewrites,
                   struct dataset_advice *advice)
{
    const struct target *target = &workload->target;

    *advice = (struct dataset_advice){
        .dataset = &target->dataset,
        .cache_is_good = cures_cache_is_good(cures, workload->options->memory_bytes),
        .edge_bytes = cures->edge_bytes,
        .settings[SETTING_PRESENT] = {.prediction = &cures->present},
        .settings[SETTING_CACHE] =
            advised_setting(workload, &cures->cached, plan_cache(&cures->cached)),
        .setting_count = SETTING_CACHE + 1,
    };
    if (!cures_rechunk_pays(cures))
        advice->why_not_rechunked = why_not_rechunked(target, cures, advice->cache_is_good);
    else if (advise_rechunk(workload, cures, rewrites, advice))
        return -1;

    for (size_t i = 0; i < advice->setting_count; i++)
        if (predict_streams(workload, costs, &advice->settings[i]))
            return -1;
    return 0;
}

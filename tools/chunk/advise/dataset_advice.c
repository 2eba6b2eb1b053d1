/* --advise: the cache, chunks and pages for one dataset, with what each does for each stream. */
#include "chunk/advise/internal.h"

#include "app/progress.h"

#include <math.h>

#define WHOLE_DATASET_SHARE 0.9 /* a cache that must hold this much holds about all */

/* The speed-up that is worth a line of code, or new chunks. */
#define CHANGE_WORTH 1.1

/* Whether pages and a page buffer join the advised cache and chunks, or replace new chunks. */
struct page_choice {
    struct paging as_it_is; /* a buffer for the pages that the file has; or none */

    /* One of the cures, with its pages or none; NULL if no rewrite is worth it. */
    const struct prediction *rewritten;
    struct paging of_rewritten;
};

struct candidate {
    struct paging paging;
    double seconds; /* weighed */
};

/* The best of each kind, for one cache and chunk shape. */
struct candidates {
    struct candidate unbuffered, own_pages, new_pages;
};

static void keep_faster(struct candidate *best, const struct candidate *candidate)
{
    if (candidate->seconds < best->seconds)
        *best = *candidate;
}

static int try_pages(const struct storage_study *study, const struct prediction *prediction,
                     uint64_t planned_bytes, struct candidates *best)
{
    const struct model_setup *setup = &prediction->setup;
    struct model_workload modelled = workload_for_model(study->workload, study->costs);
    struct pagings pagings = storage_study_pagings(study, prediction);
    double seconds[1 + COUNT_OF(pagings.items)] = {0};

    for (size_t i = 0; i < modelled.stream_count; i++) {
        const struct stream *stream = &modelled.streams[i];
        struct storage_forecast forecasts[COUNT_OF(seconds)];
        struct traffic traffic;
        if (predict_stream(&modelled, setup, i, &traffic))
            return -1;
        if (storage_forecast(study, setup, stream->source, &traffic, &pagings, forecasts))
            return -1;

        for (size_t n = 0; n <= pagings.count; n++)
            seconds[n] += stream->weight * forecasts[n].seconds;
    }

    *best = (struct candidates){.unbuffered.seconds = seconds[0],
                                .own_pages.seconds = INFINITY,
                                .new_pages.seconds = INFINITY};
    for (size_t n = 0; n < pagings.count; n++) {
        const struct paging *paging = &pagings.items[n];
        if (planned_bytes > 0 && paging->page_bytes != planned_bytes)
            continue;

        struct candidate candidate = {*paging, paging_weighed_seconds(paging, seconds[1 + n])};
        keep_faster(paging->is_new ? &best->new_pages : &best->own_pages, &candidate);
    }
    return 0;
}

static struct candidate best_without_new_pages(const struct candidates *best)
{
    bool buffer_pays = CHANGE_WORTH * best->own_pages.seconds < best->unbuffered.seconds;

    return buffer_pays ? best->own_pages : best->unbuffered;
}

/* `planned_bytes` is the size of page that the file is to get for another dataset's sake, or 0. */
static int page_choice_make(const struct storage_study *study, const struct tuning *tuning,
                            uint64_t planned_bytes, struct page_choice *choice)
{
    struct candidates kept;
    if (try_pages(study, &tuning->cached, planned_bytes, &kept))
        return -1;

    struct candidate best = best_without_new_pages(&kept);
    *choice = (struct page_choice){.as_it_is = best.paging};

    /* netCDF's and PyTables' readers have no page buffer, so pages must not displace new chunks. */
    bool needs_chunks =
        study->workload->target.dataset.framework != FRAMEWORK_NONE && tuning_rechunk_pays(tuning);
    if (needs_chunks) {
        best.seconds = INFINITY;
    } else if (kept.new_pages.seconds < best.seconds) {
        best = kept.new_pages;
        choice->rewritten = &tuning->cached;
        choice->of_rewritten = best.paging;
    }
    if (!tuning_rechunk_pays(tuning))
        return 0;

    struct candidates rechunked;
    if (try_pages(study, &tuning->rechunked, planned_bytes, &rechunked))
        return -1;

    struct candidate with_new_chunks = best_without_new_pages(&rechunked);
    keep_faster(&with_new_chunks, &rechunked.new_pages);
    if (CHANGE_WORTH * with_new_chunks.seconds < best.seconds) {
        choice->rewritten = &tuning->rechunked;
        choice->of_rewritten = with_new_chunks.paging;
    }
    return 0;
}

const char *const setting_names[SETTING_KINDS] = {
    [SETTING_PRESENT] = "present",
    [SETTING_CACHE] = "cache",
    [SETTING_RECHUNK] = "rechunk",
};

struct adviser {
    struct chunk_workload *workload;
    const struct costs *costs;
    const struct storage_study *study; /* NULL for the page cache */
};

/* What a source with that traffic comes to under a setting. */
static int price_source(const struct adviser *adviser, const struct setting *setting,
                        struct source *source, const struct traffic *traffic,
                        struct storage_forecast *priced)
{
    const struct model_setup *setup = &setting->prediction->setup;

    if (!adviser->study) {
        *priced = (struct storage_forecast){
            .requests = NAN,
            .metadata_requests = NAN,
            .seconds = costs_seconds(adviser->costs, traffic, &setup->layout),
        };
        return 0;
    }

    struct pagings pagings = {.items = {setting->paging}, .count = setting->paging.page_bytes > 0};
    struct storage_forecast forecasts[2];
    if (storage_forecast(adviser->study, setup, source, traffic, &pagings, forecasts))
        return -1;

    *priced = forecasts[pagings.count];
    return 0;
}

static int predict_lone_window(const struct adviser *adviser, const struct setting *setting,
                               const struct pattern *pattern, double *seconds)
{
    struct pattern one_window = *pattern;
    one_window.order = ORDER_RANDOM;
    one_window.limit = 1;

    struct pattern_source windows;
    struct source *source = pattern_open(&windows, &one_window);
    struct traffic traffic;
    struct storage_forecast priced;
    if (predict_source(&setting->prediction->setup, source, ALL_VISITS, &traffic))
        return -1;
    if (price_source(adviser, setting, source, &traffic, &priced))
        return -1;

    *seconds = priced.seconds;
    return 0;
}

static int predict_streams(const struct adviser *adviser, struct setting *setting)
{
    const struct chunk_workload *workload = adviser->workload;
    struct model_workload modelled = workload_for_model(workload, adviser->costs);

    setting->streams = arena_new(arena_current(), workload->stream_count, sizeof *setting->streams);
    if (!setting->streams)
        return -1;
    setting->stream_count = workload->stream_count;

    for (size_t i = 0; i < workload->stream_count; i++) {
        const struct stream *stream = &workload->streams[i];
        struct traffic traffic;
        struct storage_forecast priced;
        if (predict_stream(&modelled, &setting->prediction->setup, i, &traffic))
            return -1;
        if (price_source(adviser, setting, stream->source, &traffic, &priced))
            return -1;

        setting->predicted_s += stream->weight * priced.seconds;
        setting->streams[i] = (struct stream_prediction){
            .name = workload->details[i].name,
            .window = &stream->typical.window,
            .read_calls = traffic.read_calls,
            .write_calls = traffic.write_calls,
            .sampled = traffic.sampled,
            .predicted_s = priced.seconds,
            .requests = priced.requests,
            .metadata_requests = priced.metadata_requests,
            .lacks_heap = adviser->study && workload->target.dataset.type.variable_length,
        };
        if (predict_lone_window(adviser, setting, &stream->typical,
                                &setting->streams[i].lone_window_s))
            return -1;
    }
    return 0;
}

/* Completes the plan with the pages. */
static struct setting advised_setting(const struct chunk_workload *workload,
                                      const struct prediction *prediction,
                                      const struct paging *paging, struct plan *plan)
{
    const struct recording *recording = workload->recording;

    plan->follows_mending = recording && (recording->close_interval || recording->flush_interval);
    plan->names_copy = !recording;
    plan_pages(plan, paging);

    return (struct setting){
        .prediction = prediction,
        .paging = *paging,
        .fix = fix_for_plan(plan, &workload->target.dataset, &workload->target.program),
        .rewrite = NO_REWRITE,
    };
}

/* That no other shape is worth a rewrite holds only for these accesses, and with that cache. */
static const char *why_not_rechunked(const struct target *target, const struct tuning *tuning,
                                     bool keeps_cache)
{
    const char *obstacle = why_chunks_must_stay(&target->dataset, &target->program);
    if (obstacle)
        return text_format("Leave its chunks as they are. %s", obstacle);

    const struct model_setup *setup = keeps_cache ? &tuning->present.setup : &tuning->cached.setup;
    struct label cache = label_bytes((double)setup->cache.bytes);
    double needed_share = (double)tuning->edge_bytes / (double)layout_bytes(&setup->layout);
    if (needed_share >= WHOLE_DATASET_SHARE)
        return text_format(
            "No other chunk shape is worth a rewrite, as long as each reader can spend %s on a "
            "cache that holds the whole dataset. If not, give --memory what it can spend.",
            cache.text);
    return text_format("For these accesses and a cache of %s, no other chunk shape is worth a "
                       "rewrite.",
                       cache.text);
}

static int advise_rewrite(struct chunk_workload *workload, const struct tuning *tuning,
                          const struct page_choice *choice, struct rewrites *rewrites,
                          struct dataset_advice *advice)
{
    struct target *target = &workload->target;
    struct setting *setting = &advice->settings[advice->setting_count++];

    advice->keeps_chunks = choice->rewritten == &tuning->cached;
    struct plan plan =
        advice->keeps_chunks ? plan_cache(choice->rewritten) : plan_rechunk(choice->rewritten);

    *setting = advised_setting(workload, choice->rewritten, &choice->of_rewritten, &plan);
    if (fix_rewrites(&plan, &target->dataset, &target->program))
        setting->rewrite = rewrites_add(rewrites, &plan, &target->dataset, NULL);
    if (advice->keeps_chunks)
        return 0;

    advice->harms = &tuning->harms;
    step_begin("trying the new chunks on a sample");
    return step_end(real_data_price_rechunk(target, &plan.chunk, &advice->price));
}

static int choose_for_storage(struct storage_study *study, const struct adviser *adviser,
                              const struct tuning *tuning, const struct rewrites *rewrites,
                              struct page_choice *choice)
{
    const struct dataset *dataset = &adviser->workload->target.dataset;
    uint64_t planned_bytes =
        dataset->file ? rewrites_page_bytes(rewrites, rewritten_file(dataset)) : 0;

    if (storage_study_start(study, adviser->workload, adviser->costs))
        return -1;

    /* New chunks would spare only the few requests that are counted. */
    if (dataset->type.variable_length) {
        *choice = (struct page_choice){0};
        messages_warn(adviser->workload->messages,
                      "the requests for the variable-length values of '%s' are not counted, and "
                      "may be most; h5prof --latency counts them",
                      dataset->name);
        return 0;
    }
    return page_choice_make(study, tuning, planned_bytes, choice);
}

int dataset_advise(struct chunk_workload *workload, const struct costs *costs,
                   const struct tuning *tuning, struct rewrites *rewrites,
                   struct dataset_advice *advice)
{
    const struct target *target = &workload->target;
    struct adviser adviser = {.workload = workload, .costs = costs};
    struct page_choice choice = {.rewritten =
                                     tuning_rechunk_pays(tuning) ? &tuning->rechunked : NULL};

    struct storage_study study;
    if (storage_is_given(&costs->storage)) {
        adviser.study = &study;
        step_begin("counting the requests, with and without pages");
        if (step_end(choose_for_storage(&study, &adviser, tuning, rewrites, &choice)))
            return -1;
    }

    struct plan for_cache = plan_cache(&tuning->cached);
    *advice = (struct dataset_advice){
        .dataset = &target->dataset,
        .cache_is_good = tuning_cache_is_good(tuning, workload->options->memory_bytes) &&
                         choice.as_it_is.page_bytes == 0,
        .edge_bytes = tuning->edge_bytes,
        .settings[SETTING_PRESENT] = {.prediction = &tuning->present},
        .settings[SETTING_CACHE] =
            advised_setting(workload, &tuning->cached, &choice.as_it_is, &for_cache),
        .setting_count = SETTING_CACHE + 1,
    };
    if (adviser.study && target->dataset.type.variable_length)
        advice->why_not_rechunked = "No chunk shape changes the requests for its variable-length "
                                    "values. A fixed length would.";
    else if (!choice.rewritten)
        advice->why_not_rechunked = why_not_rechunked(target, tuning, advice->cache_is_good);
    else if (advise_rewrite(workload, tuning, &choice, rewrites, advice))
        return -1;

    for (size_t i = 0; i < advice->setting_count; i++)
        if (predict_streams(&adviser, &advice->settings[i]))
            return -1;
    return 0;
}

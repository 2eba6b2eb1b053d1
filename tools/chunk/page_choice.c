#include "page_choice.h"

#include <math.h>

/* The speed-up that is worth a line of code, or new chunks. */
#define CHANGE_WORTH 1.1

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

int page_choice_make(const struct storage_study *study, const struct cures *cures,
                     uint64_t planned_bytes, struct page_choice *choice)
{
    struct candidates kept;
    if (try_pages(study, &cures->cached, planned_bytes, &kept))
        return -1;

    struct candidate best = best_without_new_pages(&kept);
    *choice = (struct page_choice){.as_it_is = best.paging};

    /* netCDF's and PyTables' readers have no page buffer, so pages must not displace new chunks. */
    bool needs_chunks =
        study->workload->target.dataset.framework != FRAMEWORK_NONE && cures_rechunk_pays(cures);
    if (needs_chunks) {
        best.seconds = INFINITY;
    } else if (kept.new_pages.seconds < best.seconds) {
        best = kept.new_pages;
        choice->rewritten = &cures->cached;
        choice->of_rewritten = best.paging;
    }
    if (!cures_rechunk_pays(cures))
        return 0;

    struct candidates rechunked;
    if (try_pages(study, &cures->rechunked, planned_bytes, &rechunked))
        return -1;

    struct candidate with_new_chunks = best_without_new_pages(&rechunked);
    keep_faster(&with_new_chunks, &rechunked.new_pages);
    if (CHANGE_WORTH * with_new_chunks.seconds < best.seconds) {
        choice->rewritten = &cures->rechunked;
        choice->of_rewritten = with_new_chunks.paging;
    }
    return 0;
}

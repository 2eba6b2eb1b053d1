/* A chunk cache that holds what the windows come back to, and keeps within its limit. */
#include "advice/cures/cures.h"

static const char *why_uncached(const struct model_setup *setup)
{
    const char *cause = "The cache is turned off";
    if (setup->cache.slots && setup->cache.bytes)
        cause = text_format("A chunk (%s) is larger than the cache (%s)",
                            label_bytes((double)layout_chunk_bytes(&setup->layout)).text,
                            label_bytes((double)setup->cache.bytes).text);

    const char *effect =
        setup->layout.filtered
            ? "every access puts each chunk that it touches through the filters again"
            : "HDF5 goes to the file for each piece of a window";
    return text_format("%s, so %s.", cause, effect);
}

static const char *why_evicted(const struct what_if *what_if, uint64_t capacity)
{
    const struct prediction *present = &what_if->tuning.present;
    const struct model_setup *setup = &present->setup;
    if (what_if->slots_help)
        return text_format(
            "The cache has room for %s chunks but only %s slots, and a chunk evicts whichever has "
            "its slot: that happens %s times.",
            label_count((double)capacity).text, label_count((double)setup->cache.slots).text,
            label_count(present->collisions).text);

    double needed_chunks =
        (double)what_if->tuning.edge_bytes / (double)layout_chunk_bytes(&setup->layout);
    return text_format(
        "The cache (%s, w0 %g) holds %s of these chunks, but the windows keep returning to %s, so "
        "chunks are evicted before their next use.",
        label_bytes((double)setup->cache.bytes).text, setup->cache.w0,
        label_count((double)capacity).text, label_count(needed_chunks).text);
}

static void word_cache(struct choice *choice, const char *cause, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    const struct cache *cache = &finding->plan.cache;

    finding->message =
        word_by_model(choice, cause, cache_phrase(cache), &subject->data.what_if->tuning.cached);
    finding->action = text_format("Giving %s a chunk cache of %s", subject_name(subject),
                                  label_bytes((double)cache->bytes).text);
    if (subject->program.virtual_file)
        finding->message = text_format("%s That is for each source of the virtual dataset in %s, "
                                       "which passes its cache on to them all.",
                                       finding->message, subject->program.virtual_file);
}

static void propose_larger(const struct subject *subject, struct proposal *proposal)
{
    const struct what_if *what_if = subject->data.what_if;
    if (!what_if || !what_if->cache_helps)
        return;

    /* dask's tasks come in no set order, so the cache would have to grow with the data. */
    const struct model_setup *setup = &what_if->tuning.present.setup;
    if (subject->program.site.under_dask && selections_cut_chunks(subject))
        return;

    if (cache_capacity(&setup->cache, &setup->layout) == 0)
        proposal->code = setup->layout.filtered ? "chunk-exceeds-cache" : "cache-bypassed";
    else if (what_if->slots_help)
        proposal->code = "slot-collisions";

    proposal->plan = plan_cache(&what_if->tuning.cached);
    claim_by_model(proposal, &what_if->tuning.cached);
}

static void word_larger(struct choice *choice, struct finding *finding)
{
    const struct what_if *what_if = choice->subject.data.what_if;
    const struct model_setup *setup = &what_if->tuning.present.setup;
    uint64_t capacity = cache_capacity(&setup->cache, &setup->layout);

    word_cache(choice, capacity ? why_evicted(what_if, capacity) : why_uncached(setup), finding);
}

const struct cure cure_enlarge_cache = {
    .code = "cache-too-small",
    .subjects = SUBJECT_DATASETS,
    .propose = propose_larger,
    .word = word_larger,
};

static void propose_bound(const struct subject *subject, struct proposal *proposal)
{
    const struct what_if *what_if = subject->data.what_if;
    if (!what_if)
        return;

    double limit_bytes = (double)what_if->tuning.present.setup.cache.bytes;
    double peak_bytes = (double)prediction_peak_bytes(&what_if->tuning.present);
    if (peak_bytes <= LEAST_GAIN * limit_bytes)
        return;

    proposal->plan = plan_cache(&what_if->tuning.cached);
    proposal->wasted_bytes = peak_bytes - limit_bytes;
    proposal->beside_bytes = limit_bytes;
    claim_by_model(proposal, &what_if->tuning.cached);
}

static void word_bound(struct choice *choice, struct finding *finding)
{
    const struct prediction *present = &choice->subject.data.what_if->tuning.present;
    double peak_bytes = (double)prediction_peak_bytes(present);

    word_cache(choice,
               text_format("With w0 = 1, HDF5 never evicts a partly used chunk, so the cache grows "
                           "to %s, %s times its limit; w0 = %g keeps it within the limit.",
                           label_bytes(peak_bytes).text,
                           label_factor(peak_bytes / (double)present->setup.cache.bytes).text,
                           finding->plan.cache.w0),
               finding);
}

const struct cure cure_bound_cache = {
    .code = "cache-unbounded",
    .subjects = SUBJECT_DATASETS,
    .propose = propose_bound,
    .word = word_bound,
};

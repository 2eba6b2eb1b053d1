/* The rules about the chunk cache. */
#include "advice/phrases.h"
#include "advice/rules.h"

/* Slots and size are each blamed if mending them gains this factor. */
#define SEPARATE_GAIN 1.3

/* A cache is unbounded once it passes its limit by both of these. */
#define UNBOUNDED_FACTOR 2
#define UNBOUNDED_EXCESS_BYTES MIB

static const struct model_setup *present_setup(const struct diagnosis *diagnosis)
{
    return &diagnosis->cures.present.setup;
}

static uint64_t present_capacity(const struct diagnosis *diagnosis)
{
    const struct model_setup *setup = present_setup(diagnosis);

    return cache_capacity(&setup->cache, &setup->layout);
}

bool find_cache_unbounded(const struct evidence *evidence, struct finding *finding)
{
    const struct diagnosis *diagnosis = evidence->diagnosis;
    uint64_t limit_bytes = present_setup(diagnosis)->cache.bytes;
    uint64_t peak_bytes = prediction_peak_bytes(&diagnosis->cures.present);

    if (diagnosis->interruption != INTERRUPTED_NEVER)
        return false;
    if (peak_bytes <= UNBOUNDED_FACTOR * limit_bytes ||
        peak_bytes <= limit_bytes + UNBOUNDED_EXCESS_BYTES)
        return false;

    const char *cause = text_format(
        "With w0 = 1, HDF5 never evicts a partly used chunk, so the cache grows to %s, %s times "
        "its limit; w0 = %g keeps it within the limit.",
        label_bytes((double)peak_bytes).text,
        label_factor((double)peak_bytes / (double)limit_bytes).text,
        diagnosis->cures.cached.setup.cache.w0);
    cure_with_cache(finding, evidence, cause);
    finding->is_about_memory = true;
    return true;
}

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

static bool uncached_in_model(const struct evidence *evidence, struct finding *finding)
{
    const struct diagnosis *diagnosis = evidence->diagnosis;
    const struct model_setup *setup = present_setup(diagnosis);
    if (present_capacity(diagnosis) > 0 || diagnosis->needs_whole_dataset)
        return false;

    if (diagnosis->cache_helps) {
        cure_with_cache(finding, evidence, why_uncached(setup));
        return true;
    }

    /* No cache within the memory holds such a chunk. */
    if (diagnosis->shape_helps && layout_chunk_bytes(&setup->layout) > diagnosis->memory_bytes) {
        cure_with_chunks(finding, evidence, why_uncached(setup));
        return true;
    }
    return false;
}

/* With no accesses to go by, a cache that holds one chunk is all that can be advised. */
static bool uncached_by_default(const struct evidence *evidence, struct finding *finding)
{
    const struct layout *layout = &evidence->dataset->layout;
    uint64_t chunk_bytes = layout_chunk_bytes(layout);
    struct default_cache defaults =
        framework_default_cache(evidence->dataset, &evidence->default_cache);
    if (!has_stored_chunks(evidence) || chunk_bytes <= defaults.usual.bytes)
        return false;

    struct cache cache = defaults.most;
    cache.bytes = max_u64(cache.bytes, ceil_div(chunk_bytes, MIB) * MIB);
    struct label chunk_size = label_bytes((double)chunk_bytes);
    struct label cache_size = label_bytes((double)cache.bytes);

    const char *effect;
    if (layout->filtered)
        effect = text_format("every partial read puts a whole chunk through the filters again; a "
                             "cache of %s saves that %s for each read after the first",
                             cache_size.text, chunk_size.text);
    else
        effect = text_format("reads go to the file for each piece of a chunk that they select; a "
                             "cache of %s saves all but one call for each chunk",
                             cache_size.text);

    finding->message = text_format(
        "A chunk (%s) is larger than %s default cache (%s), so %s. Windows that span "
        "several chunks need more: chunk --advise finds how much.",
        chunk_size.text, defaults.owner, label_bytes((double)defaults.usual.bytes).text, effect);
    finding->plan = (struct plan){.sets_cache = true, .cache = cache};
    return true;
}

static bool no_chunk_fits(const struct evidence *evidence, struct finding *finding)
{
    if (evidence->diagnosis)
        return uncached_in_model(evidence, finding);
    return uncached_by_default(evidence, finding);
}

bool find_chunk_exceeds_cache(const struct evidence *evidence, struct finding *finding)
{
    return evidence->dataset->layout.filtered && no_chunk_fits(evidence, finding);
}

bool find_cache_bypassed(const struct evidence *evidence, struct finding *finding)
{
    return !evidence->dataset->layout.filtered && no_chunk_fits(evidence, finding);
}

/* Whether the cache holds some chunks, but loses them before their next use. */
static bool thrashes(const struct diagnosis *diagnosis)
{
    return diagnosis->cache_helps && present_capacity(diagnosis) > 0;
}

static bool more_slots_help(const struct diagnosis *diagnosis)
{
    return is_much_better(&diagnosis->cures.present, &diagnosis->uncollided, SEPARATE_GAIN);
}

bool find_slot_collisions(const struct evidence *evidence, struct finding *finding)
{
    const struct diagnosis *diagnosis = evidence->diagnosis;
    if (!thrashes(diagnosis) || !more_slots_help(diagnosis))
        return false;

    const char *cause = text_format(
        "The cache has room for %s chunks but only %s slots, and a chunk evicts whichever has its "
        "slot: that happens %s times.",
        label_count((double)present_capacity(diagnosis)).text,
        label_count((double)present_setup(diagnosis)->cache.slots).text,
        label_count(diagnosis->cures.present.collisions).text);
    cure_with_cache(finding, evidence, cause);
    return true;
}

bool find_cache_too_small(const struct evidence *evidence, struct finding *finding)
{
    const struct diagnosis *diagnosis = evidence->diagnosis;
    if (!thrashes(diagnosis))
        return false;

    bool size_helps =
        is_much_better(&diagnosis->uncollided, &diagnosis->cures.cached, SEPARATE_GAIN);
    if (more_slots_help(diagnosis) && !size_helps)
        return false;

    const struct model_setup *setup = present_setup(diagnosis);
    double needed_chunks =
        (double)diagnosis->cures.edge_bytes / (double)layout_chunk_bytes(&setup->layout);
    const char *cause = text_format(
        "The cache (%s, w0 %g) holds %s of these chunks, but the windows keep returning to %s, so "
        "chunks are evicted before their next use.",
        label_bytes((double)setup->cache.bytes).text, setup->cache.w0,
        label_count((double)present_capacity(diagnosis)).text, label_count(needed_chunks).text);
    cure_with_cache(finding, evidence, cause);
    return true;
}

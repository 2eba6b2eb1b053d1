#include "advice/diagnose.h"

/* A cure is worth a finding when it cuts the cost of calls, bytes and filters by such a factor. */
#define CACHE_GAIN 1.8
#define SHAPE_GAIN 3.0

int diagnosis_make(const struct chunk_workload *problem, struct diagnosis *diagnosis)
{
    return predict_workload(problem, &problem->setup, &diagnosis->present) ||
                   advise_cache(problem, &problem->setup, &diagnosis->cached,
                                &diagnosis->edge_bytes) ||
                   advise_shape(problem, &diagnosis->rechunked)
               ? -1
               : 0;
}

struct case_notes {
    struct chunk_workload problem;
    struct diagnosis is;
    const struct subject *subject;
    json_t *report;
};

bool outcome_cures(const struct prediction *ill, const struct prediction *well, double gain)
{
    bool matters = ill->calls >= 8 && (ill->moved_bytes - well->moved_bytes >= (double)MIB ||
                                       ill->calls - well->calls >= 1000);
    return matters && ill->io_seconds >= gain * well->io_seconds;
}

const char *outcome_phrase(const struct prediction *outcome)
{
    return text_format("%s%s %s and %s%s", outcome->sampled ? "about " : "",
                       label_count(outcome->calls).text, outcome->calls == 1 ? "call" : "calls",
                       label_bytes(outcome->moved_bytes).text,
                       outcome->filter_passes > 0 ? " through the filters" : "");
}

static void add(const struct case_notes *notes, const char *code, const char *cause,
                const struct prediction *cured)
{
    const struct cache *cache = &cured->setup.cache;
    const char *fix = snippet_cache(notes->subject, cache);
    const char *cure = cache->bytes ? text_format("a cache of %s with %s slots",
                                                  label_bytes((double)cache->bytes).text,
                                                  label_count((double)cache->slots).text)
                                    : "the cache turned off";
    if (cured == &notes->is.rechunked) {
        fix = snippet_rechunk_and_cache(notes->subject, &cured->setup.layout.chunk, cache);
        cure = text_format("chunks of %s and %s", label_shape(&cured->setup.layout.chunk, "x").text,
                           cure);
    }
    const char *message =
        text_format("%s The %s asked for take %s; with %s they take %s%s.", cause,
                    label_bytes(notes->is.present.requested_bytes).text,
                    outcome_phrase(&notes->is.present), cure, outcome_phrase(cured),
                    notes->is.present.sampled || cured->sampled ? " (sampled)" : "");
    json_t *finding =
        report_add_finding(notes->report, code, notes->subject->dataset, message, fix);
    if (notes->subject->profiled)
        put_text(finding, KEY_file, notes->subject->file);
}

static void add_uncached(const struct case_notes *notes, const struct prediction *cured)
{
    const struct model_setup *setup = &notes->problem.setup;
    const char *cause =
        setup->cache.slots && setup->cache.bytes
            ? text_format("A chunk (%s) is larger than the cache (%s)",
                          label_bytes((double)layout_chunk_bytes(&setup->layout)).text,
                          label_bytes((double)setup->cache.bytes).text)
            : "The cache is turned off";
    if (setup->layout.filtered)
        add(notes, "chunk-exceeds-cache",
            text_format(
                "%s, so every access puts each chunk that it touches through the filters again.",
                cause),
            cured);
    else
        add(notes, "cache-bypassed",
            text_format("%s, so HDF5 goes to the file for each piece of a window.", cause), cured);
}

static int add_cache_findings(const struct case_notes *notes)
{
    const struct model_setup *setup = &notes->problem.setup;
    const struct diagnosis *is = &notes->is;
    uint64_t capacity = cache_capacity(&setup->cache, &setup->layout);
    struct model_setup spread = *setup;
    struct prediction uncollided;
    if (!capacity) {
        add_uncached(notes, &is->cached);
        return 0;
    }
    spread.cache.slots =
        max_u64(setup->cache.slots, ample_slots(&notes->problem, &setup->layout, capacity));
    if (predict_workload(&notes->problem, &spread, &uncollided))
        return -1;
    bool collides = outcome_cures(&is->present, &uncollided, 1.3);
    if (collides)
        add(notes, "slot-collisions",
            text_format(
                "The cache has room for %s chunks but only %s slots, and a chunk evicts whichever "
                "has its slot: that happens %s times.",
                label_count((double)capacity).text, label_count((double)setup->cache.slots).text,
                label_count(is->present.collisions).text),
            &is->cached);
    if (!collides || outcome_cures(&uncollided, &is->cached, 1.3))
        add(notes, "cache-too-small",
            text_format(
                "The cache (%s, w0 %g) holds %s of these chunks, but the windows keep returning to "
                "%s, so chunks are evicted before their next use.",
                label_bytes((double)setup->cache.bytes).text, setup->cache.w0,
                label_count((double)capacity).text,
                label_count((double)is->edge_bytes / (double)layout_chunk_bytes(&setup->layout))
                    .text),
            &is->cached);
    return 0;
}

static void add_shape_findings(const struct case_notes *notes)
{
    const struct layout *layout = &notes->problem.setup.layout;
    const struct diagnosis *is = &notes->is;
    /* Turning the cache off hides the bytes of a mismatch, but not its cause. */
    const struct prediction *kept = is->cached.setup.cache.bytes ? &is->cached : &is->present;
    if (!outcome_cures(kept, &is->rechunked, SHAPE_GAIN) ||
        kept->seconds < 1.5 * is->rechunked.seconds)
        return;
    if (layout_chunk_bytes(layout) > notes->problem.memory_bytes &&
        !cache_capacity(&notes->problem.setup.cache, layout))
        add_uncached(notes, &is->rechunked);
    if (kept->moved_bytes >= 2 * kept->requested_bytes)
        add(notes, "shape-mismatch",
            text_format("The windows cut across the %s chunks and use little of each, and no cache "
                        "within %s "
                        "fully makes up for that.",
                        label_shape(&layout->chunk, "x").text,
                        label_bytes((double)notes->problem.memory_bytes).text),
            &is->rechunked);
    else if (layout_chunk_bytes(layout) < LEAST_CHUNK_BYTES / 2 && kept->calls >= 10000)
        add(notes, "tiny-chunks",
            text_format("Each chunk holds only %s, and costs a look-up and a call.",
                        label_bytes((double)layout_chunk_bytes(layout)).text),
            &is->rechunked);
}

int diagnosis_report(const struct chunk_workload *problem, const struct diagnosis *diagnosis,
                     const struct subject *subject, json_t *report)
{
    struct case_notes notes = {*problem, *diagnosis, subject, report};
    const struct diagnosis *is = &notes.is;
    const struct model_setup *setup = &problem->setup;
    notes.problem.costs = &usual_costs;
    if (problem->costs != &usual_costs &&
        (predict_workload(&notes.problem, setup, &notes.is.present) ||
         predict_workload(&notes.problem, &diagnosis->cached.setup, &notes.is.cached) ||
         predict_workload(&notes.problem, &diagnosis->rechunked.setup, &notes.is.rechunked)))
        return -1;
    uint64_t peak_bytes =
        capped_product(is->present.peak_entries, layout_chunk_bytes(&setup->layout));
    if (peak_bytes > 2 * setup->cache.bytes && peak_bytes > setup->cache.bytes + MIB)
        add(&notes, "cache-unbounded",
            text_format(
                "With w0 = 1, HDF5 never evicts a partly used chunk, so the cache grows to %s, %s "
                "times its limit; w0 = %g keeps it within the limit.",
                label_bytes((double)peak_bytes).text,
                label_factor((double)peak_bytes / (double)setup->cache.bytes).text,
                is->cached.setup.cache.w0),
            &is->cached);
    if (is->cached.setup.cache.bytes && outcome_cures(&is->present, &is->cached, CACHE_GAIN) &&
        add_cache_findings(&notes))
        return -1;
    add_shape_findings(&notes);
    return 0;
}

#include "advice/between.h"

#include "advice/replay.h"

#define GAIN 1.8
#define LEAST_FLUSHES 20

static void add(const struct recording *recording, const struct prediction *present,
                const struct prediction *cured, json_t *report)
{
    const struct cache *cache = &cured->setup.cache, *now = &recording->dataset.cache;
    struct subject subject = replay_subject(recording);
    bool enough = cache->bytes <= now->bytes && cache->slots <= now->slots,
         closed = recording->stays_open;
    const char *cause =
        closed ? "It is closed and opened again and again, and each close empties its chunk "
                 "cache, even while the file stays open."
               : text_format("It is flushed %s times, and each flush stores whole chunks again.",
                             label_count((double)recording->flushes).text);
    const char *fix = closed ? snippet_keep_open(subject.dataset) : SNIPPET_FLUSH_RARELY;
    json_t *finding = report_add_finding(
        report, closed ? "reopened" : "flush-per-write", subject.dataset,
        text_format("%s The %s asked for take %s; %s, with a cache of %s, they take %s.", cause,
                    label_bytes(present->requested_bytes).text, outcome_phrase(present),
                    closed ? "kept open" : "flushed only at the close",
                    label_bytes((double)(enough ? now : cache)->bytes).text, outcome_phrase(cured)),
        enough ? fix : text_join(fix, "\n", snippet_cache(&subject, cache)));
    put_text(finding, KEY_file, subject.file);
}

int between_report(struct recording *recording, const struct chunk_workload *problem,
                   const struct diagnosis *diagnosis, json_t *report)
{
    bool *const left_out[] = {&recording->stays_open, &recording->unflushed};
    const bool suspected[] = {recording->dataset.flags & DATASET_REOPENED,
                              recording->flushes >= LEAST_FLUSHES};
    for (size_t i = 0; i < COUNT_OF(left_out); i++) {
        struct prediction cured;
        *left_out[i] = suspected[i];
        if (!suspected[i])
            continue;
        if (advise_cache(problem, &problem->setup, &cured, &(uint64_t){0}))
            return -1;
        if (outcome_cures(&diagnosis->cached, &cured, GAIN)) {
            add(recording, &diagnosis->present, &cured, report);
            return 1;
        }
        *left_out[i] = false;
    }
    return 0;
}

/* The one chooser. It keeps what is left of each bucket, so no second is saved twice. */
#include "advice/diagnosis/internal.h"

#include "base/map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Savings within this share of the largest are as good: no estimate tells them apart, and the same
 * program must get the same finding in each run. */
#define AS_GOOD_SHARE 0.8

static const struct cure *const cures[] = {
#define CURE(name) &cure_##name,
#include "advice/cures/cures.def"
#undef CURE
};

struct chooser {
    const struct evidence *evidence;
    struct candidates *candidates;
    double (*left_s)[COST_KINDS]; /* for each bucket */
};

static double *left_of(const struct chooser *chooser, const struct claim *claim)
{
    return &chooser->left_s[claim->bucket - chooser->evidence->buckets][claim->kind];
}

static bool saves_memory(const struct proposal *proposal)
{
    return gate_passes_bytes(proposal->wasted_bytes, proposal->beside_bytes);
}

static bool is_proven(const struct proposal *proposal)
{
    return gate_passes_counts(proposal->now, proposal->cured) || saves_memory(proposal);
}

static void put_back(const struct chooser *chooser, const struct proposal *proposal)
{
    for (size_t i = proposal->claim_count; i-- > 0;)
        *left_of(chooser, &proposal->claims[i]) = proposal->claims[i].before_s;
}

/* Subtracts its claims from what is left, if its gain is sure. Sets its saving, or NaN if not. */
static void subtract(const struct chooser *chooser, struct proposal *proposal)
{
    double now_s = 0, after_s = proposal->added_s, bar_s = LEAST_GAIN * proposal->added_s;

    for (struct claim *claim = proposal->claims; claim < proposal->claims + proposal->claim_count;
         claim++) {
        double *left_s = left_of(chooser, claim);
        claim->before_s = *left_s;
        if (claim->is_deferred)
            continue;

        *left_s = fmin(*left_s, claim->after_s);

        now_s += claim->before_s;
        after_s += *left_s;
        bar_s += *left_s * claim->margin;
    }

    bool is_timed_gain = !chooser->evidence->is_modelled && now_s > after_s && now_s >= bar_s;
    proposal->saving_s = is_timed_gain || is_proven(proposal) ? fmax(0, now_s - after_s) : NAN;
    if (isnan(proposal->saving_s))
        put_back(chooser, proposal);
}

/* Subtracts all its proposals. Gives their saving, or NaN if that is worth no finding. */
static double subtract_all(const struct chooser *chooser, const struct candidate *candidate)
{
    double saving_s = 0;
    bool has_proof = false;

    for (size_t i = 0; i < candidate->count; i++) {
        struct proposal *proposal = candidate->proposals[i];
        subtract(chooser, proposal);
        saving_s += isnan(proposal->saving_s) ? 0 : proposal->saving_s;
        has_proof |= is_proven(proposal);
    }
    return has_proof || gate_passes_time(saving_s, chooser->evidence->elapsed_s) ? saving_s : NAN;
}

static void put_all_back(const struct chooser *chooser, const struct candidate *candidate)
{
    for (size_t i = candidate->count; i-- > 0;)
        if (!isnan(candidate->proposals[i]->saving_s))
            put_back(chooser, candidate->proposals[i]);
}

static double saving_now(const struct chooser *chooser, const struct candidate *candidate)
{
    double saving_s = subtract_all(chooser, candidate);

    put_all_back(chooser, candidate);
    return saving_s;
}

static void add_claims(struct choice *choice, const struct proposal *proposal, double *by_site_s)
{
    const struct bucket *counted = NULL;

    for (const struct claim *claim = proposal->claims;
         claim < proposal->claims + proposal->claim_count; claim++) {
        const struct bucket *bucket = claim->bucket;
        if (claim->is_deferred)
            continue;

        choice->claimed_s[claim->kind] += claim->before_s;
        if (bucket->site != NO_INDEX)
            by_site_s[bucket->site] += fmax(0, claim->before_s - claim->after_s);

        if (bucket != counted && (ON_TRANSFERS & (1U << bucket->operation))) {
            choice->calls += bucket->count;
            choice->bytes += bucket->requested_bytes;
        }
        counted = bucket;
    }
}

/* Of a candidate that has just been subtracted. */
static struct choice *choice_of(const struct evidence *evidence, const struct candidate *candidate)
{
    struct choice *choice = arena_new(arena_current(), 1, sizeof *choice);
    const struct proposal **kept = arena_new(arena_current(), candidate->count, sizeof(void *));
    ARENA_SCOPE;
    double *by_site_s = arena_new(arena_current(), evidence->site_count + 1, sizeof *by_site_s);
    if (!choice || !kept || !by_site_s)
        return NULL;

    for (size_t i = 0; i < candidate->count; i++) {
        const struct proposal *proposal = candidate->proposals[i];
        if (isnan(proposal->saving_s))
            continue;

        add_claims(choice, proposal, by_site_s);
        choice->saving_s += proposal->saving_s;
        kept[choice->count++] = proposal;
        if (proposal->saving_s > kept[0]->saving_s) {
            kept[choice->count - 1] = kept[0];
            kept[0] = proposal;
        }
    }

    size_t site = evidence->site_count;
    for (size_t i = 0; i < evidence->site_count; i++)
        site = by_site_s[i] > by_site_s[site] ? i : site;

    choice->proposals = kept;
    choice->subject = *kept[0]->subject;
    if (site < evidence->site_count)
        choice->subject.program.site = evidence->sites[site].site;
    return choice;
}

static uint64_t key_of(const struct cure *cure, const struct proposal *proposal)
{
    const struct subject *subject = proposal->subject;
    const char *place = subject->program.site.place;
    uint64_t key = hash_text(proposal->form, proposal->code);

    switch (proposal->is_for_line ? JOIN_LINE : cure->joining) {
    case JOIN_LINE:
        if (place)
            return hash_text(key, place);
        break;
    case JOIN_FILES:
        return mix64(key + subject->files);
    case JOIN_RUN:
        return key;
    case JOIN_GROUP:
        break;
    }
    return mix64(key + subject->group);
}

/* A tool has options for what a plan changes, and for no more. */
static bool can_be_carried_out(const struct cure *cure, const struct proposal *proposal)
{
    const struct subject *subject = proposal->subject;
    const struct plan *plan = &proposal->plan;
    if (plan->chunk.rank && why_chunks_must_stay(&subject->dataset, &subject->program))
        return false;

    return !interface_is_tool(subject->program.site.interface) || cure->needs_no_code ||
           plan->chunk.rank || plan->filter || plan->repacks ||
           (plan->sets_cache && !plan->follows_mending);
}

/* NULL if it does not apply. */
static struct proposal *proposal_for(const struct cure *cure, const struct subject *subject)
{
    struct proposal made = {.subject = subject, .code = cure->code};
    cure->propose(subject, &made);

    bool applies = (made.claim_count > 0 || saves_memory(&made)) && can_be_carried_out(cure, &made);
    struct proposal *kept = applies ? arena_new(arena_current(), 1, sizeof *kept) : NULL;
    struct claim *claims =
        kept ? arena_new(arena_current(), made.claim_count, sizeof *claims) : NULL;
    if (claims) {
        *kept = made;
        kept->claims =
            made.claims ? memcpy(claims, made.claims, made.claim_count * sizeof *claims) : claims;
    }

    free(made.claims);
    return claims ? kept : NULL;
}

/* Room for the proposals of all subjects is taken at once, since most cures have few candidates. */
static int add_candidates(const struct evidence *evidence, const struct cure *cure,
                          struct candidates *candidates)
{
    size_t first = candidates->count;

    for (size_t i = 0; i < evidence->subject_count; i++) {
        const struct subject *subject = &evidence->subjects[i];
        struct proposal *proposal =
            subject->kind == cure->subjects ? proposal_for(cure, subject) : NULL;
        if (!proposal)
            continue;

        uint64_t key = key_of(cure, proposal);
        struct candidate *candidate = &candidates->items[first];
        while (candidate < candidates->items + candidates->count && candidate->key != key)
            candidate++;

        if (candidate == candidates->items + candidates->count) {
            candidates->count++;
            *candidate = (struct candidate){.cure = cure, .key = key};
            candidate->proposals =
                arena_new(arena_current(), evidence->subject_count - i, sizeof(void *));
        }
        if (!candidate->proposals)
            return -1;

        candidate->proposals[candidate->count++] = proposal;
        candidate->is_about_memory |= saves_memory(proposal);
    }
    return error_status() ? -1 : 0;
}

/* Sets its choice, as things are left. It stays subtracted. */
static int describe(const struct chooser *chooser, struct candidate *candidate)
{
    if (isnan(subtract_all(chooser, candidate)))
        return 0;

    candidate->choice = choice_of(chooser->evidence, candidate);
    return candidate->choice ? 0 : -1;
}

static bool is_open(const struct candidate *candidate)
{
    return !candidate->is_taken && !candidate->replaced_by;
}

/* The first of those that save most; or NULL. */
static struct candidate *best_candidate(const struct chooser *chooser, bool is_last_resort)
{
    const struct candidates *all = chooser->candidates;
    struct candidate *best = NULL;
    double most_s = 0;

    for (size_t i = all->count; i-- > 0;) {
        struct candidate *next = &all->items[i];
        if (!is_open(next) || next->cure->is_last_resort != is_last_resort)
            continue;

        double saving_s = saving_now(chooser, next);
        if (saving_s >= AS_GOOD_SHARE * most_s)
            best = next;
        most_s = fmax(most_s, saving_s);
    }
    return best;
}

/* A dataset can have only one shape of chunks, and one list of filters. */
static bool contradict(const struct choice *a, const struct choice *b)
{
    for (size_t i = 0; i < a->count; i++)
        for (size_t j = 0; j < b->count; j++) {
            const struct proposal *one = a->proposals[i], *other = b->proposals[j];
            if (one->subject == other->subject &&
                ((one->plan.chunk.rank && other->plan.chunk.rank) ||
                 (one->plan.filter && other->plan.filter)))
                return true;
        }
    return false;
}

/* A last resort for the same cause, at the same line. */
static bool would_repeat(const struct candidate *taken, const struct candidate *other)
{
    return other->cure->is_last_resort &&
           strcmp(other->cure->code, taken->choice->proposals[0]->code) == 0 &&
           other->choice->subject.program.site.place == taken->choice->subject.program.site.place &&
           other->cure != taken->cure;
}

/* Those that lose most of their saving to it, repeat it or contradict it, become its alternatives.
 */
static int take(const struct chooser *chooser, struct candidate *taken)
{
    const struct candidates *all = chooser->candidates;
    taken->is_taken = true;
    if (describe(chooser, taken))
        return -1;

    for (struct candidate *other = all->items; other < all->items + all->count; other++)
        if (is_open(other) && other->choice && !other->is_about_memory &&
            (!(2 * saving_now(chooser, other) >= other->choice->saving_s) ||
             contradict(taken->choice, other->choice) || would_repeat(taken, other)))
            other->replaced_by = taken;
    return 0;
}

/* What a cure leaves of its own buckets is what it says that they need. */
static void clear_claimed(const struct chooser *chooser, const struct choice *choice)
{
    for (size_t i = 0; i < choice->count; i++)
        for (size_t j = 0; j < choice->proposals[i]->claim_count; j++)
            *left_of(chooser, &choice->proposals[i]->claims[j]) = 0;
}

int choose_cures(const struct evidence *evidence, struct candidates *candidates)
{
    struct arena *arena = arena_current();
    size_t buckets = evidence->bucket_count;
    struct chooser chooser = {evidence, candidates,
                              arena_new(arena, buckets, sizeof *chooser.left_s)};
    *candidates = (struct candidates){
        .items =
            arena_new(arena, COUNT_OF(cures) * evidence->subject_count, sizeof *candidates->items),
        .unclaimed_s = chooser.left_s,
    };
    if (!chooser.left_s || !candidates->items)
        return -1;

    for (size_t i = 0; i < buckets; i++)
        memcpy(chooser.left_s[i], evidence->buckets[i].seconds, sizeof chooser.left_s[i]);
    for (size_t i = 0; i < COUNT_OF(cures); i++)
        if (add_candidates(evidence, cures[i], candidates))
            return -1;

    for (size_t i = 0; i < candidates->count; i++) {
        if (describe(&chooser, &candidates->items[i]))
            return -1;
        put_all_back(&chooser, &candidates->items[i]);
    }

    for (;;) {
        struct candidate *best = best_candidate(&chooser, false);
        if (!best)
            best = best_candidate(&chooser, true);
        if (!best)
            break;
        if (take(&chooser, best))
            return -1;
    }

    for (const struct candidate *each = candidates->items;
         each < candidates->items + candidates->count; each++)
        if (each->is_taken && gate_passes_time(each->choice->saving_s, evidence->elapsed_s))
            clear_claimed(&chooser, each->choice);
    return 0;
}

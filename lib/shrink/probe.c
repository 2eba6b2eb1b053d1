/* Which members have filters tried on them, and whom the results speak for.
 *
 * A few members speak for their group. Where they disagree, or each is large, each is asked.
 * A large group is then tuned on whole chunks of its largest member. */
#include "shrink/internal.h"

#include "base/map.h"

#include <math.h>

#define LEAST_DRAWS 8
#define MOST_DRAWS 64
#define MEMBERS_PER_DRAW 4
#define PROBED_BYTES (512 * KIB) /* of a large member */
#define LEAST_PROBED_BYTES (64 * KIB)
#define HELD_PER_PROBED_BYTE 32
#define LARGE_MEMBER_BYTES (16 * MIB)

/* A chunk that must be decoded whole is tried if it has at most half the budget, within these. */
#define LEAST_DECODED_LIMIT (4 * MIB)
#define MOST_DECODED_LIMIT (256 * MIB)

/* Members disagree if filters leave one above the first share of its bytes and another below the
 * second, or if one would lose so much by its group's choice of shuffling. */
#define HARDLY_SHRUNK_SHARE 0.9
#define SHRUNK_SHARE 0.8
#define MOST_REGRET 1.1

/* A group with less data is encoded sooner than it is tuned. */
#define LEAST_HELD_PER_TUNED_BYTE 16
#define LEAST_HELD_FOR_REPEATS (2 * MIB)

struct probing {
    struct shrink_plan *plan;
    hid_t file;
    uint64_t budget_bytes;
    const char *refusal;
    bool has_tried_asked;
    double stored_bytes; /* of all that is to be tried */
};

static bool is_spent(const struct probing *probing)
{
    return probing->plan->spent_bytes >= probing->budget_bytes;
}

/* Filters that were asked for may not suit one type. The user hears of it if they suit none. */
static int hold_refusal(struct probing *probing, struct shrink_member *member, const char *name)
{
    (void)error_locate("'%s'", name);
    if (!member->asked || !error_is_hdf5s())
        return -1;

    member->fate = FILTERS_REFUSED;
    if (!probing->refusal)
        probing->refusal = arena_text(&probing->plan->arena, error_message());
    return forgive_unreadable(-1);
}

/* The probe stays zeroed if there is none to be had. */
static int probe_member(struct probing *probing, size_t index, struct probe *probe)
{
    ARENA_SCOPE;
    struct shrink_member *member = &probing->plan->members[index];
    struct dataset dataset;
    *probe = (struct probe){0};
    if (member->is_probed || member->fate != FILTERS_NOT_TRIED || is_spent(probing))
        return 0;
    if (member_describe(probing->plan, index, &dataset))
        return -1;

    struct shape chunk = member_chunk(member, &dataset, 1);
    uint64_t bytes = min_u64(PROBED_BYTES, member->held_bytes / HELD_PER_PROBED_BYTE);
    struct sample_limits limits = {.plain_bytes = max_u64(bytes, LEAST_PROBED_BYTES)};
    member->is_probed = true;

    AUTO(member_sample_free) struct member_sample taken;
    if (member_sample_take(&taken, probing->plan, probing->file, index, &chunk, limits))
        return forgive_unreadable(-1);
    if (taken.sample.count == 0)
        return 0;

    if (try_both_ways(&(struct trying){member, &taken}, probe))
        return hold_refusal(probing, member, dataset.name);

    probing->has_tried_asked |= member->asked != NULL;
    member->squeeze = squeeze_of(probe);
    return 0;
}

static int tune(struct probing *probing, const struct member_list *list, struct tuning *tuning)
{
    ARENA_SCOPE;
    const struct shrink_member *member = &probing->plan->members[list->largest];
    struct shrink_choice choice;
    if (shrink_choose(probing->plan, list->largest, &choice))
        return -1;
    if (choice.filter_fate > FILTERS_REPLACED || member->held_bytes < PROBED_BYTES)
        return 0;

    struct shape chunk = member_chunk(member, &choice.before, member->squeeze.share);
    uint64_t chunk_bytes = shape_elements(&chunk) * choice.before.layout.element_bytes;
    struct sample_limits limits = {max_u64(PROBED_BYTES, min_u64(chunk_bytes, USUAL_CACHE_BYTES)),
                                   .keeps_chunks = true};
    if (list->held_bytes < LEAST_HELD_PER_TUNED_BYTE * limits.plain_bytes || is_spent(probing))
        return 0;

    AUTO(member_sample_free) struct member_sample taken;
    int result =
        member_sample_take(&taken, probing->plan, probing->file, list->largest, &chunk, limits);
    if (result == 0 && taken.sample.count > 0)
        result = tune_on(&(struct trying){member, &taken}, tuning);
    return forgive_unreadable(result);
}

/* The rows of a grid of coordinates are all the same, which a chunk of one row cannot show. */
static int look_for_repeats(struct probing *probing, const struct member_list *list,
                            struct tuning *tuning)
{
    ARENA_SCOPE;
    const struct shrink_member *member = &probing->plan->members[list->largest];
    struct dataset dataset;
    if (member_describe(probing->plan, list->largest, &dataset))
        return -1;

    struct shape apart = member_chunk(member, &dataset, 1);
    struct shape together = member_chunk(member, &dataset, REPEATING_FRAMES);
    if (member->asked || member->squeeze.share == 0 || apart.rank < 2 ||
        apart.dim[0] == together.dim[0] || list->held_bytes < LEAST_HELD_FOR_REPEATS ||
        is_spent(probing))
        return 0;

    struct sample_limits limits = {PROBED_BYTES, .keeps_chunks = true};
    AUTO(member_sample_free) struct member_sample taken;
    int result =
        member_sample_take(&taken, probing->plan, probing->file, list->largest, &together, limits);
    if (result == 0 && taken.sample.count > 0)
        result = try_frames_together(&(struct trying){member, &taken},
                                     shape_elements(&apart) * dataset.layout.element_bytes, tuning);
    return forgive_unreadable(result);
}

static void take_tuning(struct shrink_plan *plan, size_t group, const struct tuning *tuning)
{
    struct member_list list = members_of(plan, group);

    for (size_t i = 0; i < list.count && tuning->squeeze.share > 0; i++) {
        struct squeeze *own = &plan->members[list.items[i]].squeeze;
        if (own->share == 0 || own->shuffles != tuning->were_shuffled)
            continue;

        struct squeeze tuned = tuning->squeeze;
        tuned.share = own->share * tuning->gained_share;
        tuned.present_share = own->present_share;
        if (tuned.chunk_share != REPEATING_FRAMES)
            tuned.chunk_share = fmax(tuned.chunk_share, own->share / MOST_REGRET);
        *own = tuned;
    }
}

/* What a group's probes come to. */
struct poll {
    struct probe sum;
    double count;
    double least_left, most_left; /* of a member's present bytes */
    double regret_if_shuffled, regret_if_not;
};

static void poll_add(struct poll *poll, const struct probe *probe)
{
    double best = fmin(probe->shuffled, probe->unshuffled);
    if (best == 0)
        return;

    poll->sum.unshuffled += probe->unshuffled;
    poll->sum.shuffled += probe->shuffled;
    poll->sum.present += probe->present;
    poll->count++;
    poll->least_left = fmin(poll->least_left, best / probe->present);
    poll->most_left = fmax(poll->most_left, best / probe->present);
    poll->regret_if_shuffled = fmax(poll->regret_if_shuffled, probe->shuffled / best);
    poll->regret_if_not = fmax(poll->regret_if_not, probe->unshuffled / best);
}

static bool poll_disagrees(const struct poll *poll)
{
    return (poll->most_left > HARDLY_SHRUNK_SHARE && poll->least_left < SHRUNK_SHARE) ||
           fmin(poll->regret_if_shuffled, poll->regret_if_not) > MOST_REGRET;
}

/* Beside its largest member. Each group has its share of the budget, so that none goes untried. */
static uint64_t affordable_draws(const struct probing *probing, const struct member_list *list)
{
    double share = (double)list->stored_bytes / probing->stored_bytes;
    double probes = share * (double)probing->budget_bytes / (2 * LEAST_PROBED_BYTES);

    uint64_t wanted = max_u64(LEAST_DRAWS, min_u64(list->count / MEMBERS_PER_DRAW, MOST_DRAWS));

    return (uint64_t)fmin((double)wanted, fmax(0, probes - 1));
}

static int poll_group(struct probing *probing, const struct member_list *list, struct poll *poll)
{
    const struct shrink_member *members = probing->plan->members;
    uint64_t draws = affordable_draws(probing, list);
    struct drawing drawing = drawing_start((double)list->held_bytes, max_u64(1, draws));
    struct probe probe;

    *poll = (struct poll){.least_left = INFINITY};
    if (probe_member(probing, list->largest, &probe))
        return -1;
    poll_add(poll, &probe);

    for (size_t i = 0; i < list->count && draws > 0; i++) {
        uint32_t index = list->items[i];
        if (drawing_next(&drawing, (double)members[index].held_bytes) == 0 && list->count > draws)
            continue;
        if (probe_member(probing, index, &probe))
            return -1;
        poll_add(poll, &probe);
    }
    return 0;
}

struct group_result {
    bool disagrees;
    struct tuning tuning;
};

/* If its members agree they all get the same, so that alike datasets stay alike. */
static int probe_group(struct probing *probing, size_t group, struct group_result *result)
{
    struct shrink_member *members = probing->plan->members;
    struct member_list list = members_of(probing->plan, group);
    struct poll poll;
    if (poll_group(probing, &list, &poll))
        return -1;
    for (size_t i = 0; i < list.count && members[list.largest].fate == FILTERS_REFUSED; i++)
        members[list.items[i]].fate = FILTERS_REFUSED;
    if (poll.count == 0)
        return 0;

    struct squeeze common =
        squeeze_of(&(struct probe){poll.sum.unshuffled / poll.count, poll.sum.shuffled / poll.count,
                                   poll.sum.present / poll.count});
    result->disagrees = poll_disagrees(&poll);

    for (size_t i = 0; i < list.count; i++) {
        struct shrink_member *member = &members[list.items[i]];
        if (!member->is_probed || (member->squeeze.share > 0 && !result->disagrees))
            member->squeeze = common;
    }
    if (look_for_repeats(probing, &list, &result->tuning))
        return -1;
    return result->tuning.squeeze.share > 0 ? 0 : tune(probing, &list, &result->tuning);
}

/* A member keeps what its group gave it, unless its own probe is far from that. */
static int probe_each(struct probing *probing, size_t group, bool disagrees)
{
    struct member_list list = members_of(probing->plan, group);

    for (size_t i = 0; i < list.count; i++) {
        struct shrink_member *member = &probing->plan->members[list.items[i]];
        struct squeeze common = member->squeeze;
        struct probe probe;
        if (!disagrees && member->held_bytes < LARGE_MEMBER_BYTES)
            continue;
        if (probe_member(probing, list.items[i], &probe))
            return -1;

        double as_common = common.shuffles ? probe.shuffled : probe.unshuffled;
        bool is_near = as_common <= MOST_REGRET * fmin(common.share, member->squeeze.share) &&
                       common.share <= MOST_REGRET * as_common;
        if (is_near)
            member->squeeze = common;
    }
    return 0;
}

/* Beyond the budget, a member is taken to be like a probed one of its kind. */
static int lend_to_the_rest(struct shrink_plan *plan)
{
    AUTO(map_free) struct map lenders = {0};

    for (size_t i = 0; i < plan->count; i++) {
        uint64_t *lender = map_at(&lenders, plan->members[i].kind >> 1);
        if (!lender)
            return -1;

        double share = plan->members[i].squeeze.share;
        if (share > 0 && (*lender == 0 || share < plan->members[*lender - 1].squeeze.share))
            *lender = i + 1;
    }

    for (struct shrink_member *member = plan->members; member < plan->members + plan->count;
         member++) {
        uint64_t lender = map_get(&lenders, member->kind >> 1);
        if (member->squeeze.share == 0 && !member->is_probed && lender > 0)
            member->squeeze = plan->members[lender - 1].squeeze;
    }
    return 0;
}

int shrink_probe(struct shrink_plan *plan, hid_t file, uint64_t budget_bytes)
{
    ARENA_SCOPE;
    struct probing probing = {plan, file,
                              .budget_bytes = (uint64_t)(PROBING_SHARE * (double)budget_bytes)};
    if (members_group(plan))
        return -1;
    plan->most_decoded_bytes =
        max_u64(LEAST_DECODED_LIMIT, min_u64(budget_bytes / 2, MOST_DECODED_LIMIT));

    size_t count = plan->groups.count;
    double *weights = arena_new(arena_current(), count, sizeof *weights);
    struct group_result *results = arena_new(arena_current(), count, sizeof *results);
    for (size_t i = 0; weights && i < plan->count; i++)
        if (plan->members[i].fate == FILTERS_NOT_TRIED) {
            weights[plan->groups.group_of[i]] += (double)plan->members[i].stored_bytes;
            probing.stored_bytes += (double)plan->members[i].stored_bytes;
        }

    const uint32_t *order = weights && results ? groups_by_weight(plan, weights) : NULL;
    if (!order)
        return -1;

    for (size_t i = 0; i < count && weights[order[i]] > 0; i++)
        if (probe_group(&probing, order[i], &results[i]))
            return -1;
    for (size_t i = 0; i < count && weights[order[i]] > 0; i++) {
        if (probe_each(&probing, order[i], results[i].disagrees))
            return -1;
        take_tuning(plan, order[i], &results[i].tuning);
    }
    if (probing.refusal && !probing.has_tried_asked)
        return fail("%s", probing.refusal);
    return is_spent(&probing) ? lend_to_the_rest(plan) : 0;
}

#include "group_findings.h"

#include "access/summary.h"
#include "advice/rules.h"
#include "attributes.h"
#include "base/memory.h"
#include "base/paths.h"
#include "codec_trial.h"
#include "copies.h"
#include "h5prof/merge/merge.h"

#include <math.h>
#include <string.h>

#define MOST_CODEC_TRIALS 2
#define MOST_COMPARED_GROUPS 12
#define MOST_ASKED_VARIABLES 256        /* for their attributes */
#define LEAST_COMPARED_SHARE_DIVISOR 10 /* of the time that would matter */
#define MOST_COUNTED_ROWS 20000000      /* of selections, whose elements are marked off */

struct pools {
    struct group_pool *items;
    size_t count, capacity;
    struct map numbers; /* from a pool_key to its index plus one */
};

/* Each of a loop's variables may take too little to be noticed, and one fix serves them all. */
static uint64_t pool_key(const struct judge *judge, const struct dataset_group *group,
                         bool is_copies)
{
    const struct usage *usage = &group->usage;
    uint64_t line = mix64(2 * (uint64_t)group->site.site + (usage->writes > 0));
    struct call_site site = call_sites_winner(&judge->profile->sites, group->site);

    if (is_copies)
        return mix64(~line);
    if (group->site.site && calls_are_small(usage, &site))
        return line;
    if (group->site.site && 2 * usage->time.filters_ns > time_parts_ns(&usage->time))
        return mix64(line + judge->groups->objects[group->leader].kind);
    return group->number;
}

static void add_to_pool(struct group_pool *pool, const struct dataset_group *group)
{
    struct dataset_group *sum = &pool->sum;
    if (pool->groups++ == 0) {
        *sum = *group;
        pool->first = group;
        return;
    }

    if (!pool->second)
        pool->second = group;
    usage_merge(&sum->usage, &group->usage);
    sum->members += group->members;
    sum->dataset_bytes = min_u64(MAX_SIZE, sum->dataset_bytes + group->dataset_bytes);
    sum->most_distinct_bytes += group->most_distinct_bytes;
}

/* `place` is the group's by time. */
static bool is_worth_comparing(const struct judge *judge, size_t place)
{
    uint64_t ns = time_parts_ns(&judge->groups->by_time[place]->usage.time);

    return place < MOST_COMPARED_GROUPS &&
           judge_time_matters(judge, LEAST_COMPARED_SHARE_DIVISOR * ns, 0);
}

static int make_pools(const struct judge *judge, struct pools *pools)
{
    for (size_t i = 0; i < judge->groups->count; i++) {
        const struct dataset_group *group = judge->groups->by_time[i];
        const struct profiled_dataset *leader = &judge->profile->datasets[group->leader];
        if (!leader->conditions.inspected || usage_transfers(&group->usage) == 0 ||
            is_pytables_index(leader->file.name, leader->name))
            continue;

        int is_copies = is_worth_comparing(judge, i)
                            ? group_is_copies(judge->profile, judge->groups, group)
                            : 0;
        if (is_copies < 0)
            return -1;

        uint64_t *number = map_at(&pools->numbers, pool_key(judge, group, is_copies));
        if (!number ||
            memory_reserve(&pools->items, &pools->capacity, pools->count + 1, sizeof *pools->items))
            return -1;

        if (*number == 0)
            *number = ++pools->count;

        struct group_pool *pool = &pools->items[*number - 1];
        add_to_pool(pool, group);
        if (is_copies)
            pool->copied_names =
                text_join(pool->copied_names ? pool->copied_names : "", " ",
                          text_format("%s,", text_literal(path_name(leader->name))));
    }
    return 0;
}

static bool takes_time(const struct judge *judge, const struct usage *usage)
{
    return judge_time_matters(judge, time_parts_ns(&usage->time) + usage->lead_in.library_ns,
                              usage_transfers(usage) > 2 ? usage->lead_in.program_ns : 0);
}

int group_findings_choose(struct judge *judge, struct group_choice *choice)
{
    struct pools pools = {0};
    int result = make_pools(judge, &pools);

    choice->count = 0;
    for (size_t i = 0; i < pools.count && choice->count < MOST_JUDGED_POOLS && result == 0; i++) {
        if (!takes_time(judge, &pools.items[i].sum.usage))
            continue;

        choice->pools[choice->count++] = pools.items[i];
        result = set_add(&judge->traced, pools.items[i].sum.leader) < 0 ? -1 : 0;
    }

    free(pools.items);
    map_free(&pools.numbers);
    return result;
}

static const char *label_of(const struct judge *judge, const struct dataset_group *group)
{
    return group->label ? name_group_pattern(&judge->groups->names, group->number).name
                        : profiled_dataset_name(&judge->profile->datasets[group->leader]);
}

static struct alike alike_of(const struct judge *judge, const struct group_pool *pool)
{
    struct alike alike = {.label = pool->sum.label, .members = pool->sum.members};
    if (pool->groups == 1)
        return alike;

    /* Groups that differ only in their types have one label. */
    const char *second = label_of(judge, pool->second);
    alike.label = label_of(judge, pool->first);
    if (strcmp(alike.label, second) != 0)
        alike.label = text_format("%s, %s", alike.label, second);
    if (pool->groups > 2)
        alike.label = text_format("%s and %zu more", alike.label, pool->groups - 2);
    return alike;
}

/* The others are taken to repeat themselves as the leader does. */
static int count_distinct_bytes(const struct profiled_dataset *leader, struct recording *recording,
                                const struct pattern *typical, struct group_usage *group)
{
    const struct shape *window = &typical->window;
    uint64_t element_bytes = recording->dataset.layout.element_bytes;
    uint64_t requested_bytes = usage_requested_bytes(&leader->usage);
    uint64_t most_bytes = min_u64(leader->bytes, requested_bytes);

    if (recording->conditions.partial || recording->source.length < usage_transfers(&leader->usage))
        return 0;
    if (leader->usage.writes > 0 || window->rank == 0 || most_bytes == 0 ||
        requested_bytes / element_bytes / window->dim[window->rank - 1] > MOST_COUNTED_ROWS)
        return 0;

    uint64_t elements;
    if (recording_distinct(recording, ALL_TRANSFERS, &elements))
        return -1;
    if (elements == UNKNOWN)
        return 0;

    double share = (double)(elements * element_bytes) / (double)most_bytes;
    group->distinct_bytes = (uint64_t)(share * (double)group->distinct_bytes);
    return 0;
}

static bool covers_whole_rows(const struct pattern *pattern)
{
    for (unsigned axis = 1; axis < pattern->shape.rank; axis++)
        if (pattern->window.dim[axis] != pattern->shape.dim[axis])
            return false;
    return true;
}

static int study_accesses(const struct judge *judge, size_t leader, struct group_usage *group)
{
    struct recording *recording = trace_find(&judge->trace, leader);
    if (!recording || recording->source.length <= 2)
        return 0;

    struct pattern typical;
    int count = source_patterns(&recording->source, &recording->dataset.layout.shape, judge->seed,
                                &typical, 1);
    if (count <= 0)
        return count;

    group->in_order = typical.order != ORDER_RANDOM;
    group->by_whole_rows = covers_whole_rows(&typical);
    return count_distinct_bytes(&judge->profile->datasets[leader], recording, &typical, group);
}

/* The datasets that are stored just as the leader is get its rewrite too. */
static int plan_members(struct judge *judge, const struct profiled_dataset *leader,
                        const struct finding *finding)
{
    const struct profile *profile = judge->profile;

    for (size_t i = 0; i < profile->dataset_count && finding->rewrite != NO_REWRITE; i++) {
        const struct profiled_dataset *member = &profile->datasets[i];
        if (member->group == leader->group && member->signature == leader->signature &&
            judge_plan_alike(judge, member, &finding->plan, false))
            return -1;
    }
    return 0;
}

static bool is_about_group(const struct judge *judge, const struct finding *finding,
                           const struct dataset_group *group)
{
    const struct profiled_dataset *leader = &judge->profile->datasets[group->leader];

    if (group->label)
        return finding->alike.label && strcmp(finding->alike.label, group->label) == 0;
    return finding->dataset && leader->name && strcmp(finding->dataset, leader->name) == 0 &&
           strcmp(finding->file, leader->file.name) == 0;
}

static void add_rechunkings(const struct judge *judge, const struct dataset_group *sum,
                            struct group_usage *group)
{
    for (size_t i = 0; i < judge->findings->count; i++) {
        const struct finding *finding = &judge->findings->items[i];
        if (finding->plan.chunk.rank == 0 || !is_about_group(judge, finding, sum))
            continue;

        group->chunks_are_blamed = true;
        group->rechunking_s += fmax(0, finding->saving_s);
    }
}

/* Gives 1 unless it can be seen not to be; or -1. */
static int may_be_recoded(const struct profiled_dataset *profiled)
{
    ARENA_SCOPE;
    struct dataset_details details;
    if (profiled_dataset_details(profiled, &details))
        return -1;

    H5_AUTO hid_t id = profiled->name ? reopen_dataset(&details.dataset) : H5I_INVALID_HID;
    int recodes = id < 0 ? 1 : attributes_recode_values(id);
    return forgive_missing_input() ? -1 : recodes != 0;
}

/* One fix serves all the variables that a line writes. */
static int study_recoding(const struct profile *profile, const struct dataset_group *sum,
                          struct group_usage *group)
{
    size_t asked = 0;
    int found = 0;

    for (size_t i = 0; i < profile->dataset_count && found == 0; i++) {
        const struct profiled_dataset *profiled = &profile->datasets[i];
        if (profiled->usage.writes > 0 &&
            (profiled->group == sum->number || profiled->site.site == sum->site.site))
            found = ++asked > MOST_ASKED_VARIABLES ? 1 : may_be_recoded(profiled);
    }

    group->may_be_recoded = found > 0;
    return found < 0 ? -1 : 0;
}

static int judge_pool(struct judge *judge, const struct group_pool *pool, unsigned *trials_left)
{
    ARENA_SCOPE;
    const struct dataset_group *sum = &pool->sum;
    const struct profiled_dataset *leader = &judge->profile->datasets[sum->leader];
    struct dataset_details details;
    struct group_usage group = {
        .usage = sum->usage,
        .dataset_bytes = sum->dataset_bytes,
        .distinct_bytes = sum->most_distinct_bytes,
        .in_order = true,
        .copies = pool->copied_names ? pool->first->members : 0,
        .copied_names = pool->copied_names,
        .flushes_are_blamed =
            sum->usage.flushes > 0 && judge_blames_flushes(judge, leader->file.name),
    };
    if (profiled_dataset_details(leader, &details) || study_accesses(judge, sum->leader, &group))
        return -1;
    add_rechunkings(judge, sum, &group);
    for (size_t i = 0; i < details.selections.count; i++)
        group.has_lists |= details.selections.items[i].irregular;

    struct call_site site = call_sites_winner(&judge->profile->sites, sum->site);
    if (site.interface == INTERFACE_NETCDF_PYTHON && calls_are_small(&sum->usage, &site) &&
        study_recoding(judge->profile, sum, &group))
        return -1;

    struct codec_trial trial;
    if (*trials_left > 0 && filters_matter(judge->run, &group)) {
        --*trials_left;
        int found = codec_trial_run(&details.dataset, &sum->usage, &trial);
        if (found < 0)
            return -1;
        group.trial = found ? &trial : NULL;
    }

    struct evidence evidence = judge_evidence(judge, leader, &details.dataset);
    evidence.program.site = site;
    evidence.alike = alike_of(judge, pool);
    evidence.group = &group;

    size_t first_finding = judge->findings->count;
    if (findings_judge(judge->findings, &evidence))
        return -1;

    for (size_t i = first_finding; i < judge->findings->count; i++)
        if (plan_members(judge, leader, &judge->findings->items[i]))
            return -1;
    return 0;
}

int group_findings_add(struct judge *judge, const struct group_choice *choice)
{
    unsigned trials_left = MOST_CODEC_TRIALS;

    for (size_t i = 0; i < choice->count; i++)
        if (judge_pool(judge, &choice->pools[i], &trials_left))
            return -1;
    return 0;
}

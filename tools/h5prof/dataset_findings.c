#include "dataset_findings.h"

#include "access/summary.h"
#include "advice/best_shape.h"
#include "advice/rules.h"
#include "modelling.h"
#include "virtual_findings.h"

#include <stdlib.h>
#include <string.h>

/* Of indexes into the datasets. */
static int by_time(const void *left, const void *right, void *context)
{
    const struct profiled_dataset *datasets = context;
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    uint64_t a_ns = time_parts_ns(&datasets[a].usage.time);
    uint64_t b_ns = time_parts_ns(&datasets[b].usage.time);

    if (a_ns != b_ns)
        return a_ns > b_ns ? -1 : 1;
    return a < b ? -1 : 1;
}

static bool is_chosen(const struct dataset_choice *choice, size_t index)
{
    for (size_t i = 0; i < choice->modelled_count; i++)
        if (choice->modelled[i] == index)
            return true;
    return false;
}

static void choose_for_model(const struct judge *judge, struct dataset_choice *choice)
{
    const struct profile *profile = judge->profile;

    for (size_t i = 0; i < profile->dataset_count; i++)
        if (choice->modelled_count < MOST_MODELLED_DATASETS &&
            is_worth_modelling(&profile->datasets[choice->order[i]]))
            choice->modelled[choice->modelled_count++] = choice->order[i];

    for (size_t i = 0; i < min_u64(judge->groups->count, MOST_MODELLED_GROUPS); i++) {
        size_t leader = judge->groups->by_time[i]->leader;
        if (is_worth_modelling(&profile->datasets[leader]) && !is_chosen(choice, leader))
            choice->modelled[choice->modelled_count++] = leader;
    }
}

int dataset_findings_choose(struct judge *judge, struct dataset_choice *choice)
{
    const struct profile *profile = judge->profile;
    *choice = (struct dataset_choice){
        .order = arena_new(arena_current(), profile->dataset_count, sizeof *choice->order)};
    if (!choice->order)
        return -1;

    for (size_t i = 0; i < profile->dataset_count; i++)
        choice->order[i] = i;
    qsort_r(choice->order, profile->dataset_count, sizeof *choice->order, by_time,
            profile->datasets);
    choose_for_model(judge, choice);

    /* Those that took longest may be virtual, or contiguous and read across their rows. */
    for (size_t i = 0; i < profile->dataset_count; i++) {
        size_t index = choice->order[i];
        const struct profiled_dataset *profiled = &profile->datasets[index];
        bool is_needed = (i < MOST_MODELLED_DATASETS && is_unchunked_and_busy(profiled)) ||
                         is_chosen(choice, index) || filling_matters(&profiled->usage);

        if (is_needed && set_add(&judge->traced, index) < 0)
            return -1;
    }
    return 0;
}

/* Leaves it UNKNOWN unless it matters and the recording has every write. */
static int count_written_elements(const struct profiled_dataset *profiled,
                                  struct recording *recording, uint64_t *elements)
{
    if (!filling_matters(&profiled->usage) || recording->conditions.partial)
        return 0;
    if (recording->source.length < usage_transfers(&profiled->usage))
        return 0;
    return recording_distinct(recording, WRITES_BEFORE_ANY_READ, elements);
}

static const char *site_of_flushes(const struct judge *judge,
                                   const struct profiled_dataset *profiled)
{
    const struct profile *profile = judge->profile;
    ssize_t index =
        profiled->usage.flushes ? file_totals_find(&profile->files, &profiled->file) : -1;
    if (index < 0)
        return NULL;

    const struct file_total *file = &profile->files.items[index];
    if (2 * file->usage.activity[FILE_FLUSHING].count < profiled->usage.flushes)
        return NULL;
    return call_sites_winner(&profile->sites, file->sites[FILE_FLUSHING]).place;
}

static int judge_as_if_chunked(struct judge *judge, struct recording *recording,
                               struct evidence evidence)
{
    const struct layout *layout = &evidence.dataset->layout;
    struct pattern pattern;
    struct prediction chunked;
    if (source_patterns(&recording->source, &layout->shape, judge->seed, &pattern, 1) < 0)
        return -1;

    pattern.limit = usage_transfers(evidence.usage);
    if (best_shape_for_contiguous(layout, &pattern, &chunked))
        return -1;

    evidence.if_chunked = &chunked;
    return findings_judge(judge->findings, &evidence);
}

/* The datasets that one run of the model speaks for. */
struct followers {
    struct usage usage;
    uint64_t count;
};

static bool are_alike_to_model(const struct profiled_dataset *a, const struct profiled_dataset *b)
{
    return a->group == b->group && a->signature == b->signature &&
           cache_equal(&a->conditions.cache, &b->conditions.cache);
}

/* The first of some alike datasets to be modelled stands for those that are not. */
static bool leads_alike(const struct judge *judge, const struct dataset_choice *choice,
                        size_t index)
{
    const struct profiled_dataset *datasets = judge->profile->datasets;
    const size_t *first = choice->modelled;

    while (!are_alike_to_model(&datasets[*first], &datasets[index]))
        first++;
    return *first == index;
}

/* With no `choice`, it stands for those that are modelled too. */
static bool follows(const struct judge *judge, const struct dataset_choice *choice, size_t leader,
                    size_t other)
{
    const struct profiled_dataset *datasets = judge->profile->datasets;

    if (other == leader || !are_alike_to_model(&datasets[leader], &datasets[other]))
        return false;
    return !choice || (!is_chosen(choice, other) && is_worth_modelling(&datasets[other]));
}

static struct followers followers_of(const struct judge *judge, const struct dataset_choice *choice,
                                     size_t index)
{
    const struct profile *profile = judge->profile;
    struct followers followers = {.count = 1};

    usage_merge(&followers.usage, &profile->datasets[index].usage);
    if (choice && !leads_alike(judge, choice, index))
        return followers;

    for (size_t i = 0; i < profile->dataset_count; i++) {
        if (follows(judge, choice, index, i)) {
            usage_merge(&followers.usage, &profile->datasets[i].usage);
            followers.count++;
        }
    }
    return followers;
}

/* Its followers get the chunks that a new finding gave to their leader. */
static int plan_followers(struct judge *judge, const struct dataset_choice *choice, size_t index,
                          size_t first_finding)
{
    const struct findings *findings = judge->findings;

    for (size_t n = first_finding; n < findings->count; n++) {
        const struct finding *finding = &findings->items[n];
        if (finding->rewrite == NO_REWRITE)
            continue;

        for (size_t i = 0; i < judge->profile->dataset_count; i++)
            if ((i == index || follows(judge, choice, index, i)) &&
                judge_plan_alike(judge, &judge->profile->datasets[i], &finding->plan, !choice))
                return -1;
    }
    return 0;
}

/* `settled` is the set of the groups that have one diagnosis for all their members. */
static int judge_by_model(struct judge *judge, const struct dataset_choice *choice, size_t index,
                          struct evidence evidence, struct map *settled)
{
    const struct profiled_dataset *profiled = &judge->profile->datasets[index];
    struct recording *recording = trace_find(&judge->trace, index);
    uint64_t copies = judge->groups->items[profiled->group].usage.processes;

    struct diagnosis diagnosis;
    int diagnosed =
        model_recording(profiled, recording, copies, judge->seed, &judge->costs, &diagnosis);
    if (diagnosed <= 0)
        return diagnosed < 0 ? -1 : findings_judge(judge->findings, &evidence);

    bool is_for_all = diagnosis.needs_whole_dataset && leads_alike(judge, choice, index);
    if (is_for_all && set_add(settled, profiled->group) < 0)
        return -1;

    struct followers followers = followers_of(judge, is_for_all ? NULL : choice, index);
    evidence.diagnosis = &diagnosis;
    evidence.modelled_usage = &followers.usage;
    evidence.modelled_members = followers.count;

    size_t first_finding = judge->findings->count;
    if (findings_judge(judge->findings, &evidence))
        return -1;
    return followers.count > 1
               ? plan_followers(judge, is_for_all ? NULL : choice, index, first_finding)
               : 0;
}

static int judge_dataset(struct judge *judge, const struct dataset_choice *choice, size_t index,
                         struct map *settled)
{
    ARENA_SCOPE;
    const struct profiled_dataset *profiled = &judge->profile->datasets[index];
    struct dataset_details details;
    if (profiled_dataset_details(profiled, &details))
        return -1;

    const struct dataset *dataset = &details.dataset;
    struct evidence evidence = judge_evidence(judge, profiled, dataset);
    evidence.usage = &profiled->usage;
    if (details.selections.count > 0 && !details.selections.items[0].irregular)
        evidence.usual_box = &details.selections.items[0].shape;
    evidence.index_usage = profiled->index_usage;
    evidence.flush_site = site_of_flushes(judge, profiled);
    evidence.alike = (struct alike){.label = judge->groups->items[profiled->group].label};

    struct recording *recording = trace_find(&judge->trace, index);
    if (recording && count_written_elements(profiled, recording, &evidence.written_elements))
        return -1;
    if (!recording || recording->source.length == 0 || dataset->type.variable_length)
        return findings_judge(judge->findings, &evidence);

    /* A larger cache or a rewritten copy would give its readers old values. */
    if (profiled->usage.changed_by_others && profiled->usage.reads > 0)
        return findings_judge(judge->findings, &evidence);

    if (windows_cut_across_rows(dataset, &profiled->usage))
        return judge_as_if_chunked(judge, recording, evidence);
    if (is_chosen(choice, index) && !set_has(settled, profiled->group))
        return judge_by_model(judge, choice, index, evidence, settled);
    if (dataset->storage == STORAGE_VIRTUAL &&
        virtual_findings_add(judge, profiled, dataset, recording))
        return -1;
    return findings_judge(judge->findings, &evidence);
}

int dataset_findings_add(struct judge *judge, const struct dataset_choice *choice)
{
    const struct profile *profile = judge->profile;
    struct map settled = {0};
    int result = 0;

    for (size_t i = 0; i < profile->dataset_count && result == 0; i++)
        if (profile->datasets[choice->order[i]].conditions.inspected)
            result = judge_dataset(judge, choice, choice->order[i], &settled);

    map_free(&settled);
    return result;
}

/* What the recorded accesses, and the files, tell of each subject's datasets. */
#include "h5prof/evidence/internal.h"

#include "access/boost_rules.h"
#include "access/summary.h"
#include "base/paths.h"

#include <sys/vfs.h>

/* Limits on the work. */
#define MOST_CODEC_TRIALS 2
#define MOST_COMPARED_GROUPS 12
#define MOST_ASKED_VARIABLES 256 /* for their attributes */
#define MOST_NAMED_VARIABLES 1000
#define MOST_COUNTED_ROWS 20000000 /* of selections, whose elements are marked off */

/* The others are taken to repeat themselves as the leader does. */
static int count_distinct_bytes(const struct profiled_dataset *leader, struct recording *recording,
                                const struct pattern *typical, struct dataset_facts *data)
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
    data->distinct_bytes = (uint64_t)(share * (double)data->distinct_bytes);
    return 0;
}

static bool covers_whole_rows(const struct pattern *pattern)
{
    for (unsigned axis = 1; axis < pattern->shape.rank; axis++)
        if (pattern->window.dim[axis] != pattern->shape.dim[axis])
            return false;
    return true;
}

static int add_accesses(struct gathering *gathering, size_t leader, struct dataset_facts *data)
{
    ARENA_SCOPE;
    const struct profiled_dataset *profiled = &gathering->profile->datasets[leader];
    struct dataset_details details;
    if (profiled_dataset_details(profiled, &details))
        return -1;

    const struct selection_counts *selections = &details.selections;
    if (selections->count > 0 && !selections->items[0].irregular)
        data->usual_box = selections->items[0].shape;
    for (size_t i = 0; i < selections->count; i++)
        if (selections->items[i].irregular)
            data->irregular_share +=
                selection_counts_share(selections, i, usage_transfers(&profiled->usage));

    data->in_order = true;
    struct recording *recording = trace_find(&gathering->trace, leader);
    if (!recording || recording->source.length < LEAST_REPEATS)
        return 0;

    struct pattern typical;
    int count = source_patterns(&recording->source, &recording->dataset.layout.shape,
                                gathering->run->seed, &typical, 1);
    if (count <= 0)
        return count;

    data->in_order = typical.order != ORDER_RANDOM;
    data->in_stored_order = typical.order == ORDER_ROWMAJ;
    data->by_whole_rows = covers_whole_rows(&typical);
    return count_distinct_bytes(profiled, recording, &typical, data);
}

/* Gives 1 if the recording shows that each element is written before any is read; or -1. */
static int is_written_whole(struct gathering *gathering, size_t dataset)
{
    const struct profiled_dataset *profiled = &gathering->profile->datasets[dataset];
    struct recording *recording = trace_find(&gathering->trace, dataset);
    if (!recording || recording->conditions.partial ||
        recording->source.length < usage_transfers(&profiled->usage))
        return 0;

    uint64_t elements;
    if (recording_distinct(recording, WRITES_BEFORE_ANY_READ, &elements))
        return -1;
    return elements == dataset_elements(&recording->dataset);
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

/* These facts make a fix safe, so they must hold for each member. */
static int ask_members(struct gathering *gathering)
{
    size_t asked = 0;

    for (size_t i = 0; i < gathering->profile->dataset_count; i++) {
        const struct profiled_dataset *profiled = &gathering->profile->datasets[i];
        struct subject *subject = &gathering->evidence.subjects[gathering->subject_of_dataset[i]];
        struct dataset_facts *data = &subject->data;
        int is_whole = data->are_written_whole ? is_written_whole(gathering, i) : 0;

        int recodes = data->may_be_recoded;
        if (!recodes && subject->program.site.interface == INTERFACE_NETCDF_PYTHON &&
            profiled->usage.writes >= LEAST_REPEATS)
            recodes = ++asked > MOST_ASKED_VARIABLES ? 1 : may_be_recoded(profiled);

        if (is_whole < 0 || recodes < 0)
            return -1;
        data->are_written_whole = is_whole;
        data->may_be_recoded = recodes;
    }
    return 0;
}

static bool has_trusted_stamps(const struct dataset *dataset)
{
    struct statfs system;

    return dataset->path && statfs(dataset->path, &system) == 0 &&
           boost_trusts_stamps((uint32_t)system.f_type);
}

/* One fix serves all the copies that a line reads, so each may take far less than the gate. */
static int compare_copies(struct gathering *gathering)
{
    const struct dataset_groups *groups = gathering->run->groups;
    struct evidence *evidence = &gathering->evidence;

    for (size_t i = 0; i < min_u64(groups->count, MOST_COMPARED_GROUPS); i++) {
        const struct dataset_group *group = groups->by_time[i];
        double seconds = (double)time_parts_ns(&group->usage.time) / NS_PER_S;
        if (!gate_passes_time(MOST_COMPARED_GROUPS * seconds, evidence->elapsed_s))
            continue;

        int are_copies = group_is_copies(gathering->profile, groups, group);
        if (are_copies < 0)
            return -1;
        for (size_t j = 0; j < evidence->subject_count && are_copies; j++)
            if (evidence->subjects[j].kind == SUBJECT_DATASETS &&
                evidence->subjects[j].group == group->number)
                evidence->subjects[j].data.copies = group->members;
    }
    return 0;
}

/* Its filters' time, unless a trial is of no use: what the model can cure leaves little of that,
 * unless it is blosc's rival; and h5boost has other codecs than the trial. */
static double seconds_to_try_for(const struct subject *subject)
{
    const struct what_if *what_if = subject->data.what_if;
    if (subject->kind != SUBJECT_DATASETS || subject->data.usage.boosted_reads > 0 ||
        (what_if && !subject->program.site.under_dask &&
         subject->program.site.lowest != INTERFACE_PYTABLES &&
         (what_if->cache_helps || what_if->shape_helps || what_if->interruption)))
        return 0;
    return subject_sum(subject, ON_ALL).seconds[COST_FILTERS];
}

/* One line gives them the same filters, for the same type. */
static bool are_filtered_alike(const struct gathering *gathering, size_t a, size_t b)
{
    const struct named_object *objects = gathering->run->groups->objects;
    const struct subject *subjects = gathering->evidence.subjects;

    return subjects[b].kind == SUBJECT_DATASETS &&
           subjects[a].program.site.place == subjects[b].program.site.place &&
           subjects[a].program.writes == subjects[b].program.writes &&
           objects[gathering->leaders[a]].kind == objects[gathering->leaders[b]].kind;
}

static int try_codecs(struct gathering *gathering)
{
    ARENA_SCOPE;
    struct evidence *evidence = &gathering->evidence;
    double *seconds = arena_new(arena_current(), evidence->subject_count, sizeof *seconds);
    if (!seconds)
        return -1;
    for (size_t i = 0; i < evidence->subject_count; i++)
        seconds[i] = seconds_to_try_for(&evidence->subjects[i]);

    for (unsigned trials = 0; trials < MOST_CODEC_TRIALS; trials++) {
        size_t most = 0;
        for (size_t i = 0; i < evidence->subject_count; i++)
            most = seconds[i] > seconds[most] ? i : most;

        double alike_s = 0;
        for (size_t i = 0; i < evidence->subject_count && seconds[most] > 0; i++)
            alike_s += are_filtered_alike(gathering, most, i) ? seconds[i] : 0;
        if (!gate_passes_time(alike_s, evidence->elapsed_s))
            return 0;

        struct codec_trial trial = {0};
        if (codec_trial_run(&evidence->subjects[most], &trial))
            return -1;

        for (size_t i = 0; i < evidence->subject_count; i++)
            if (seconds[i] > 0 && are_filtered_alike(gathering, most, i)) {
                evidence->subjects[i].data.trial = trial;
                seconds[i] = 0;
            }
    }
    return 0;
}

/* Only some libraries go by them. */
static int name_axes_or_columns(struct gathering *gathering, struct subject *subject)
{
    ARENA_SCOPE;
    enum interface interface = subject->program.site.interface;
    if ((interface != INTERFACE_XARRAY && interface != INTERFACE_NCO &&
         interface != INTERFACE_PANDAS) ||
        !subject->dataset.name || subject->dataset.layout.shape.rank == 0)
        return 0;

    H5_AUTO hid_t id = reopen_dataset(&subject->dataset);
    if (id >= 0 && interface == INTERFACE_PANDAS)
        subject->program.columns =
            arena_text(gathering->arena, attributes_columns(id, &subject->dataset));
    else if (id >= 0)
        subject->program.axes =
            arena_text(gathering->arena, attributes_axes(id, &subject->dataset));
    return forgive_missing_input();
}

/* xarray takes its settings by each variable's name, so a fix must have them all. */
static void name_variables(struct gathering *gathering, struct subject *subject)
{
    ARENA_SCOPE;
    AUTO(names_free) struct names names = {0};
    const char *literals = "";
    if (subject->program.site.interface != INTERFACE_XARRAY || !subject->program.writes)
        return;

    for (size_t i = 0; i < gathering->profile->dataset_count; i++) {
        const char *name = gathering->profile->datasets[i].name;
        size_t known = names.count;
        if (name && &gathering->evidence.subjects[gathering->subject_of_dataset[i]] == subject &&
            known < MOST_NAMED_VARIABLES && names_add(&names, path_name(name)) == (ssize_t)known)
            literals = text_join(literals, ", ", text_literal(path_name(name)));
    }
    subject->program.dataset_names = *literals ? arena_text(gathering->arena, literals) : NULL;
}

int dataset_facts_add(struct gathering *gathering)
{
    for (size_t i = 0; i < gathering->evidence.subject_count; i++) {
        struct subject *subject = &gathering->evidence.subjects[i];
        if (subject->kind != SUBJECT_DATASETS)
            continue;

        subject->data.are_written_whole = subject->data.usage.fill_bytes > 0 ||
                                          (subject->program.parallel && subject->program.creates);
        name_variables(gathering, subject);
        subject->data.has_trusted_stamps = has_trusted_stamps(&subject->dataset);
        if (add_accesses(gathering, gathering->leaders[i], &subject->data) ||
            (i < MOST_ASKED_VARIABLES && name_axes_or_columns(gathering, subject)))
            return -1;
    }
    return ask_members(gathering) || compare_copies(gathering) ? -1 : try_codecs(gathering);
}

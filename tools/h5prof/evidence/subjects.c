/* Sorting the profile's datasets and files into subjects. */
#include "h5prof/evidence/internal.h"

#include "base/memory.h"

#include <sys/stat.h>

/* Limits on the work, which all go to what took longest. */
#define MOST_TOLD_APART 256 /* groups of datasets, and of files */
#define MOST_MODELLED_DATASETS 8
#define MOST_MODELLED_GROUPS 4 /* by their leaders, beside those */
#define MOST_TRACED_GROUPS 16
#define MOST_TRACED_FILLED 256
#define MOST_TRACE_BYTES (32 * MIB) /* only its start is read */

#define REST_OF_FILES 0 /* the first subject */

/* Some things in the order of their times, the longest first. */
struct ranking {
    double *seconds;
    size_t *order;
    size_t count;
};

static int ranking_start(struct ranking *ranking, size_t count)
{
    *ranking = (struct ranking){arena_new(arena_current(), count, sizeof(double)),
                                arena_new(arena_current(), count, sizeof(size_t)), count};
    return ranking->seconds && ranking->order ? 0 : -1;
}

static int by_time(const void *left, const void *right, void *context)
{
    const double *seconds = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;

    if (seconds[a] != seconds[b])
        return seconds[a] > seconds[b] ? -1 : 1;
    return a < b ? -1 : 1;
}

static void ranking_sort(struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->count; i++)
        ranking->order[i] = i;
    qsort_r(ranking->order, ranking->count, sizeof(size_t), by_time, ranking->seconds);
}

/* Gives its index, or NO_INDEX after a failure. */
static uint32_t add_subject(struct gathering *gathering, const struct subject *subject,
                            size_t leader)
{
    struct evidence *evidence = &gathering->evidence;
    size_t count = evidence->subject_count + 1;
    if (memory_reserve(&evidence->subjects, &gathering->subject_capacity, count, sizeof *subject) ||
        memory_reserve(&gathering->leaders, &gathering->leader_capacity, count, sizeof leader))
        return NO_INDEX;

    evidence->subjects[count - 1] = *subject;
    gathering->leaders[count - 1] = leader;
    return (uint32_t)evidence->subject_count++;
}

static int add_file_subjects(struct gathering *gathering, const struct name_groups *names)
{
    const struct profile *profile = gathering->profile;
    struct ranking files, groups;
    uint32_t *subjects = arena_new(arena_current(), names->count, sizeof *subjects);
    if (!subjects || ranking_start(&files, profile->files.count) ||
        ranking_start(&groups, names->count))
        return -1;

    EACH_BUCKET (bucket, profile, ON_ALL)
        if (bucket->file != NO_INDEX) {
            files.seconds[bucket->file] += bucket_seconds(bucket);
            groups.seconds[names->group_of[bucket->file]] += bucket_seconds(bucket);
        }
    ranking_sort(&files);
    ranking_sort(&groups);

    for (size_t i = 0; i < min_u64(groups.count, MOST_TOLD_APART); i++)
        subjects[groups.order[i]] = NO_INDEX;

    for (size_t i = 0; i < files.count; i++) {
        const struct file_total *file = &profile->files.items[files.order[i]];
        uint32_t group = names->group_of[files.order[i]];
        if (subjects[group] == NO_INDEX) {
            size_t members = names->items[group].members;
            struct subject subject = {
                .kind = SUBJECT_FILES,
                .dataset = {.file = file->file.name, .path = file->file.path},
                .program = {.profiled = true,
                            .writes = file->usage.written,
                            .has_several_files = members > 1},
                .alike = {members > 1 ? name_group_label(names, group) : NULL, members},
                .group = group,
                .files = (uint32_t)gathering->evidence.subject_count,
            };
            subjects[group] = add_subject(gathering, &subject, files.order[i]);
        }
        if (subjects[group] == NO_INDEX)
            return -1;

        struct file_facts *facts = &gathering->evidence.subjects[subjects[group]].file;
        file_usage_merge(&facts->usage, &file->usage);
        facts->bytes += file->usage.file_bytes;
        gathering->subject_of_file[files.order[i]] = subjects[group];
    }
    return 0;
}

static int add_files(struct gathering *gathering)
{
    const struct file_totals *files = &gathering->profile->files;
    struct named_object *objects = arena_new(arena_current(), files->count, sizeof *objects);
    if (!objects || add_subject(gathering, &(struct subject){.kind = SUBJECT_REST}, 0) == NO_INDEX)
        return -1;

    for (size_t i = 0; i < files->count; i++)
        objects[i] = (struct named_object){.file = files->items[i].file.name,
                                           .kind = files->items[i].usage.written};

    struct name_groups names;
    int result = name_groups_make(&names, objects, files->count);
    if (result == 0)
        result = add_file_subjects(gathering, &names);

    name_groups_free(&names);
    return result;
}

struct program program_of(const struct gathering *gathering,
                          const struct profiled_dataset *profiled)
{
    return (struct program){
        .has_several_files = gathering->run->groups->names.items[profiled->group].files_differ,
        .writes = profiled->usage.writes > 0,
        .reads = profiled->usage.reads > 0,
        .creates =
            profiled->conditions.fresh || (!profiled->chunked && profiled->conditions.created),
        .profiled = true,
        .parallel = profiled->conditions.by_system_calls,
        .moves_chunks = profiled->usage.direct_chunks,
        .updates_index = profiled->updates_index,
        .reopens_file = usage_reopens_file(&profiled->usage),
        .cache = profiled->conditions.cache,
    };
}

/* While the datasets are sorted. */
struct sorting {
    struct gathering *gathering;
    struct ranking datasets, groups;
    bool *is_told_apart; /* for each group */

    size_t modelled[2 * MOST_MODELLED_DATASETS + MOST_MODELLED_GROUPS];
    size_t modelled_count;

    struct map subjects;  /* from a key to the index of a subject, which is never the first */
    size_t written_table; /* the costliest that has an index, plus one */
    struct map tables;    /* from a hash of a file and a name to a dataset's index plus one */
};

static int rank_datasets(struct sorting *sorting)
{
    const struct profile *profile = sorting->gathering->profile;
    size_t group_count = sorting->gathering->run->groups->count;
    sorting->is_told_apart = arena_new(arena_current(), group_count, sizeof(bool));
    if (!sorting->is_told_apart || ranking_start(&sorting->datasets, profile->dataset_count) ||
        ranking_start(&sorting->groups, group_count))
        return -1;

    EACH_BUCKET (bucket, profile, ON_ALL)
        if (bucket->dataset != NO_INDEX) {
            sorting->datasets.seconds[bucket->dataset] += bucket_seconds(bucket);
            sorting->groups.seconds[profile->datasets[bucket->dataset].group] +=
                bucket_seconds(bucket);
        }
    ranking_sort(&sorting->datasets);
    ranking_sort(&sorting->groups);

    for (size_t i = 0; i < min_u64(group_count, MOST_TOLD_APART); i++)
        sorting->is_told_apart[sorting->groups.order[i]] = true;
    return 0;
}

/* Adds those whose accesses are needed to `traced`. A group's leader is its first in the order. */
static int choose_datasets(struct sorting *sorting, struct map *traced)
{
    const struct profile *profile = sorting->gathering->profile;
    size_t *places = arena_new(arena_current(), sorting->groups.count, sizeof *places);
    if (!places)
        return -1;
    for (size_t i = 0; i < sorting->groups.count; i++)
        places[sorting->groups.order[i]] = i;

    size_t chunked = 0, filled = 0;
    for (size_t i = 0; i < profile->dataset_count; i++) {
        size_t index = sorting->datasets.order[i];
        const struct profiled_dataset *profiled = &profile->datasets[index];
        size_t place = places[profiled->group];
        places[profiled->group] = SIZE_MAX;

        /* So few requests prove nothing, so they matter only by their time. */
        bool may_matter = file_io_calls(&profiled->usage.io) >= LEAST_PROVING_REQUESTS ||
                          profiled->conditions.unwatched || profiled->conditions.page_buffered ||
                          gate_passes_time(sorting->groups.seconds[profiled->group],
                                           sorting->gathering->run->elapsed_s);
        bool is_modelled = may_matter && is_worth_modelling(profiled) &&
                           ((profiled->chunked ? chunked++ : i) < MOST_MODELLED_DATASETS ||
                            place < MOST_MODELLED_GROUPS);
        if (is_modelled)
            sorting->modelled[sorting->modelled_count++] = index;

        bool is_filled = profiled->usage.fill_bytes > 0 && filled++ < MOST_TRACED_FILLED;
        if ((is_modelled || is_filled || place < MOST_TRACED_GROUPS) && set_add(traced, index) < 0)
            return -1;

        uint64_t *table =
            profiled->has_index && profiled->name
                ? map_at(&sorting->tables,
                         hash_text(profiled_file_key(&profiled->file), profiled->name))
                : NULL;
        if (table && *table == 0)
            *table = index + 1;
        if (table && profiled->usage.writes > 0 && !sorting->written_table)
            sorting->written_table = index + 1;
    }
    return error_status() ? -1 : 0;
}

/* A trace that cannot be read back, as from a pipe, costs only the findings that need it. */
static int open_trace(struct gathering *gathering, const struct map *traced,
                      struct messages *messages)
{
    const char *path = gathering->run->trace_path;
    struct trace_part part = {.datasets = traced, .most_bytes = MOST_TRACE_BYTES};
    struct stat status;
    if (traced->count == 0)
        return 0;
    if (stat(path, &status))
        return fail_errno("cannot read '%s'", path);
    if (S_ISREG(status.st_mode) && status.st_size > 0)
        return trace_open(&gathering->trace, path, &part);

    messages_warn(messages, "there are no findings about caches: '%s' cannot be read back", path);
    return 0;
}

static uint32_t files_of(const struct gathering *gathering, const struct profiled_dataset *profiled)
{
    ssize_t file = file_totals_find(&gathering->profile->files, &profiled->file);

    return file < 0 ? REST_OF_FILES : gathering->subject_of_file[file];
}

/* Datasets with one key are used alike, as far as any fix's safety goes. */
static uint64_t use_key(const struct gathering *gathering, const struct profiled_dataset *profiled)
{
    struct program program = program_of(gathering, profiled);
    const uint64_t traits[] = {
        profiled->group,      files_of(gathering, profiled), program.writes,     program.creates,
        program.moves_chunks, program.updates_index,         profiled->has_index};
    uint64_t key = 0;

    for (size_t i = 0; i < COUNT_OF(traits); i++)
        key = mix64(key + traits[i] + 1);
    return key;
}

/* With this one, they are alike to the model too. */
static uint64_t model_key(const struct gathering *gathering,
                          const struct profiled_dataset *profiled)
{
    const struct cache *cache = &profiled->conditions.cache;

    return mix64(mix64(mix64(use_key(gathering, profiled) + profiled->signature) + cache->bytes) +
                 cache->slots);
}

static uint32_t add_dataset_subject(struct gathering *gathering, enum subject_kind kind,
                                    size_t leader)
{
    const struct profiled_dataset *profiled = &gathering->profile->datasets[leader];
    struct dataset_details details;
    if (profiled_dataset_details(profiled, &details))
        return NO_INDEX;

    struct subject subject = {
        .kind = kind,
        .dataset = details.dataset,
        .program = program_of(gathering, profiled),
        .alike.label = gathering->run->groups->items[profiled->group].label,
        .group = profiled->group,
        .files = files_of(gathering, profiled),
        .data.are_of_one_size = true,
    };
    return add_subject(gathering, &subject, leader);
}

/* The first of some alike datasets to be modelled stands for those that are not. If only other
 * chunks can help it, that is so for them all. */
static int add_modelled(struct sorting *sorting, size_t dataset)
{
    struct gathering *gathering = sorting->gathering;
    uint64_t *first =
        map_at(&sorting->subjects, model_key(gathering, &gathering->profile->datasets[dataset]));
    if (!first)
        return -1;

    const struct what_if *what_if =
        *first ? gathering->evidence.subjects[*first].data.what_if : NULL;
    if (what_if && what_if->needs_whole_dataset)
        return 0;

    uint32_t index = add_dataset_subject(gathering, SUBJECT_DATASETS, dataset);
    if (index == NO_INDEX)
        return -1;

    gathering->subject_of_dataset[dataset] = index;
    *first = *first ? *first : index;
    return model_subject(gathering, dataset, &gathering->evidence.subjects[index]);
}

/* The index of the table that it is an index array of; or SIZE_MAX. PyTables sorts a large column
 * in a temporary file, which does not tell the table. */
static size_t indexed_table(const struct sorting *sorting, const struct profiled_dataset *profiled)
{
    ARENA_SCOPE;
    const char *name = pytables_indexed_table(profiled->name);

    if (name)
        return map_get(&sorting->tables, hash_text(profiled_file_key(&profiled->file), name)) - 1;
    return is_pytables_index(profiled->file.name, profiled->name) ? sorting->written_table - 1
                                                                  : SIZE_MAX;
}

static uint32_t subject_for(struct sorting *sorting, size_t dataset)
{
    struct gathering *gathering = sorting->gathering;
    const struct profiled_dataset *datasets = gathering->profile->datasets;
    const struct profiled_dataset *profiled = &datasets[dataset];

    uint64_t modelled = map_get(&sorting->subjects, model_key(gathering, profiled));
    const struct what_if *what_if =
        modelled ? gathering->evidence.subjects[modelled].data.what_if : NULL;
    if (modelled && (is_worth_modelling(profiled) || (what_if && what_if->needs_whole_dataset)))
        return (uint32_t)modelled;

    size_t table = indexed_table(sorting, profiled);
    size_t leader = table == SIZE_MAX ? dataset : table;
    enum subject_kind kind = table == SIZE_MAX ? SUBJECT_DATASETS : SUBJECT_INDEXES;
    if (!datasets[leader].conditions.inspected || !sorting->is_told_apart[datasets[leader].group] ||
        is_pytables_index(datasets[leader].file.name, datasets[leader].name))
        kind = SUBJECT_REST;

    uint64_t key = kind == SUBJECT_REST ? files_of(gathering, profiled)
                                        : use_key(gathering, &datasets[leader]);
    uint64_t *index = map_at(&sorting->subjects, mix64(key + ((uint64_t)kind << 32)));
    if (index && *index == 0)
        *index = add_dataset_subject(gathering, kind, leader);
    return index ? (uint32_t)*index : NO_INDEX;
}

/* A profile has a dataset once for each cache that it was given. */
static void add_member(struct gathering *gathering, struct subject *subject,
                       const struct profiled_dataset *profiled)
{
    const struct dataset_group *group = &gathering->run->groups->items[profiled->group];
    struct subject *files = &gathering->evidence.subjects[subject->files];
    struct dataset_facts *data = &subject->data;

    usage_merge(&data->usage, &profiled->usage);
    slow_usage_merge(&data->slow, profiled->slow_usage);
    usage_merge(&files->data.usage, &profiled->usage);
    files->program.updates_index |= profiled->updates_index;
    files->file.reaches_other_files |=
        subject->dataset.storage == STORAGE_VIRTUAL || subject->dataset.storage == STORAGE_EXTERNAL;
    if (profiled->framework != FRAMEWORK_NONE)
        files->dataset.framework = profiled->framework;

    if (subject->kind == SUBJECT_INDEXES ||
        (subject->kind == SUBJECT_DATASETS && subject->alike.members >= group->members))
        return;
    subject->alike.members++;
    data->bytes = min_u64(MAX_SIZE, data->bytes + min_u64(MAX_SIZE, profiled->bytes));
    data->are_of_one_size &= profiled->bytes == layout_bytes(&subject->dataset.layout);
    data->distinct_bytes += min_u64(profiled->bytes, usage_requested_bytes(&profiled->usage));
}

static int add_datasets(struct sorting *sorting)
{
    struct gathering *gathering = sorting->gathering;
    const struct profile *profile = gathering->profile;
    struct cache largest_cache = {0};

    for (size_t i = 0; i < sorting->modelled_count; i++)
        if (add_modelled(sorting, sorting->modelled[i]))
            return -1;

    for (size_t i = 0; i < profile->dataset_count; i++) {
        size_t dataset = sorting->datasets.order[i];
        uint32_t *index = &gathering->subject_of_dataset[dataset];
        *index = *index ? *index : subject_for(sorting, dataset);
        if (*index == NO_INDEX)
            return -1;

        add_member(gathering, &gathering->evidence.subjects[*index], &profile->datasets[dataset]);
        largest_cache =
            cache_covering(&largest_cache, &profile->datasets[dataset].conditions.cache);
    }

    for (size_t i = 0; i < gathering->evidence.subject_count; i++)
        gathering->evidence.subjects[i].program.largest_cache = largest_cache;
    return 0;
}

int subjects_make(struct gathering *gathering, struct messages *messages)
{
    const struct profile *profile = gathering->profile;
    gathering->subject_of_dataset =
        arena_new(gathering->arena, profile->dataset_count, sizeof(uint32_t));
    gathering->subject_of_file =
        arena_new(gathering->arena, profile->files.count, sizeof(uint32_t));
    if (!gathering->subject_of_dataset || !gathering->subject_of_file)
        return -1;

    struct sorting sorting = {.gathering = gathering};
    struct map traced = {0};
    bool failed = add_files(gathering) || rank_datasets(&sorting) ||
                  choose_datasets(&sorting, &traced) || open_trace(gathering, &traced, messages) ||
                  add_datasets(&sorting);

    map_free(&traced);
    map_free(&sorting.subjects);
    map_free(&sorting.tables);
    return failed ? -1 : 0;
}

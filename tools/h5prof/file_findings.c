#include "file_findings.h"

#include "advice/rules.h"
#include "dataset/input.h"
#include "searches.h"
#include "space/footprint.h"

#define MOST_SEARCH_NS 200000000 /* for a crowded object */
#define LEAST_LOOP_USES 100

/* Files that are alike. */
struct file_group {
    const struct file_total *leader; /* which took longest */
    struct files_usage files;
    struct site_vote sites[FILE_ACTIVITIES];
    enum framework framework;
    struct paged_reads *paged_reads; /* summed; or NULL */

    struct small_datasets small;
    struct site_vote small_site;
    const struct profiled_dataset *small_example;
};

struct file_groups {
    struct name_groups names;
    struct file_group *items;
};

static uint64_t all_ns(const struct file_usage *usage)
{
    uint64_t ns = 0;

    for (size_t i = 0; i < FILE_ACTIVITIES; i++)
        ns += usage->activity[i].ns;
    return ns;
}

static void add_file(struct file_group *group, const struct file_total *file)
{
    if (!group->leader || all_ns(&file->usage) > all_ns(&group->leader->usage))
        group->leader = file;

    file_usage_merge(&group->files.usage, &file->usage);
    group->files.total_bytes += file->usage.file_bytes;
    for (size_t i = 0; i < FILE_ACTIVITIES; i++)
        site_vote_merge(&group->sites[i], file->sites[i]);

    if (file->paged_reads && !group->paged_reads)
        group->paged_reads = arena_new(arena_current(), 1, sizeof *group->paged_reads);
    if (file->paged_reads && group->paged_reads)
        paged_reads_add(group->paged_reads, file->paged_reads);
}

static void add_small_dataset(const struct judge *judge, struct file_group *group,
                              const struct profiled_dataset *profiled)
{
    const struct dataset_group *alike = &judge->groups->items[profiled->group];
    struct small_datasets *small = &group->small;

    small->count++;
    small->bytes += profiled->bytes;
    usage_merge(&small->usage, &profiled->usage);
    site_vote_merge(&group->small_site, profiled->site);

    const struct profiled_dataset *example = group->small_example;
    if (example && example->group == profiled->group) {
        small->of_one_shape &= profiled->bytes == example->bytes;
    } else if (!example || alike->members > small->largest_group.members) {
        group->small_example = profiled;
        small->largest_group = (struct alike){.label = alike->label, .members = alike->members};
        small->of_one_shape = true;
    }
}

static void add_datasets(const struct judge *judge, struct file_groups *groups)
{
    const struct profile *profile = judge->profile;

    for (size_t i = 0; i < profile->dataset_count; i++) {
        const struct profiled_dataset *profiled = &profile->datasets[i];
        const struct usage *usage = &profiled->usage;
        ssize_t file = file_totals_find(&profile->files, &profiled->file);
        if (file < 0)
            continue;

        struct file_group *group = &groups->items[groups->names.group_of[file]];
        group->files.reopened_datasets += usage->opens - min_u64(usage->opens, usage->processes);
        group->files.writing_opens += usage->writing_opens;
        group->files.requested_bytes += usage_requested_bytes(usage);
        group->files.raw_bytes += usage->io.read_bytes + usage->io.written_bytes;
        if (profiled->framework != FRAMEWORK_NONE)
            group->framework = profiled->framework;
        if (profiled->is_small)
            add_small_dataset(judge, group, profiled);
    }
}

/* Their time is known only by function. It is taken to be that of the files whose objects took
 * longest, as far as theirs allows: waiting for slow storage is no search. */
static void add_searches(const struct judge *judge, struct file_groups *groups)
{
    struct searches searches = searches_of(judge->profile);
    enum file_activity which = searches.kind == SEARCH_ATTRIBUTE ? FILE_ATTRIBUTES : FILE_OBJECTS;
    struct files_usage *busiest = NULL;

    for (size_t i = 0; i < groups->names.count; i++) {
        struct files_usage *files = &groups->items[i].files;
        if (!busiest || files->usage.activity[which].ns > busiest->usage.activity[which].ns)
            busiest = files;
    }
    if (!busiest)
        return;

    searches.ns = min_u64(searches.ns, busiest->usage.activity[which].ns);
    busiest->searches = searches;
}

/* A file that is gone, or locked, tells nothing. */
static int find_crowding(const char *path, struct largest_objects *crowding)
{
    hid_t file = *path ? input_open(path, NULL) : H5I_INVALID_HID;
    if (file > 0)
        (void)largest_objects_find(crowding, file, MOST_SEARCH_NS, arena_current());

    error_clear();
    return h5_close(&file);
}

static bool can_have_page_buffer(const struct call_site *site)
{
    return site->interface == INTERFACE_C || site->interface == INTERFACE_H5PY;
}

/* One that is gone, or locked, may reach others too. */
static bool member_may_reach_others(const struct judge *judge, const struct file_groups *groups,
                                    size_t number)
{
    const struct file_totals *files = &judge->profile->files;

    for (size_t i = 0; i < files->count; i++) {
        if (groups->names.group_of[i] != number || &files->items[i] == groups->items[number].leader)
            continue;

        struct file_contents contents;
        if (file_contents_survey(files->items[i].file.path, &contents)) {
            error_clear();
            return true;
        }
        if (contents.reaches_other_files)
            return true;
    }
    return false;
}

/* Alike files are taken to be as large as their leader. One that is gone, or locked, gets no pages.
 * Nor does one that HDF5 opened itself, for a link or a virtual dataset. */
static struct paging_gain find_paging(const struct judge *judge, const struct file_groups *groups,
                                      size_t number)
{
    struct file_group *group = &groups->items[number];
    const struct file_usage *usage = &group->files.usage;
    const struct activity *requests = &usage->activity[FILE_REQUESTS];
    const char *path = group->leader->file.path;
    if (!group->paged_reads || !*path || usage->written ||
        usage->activity[FILE_OPENING].count == 0 || !judge_time_matters(judge, requests->ns, 0))
        return (struct paging_gain){0};

    struct file_contents contents;
    if (file_contents_survey(path, &contents)) {
        error_clear();
        return (struct paging_gain){0};
    }

    /* One line of the program opens them all, so they all get its page buffer. */
    if (!contents.reaches_other_files)
        contents.reaches_other_files = member_may_reach_others(judge, groups, number);

    group->files.reaches_other_files = contents.reaches_other_files;
    if (!can_have_page_buffer(&group->files.sites[FILE_REQUESTS]))
        return (struct paging_gain){0};

    struct program_reads reads = {
        .paged = group->paged_reads,
        .present = {.requests = (double)requests->count, .bytes = (double)usage->request_bytes},
        .opens = (double)usage->activity[FILE_OPENING].count,
        .hdf5 = judge->profile->hdf5,
    };
    return paging_for_program(&contents, &judge->costs.storage, &reads);
}

/* The pages that a group's leader is to get are for the other files too. */
static int plan_pages_alike(struct judge *judge, const struct file_groups *groups)
{
    const struct file_totals *files = &judge->profile->files;
    struct rewrites *rewrites = &judge->findings->rewrites;

    for (size_t i = 0; i < files->count; i++) {
        const struct profiled_file *own = &files->items[i].file;
        const struct profiled_file *leader = &groups->items[groups->names.group_of[i]].leader->file;
        if (!files->items[i].paged_reads || !*own->path || own == leader)
            continue;

        struct dataset leaders = {.file = leader->name, .path = leader->path};
        struct plan plan = {.page_bytes = rewrites_page_bytes(rewrites, rewritten_file(&leaders))};
        if (plan.page_bytes > 0)
            (void)rewrites_add(rewrites, &plan,
                               &(struct dataset){.file = own->name, .path = own->path}, NULL);
    }
    return error_status() ? -1 : 0;
}

static int judge_group(struct judge *judge, const struct file_groups *groups, size_t number)
{
    ARENA_SCOPE;
    struct file_group *group = &groups->items[number];
    const struct profiled_file *file = &group->leader->file;
    const struct call_sites *sites = &judge->profile->sites;

    for (size_t i = 0; i < FILE_ACTIVITIES; i++) {
        group->files.sites[i] = call_sites_winner(sites, group->sites[i]);
        group->files.site_is_blamed[i] = group->files.usage.activity[i].count >= LEAST_LOOP_USES &&
                                         judge_blames_loop_at(judge, group->files.sites[i].place);
    }
    if (judge_time_matters(judge, group->files.usage.activity[FILE_FLUSHING].ns, 0))
        group->files.flushes_are_explained = judge_blames_flushes(judge, file->name);

    struct dataset_details example;
    if (group->small_example && profiled_dataset_details(group->small_example, &example))
        return -1;
    group->small.example = &example.dataset;
    group->small.site = call_sites_winner(sites, group->small_site);

    struct largest_objects crowding = {0};
    if (attributes_are_slow(judge->run, &group->files.usage) &&
        find_crowding(file->path, &crowding))
        return -1;

    struct paging_gain paging = find_paging(judge, groups, number);
    struct dataset whole = {.file = file->name, .path = file->path, .framework = group->framework};
    struct evidence evidence = {
        .dataset = &whole,
        .program = {.profiled = true, .writes = group->files.usage.written},
        .storage = &judge->costs.storage,
        .run = judge->run,
        .files = &group->files,
        .small_datasets = group->small_example ? &group->small : NULL,
        .crowding = &crowding,
        .paging = &paging,
    };
    if (paging.paging.page_bytes > 0)
        evidence.program.site = group->files.sites[FILE_REQUESTS];
    if (groups->names.items[number].members > 1)
        evidence.alike = (struct alike){.label = name_group_label(&groups->names, number),
                                        .members = groups->names.items[number].members};
    return findings_judge(judge->findings, &evidence);
}

static int judge_groups(struct judge *judge, struct file_groups *groups)
{
    const struct file_totals *files = &judge->profile->files;
    groups->items = arena_new(arena_current(), groups->names.count, sizeof *groups->items);
    if (!groups->items)
        return -1;

    for (size_t i = 0; i < files->count; i++)
        add_file(&groups->items[groups->names.group_of[i]], &files->items[i]);
    add_datasets(judge, groups);
    add_searches(judge, groups);

    for (size_t i = 0; i < groups->names.count; i++)
        if (judge_group(judge, groups, i))
            return -1;
    return plan_pages_alike(judge, groups);
}

int file_findings_add(struct judge *judge)
{
    ARENA_SCOPE;
    const struct file_totals *files = &judge->profile->files;
    struct named_object *objects = arena_new(arena_current(), files->count, sizeof *objects);
    if (!objects)
        return -1;

    for (size_t i = 0; i < files->count; i++)
        objects[i] = (struct named_object){.file = files->items[i].file.name,
                                           .kind = files->items[i].usage.written};

    struct file_groups groups;
    int result = name_groups_make(&groups.names, objects, files->count);
    if (result == 0)
        result = judge_groups(judge, &groups);

    name_groups_free(&groups.names);
    return result;
}

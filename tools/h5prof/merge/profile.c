#include "h5prof/merge/internal.h"

#include "base/memory.h"
#include "dataset/mappings.h"

#include <dirent.h>
#include <string.h>

static int add_process(struct profile *profile, const char *path, struct messages *messages)
{
    struct ledger *ledger = ledger_load(path, LEDGER_TOTALS);
    if (!ledger)
        return -1;

    bool ready = ledger->mark == LEDGER_MARK;
    uint64_t first_ns = ledger->first_ns;
    free(ledger);
    if (!ready) {
        messages_warn(messages, "a process had no room to record, and is missing from this "
                                "profile; check the space in --dir and ulimit -f");
        return 0;
    }

    if (memory_reserve(&profile->processes, &profile->process_capacity, profile->process_count + 1,
                       sizeof *profile->processes))
        return -1;
    profile->processes[profile->process_count++] =
        (struct process){.ledger_path = arena_text(&profile->arena, path), .first_ns = first_ns};
    return 0;
}

static bool is_ledger_name(const char *name)
{
    return strncmp(name, LEDGER_PREFIX, strlen(LEDGER_PREFIX)) == 0 && !strstr(name, SPILL_SUFFIX);
}

static int add_listed_processes(struct profile *profile, DIR *listing, const char *folder,
                                struct messages *messages)
{
    for (;;) {
        ARENA_SCOPE;

        errno = 0;
        const struct dirent *file = readdir(listing);
        if (!file)
            return errno ? fail_errno("cannot list '%s'", folder) : 0;
        if (!is_ledger_name(file->d_name))
            continue;

        if (add_process(profile, text_format("%s/%s", folder, file->d_name), messages))
            return -1;
    }
}

static int by_first_call(const void *left, const void *right)
{
    const struct process *a = left;
    const struct process *b = right;

    return (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns);
}

static int list_processes(struct profile *profile, const char *folder, struct messages *messages)
{
    DIR *listing = opendir(folder);
    if (!listing && errno == ENOENT)
        return fail("the command removed '%s', where its profile was being recorded; give --dir a "
                    "folder that it leaves alone",
                    folder);
    if (!listing)
        return fail_errno("cannot list '%s'", folder);

    int result = add_listed_processes(profile, listing, folder, messages);
    if (closedir(listing))
        return fail_errno("cannot list '%s'", folder);

    if (profile->process_count > 1)
        qsort(profile->processes, profile->process_count, sizeof *profile->processes,
              by_first_call);
    return result;
}

/* Entries join where the model can follow one with the next: the same dataset, with the same cache.
 */
static uint64_t merge_key(const struct profiled_dataset *profiled)
{
    const struct cache *cache = &profiled->conditions.cache;
    const uint64_t parts[] = {
        profiled->name ? hash_text(0, profiled->name) : profiled->address,
        profiled->signature,
        cache->bytes,
        cache->slots,
        (uint64_t)(cache->w0 * MILLION),
    };

    uint64_t key = profiled_file_key(&profiled->file);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = mix64(key + parts[i]);
    return key;
}

static struct slow_usage no_slow_usage;

static int add_dataset(struct profile *profile, const struct profiled_dataset *read,
                       const struct dataset_details *details)
{
    struct profiled_dataset *added = &profile->datasets[profile->dataset_count++];

    *added = *read;
    added->file = file_totals_keep(&profile->files, &read->file);
    added->name = arena_text(&profile->arena, read->name);
    added->slow_usage = &no_slow_usage;
    return profiled_dataset_keep_details(added, details);
}

static int add_to_dataset(struct profiled_dataset *into, const struct profiled_dataset *read,
                          const struct dataset_details *details)
{
    struct dataset_details sum;
    if (profiled_dataset_details(into, &sum))
        return -1;

    profiled_dataset_merge(into, &sum, read, details);
    return profiled_dataset_keep_details(into, &sum);
}

static int add_slow_usage(struct profile *profile, struct profiled_dataset *into,
                          const struct slow_usage *slow)
{
    if (into->slow_usage == &no_slow_usage)
        into->slow_usage = arena_new(&profile->arena, 1, sizeof *slow);
    if (!into->slow_usage)
        return -1;

    slow_usage_merge(into->slow_usage, slow);
    return 0;
}

static uint64_t rank_key(uint64_t dataset_number, const struct ledger *ledger)
{
    return (dataset_number << 32) + (uint32_t)ledger->rank;
}

/* Those of the first process that has used it. */
static int add_mappings(struct profile *profile, uint32_t dataset, const struct ledger *ledger,
                        const struct ledger_entry *entry)
{
    const struct ledger_mappings *head = ledger_whole_item(ledger, entry->mappings, sizeof *head);
    if (!head || !ledger_whole_item(ledger, entry->mappings, sizeof *head + head->bytes) ||
        map_get(&profile->mappings, dataset))
        return 0;

    struct virtual_mappings *mappings = arena_new(&profile->arena, 1, sizeof *mappings);
    uint64_t *kept = mappings ? map_at(&profile->mappings, dataset) : NULL;
    if (!kept)
        return -1;

    *kept = (uintptr_t)mappings;
    struct cursor packed = {.at = head->packed, .end = head->packed + head->bytes};
    return virtual_mappings_unpack(&packed, &profile->arena, mappings);
}

/* `newest` has, for each merge_key, the index of its newest dataset plus one. */
static int merge_entry(struct profile *profile, struct map *newest, const struct ledger *ledger,
                       const struct ledger_entry *entry, struct process_entry *merged)
{
    ARENA_SCOPE;
    struct profiled_dataset read;
    struct dataset_details details;
    if (ledger_read_entry(ledger, entry, &read, &details))
        return -1;

    uint64_t *number = map_at(newest, merge_key(&read));
    if (!number)
        return -1;

    /* One that is new replaces any of its name, but each rank creates the same dataset once. */
    bool is_new = read.conditions.created || read.conditions.fresh;
    bool replaces =
        is_new && (ledger->rank < 0 || set_has(&profile->rank_datasets, rank_key(*number, ledger)));
    bool joins = *number > 0 && !replaces;
    if (!joins)
        *number = profile->dataset_count + 1;

    if (ledger->rank >= 0 && set_add(&profile->rank_datasets, rank_key(*number, ledger)) < 0)
        return -1;

    merged->dataset = (uint32_t)(*number - 1);
    merged->inherited = read.conditions.inherited;
    struct profiled_dataset *into = &profile->datasets[merged->dataset];
    if (joins ? add_to_dataset(into, &read, &details) : add_dataset(profile, &read, &details))
        return -1;

    if (add_mappings(profile, merged->dataset, ledger, entry))
        return -1;

    const struct slow_usage *slow = ledger_whole_item(ledger, entry->slow_usage, sizeof *slow);
    return slow ? add_slow_usage(profile, into, slow) : 0;
}

static int merge_entries(struct profile *profile, struct map *newest, struct process *process,
                         const struct ledger *ledger)
{
    size_t most = ledger->entry_count;
    process->entries = arena_new(&profile->arena, most, sizeof *process->entries);
    if (!process->entries ||
        memory_reserve(&profile->datasets, &profile->dataset_capacity,
                       profile->dataset_count + most, sizeof *profile->datasets))
        return -1;

    const struct ledger_entry *entry = ledger_next_entry(ledger, NULL);
    for (; entry && process->entry_count < most; entry = ledger_next_entry(ledger, entry)) {
        if (merge_entry(profile, newest, ledger, entry, &process->entries[process->entry_count]))
            return -1;
        process->entry_count++;
    }
    return 0;
}

static void describe_process(struct process *process, const struct ledger *ledger,
                             struct arena *arena)
{
    process->ledger_id = ledger->id;
    process->forked_at = ledger->forked_at;
    process->program = arena_text(arena, ledger->program);
    process->host = arena_text(arena, ledger->host);
    process->pid = ledger->pid;
    process->rank = ledger->rank < 0 ? UNKNOWN : (uint64_t)ledger->rank;

    process->last_ns = ledger->last_ns;
    process->busy_ns = ledger->busy_ns;
    process->drivers = ledger->drivers;
    process->storage = ledger->storage;

    process->record_count = ledger->record_count;
    process->record_bytes = ledger->spilled_bytes + ledger->buffered_bytes;
    process->spilled = ledger->spilled_bytes > 0;
}

static void add_to_totals(struct profile *profile, const struct ledger *ledger)
{
    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        struct function_times *sum = &profile->functions[i];
        const struct function_times *times = &ledger->functions[i];

        gauge_stats_merge(&sum->ns, &times->ns);
        sum->total_ns += times->total_ns;
        sum->self_ns += times->self_ns;
        sum->share_ns += times->share_ns;
        sum->failures += times->failures;
        sum->untimed_calls += times->untimed_calls;
        sum->untimed_ns += times->untimed_ns;
    }

    time_parts_add(&profile->time, &ledger->time);
    profile->between_ns += ledger->between_ns;

    driver_totals_add(&profile->drivers, &ledger->drivers);
    profile->busy_s += (double)ledger->busy_ns / NS_PER_S;
    profile->active_s += (double)(ledger->last_ns - ledger->first_ns) / NS_PER_S;

    if (ledger->hdf5.major) {
        profile->hdf5 = ledger->hdf5;
        profile->hdf5_version = arena_text(&profile->arena, label_hdf5_version(&ledger->hdf5).text);
    }
    profile->lacks_samples |= ledger->lacks_samples;
    if (ledger->stop_cause)
        profile->stopped = true;
}

static void warn_of_gaps(const struct ledger *ledger, struct messages *messages)
{
    if (ledger->untracked_datasets)
        messages_warn(messages, "some datasets have no row: a process used over 1,048,576, or ran "
                                "out of room to record them");
    if (ledger->stop_cause)
        messages_warn(messages,
                      "recording stopped early (%s); the program went on, and its totals are whole",
                      strerror(ledger->stop_cause));
    if (ledger->lacks_samples)
        messages_note(messages, "The time between HDF5's calls could not be sampled, so that of "
                                "wrappers such as h5py counts as the program's. Sampling needs "
                                "Linux 5.10, CPython 3.9 to 3.14, "
                                "and a program that leaves SIGURG alone.");
    if (ledger->timeline_calls > MAX_TIMELINE_CALLS)
        messages_warn(messages, "the timeline has only the first million calls of each process");
}

static int read_process(struct profile *profile, struct map *newest, struct process *process,
                        struct messages *messages)
{
    struct ledger *ledger = ledger_load(process->ledger_path, LEDGER_ITEMS);
    if (!ledger)
        return -1;

    describe_process(process, ledger, &profile->arena);
    add_to_totals(profile, ledger);
    warn_of_gaps(ledger, messages);

    int result = rank_totals_add(&profile->ranks, ledger, process->host);
    if (result == 0)
        result = call_sites_add(&profile->sites, ledger);
    if (result == 0)
        result = file_totals_add(&profile->files, ledger);
    if (result == 0)
        result = merge_entries(profile, newest, process, ledger);
    if (result == 0)
        result = process_buckets_add(profile, process, ledger);
    free(ledger);
    return result;
}

static int find_parents(struct profile *profile)
{
    struct map numbers = {0}; /* from a ledger's id to its process's index plus one */

    for (size_t i = 0; i < profile->process_count; i++) {
        struct process *process = &profile->processes[i];
        uint64_t parent_number = map_get(&numbers, process->forked_at.ledger_id);
        process->parent = parent_number ? parent_number - 1 : SIZE_MAX;

        uint64_t *number = map_at(&numbers, process->ledger_id);
        if (number)
            *number = i + 1;
    }

    map_free(&numbers);
    return error_status() ? -1 : 0;
}

static void name_files_apart(struct profile *profile)
{
    for (size_t i = 0; i < profile->dataset_count; i++)
        file_totals_name_apart(&profile->files, &profile->datasets[i].file);
    for (size_t i = 0; i < profile->files.count; i++)
        file_totals_name_apart(&profile->files, &profile->files.items[i].file);
}

/* A rank may well make no system call, since others do its I/O. But some rank must. */
static bool missed_unsized_requests(const struct profile *profile)
{
    return profile->drivers.unsized_requests > 0 && profile->drivers.system_calls == 0;
}

bool profile_saw_all_io(const struct profile *profile)
{
    return !profile->drivers.has_unwatched_file && !missed_unsized_requests(profile);
}

int profile_first_call(const struct profile *profile, uint64_t *first_ns)
{
    struct timespec now;
    if (clock_gettime(CLOCK_REALTIME, &now))
        return fail_errno("cannot read the clock");

    uint64_t ticks_ns = gauge_tic();
    uint64_t ago_ns = ticks_ns - min_u64(ticks_ns, profile->processes[0].first_ns);
    *first_ns = moment_ns(now) - min_u64(moment_ns(now), ago_ns);
    return 0;
}

static int read_sources(struct profile *profile)
{
    uint64_t first_ns = 0;

    if (profile->process_count > 0 && profile_first_call(profile, &first_ns))
        return -1;
    return call_sites_read_sources(&profile->sites, first_ns, &profile->arena);
}

int profile_read(struct profile *profile, const char *folder, struct messages *messages)
{
    if (list_processes(profile, folder, messages))
        return -1;

    struct map newest = {0};
    int result = 0;
    for (size_t i = 0; i < profile->process_count && result == 0; i++)
        result = read_process(profile, &newest, &profile->processes[i], messages);
    map_free(&newest);

    for (size_t i = 0; i < profile->dataset_count && missed_unsized_requests(profile); i++) {
        struct dataset_conditions *conditions = &profile->datasets[i].conditions;
        conditions->unwatched |= conditions->by_system_calls;
    }
    name_files_apart(profile);
    return result || read_sources(profile) ? -1 : find_parents(profile);
}

void profile_free_buckets(struct profile *profile)
{
    free(profile->buckets);
    profile->buckets = NULL;
    profile->bucket_count = profile->bucket_capacity = 0;
}

void profile_free(struct profile *profile)
{
    for (size_t i = 0; i < profile->dataset_count; i++)
        profiled_dataset_free(&profile->datasets[i]);

    free(profile->processes);
    file_totals_free(&profile->files);
    call_sites_free(&profile->sites);
    free(profile->datasets);
    free(profile->buckets);
    free(profile->outside);
    free(profile->dataset_times);
    map_free(&profile->mappings);
    map_free(&profile->rank_datasets);
    rank_totals_free(&profile->ranks);
    arena_free(&profile->arena);
}

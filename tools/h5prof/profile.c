#include "profile.h"

#include "base/memory.h"
#include "ledger_read.h"

#include <dirent.h>
#include <math.h>
#include <string.h>

/* For each key of merge_key, the newest dataset of the profile that has it. */
struct newest_datasets {
    struct names keys;
    size_t *indexes;
    size_t capacity;
};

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
static const char *merge_key(const struct profiled_dataset *profiled)
{
    const struct dataset *dataset = &profiled->dataset;
    const struct cache *cache = &profiled->conditions.cache;

    return text_format("%s\n%s\n%s\n%zu %zu %g %u", dataset->path, dataset->name,
                       label_shape(&dataset->layout.chunk, "x").text, cache->bytes, cache->slots,
                       cache->w0, dataset->layout.shape.rank);
}

static int add_dataset(struct profile *profile, const struct ledger_entry *entry)
{
    size_t count = profile->dataset_count;
    if (memory_reserve(&profile->datasets, &profile->dataset_capacity, count + 1,
                       sizeof *profile->datasets))
        return -1;
    if (profiled_dataset_unpack(entry, &profile->arena, &profile->datasets[count]))
        return -1;

    profile->dataset_count++;
    return 0;
}

/* Gives the index of the dataset that the entry has gone into. */
static int merge_entry(struct profile *profile, struct newest_datasets *newest,
                       const struct ledger_entry *entry, int64_t rank, size_t *index)
{
    ARENA_SCOPE;
    struct profiled_dataset profiled;
    if (profiled_dataset_unpack(entry, arena_current(), &profiled))
        return -1;

    size_t known_keys = newest->keys.count;
    ssize_t key = names_add(&newest->keys, merge_key(&profiled));
    if (key < 0)
        return -1;
    if (memory_reserve(&newest->indexes, &newest->capacity, newest->keys.count,
                       sizeof *newest->indexes))
        return -1;

    /* One that was created replaces any of its name, but all ranks create a dataset together. */
    bool replaces = entry->conditions.created && rank <= 0;
    if ((size_t)key < known_keys && !replaces) {
        *index = newest->indexes[key];
        profiled_dataset_merge(&profile->datasets[*index], &profiled);
        return 0;
    }

    *index = profile->dataset_count;
    newest->indexes[key] = *index;
    return add_dataset(profile, entry);
}

static int merge_entries(struct profile *profile, struct newest_datasets *newest,
                         struct process *process, const struct ledger *ledger)
{
    size_t most_entries = ledger->entry_bytes / sizeof(struct ledger_entry);
    process->dataset_indexes = arena_new(&profile->arena, most_entries, sizeof(size_t));
    if (!process->dataset_indexes)
        return -1;

    const struct ledger_entry *entry = ledger_next_entry(ledger, NULL);
    for (; entry; entry = ledger_next_entry(ledger, entry)) {
        size_t *index = &process->dataset_indexes[process->entry_count];
        if (merge_entry(profile, newest, entry, ledger->rank, index))
            return -1;
        process->entry_count++;
    }
    return 0;
}

static void describe_process(struct process *process, const struct ledger *ledger,
                             struct arena *arena)
{
    process->program = arena_text(arena, ledger->program);
    process->host = arena_text(arena, ledger->host);
    process->pid = ledger->pid;
    process->rank = ledger->rank < 0 ? UNKNOWN : (uint64_t)ledger->rank;

    process->busy_ns = ledger->busy_ns;
    process->io = ledger->io;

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
        sum->failures += times->failures;
    }

    file_io_add(&profile->io, &ledger->io);
    profile->busy_s += (double)ledger->busy_ns / NS_PER_S;
    profile->active_s += (double)(ledger->last_ns - ledger->first_ns) / NS_PER_S;

    if (ledger->hdf5_version[0])
        profile->hdf5_version = arena_text(&profile->arena, ledger->hdf5_version);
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
    if (ledger->timeline_calls > MAX_TIMELINE_CALLS)
        messages_warn(messages, "the timeline has only the first million calls of each process");
}

static int read_process(struct profile *profile, struct newest_datasets *newest,
                        struct process *process, struct messages *messages)
{
    struct ledger *ledger = ledger_load(process->ledger_path, LEDGER_ENTRIES);
    if (!ledger)
        return -1;

    describe_process(process, ledger, &profile->arena);
    add_to_totals(profile, ledger);
    warn_of_gaps(ledger, messages);

    int result = rank_totals_add(&profile->ranks, ledger, process->host);
    if (result == 0)
        result = merge_entries(profile, newest, process, ledger);
    free(ledger);
    return result;
}

int profile_read(struct profile *profile, const char *folder, struct messages *messages)
{
    if (list_processes(profile, folder, messages))
        return -1;

    struct newest_datasets newest = {0};
    int result = 0;
    for (size_t i = 0; i < profile->process_count && result == 0; i++)
        result = read_process(profile, &newest, &profile->processes[i], messages);

    names_free(&newest.keys);
    free(newest.indexes);
    return result;
}

/* Processes that run side by side have more time between them than the run has. */
double profile_whole_s(const struct profile *profile, double elapsed_s)
{
    double ranks = fmax(1, (double)profile->ranks.count);

    return fmax(elapsed_s * ranks, profile->active_s);
}

void profile_free(struct profile *profile)
{
    free(profile->processes);
    free(profile->datasets);
    rank_totals_free(&profile->ranks);
    arena_free(&profile->arena);
}

#include "profile.h"

#include "base/memory.h"
#include "base/system.h"
#include "spread.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct ledger *ledger_load(const char *path, bool whole)
{
    struct stat status;
    struct ledger *ledger = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && !fstat(fd, &status)) {
        size_t bytes = whole ? max_u64((uint64_t)status.st_size, sizeof *ledger)
                             : offsetof(struct ledger, buffer);
        ledger = memory_new(1, max_u64(bytes, sizeof *ledger));
        if (ledger && system_read(fd, ledger, bytes, 0) < 0)
            (void)fail_errno("cannot read '%s'", path);
        /* A process that outlives the command may be adding to it. */
        if (ledger && whole)
            ledger->dataset_count =
                min_u64(ledger->dataset_count, (bytes - sizeof *ledger) / sizeof *ledger->datasets);
    }
    if (!ledger || close(fd))
        (void)fail_errno("cannot read '%s'", path);
    if (!error_status())
        return ledger;
    free(ledger);
    return NULL;
}

static int by_start(const void *left, const void *right)
{
    const struct process *a = left, *b = right;
    return (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns);
}

static int add_process(struct profile *profile, const char *path, json_t *report)
{
    struct ledger *ledger = ledger_load(path, false);
    int result = !ledger || memory_reserve(&profile->processes, &profile->process_capacity,
                                           profile->process_count + 1, sizeof *profile->processes)
                     ? -1
                     : 0;
    if (!result && ledger->mark == LEDGER_MARK)
        profile->processes[profile->process_count++] = (struct process){path, ledger->first_ns, 0};
    else if (!result)
        report_warn(report,
                    "a process had no room to record, and is missing from this profile; check the "
                    "space in --dir and ulimit -f");
    free(ledger);
    return result;
}

static int list_processes(struct profile *profile, const char *folder, json_t *report)
{
    DIR *listing = opendir(folder);
    const struct dirent *entry;
    int result = 0;
    if (!listing)
        return fail_errno("cannot list '%s'", folder);
    while (!result && (errno = 0, entry = readdir(listing)))
        if (!strncmp(entry->d_name, LEDGER_PREFIX, strlen(LEDGER_PREFIX)) &&
            !strstr(entry->d_name, SPILL_SUFFIX))
            result = add_process(profile, text_format("%s/%s", folder, entry->d_name), report);
    if ((!result && errno) | closedir(listing))
        return fail_errno("cannot list '%s'", folder);
    if (profile->process_count)
        qsort(profile->processes, profile->process_count, sizeof *profile->processes, by_start);
    return result;
}

/* Processes' tallies join where the model can follow one with the next: the same dataset, with the
 * same cache. */
static int merge_datasets(struct profile *profile, const struct ledger *ledger, json_t *latest)
{
    for (size_t i = 0; i < ledger->dataset_count; i++) {
        const struct dataset_tally *tally = &ledger->datasets[i];
        const char *key =
            text_format("%s\n%s\n%s\n%zu %zu %g %u", tally->path, tally->name,
                        label_shape(&tally->layout.chunk, "x").text, tally->cache.bytes,
                        tally->cache.slots, tally->cache.w0, tally->layout.shape.rank);
        json_t *known = tally->created && ledger->rank <= 0 ? NULL : json_object_get(latest, key);
        size_t number = known ? (size_t)json_integer_value(known) : profile->dataset_count;
        if (memory_reserve(&profile->numbers, &profile->number_capacity, profile->number_count + 1,
                           sizeof *profile->numbers) ||
            memory_reserve(&profile->datasets, &profile->dataset_capacity, number + 1,
                           sizeof *profile->datasets))
            return -1;
        profile->numbers[profile->number_count++] = number;
        if (known) {
            dataset_tally_merge(&profile->datasets[number], tally);
        } else {
            profile->datasets[profile->dataset_count++] = *tally;
            json_object_set_new_nocheck(latest, key, json_integer((json_int_t)number));
        }
    }
    return 0;
}

static void put_io(json_t *out, const struct file_io *io)
{
    put_count(out, KEY_read_bytes, io->read_bytes);
    put_count(out, KEY_written_bytes, io->written_bytes);
    put_count(out, KEY_read_calls, io->read_calls);
    put_count(out, KEY_write_calls, io->write_calls);
    put_count(out, KEY_metadata_read_bytes, io->metadata_read_bytes);
    put_count(out, KEY_metadata_written_bytes, io->metadata_written_bytes);
    put_count(out, KEY_metadata_calls, io->metadata_calls);
}

static void report_process(const struct ledger *ledger, bool traced, json_t *report)
{
    json_t *out = add_object(put_array(report, KEY_processes));
    double entry_bytes =
        (double)(ledger->spilled_bytes + ledger->buffered_bytes) / (double)ledger->entries;
    put_text(out, KEY_name, ledger->program);
    put_count(out, KEY_pid, (uint64_t)ledger->pid);
    put_count(out, KEY_rank, (uint64_t)ledger->rank);
    put_text(out, KEY_host, ledger->host);
    put_real(out, KEY_hdf5_s, (double)ledger->busy_ns / 1e9);
    put_io(out, &ledger->io);
    if (ledger->hdf5[0])
        put_text(report_environment(report), KEY_hdf5, ledger->hdf5);
    if (ledger->untracked_datasets)
        report_warn(report, "some datasets have no row: a process used over 1,048,576, or ran out "
                            "of room to record them");
    if (ledger->stop_cause)
        report_warn(
            report,
            text_format(
                "recording stopped early (%s); the program went on, and its totals are whole",
                strerror((int)ledger->stop_cause)));
    if (ledger->timeline_calls > MAX_TIMELINE_CALLS)
        report_warn(report, "the timeline has only the first million calls of each process");
    if (!traced)
        return;
    put_real(out, KEY_entry_bytes, entry_bytes);
    put_real(out, KEY_capacity, floor(BUFFER_BYTES / entry_bytes));
    put_count(out, KEY_entries, ledger->entries);
    put_text(out, KEY_spilled, ledger->spilled_bytes ? "->file" : NULL);
}

struct sums {
    struct function_tally functions[FUNCTIONS];
    struct file_io io;
    double busy_s, active_s;
    struct rank_spread ranks;
};

static int add_ledger(struct sums *sums, const struct ledger *ledger)
{
    for (size_t i = 0; i < FUNCTIONS; i++) {
        gauge_stats_merge(&sums->functions[i].ns, &ledger->functions[i].ns);
        sums->functions[i].total_ns += ledger->functions[i].total_ns;
        sums->functions[i].self_ns += ledger->functions[i].self_ns;
        sums->functions[i].failures += ledger->functions[i].failures;
    }
    file_io_add(&sums->io, &ledger->io);
    sums->busy_s += (double)ledger->busy_ns / 1e9;
    sums->active_s += (double)(ledger->last_ns - ledger->first_ns) / 1e9;
    return rank_spread_add(&sums->ranks, ledger);
}

static void report_sums(const struct sums *sums, const struct command_run *run, json_t *report)
{
    json_t *summary = put_object(report, KEY_summary);
    /* Processes that run side by side have more time between them than the run has. */
    double whole_s = fmax(run->elapsed_s * fmax(1, (double)sums->ranks.count), sums->active_s);
    put_real(summary, KEY_elapsed_s, run->elapsed_s);
    put_real(summary, KEY_hdf5_s, sums->busy_s);
    put_real(summary, KEY_hdf5_share, sums->busy_s / whole_s);
    put_io(summary, &sums->io);
    for (enum function i = 0; i < FUNCTIONS; i++) {
        const struct function_tally *function = &sums->functions[i];
        if (!function->ns.count)
            continue;
        json_t *row = report_add_row(report, function_names[i]);
        put_stats(row, &function->ns);
        put_real(row, KEY_total_s, (double)function->total_ns / 1e9);
        put_real(row, KEY_self_s, (double)function->self_ns / 1e9);
        put_real(row, KEY_share, (double)function->self_ns / 1e9 / whole_s);
        put_count(row, KEY_failures, function->failures);
        rank_spread_put_function(&sums->ranks, i, row);
    }
    rows_sort(report_rows(report), KEY_total_s, DESCENDING);
    rank_spread_report(&sums->ranks, report);
}

int profile_read(struct profile *profile, const struct command_run *run, bool traced,
                 json_t *report)
{
    json_auto_t *latest = json_object();
    struct sums sums = {0};
    int result = list_processes(profile, run->folder, report);
    put_text(report_environment(report), KEY_hdf5, NULL); /* the program's, not ours */
    for (size_t i = 0; !result && i < profile->process_count; i++) {
        struct ledger *ledger = ledger_load(profile->processes[i].path, true);
        profile->processes[i].first_dataset = profile->number_count;
        result = !ledger || add_ledger(&sums, ledger) || merge_datasets(profile, ledger, latest)
                     ? -1
                     : 0;
        if (!result)
            report_process(ledger, traced, report);
        profile->stopped |= ledger && ledger->stop_cause;
        free(ledger);
    }
    if (!result)
        report_sums(&sums, run, report);
    rank_spread_free(&sums.ranks);
    return result;
}

void profile_free(struct profile *profile)
{
    free(profile->processes);
    free(profile->datasets);
    free(profile->numbers);
}

#include "h5prof/output/internal.h"

#include "app/program.h"
#include "report/document/document.h"

#include <math.h>

static const struct file_io *io_if_seen(const struct profile *profile, const struct file_io *io)
{
    return profile_saw_all_io(profile) ? io : &unknown_io;
}

static void put_all_io(json_t *object, const struct file_io *io)
{
    put_raw_io(object, io);
    put_count(object, KEY_metadata_read_bytes, io->metadata_read_bytes);
    put_count(object, KEY_metadata_written_bytes, io->metadata_written_bytes);
    put_count(object, KEY_metadata_calls, io->metadata_calls);
}

static void put_settings(json_t *report, const struct h5prof_options *options,
                         const struct profile *profile)
{
    for (char **word = options->shared->command; *word; word++)
        add_text(put_array(report_parameters(report), KEY_command), *word);

    json_t *environment = report_environment(report);
    put_text(environment, KEY_hdf5, profile->hdf5_version); /* the program's, not ours */

    /* A cache is what one changes between two runs that one compares, so it is no parameter. */
    struct cache given = {
        .bytes = options->cache_bytes, .slots = options->slots, .w0 = options->w0};
    put_cache(environment, &given);
}

static void put_run_parts(json_t *summary, const struct profile *profile)
{
    double program_s = 0;
    for (size_t i = 0; i < profile->outside_count; i++)
        program_s += profile->outside[i].seconds;
    put_real(put_elapsed_parts(summary, &profile->elapsed, profile, profile->filters_are_estimated),
             KEY_program_s, program_s);
}

static void put_outside(json_t *rows, const struct profile *profile)
{
    static const char *const owners[] = {
        [OWNER_PROGRAM] = "program", [OWNER_PACKAGE] = "package", [OWNER_WRAPPER] = "wrapper",
        [OWNER_START] = "start",     [OWNER_UNKNOWN] = "unknown",
    };

    for (size_t i = 0; i < profile->outside_count; i++) {
        const struct outside_bucket *outside = &profile->outside[i];
        json_t *row = add_object(rows);

        put_text(row, KEY_owner, owners[outside->owner]);
        put_text(row, KEY_package, outside->package);
        put_text(row, KEY_site,
                 outside->site == NO_INDEX ? NULL : profile->sites.items[outside->site].site.place);
        put_real(row, KEY_elapsed_s, outside->seconds);
    }
    rows_sort(rows, KEY_elapsed_s, DESCENDING);
}

static void put_summary(json_t *summary, const struct h5prof_results *results, double whole_s)
{
    const struct profile *profile = &results->profile;
    int status = results->run.status;
    bool killed = status >= KILLED_BY;

    put_count(summary, KEY_exit_status, killed ? UNKNOWN : (uint64_t)status);
    put_count(summary, KEY_signal, killed ? (uint64_t)(status - KILLED_BY) : UNKNOWN);

    put_text(summary, KEY_verdict, results->verdict.text);
    put_text(summary, KEY_limit, results->verdict.limit);

    put_real(summary, KEY_elapsed_s, results->run.elapsed_s);
    json_t *time = put_time(summary, &profile->time, profile->filters_are_estimated);
    put_real(time, KEY_program_s, results->program_s);
    put_run_parts(summary, profile);

    put_real(summary, KEY_hdf5_s, profile->busy_s);
    put_real(summary, KEY_hdf5_share, profile->busy_s / whole_s);
    put_real(summary, KEY_whole_s, whole_s);
    put_all_io(summary, io_if_seen(profile, &profile->drivers.io));

    if (profile->ranks.count > 0) {
        put_count(summary, KEY_slowest_rank, rank_totals_slowest(&profile->ranks));
        put_real(summary, KEY_imbalance, rank_totals_in_hdf5(&profile->ranks).imbalance);
    }

    bool seen = profile_saw_all_io(profile);
    put_count(summary, KEY_heap_bytes, seen ? profile->drivers.heap_bytes : UNKNOWN);
    put_count(summary, KEY_unassigned_bytes, seen ? results->datasets.unassigned_bytes : UNKNOWN);
}

static void put_storage(json_t *summary, const struct storage_time *time)
{
    json_t *storage = put_object(summary, KEY_storage);

    put_real(storage, KEY_measured_s, time->measured_s);
    put_real(storage, KEY_predicted_s, time->predicted_s);
    put_count(storage, KEY_requests, time->requests);
    put_count(storage, KEY_bytes, time->bytes);
    put_text(summary, KEY_estimated,
             keys_text(KEYS(KEY_elapsed_s, KEY_hdf5_s, KEY_hdf5_share, KEY_whole_s)));
}

static void add_function(json_t *report, const struct profile *profile, enum function function,
                         double whole_s)
{
    const struct function_times *times = &profile->functions[function];
    json_t *row = report_add_row(report, function_names[function]);

    put_stats(row, &times->ns);
    put_count(row, KEY_failures, function < FIRST_TIMED_FUNCTION ? times->failures : UNKNOWN);

    uint64_t untimed_ns = times->untimed_ns;
    if (times->untimed_calls > 0) {
        put_count(row, KEY_calls, times->ns.count + times->untimed_calls);
        put_text(row, KEY_estimated, keys_text(KEYS(KEY_total_s, KEY_self_s, KEY_share)));
    }

    put_seconds(row, KEY_total_s, times->total_ns + untimed_ns);
    put_seconds(row, KEY_self_s, times->self_ns + untimed_ns);
    put_real(row, KEY_share, (double)(times->share_ns + untimed_ns) / NS_PER_S / whole_s);
    if (profile->ranks.count == 0)
        return;

    struct rank_times ranks = rank_totals_in_function(&profile->ranks, function);
    put_real(row, KEY_rank_min_s, ranks.min_s);
    put_real(row, KEY_rank_max_s, ranks.max_s);
    put_real(row, KEY_imbalance, ranks.imbalance);
}

static void add_process(json_t *processes, const struct profile *profile,
                        const struct process *process, bool traced)
{
    json_t *row = add_object(processes);

    put_text(row, KEY_name, process->program);
    put_count(row, KEY_pid, (uint64_t)process->pid);
    put_count(row, KEY_rank, process->rank);
    put_text(row, KEY_host, process->host);
    put_seconds(row, KEY_hdf5_s, process->busy_ns);
    put_all_io(row, io_if_seen(profile, &process->drivers.io));
    if (!traced)
        return;

    /* To users, the records are the entries of the trace's buffer. */
    double mean_bytes = (double)process->record_bytes / (double)process->record_count;
    put_real(row, KEY_entry_bytes, mean_bytes);
    put_real(row, KEY_capacity, floor(RECORD_BUFFER_BYTES / mean_bytes));
    put_count(row, KEY_entries, process->record_count);
    put_text(row, KEY_spilled, process->spilled ? "->file" : NULL);
}

static void add_rank(json_t *ranks, const struct profile *profile, size_t number)
{
    const struct rank_total *rank = &profile->ranks.items[number];
    const struct file_io *io = io_if_seen(profile, &rank->io);
    json_t *row = add_object(ranks);

    put_count(row, KEY_rank, number);
    put_text(row, KEY_host, rank->host);
    put_seconds(row, KEY_hdf5_s, rank->busy_ns);
    put_count(row, KEY_read_bytes, io->read_bytes);
    put_count(row, KEY_written_bytes, io->written_bytes);
    put_count(row, KEY_read_calls, io->read_calls);
    put_count(row, KEY_write_calls, io->write_calls);
    put_count(row, KEY_metadata_read_bytes, io->metadata_read_bytes);
    put_count(row, KEY_requested_bytes, rank->requested_bytes);
}

void results_to_json(const struct h5prof_results *results, const struct h5prof_options *options,
                     json_t *report)
{
    const struct profile *profile = &results->profile;
    double whole_s = results->whole_s;

    put_settings(report, options, profile);
    put_summary(put_object(report, KEY_summary), results, whole_s);
    storage_options_report(&options->storage, report);
    if (storage_is_given(&options->storage.profile))
        put_storage(put_object(report, KEY_summary), &results->storage);

    for (enum function function = 0; function < FUNCTION_COUNT; function++)
        if (profile->functions[function].ns.count > 0)
            add_function(report, profile, function, whole_s);
    rows_sort(report_rows(report), KEY_total_s, DESCENDING);

    /* These two keys are there only if they have rows. */
    for (size_t i = 0; i < profile->process_count; i++)
        add_process(put_array(report, KEY_processes), profile, &profile->processes[i],
                    options->trace != NULL);
    for (size_t i = 0; i < profile->ranks.count; i++)
        add_rank(put_array(report, KEY_ranks), profile, i);

    put_sites(put_array(report, KEY_sites), profile, whole_s);
    put_outside(put_array(report, KEY_outside), profile);
    report_add_datasets(report, results);
    report_add_files(report, profile);

    report_add_findings(report, &results->findings,
                        FINDINGS_WITH_FILE | FINDINGS_WITH_SITE | FINDINGS_WITH_SAVED_TIME);
    put_sources_of_findings(report);
    report_add_messages(report, &results->messages);
}

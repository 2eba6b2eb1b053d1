#include "results_json.h"

#include "app/program.h"
#include "report/dataset_json.h"
#include "report/findings_json.h"
#include "report/packed_rows.h"

#include <math.h>

#define COMMONEST_SELECTIONS 3

/* What stands for I/O that could not be seen. */
static const struct file_io unknown_io = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
                                          UNKNOWN, UNKNOWN, UNKNOWN};

static const struct file_io *io_if_seen(const struct profile *profile, const struct file_io *io)
{
    return profile_saw_all_io(profile) ? io : &unknown_io;
}

static void put_seconds(json_t *object, enum key key, uint64_t ns)
{
    put_real(object, key, (double)ns / NS_PER_S);
}

static void put_raw_io(json_t *object, const struct file_io *io)
{
    put_count(object, KEY_read_bytes, io->read_bytes);
    put_count(object, KEY_written_bytes, io->written_bytes);
    put_count(object, KEY_read_calls, io->read_calls);
    put_count(object, KEY_write_calls, io->write_calls);
}

static void put_all_io(json_t *object, const struct file_io *io)
{
    put_raw_io(object, io);
    put_count(object, KEY_metadata_read_bytes, io->metadata_read_bytes);
    put_count(object, KEY_metadata_written_bytes, io->metadata_written_bytes);
    put_count(object, KEY_metadata_calls, io->metadata_calls);
}

static void put_cache(json_t *object, const struct cache *cache)
{
    put_count(object, KEY_cache_bytes, cache->bytes);
    put_count(object, KEY_slots, cache->slots);
    put_real(object, KEY_w0, cache->w0);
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

static void put_summary(json_t *summary, const struct h5prof_results *results, double whole_s)
{
    const struct profile *profile = &results->profile;
    int status = results->run.status;
    bool killed = status >= KILLED_BY;

    put_count(summary, KEY_exit_status, killed ? UNKNOWN : (uint64_t)status);
    put_count(summary, KEY_signal, killed ? (uint64_t)(status - KILLED_BY) : UNKNOWN);

    put_real(summary, KEY_elapsed_s, results->run.elapsed_s);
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

static void add_function(json_t *report, const struct profile *profile, enum function function,
                         double whole_s)
{
    const struct function_times *times = &profile->functions[function];
    json_t *row = report_add_row(report, function_names[function]);

    put_stats(row, &times->ns);
    put_seconds(row, KEY_total_s, times->total_ns);
    put_seconds(row, KEY_self_s, times->self_ns);
    put_real(row, KEY_share, (double)times->share_ns / NS_PER_S / whole_s);
    put_count(row, KEY_failures, times->failures);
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
}

static void put_description(json_t *row, const struct profiled_dataset *profiled,
                            const struct dataset *dataset)
{
    const struct cache no_cache = {.bytes = UNKNOWN, .slots = UNKNOWN, .w0 = NAN};

    if (profiled->conditions.inspected) {
        put_text(row, KEY_layout, storage_names[dataset->storage]);
        put_dataset(row, dataset);
        put_cache(row, dataset->layout.chunk.rank ? &profiled->conditions.cache : &no_cache);
        return;
    }

    const enum key *unknown = KEYS(KEY_layout, KEY_shape, KEY_chunk, KEY_type, KEY_filter);
    for (const enum key *key = unknown; *key; key++)
        put_null(row, *key);
    put_cache(row, &no_cache);
}

/* The figures that calls on several datasets at once make uncertain, or NULL. */
static const char *estimated_keys(const struct usage *usage)
{
    if (usage->shared_io_calls == 0)
        return NULL;
    if (usage->reads == 0)
        return keys_text(KEYS(KEY_written_bytes, KEY_write_calls));
    return keys_text(KEYS(KEY_read_bytes, KEY_read_calls, KEY_written_bytes, KEY_write_calls));
}

/* Such as "1x2048 scattered 50%". */
static const char *selection_phrase(const struct selection_count *selection, double share)
{
    const struct shape *shape = &selection->shape;

    return text_format("%s%s %.0f%%", shape->rank ? label_shape(shape, "x").text : "scalar",
                       selection->irregular ? " scattered" : "", 100 * share);
}

static void put_selections(json_t *row, const struct selection_counts *counts, uint64_t transfers)
{
    const char *phrases = "";

    for (size_t i = 0; i < min_u64(counts->count, COMMONEST_SELECTIONS); i++) {
        double share = selection_counts_share(counts, i, transfers);
        json_t *selection = add_object(put_array(row, KEY_selections));
        put_shape(selection, KEY_shape, &counts->items[i].shape);
        put_flag(selection, KEY_scattered, counts->items[i].irregular);
        put_real(selection, KEY_share, share);

        phrases = text_join(phrases, ", ", selection_phrase(&counts->items[i], share));
    }
    put_text(row, KEY_commonest, counts->count > 0 ? phrases : NULL);
}

static void put_usage(json_t *row, const struct profiled_dataset *profiled)
{
    const struct usage *usage = &profiled->usage;

    put_count(row, KEY_opens, usage->opens);
    put_count(row, KEY_calls, usage_transfers(usage));
    put_seconds(row, KEY_elapsed_s, usage->ns);

    /* These bytes are reckoned from the size of an element. */
    bool sized = profiled->conditions.inspected;
    put_count(row, KEY_requested_bytes, sized ? usage_requested_bytes(usage) : UNKNOWN);

    bool seen = !profiled->conditions.unwatched;
    uint64_t metadata_bytes = usage->io.metadata_read_bytes + usage->io.metadata_written_bytes;
    put_raw_io(row, seen ? &usage->io : &unknown_io);
    put_count(row, KEY_metadata_bytes, seen ? metadata_bytes : UNKNOWN);
    put_text(row, KEY_estimated, estimated_keys(usage));
}

static void add_dataset(json_t *datasets, const struct dataset_totals *totals, size_t which)
{
    ARENA_SCOPE;
    struct profiled_dataset sum;
    struct dataset_details details;
    if (dataset_totals_get(totals, which, &sum, &details))
        return;

    json_auto_t *row = json_object();
    put_text(row, KEY_name, details.dataset.name);
    put_text(row, KEY_file, details.dataset.file);
    put_description(row, &sum, &details.dataset);
    put_usage(row, &sum);
    put_selections(row, &details.selections, usage_transfers(&sum.usage));
    packed_rows_add(datasets, row);
}

void results_to_json(const struct h5prof_results *results, const struct h5prof_options *options,
                     json_t *report)
{
    const struct profile *profile = &results->profile;
    double whole_s = profile_whole_s(profile, results->run.elapsed_s);

    put_settings(report, options, profile);
    put_summary(put_object(report, KEY_summary), results, whole_s);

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

    json_t *datasets = put_array(report, KEY_datasets);
    for (size_t i = 0; i < results->datasets.count; i++)
        add_dataset(datasets, &results->datasets, i);

    report_add_findings(report, &results->findings, FINDINGS_WITH_FILE);
    report_add_messages(report, &results->messages);
}

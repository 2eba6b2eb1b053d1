#include "h5prof/output/internal.h"

#include "base/memory.h"
#include "report/document/document.h"

#include <math.h>

#define COMMONEST_SELECTIONS 3
#define MOST_GROUPS 200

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

static void put_mpi_usage(json_t *object, const struct usage *usage, bool seen)
{
    const struct mpi_usage *mpi = &usage->mpi;
    double bytes = (double)(usage->io.read_bytes + usage->io.written_bytes);

    put_count(object, KEY_collective_calls, mpi->were_collective);
    put_count(object, KEY_independent_calls, mpi->transfers - mpi->were_collective);
    put_text(object, KEY_not_collective_because, mpi_causes_text(mpi->causes));
    put_real(object, KEY_request_bytes,
             seen ? round(bytes / (double)file_io_calls(&usage->io)) : NAN);
}

static void put_usage(json_t *row, const struct usage *usage, bool sized, bool seen)
{
    put_count(row, KEY_opens, usage->opens);
    put_count(row, KEY_calls, usage_transfers(usage));
    put_seconds(row, KEY_elapsed_s, time_parts_ns(&usage->time));
    put_time(row, &usage->time, usage->filters_are_estimated);

    /* These bytes are reckoned from the size of an element. */
    put_count(row, KEY_requested_bytes, sized ? usage_requested_bytes(usage) : UNKNOWN);

    uint64_t metadata_bytes = usage->io.metadata_read_bytes + usage->io.metadata_written_bytes;
    put_raw_io(row, seen ? &usage->io : &unknown_io);
    put_count(row, KEY_metadata_bytes, seen ? metadata_bytes : UNKNOWN);
    put_text(row, KEY_estimated, estimated_keys(usage));
    if (usage->mpi.transfers > 0)
        put_mpi_usage(put_object(row, KEY_mpi), usage, seen);
}

static void add_dataset(json_t *datasets, const struct dataset_totals *totals, size_t which)
{
    ARENA_SCOPE;
    struct profiled_dataset sum;
    struct dataset_details details;
    if (dataset_totals_get(totals, which, &sum, &details))
        return;

    struct dataset_time time = dataset_totals_time(totals, which);
    json_auto_t *row = json_object();
    put_text(row, KEY_name, details.dataset.name);
    put_text(row, KEY_file, details.dataset.file);
    put_description(row, &sum, &details.dataset);
    put_usage(row, &sum.usage, sum.conditions.inspected, !sum.conditions.unwatched);
    put_clock_time(row, KEY_clock_s, &time.elapsed, totals->profile);
    put_text(row, KEY_site, time.place);
    put_selections(row, &details.selections, usage_transfers(&sum.usage));
    packed_rows_add(datasets, row);
}

static void add_group(json_t *rows, const struct h5prof_results *results,
                      const struct dataset_group *group, const struct elapsed_parts *parts)
{
    ARENA_SCOPE;
    const struct profiled_dataset *leader = &results->profile.datasets[group->leader];
    struct group_pattern pattern = name_group_pattern(&results->groups.names, group->number);
    json_t *row = add_object(rows);

    put_text(row, KEY_name, group->label ? pattern.name : profiled_dataset_name(leader));
    put_text(row, KEY_file, pattern.file);
    put_count(row, KEY_members, group->members);
    put_usage(row, &group->usage, leader->conditions.inspected, !group->unwatched);
    put_clock_time(row, KEY_clock_s, parts, &results->profile);
    put_elapsed_parts(row, parts, &results->profile, group->usage.filters_are_estimated);
}

static void add_groups(json_t *rows, const struct h5prof_results *results)
{
    const struct profile *profile = &results->profile;
    struct elapsed_parts *parts = memory_new(results->groups.count, sizeof *parts);
    if (!parts)
        return;

    for (size_t i = 0; i < profile->dataset_count; i++)
        elapsed_parts_add(&parts[profile->datasets[i].group], &profile->dataset_times[i].elapsed);

    for (size_t i = 0; i < min_u64(results->groups.count, MOST_GROUPS); i++) {
        const struct dataset_group *group = results->groups.by_time[i];
        add_group(rows, results, group, &parts[group->number]);
    }
    free(parts);
}

void report_add_datasets(json_t *report, const struct h5prof_results *results)
{
    add_groups(put_array(report, KEY_groups), results);

    json_t *datasets = put_array(report, KEY_datasets);
    for (size_t i = 0; i < results->datasets.count; i++)
        add_dataset(datasets, &results->datasets, i);
}

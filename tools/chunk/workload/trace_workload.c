/* The workloads that a trace records: which datasets, costliest first, and the stream of each. */
#include "chunk/workload/workload.h"

#include "access/summary.h"
#include "base/text.h"
#include "dataset/create.h"
#include "model/recorded.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RANKING_VISITS 1000000 /* to chunks, for each dataset's forecast */
#define MAX_LISTED 20          /* names in an error */

static const char *without_root(const char *name)
{
    return name[0] == '/' ? name + 1 : name;
}

static bool is_wanted(const struct recording *recording, const char *dataset_name)
{
    if (recording->source.length == 0)
        return false;
    if (!dataset_name)
        return true;
    return strcmp(without_root(dataset_name), without_root(recording->dataset.name)) == 0;
}

static int add_recording(struct trace_ranking *ranking, struct recording *recording)
{
    struct model_setup setup = recorded_setup(recording);
    struct traffic traffic;
    if (forecast(&setup, &recording->source, RANKING_VISITS, &traffic))
        return -1;

    /* Nothing can be advised for the arrays of an index, so they come last. */
    bool is_index = is_pytables_index(recording->dataset.file, recording->dataset.name);
    ranking->items[ranking->count] = (struct ranked_recording){
        .recording = recording,
        .predicted_s = is_index ? 0 : costs_seconds(&usual_costs, &traffic, &setup.layout),
    };
    ranking->count++;
    return 0;
}

/* Those that cost the same stay in the trace's order. */
static int costliest_first(const void *left, const void *right)
{
    const struct ranked_recording *a = left;
    const struct ranked_recording *b = right;

    if (a->predicted_s != b->predicted_s)
        return a->predicted_s < b->predicted_s ? 1 : -1;
    return a->recording < b->recording ? -1 : 1;
}

static int fail_listing_recordings(const struct trace *trace, const char *dataset_name)
{
    const char *names = "";

    for (size_t i = 0; i < min_u64(trace->count, MAX_LISTED); i++)
        names = text_join(names, ", ", trace->recordings[i].dataset.name);
    return fail_usage("--dataset: the trace has no access to '%s'; it has %s", dataset_name,
                      names[0] ? names : "no dataset");
}

static void note_left_out(struct messages *messages, size_t chunked, size_t unchunked)
{
    if (unchunked > 0)
        messages_note(messages,
                      "The chunk cache does not apply to %zu of the trace's datasets, which are "
                      "not chunked.",
                      unchunked);

    if (chunked + unchunked == 0)
        messages_note(messages, "The trace has no read or write of a dataset.");

    if (chunked > MAX_DIAGNOSED_DATASETS)
        messages_note(messages,
                      "Findings and advice cover the %d costliest datasets; --dataset chooses "
                      "another.",
                      MAX_DIAGNOSED_DATASETS);
}

int trace_rank(struct trace *trace, const char *dataset_name, struct messages *messages,
               struct trace_ranking *ranking)
{
    *ranking = (struct trace_ranking){
        .items = arena_new(arena_current(), trace->count, sizeof *ranking->items),
    };
    if (!ranking->items)
        return -1;

    size_t unchunked = 0;
    for (size_t i = 0; i < trace->count; i++) {
        struct recording *recording = &trace->recordings[i];
        ranking->largest_cache =
            cache_covering(&ranking->largest_cache, &recording->conditions.cache);

        if (recording->unusable)
            messages_warn(messages,
                          "'%s' in '%s' is left out: a record of it lies outside its extent, or "
                          "passes 2^60 bytes or 2^30 chunks",
                          recording->dataset.name, recording->dataset.file);
        if (!is_wanted(recording, dataset_name))
            continue;

        if (recording->dataset.layout.chunk.rank == 0)
            unchunked++;
        else if (add_recording(ranking, recording))
            return -1;
    }
    if (dataset_name && ranking->count + unchunked == 0)
        return fail_listing_recordings(trace, dataset_name);

    note_left_out(messages, ranking->count, unchunked);
    qsort(ranking->items, ranking->count, sizeof *ranking->items, costliest_first);
    return 0;
}

/* In made-up data, this stands in for filters that cannot be used here. */
static const unsigned stand_in_level = 1;
static const struct filter stand_in_filter = {
    .id = FILTER_GZIP,
    .optional = true,
    .parameter_count = 1,
    .parameters = &stand_in_level,
};

/* Whether any access goes through HDF5, and not only through the model. */
static bool runs_accesses(const struct chunk_options *options)
{
    return !options->model || options->verify;
}

static const char *recorded_path(const struct dataset *recorded)
{
    return access(recorded->path, R_OK) == 0 ? recorded->path : recorded->file;
}

static int open_if_unchanged(struct target *target, const char *path,
                             const struct dataset *recorded)
{
    if (target_from_file(target, path, recorded->name))
        return -1;

    const struct layout *layout = &target->dataset.layout;
    if (!shape_equal(&layout->shape, &recorded->layout.shape) ||
        !shape_equal(&layout->chunk, &recorded->layout.chunk) ||
        layout->filtered != recorded->layout.filtered)
        return fail("'%s' in '%s' does not have the layout that the trace records", recorded->name,
                    path);

    return stored_chunks_find(target, false);
}

static bool changes_dataset(const struct recording *recording)
{
    return recording->writes || recording->conditions.fresh;
}

/* Opens the program's own file, if it is needed and still is as the program left it. If a --file
 * is not, the failure stays recorded. */
static bool try_program_file(struct chunk_workload *workload, const struct recording *recording)
{
    const struct chunk_options *options = workload->options;
    struct target *target = &workload->target;

    bool is_needed = runs_accesses(options) || options->file || chunk_options_has_storage(options);
    if (!is_needed || changes_dataset(recording))
        return false;

    const char *path = options->file ? options->file : recorded_path(&recording->dataset);
    if (open_if_unchanged(target, path, &recording->dataset) == 0)
        return true;

    target_close(target);
    *target = (struct target){.scratch_dir = options->scratch_dir, .seed = options->seed};
    if (!options->file)
        error_clear();
    return false;
}

static int imitate(const struct recording *recording, struct messages *messages,
                   struct dataset *imitation)
{
    const struct dataset *recorded = &recording->dataset;
    if (dataset_imitate(recorded, arena_current(), imitation))
        return -1;

    dataset_set_unlimited(imitation, recording->resizes ? MAX_RANK : 0);
    imitation->layout.fills = recorded->layout.fills;
    imitation->layout.raw_edges = recorded->layout.raw_edges;

    if (!recorded->layout.filtered)
        return 0;
    if (imitation->filters.count > 0 && create_check_filters(&imitation->filters) == 0)
        return 0;

    error_clear();
    dataset_set_filters(imitation, &(struct filters){.items = &stand_in_filter, .count = 1});
    messages_note(messages, "Where data is made up, gzip stands in for the filter %s.",
                  filters_text(&recorded->filters));
    return 0;
}

static int use_made_up_data(struct chunk_workload *workload, struct recording *recording)
{
    struct target *target = &workload->target;

    /* Made-up data must not stand in for a --file that was refused. */
    if (error_status())
        return -1;
    if (imitate(recording, workload->messages, &target->imitation))
        return -1;

    target->dataset = recording->dataset;
    target->stored = recorded_setup(recording).stored;

    /* What is measured is the imitation, whose elements have a fixed size. */
    if (!workload->options->model)
        target->dataset.type.variable_length = false;

    if (runs_accesses(workload->options))
        messages_note(workload->messages,
                      "A dataset %s is replayed on made-up data, so its compressed sizes differ.",
                      changes_dataset(recording) ? "that the program wrote"
                                                 : "whose file is gone, changed or not local");
    return 0;
}

static const char *stream_name(const struct recording *recording)
{
    if (!recording->writes)
        return "Trace-rd";
    return recording->reads ? "Trace-rw" : "Trace-wr";
}

static int add_stream(struct chunk_workload *workload, struct recording *recording)
{
    if (workload_reserve(workload, 1))
        return -1;
    if (recorded_stream(&recording->source, &recording->dataset, workload->options->seed,
                        &workload->streams[0]))
        return -1;

    uint64_t distinct_elements;
    if (recording_distinct(recording, ALL_TRANSFERS, &distinct_elements))
        return -1;

    workload->details[0] = (struct stream_details){
        .name = stream_name(recording),
        .scale = NAN,
        .distinct_bytes =
            capped_product(distinct_elements, recording->dataset.layout.element_bytes),
        .writes = recording->writes,
    };
    workload->stream_count = 1;
    return 0;
}

int trace_workload_build(struct chunk_workload *workload, struct recording *recording,
                         const struct cache *largest_cache)
{
    workload->recording = recording;

    /* The model follows the HDF5 that the program had; a measurement can only have ours. */
    if (workload->options->model)
        workload->rules = cache_rules_of(recording->conditions.hdf5);

    if (!try_program_file(workload, recording) && use_made_up_data(workload, recording))
        return -1;
    if (error_status())
        return -1;

    workload->target.dataset.has_index |= recording->dataset.has_index;
    target_use_cache(&workload->target, &recording->conditions.cache);
    workload->target.program = (struct program){
        .writes = recording->writes,
        .reads = recording->reads,
        .creates = recording->conditions.fresh,
        .profiled = true,
        .moves_chunks = recording->conditions.direct_chunks,
        .updates_index = recording->conditions.updates_index,
        .reopens_file = recording->conditions.reopens_file,
        .largest_cache = *largest_cache,
    };

    if (recording->conditions.partial)
        messages_warn(workload->messages,
                      "the trace lacks some accesses to '%s', or has only their bounds",
                      recording->dataset.name);
    if (recording_shortens_inheritance(recording))
        messages_warn(workload->messages,
                      "so many processes inherit '%s' that each starts with a cache from only its "
                      "parent's last accesses",
                      recording->dataset.name);
    return add_stream(workload, recording);
}

#include "trace_ranking.h"

#include "base/text.h"
#include "model/recorded.h"

#include <stdlib.h>
#include <string.h>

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

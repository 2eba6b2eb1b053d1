#include "findings.h"

#include "boost_offer.h"
#include "dataset_findings.h"
#include "file_findings.h"
#include "group_findings.h"

#include <sys/stat.h>

#define MOST_TRACE_BYTES (32 * MIB) /* only its start is read */

/* A trace that cannot be read back, as from a pipe, costs only the findings that need it. */
static int open_trace(struct judge *judge, const char *path, struct messages *messages)
{
    struct trace_part part = {.datasets = &judge->traced, .most_bytes = MOST_TRACE_BYTES};
    struct stat status;
    if (judge->traced.count == 0)
        return 0;
    if (stat(path, &status))
        return fail_errno("cannot read '%s'", path);
    if (S_ISREG(status.st_mode) && status.st_size > 0)
        return trace_open(&judge->trace, path, &part);

    messages_warn(messages, "there are no findings about caches: '%s' cannot be read back", path);
    return 0;
}

/* They are put down to the table that took longest to write. */
static int judge_built_indexes(struct judge *judge, const size_t *order)
{
    ARENA_SCOPE;
    const struct profile *profile = judge->profile;
    const struct profiled_dataset *table = NULL;
    struct usage indexes = {0};

    for (size_t i = 0; i < profile->dataset_count; i++) {
        const struct profiled_dataset *profiled = &profile->datasets[order[i]];
        if (profiled->index_usage)
            return 0; /* flush-per-write speaks to that */

        if (is_pytables_index(profiled->file.name, profiled->name))
            usage_merge(&indexes, &profiled->usage);
        else if (!table && profiled->has_index && profiled->usage.writes > 0)
            table = profiled;
    }
    if (!table || indexes.writes == 0)
        return 0;

    struct dataset_details details;
    if (profiled_dataset_details(table, &details))
        return -1;

    struct evidence evidence = judge_evidence(judge, table, &details.dataset);
    evidence.built_indexes = &indexes;
    return findings_judge(judge->findings, &evidence);
}

static int find_all(struct judge *judge, const char *trace_path, struct messages *messages)
{
    struct dataset_choice datasets;
    struct group_choice groups;
    if (dataset_findings_choose(judge, &datasets) || group_findings_choose(judge, &groups))
        return -1;
    if (open_trace(judge, trace_path, messages))
        return -1;

    if (dataset_findings_add(judge, &datasets) || group_findings_add(judge, &groups))
        return -1;
    return judge_built_indexes(judge, datasets.order) ? -1 : file_findings_add(judge);
}

int findings_from_profile(struct judge *judge, const char *trace_path, struct messages *messages)
{
    ARENA_SCOPE;
    const struct profile *profile = judge->profile;
    for (size_t i = 0; i < profile->dataset_count; i++)
        judge->largest_cache =
            cache_covering(&judge->largest_cache, &profile->datasets[i].conditions.cache);

    struct boost_offer offer;
    int result = find_all(judge, trace_path, messages);
    if (result == 0)
        result = boost_offer_make(judge, &offer);
    trace_close(&judge->trace);
    map_free(&judge->traced);

    if (result || findings_rank(judge->findings, judge->run->elapsed_s))
        return -1;
    return boost_offer_add_to_fix(judge, &offer);
}

#include "findings.h"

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
    return file_findings_add(judge);
}

int findings_from_profile(struct judge *judge, const char *trace_path, struct messages *messages)
{
    ARENA_SCOPE;
    const struct profile *profile = judge->profile;
    for (size_t i = 0; i < profile->dataset_count; i++)
        judge->largest_cache =
            cache_covering(&judge->largest_cache, &profile->datasets[i].conditions.cache);

    int result = find_all(judge, trace_path, messages);
    trace_close(&judge->trace);
    map_free(&judge->traced);

    return result ? -1 : findings_rank(judge->findings, judge->run->elapsed_s);
}

#include "team/rank_records.h"

#include "base/error.h"
#include "base/memory.h"
#include "team/team.h"

#include <unistd.h>

struct gauge_timer rank_records_summarize(struct rank_records *ranks)
{
    struct gauge_timer merged = {0};
    double total_s = 0;
    size_t slowest = 0;

    for (size_t rank = 0; rank < ranks->count; rank++) {
        const struct rank_record *record = &ranks->records[rank];

        merged.user_s += record->user_s;
        merged.system_s += record->system_s;
        total_s += record->elapsed_s;
        if (record->elapsed_s > ranks->records[slowest].elapsed_s)
            slowest = rank;
    }

    merged.elapsed_s = ranks->records[slowest].elapsed_s;
    ranks->slowest_rank = total_s > 0 ? slowest : UNKNOWN;
    ranks->imbalance = merged.elapsed_s * (double)ranks->count / total_s - 1;
    return merged;
}

static void merge_samples(void *into, const void *from)
{
    gauge_samples_merge(into, from);
}

int rank_records_gather(struct rank_records *ranks, struct gauge_timer *timer,
                        struct gauge_samples *samples, const uint64_t *figures, size_t figure_count)
{
    *ranks = (struct rank_records){0};
    if (team_size() == 1)
        return 0;

    struct rank_record own = {
        .elapsed_s = timer->elapsed_s,
        .user_s = timer->user_s,
        .system_s = timer->system_s,
        .ns = samples->ns,
    };
    for (size_t i = 0; i < figure_count; i++)
        own.figures[i] = figures[i];
    if (gethostname(own.host, sizeof own.host - 1) && errno != ENAMETOOLONG)
        return fail_errno("cannot name this host");

    if (team_rank() == 0) {
        ranks->records = memory_new(team_size(), sizeof own);
        if (!ranks->records)
            return -1;
    }
    if (team_gather(&own, sizeof own, ranks->records) ||
        team_merge(samples, sizeof *samples, merge_samples)) {
        rank_records_free(ranks);
        return -1;
    }

    if (ranks->records) {
        ranks->count = team_size();
        *timer = rank_records_summarize(ranks);
    }
    return 0;
}

void rank_records_free(struct rank_records *ranks)
{
    free(ranks->records);
    *ranks = (struct rank_records){0};
}

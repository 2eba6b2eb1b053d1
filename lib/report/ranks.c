#include "report/ranks.h"

#include "base/memory.h"
#include "report/table.h"
#include "team/team.h"

#include <math.h>
#include <unistd.h>

static json_t *add_rank_row(json_t *ranks, size_t rank, const struct rank_record *record,
                            const json_t *row)
{
    json_t *own = rank < json_array_size(ranks) ? json_array_get(ranks, rank) : add_object(ranks),
           *out;
    put_count(own, "rank", rank);
    put_text(own, "host", record->host);
    out = add_object(put_array(own, "results"));
    for (const struct column *column = columns; column->name; column++)
        if (column_is_key(column) && has_value(row, column->name))
            json_object_set(out, column->name, json_object_get(row, column->name));
    put_stats(out, &record->ns);
    put_real(out, "elapsed_s", record->elapsed_s > 0 ? record->elapsed_s : NAN);
    return out;
}

void ranks_add(json_t *report, json_t *row, const struct rank_record *records, size_t count,
               const char *const *names, struct gauge_timer *merged)
{
    json_t *ranks = put_array(report, "ranks");
    double total_s = 0;
    size_t slowest = 0;
    *merged = (struct gauge_timer){0};
    for (size_t rank = 0; rank < count; rank++) {
        const struct rank_record *record = &records[rank];
        json_t *out = add_rank_row(ranks, rank, record, row);
        for (size_t i = 0; names[i]; i++)
            put_count(out, names[i], record->figures[i]);
        merged->user_s += record->user_s;
        merged->system_s += record->system_s;
        total_s += record->elapsed_s;
        slowest = record->elapsed_s > records[slowest].elapsed_s ? rank : slowest;
    }
    merged->elapsed_s = records[slowest].elapsed_s;
    put_count(row, "ranks", count);
    put_count(row, "slowest_rank", total_s > 0 ? slowest : UINT64_MAX);
    put_real(row, "imbalance", merged->elapsed_s * (double)count / total_s - 1);
}

static void merge_samples(void *into, const void *from)
{
    gauge_samples_merge(into, from);
}

int ranks_merge(json_t *report, json_t *row, struct gauge_timer *timer,
                struct gauge_samples *samples, const uint64_t *figures, const char *const *names)
{
    struct rank_record own = {"", timer->elapsed_s, timer->user_s, timer->system_s,
                              .ns = samples->ns};
    if (team_size() == 1)
        return 0;
    if (gethostname(own.host, sizeof own.host - 1) && errno != ENAMETOOLONG)
        return fail_errno("cannot name this host");
    for (size_t i = 0; names[i]; i++)
        own.figures[i] = figures[i];
    struct rank_record *records = memory_new(team_rank() ? 1 : team_size(), sizeof own);
    int result = !records || team_gather(&own, sizeof own, records) ||
                         team_merge(samples, sizeof *samples, merge_samples)
                     ? -1
                     : 0;
    if (!result && team_rank() == 0)
        ranks_add(report, row, records, team_size(), names, timer);
    free(records);
    return result;
}

void ranks_print(const json_t *report, const char *fields, FILE *out)
{
    const json_t *ranks = json_object_get(report, "ranks");
    json_auto_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(json_object_get(json_array_get(ranks, 0), "results"));
         i++)
        EACH (rank, ranks) {
            json_t *row = json_copy(json_array_get(json_object_get(rank, "results"), i));
            json_object_set(row, "rank", json_object_get(rank, "rank"));
            json_object_set(row, "host", json_object_get(rank, "host"));
            json_array_append_new(rows, row);
        }
    if (json_array_size(rows))
        fputc('\n', out);
    table_print(rows, NULL, fields, 0, out);
}

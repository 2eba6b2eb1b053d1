#include "report/ranks.h"

#include "report/table.h"

#include <math.h>

/* The rows of one rank, whose entry is made when the first row needs it. */
static json_t *put_rank(json_t *entries, size_t rank, const char *host)
{
    json_t *entry = json_array_get(entries, rank);
    if (!entry)
        entry = add_object(entries);

    put_count(entry, KEY_rank, rank);
    put_text(entry, KEY_host, host);
    return put_array(entry, KEY_results);
}

static void copy_settings(json_t *rank_row, const json_t *row)
{
    for (const struct column *column = columns; column->name; column++)
        if (column_identifies_row(column) && has_value(row, column->key))
            put_value(rank_row, column->key, get_value(row, column->key));
}

void ranks_add(json_t *report, json_t *row, const struct rank_records *ranks,
               const enum key *figure_keys)
{
    if (ranks->count == 0)
        return;

    json_t *entries = put_array(report, KEY_ranks);
    for (size_t rank = 0; rank < ranks->count; rank++) {
        const struct rank_record *record = &ranks->records[rank];
        json_t *rank_row = add_object(put_rank(entries, rank, record->host));

        copy_settings(rank_row, row);
        put_stats(rank_row, &record->ns);
        put_real(rank_row, KEY_elapsed_s, record->elapsed_s > 0 ? record->elapsed_s : NAN);
        for (size_t i = 0; figure_keys[i]; i++)
            put_count(rank_row, figure_keys[i], record->figures[i]);
    }

    put_count(row, KEY_ranks, ranks->count);
    put_count(row, KEY_slowest_rank, ranks->slowest_rank);
    put_real(row, KEY_imbalance, ranks->imbalance);
}

json_t *ranks_latest_row(const json_t *report, size_t rank)
{
    const json_t *entry = json_array_get(get_value(report, KEY_ranks), rank);
    const json_t *rows = get_value(entry, KEY_results);

    return json_array_get(rows, json_array_size(rows) - 1);
}

void ranks_print(const json_t *report, const enum key *fields, FILE *out)
{
    const json_t *entries = get_value(report, KEY_ranks);
    size_t rows_per_rank = json_array_size(get_value(json_array_get(entries, 0), KEY_results));

    /* The ranks of one row of results stand together. */
    json_auto_t *rows = json_array();
    for (size_t i = 0; i < rows_per_rank; i++) {
        EACH (entry, entries) {
            json_auto_t *row = json_copy(json_array_get(get_value(entry, KEY_results), i));

            put_value(row, KEY_rank, get_value(entry, KEY_rank));
            put_value(row, KEY_host, get_value(entry, KEY_host));
            add_value(rows, row);
        }
    }

    if (json_array_size(rows) > 0)
        fputc('\n', out);
    table_print(rows, NULL, fields, ALL_ROWS, out);
}

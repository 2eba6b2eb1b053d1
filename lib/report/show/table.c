/* Rows as a table, aligned for a terminal or as CSV. */
#include "report/show/show.h"

#include <string.h>

#define MAX_PADDED_WIDTH 60 /* one very long name does not widen every row */
#define HEADER_LINES 2      /* the headings, and the rule under them */

struct table {
    struct table_columns columns;
    size_t widths[MAX_TABLE_COLUMNS];
    size_t row_count;
    const char **cells; /* line by line, from the header on */
};

static bool column_is_shown(const json_t *rows, enum key key, enum empty_columns empty)
{
    /* Without rows, a CSV file still has a header. */
    if (json_array_size(rows) == 0)
        return key == KEY_name;

    EACH (row, rows) {
        const json_t *value = get_value(row, key);
        if (value && (empty == KEEP_EMPTY_COLUMNS || !json_is_null(value)))
            return true;
    }
    return false;
}

struct table_columns table_columns(const json_t *rows, const enum key *fields,
                                   enum empty_columns empty)
{
    struct table_columns shown = {0};

    for (; *fields && shown.count < MAX_TABLE_COLUMNS; fields++) {
        const struct column *column = column_of(*fields);
        if (column && column_is_shown(rows, column->key, empty))
            shown.at[shown.count++] = column;
    }
    return shown;
}

/* A row's "estimated" names such columns, joined by commas. */
static bool is_estimate(const json_t *row, const struct column *column)
{
    const char *list = get_text(row, KEY_estimated);

    while (*list) {
        size_t length = strcspn(list, ",");
        if (length == strlen(column->name) && strncmp(list, column->name, length) == 0)
            return has_value(row, column->key);

        list += length;
        list += strspn(list, ",");
    }
    return false;
}

const char *table_cell(const json_t *row, const struct column *column)
{
    const char *text = column_text(column->unit, get_value(row, column->key));
    return is_estimate(row, column) ? text_format("~%s", text) : text;
}

static const char **line_cells(const struct table *table, size_t line)
{
    return &table->cells[line * table->columns.count];
}

static void fill_column(struct table *table, size_t index, const json_t *rows)
{
    static const char rule[MAX_PADDED_WIDTH + 1] =
        "------------------------------------------------------------";
    const struct column *column = table->columns.at[index];
    size_t width = strlen(column->heading);

    for (size_t i = 0; i < table->row_count; i++) {
        const char *cell = table_cell(json_array_get(rows, i), column);

        line_cells(table, HEADER_LINES + i)[index] = cell;
        width = max_u64(width, min_u64(text_width(cell), MAX_PADDED_WIDTH));
    }

    line_cells(table, 0)[index] = column->heading;
    line_cells(table, 1)[index] = rule + MAX_PADDED_WIDTH - width;
    table->widths[index] = width;
}

static void print_line(const struct table *table, size_t line, FILE *out)
{
    const char **cells = line_cells(table, line);

    for (size_t i = 0; i < table->columns.count; i++) {
        enum unit unit = table->columns.at[i]->unit;
        size_t width = text_width(cells[i]);
        int padding = width < table->widths[i] ? (int)(table->widths[i] - width) : 0;
        const char *gap = i > 0 ? "  " : "";
        bool is_last = i + 1 == table->columns.count;

        if (unit == UNIT_TEXT || unit == UNIT_SHAPE)
            fprintf(out, "%s%s%*s", gap, cells[i], is_last ? 0 : padding, "");
        else
            fprintf(out, "%s%*s%s", gap, padding, "", cells[i]);
    }
    fputc('\n', out);
}

void table_print(const json_t *rows, const enum key *chosen, const enum key *usual, size_t limit,
                 FILE *out)
{
    size_t total = json_array_size(rows);
    if (total == 0)
        return;

    ARENA_SCOPE;
    struct table table = {
        .columns = chosen ? table_columns(rows, chosen, KEEP_EMPTY_COLUMNS)
                          : table_columns(rows, usual, DROP_EMPTY_COLUMNS),
        .row_count = limit == ALL_ROWS ? total : min_u64(limit, total),
    };
    size_t lines = HEADER_LINES + table.row_count;
    table.cells = arena_new(arena_current(), lines * table.columns.count, sizeof *table.cells);
    if (!table.cells)
        return;

    for (size_t i = 0; i < table.columns.count; i++)
        fill_column(&table, i, rows);

    for (size_t line = 0; line < lines; line++)
        print_line(&table, line, out);
    if (table.row_count < total)
        fprintf(out, "... and %s more; --format json has them all\n",
                label_count((double)(total - table.row_count)).text);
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

/* Whether a spreadsheet would run such a cell. */
static bool looks_like_formula(const char *text)
{
    char first = text[strspn(text, " ")];
    return first != '\0' && strchr("=+-@", first);
}

static void print_text(const char *text, FILE *out)
{
    bool quoted = strpbrk(text, ",\";") != NULL;

    if (quoted)
        fputc('"', out);
    if (looks_like_formula(text))
        fputc('\'', out);

    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }

    if (quoted)
        fputc('"', out);
}

static void print_value(const struct column *column, const json_t *value, FILE *out)
{
    if (!value || json_is_null(value))
        return;

    if (json_is_integer(value))
        fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        fprintf(out, "%.15g", json_real_value(value));
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "true" : "false", out);
    else
        print_text(column_text(column->unit, value), out);
}

static char separator_after(size_t index, const struct table_columns *shown)
{
    return index + 1 < shown->count ? ',' : '\n';
}

void csv_print(const json_t *rows, const enum key *fields, FILE *out)
{
    struct table_columns shown = table_columns(rows, fields, KEEP_EMPTY_COLUMNS);

    for (size_t i = 0; i < shown.count; i++)
        fprintf(out, "%s%c", shown.at[i]->name, separator_after(i, &shown));

    EACH (row, rows) {
        ARENA_SCOPE;

        for (size_t i = 0; i < shown.count; i++) {
            print_value(shown.at[i], get_value(row, shown.at[i]->key), out);
            fputc(separator_after(i, &shown), out);
        }
    }
}

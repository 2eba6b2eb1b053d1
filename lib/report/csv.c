#include "report/csv.h"

#include "report/table.h"

#include <string.h>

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

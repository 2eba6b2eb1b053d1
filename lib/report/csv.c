#include "report/table.h"

#include <string.h>

static void print_text(const char *text, FILE *out)
{
    bool quoted = strpbrk(text, ",\";");
    if (quoted)
        fputc('"', out);
    /* A spreadsheet would run such a cell as a formula. */
    const char *first = text + strspn(text, " ");
    if (*first && strchr("=+-@", *first))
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
    if (json_is_integer(value))
        fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        fprintf(out, "%.15g", json_real_value(value));
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "true" : "false", out);
    else if (value && !json_is_null(value))
        print_text(column_text(column->unit, value), out);
}

void csv_print(const json_t *rows, const enum key *fields, FILE *out)
{
    const struct column *chosen[MAX_FIELDS];
    size_t count = table_columns(rows, fields, false, chosen);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%s%c", chosen[i]->name, i + 1 < count ? ',' : '\n');
    EACH (row, rows)
        for (size_t i = 0; i < count; i++) {
            print_value(chosen[i], get_value(row, chosen[i]->key), out);
            fputc(i + 1 < count ? ',' : '\n', out);
        }
}

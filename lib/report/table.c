#include "report/table.h"

#include "base/memory.h"

#include <string.h>

#define MAX_PADDED 60 /* one very long name does not widen every row */
#define FINDINGS_SHOWN 12

size_t table_columns(const json_t *rows, const enum key *fields, bool valued,
                     const struct column *chosen[static MAX_FIELDS])
{

    size_t count = 0;
    for (; *fields && count < MAX_FIELDS; fields++) {
        const struct column *column = column_of(*fields);
        bool used = column == columns && !json_array_size(rows);
        for (size_t i = 0; column && !used && i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            used = valued ? has_value(row, *fields) : get_value(row, *fields) != NULL;
        }
        if (used)
            chosen[count++] = column;
    }
    return count;
}

const char *table_cell(const json_t *row, const struct column *column)
{
    const char *text = column_text(column->unit, get_value(row, column->key));
    bool estimate =
        has_value(row, column->key) && column_listed(column->name, get_text(row, KEY_estimated));
    return estimate ? text_format("~%s", text) : text;
}

static void print_line(const char *const *cells, const struct column *const *chosen,
                       const size_t *widths, size_t count, FILE *out)
{
    for (size_t i = 0; i < count; i++) {
        size_t width = text_width(cells[i]);
        int padding = width < widths[i] ? (int)(widths[i] - width) : 0;
        bool left = chosen[i]->unit == UNIT_TEXT || chosen[i]->unit == UNIT_SHAPE;
        fprintf(out, "%s%*s%s%*s", i ? "  " : "", left ? 0 : padding, "", cells[i],
                left && i + 1 < count ? padding : 0, "");
    }
    fputc('\n', out);
}

void table_print(const json_t *rows, const enum key *chosen, const enum key *usual, size_t limit,
                 FILE *out)
{
    static const char rule[MAX_PADDED + 1] =
        "------------------------------------------------------------";
    const struct column *shown[MAX_FIELDS];
    size_t widths[MAX_FIELDS] = {0}, total = json_array_size(rows),
           lines = 2 + (limit ? min_u64(limit, total) : total);
    size_t count = table_columns(rows, chosen ? chosen : usual, !chosen, shown);
    const char **cells = total ? memory_new(lines * count, sizeof *cells) : NULL;
    if (!cells)
        return;
    for (size_t i = 0; i < count; i++) {
        cells[i] = shown[i]->heading;
        widths[i] = strlen(cells[i]);
        for (size_t line = 2; line < lines; line++) {
            cells[line * count + i] = table_cell(json_array_get(rows, line - 2), shown[i]);
            widths[i] =
                max_u64(widths[i], min_u64(MAX_PADDED, text_width(cells[line * count + i])));
        }
        cells[count + i] = rule + MAX_PADDED - widths[i];
    }
    for (size_t line = 0; line < lines; line++)
        print_line(cells + line * count, shown, widths, count, out);
    if (lines - 2 < total)
        fprintf(out, "... and %s more; --format csv or json has them all\n",
                label_count((double)(total + 2 - lines)).text);
    free(cells);
}

void snippet_print(const char *lines, FILE *out)
{
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        fprintf(out, "    %s\n", text_safe(text_format("%.*s", length, lines)));
        lines += length + (lines[length] != '\0');
    }
}

void findings_print(const json_t *report, bool with_fixes, FILE *out)
{
    const json_t *notes = get_value(report, KEY_notes), *findings = get_value(report, KEY_findings);
    if (json_array_size(notes) && json_array_size(report_rows(report)))
        fputc('\n', out);
    EACH (note, notes)
        text_put_folded("", as_text(note), out);
    for (size_t i = 0; i < min_u64(json_array_size(findings), FINDINGS_SHOWN); i++) {
        const json_t *finding = json_array_get(findings, i);
        fprintf(out, "\nFinding: %s", text_safe(get_text(finding, KEY_code)));
        if (has_value(finding, KEY_dataset))
            fprintf(out, " in %s", text_safe(get_text(finding, KEY_dataset)));
        if (has_value(finding, KEY_file))
            fprintf(out, " (%s)", text_safe(get_text(finding, KEY_file)));
        fputc('\n', out);
        text_put_folded("  ", get_text(finding, KEY_message), out);
        if (!with_fixes)
            continue;
        fputs("  Fix:\n", out);
        snippet_print(get_text(finding, KEY_fix), out);
    }
    if (json_array_size(findings) > FINDINGS_SHOWN)
        fprintf(out, "\n... and %zu more findings; --format json has them all\n",
                json_array_size(findings) - FINDINGS_SHOWN);
}

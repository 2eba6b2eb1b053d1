#include "page.h"

#include "report/table.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#define ROWS_SHOWN 200

void html_text(const char *text, FILE *out)
{
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        for (const char *at = text_safe(text_format("%.*s", (int)length, text)); *at; at++) {
            if (strchr("<>&\"'", *at))
                fprintf(out, "&#%d;", *at);
            else
                fputc(*at, out);
        }
        if (text[length])
            fputc('\n', out);
    }
}

void html_element(const char *tag, const char *text, FILE *out)
{
    fprintf(out, "<%s>", tag);
    html_text(text, out);
    fprintf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

json_t *folder_names(const char *folder, const char *suffix)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0) {
        (void)fail_errno("cannot list '%s'", folder);
        return NULL;
    }
    json_t *names = json_array();
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name, *end = strrchr(name, '.');
        if (end && *name != '.' && !strcasecmp(end, suffix))
            json_array_append_new(names, json_string_nocheck(name));
        free(entries[i]);
    }
    free(entries);
    return names;
}

/* As an image, a plot cannot run scripts or clash with the ids of another. */
static int put_image(const char *path, const char *name, FILE *out)
{
    FILE *in = fopen(path, "re");
    if (!in)
        return fail_errno("cannot read '%s'", path);
    fprintf(out, "<img width=\"760\" height=\"480\" alt=\"Plot: ");
    html_text(text_format("%.*s", (int)strcspn(name + 2, "."), name + 2), out);
    fputs("\" src=\"data:image/svg+xml,", out);
    for (int byte; (byte = getc(in)) != EOF;) {
        if (byte < 0x80 && (isalnum(byte) || (byte && strchr(" ,.-=:/'()", byte))))
            fputc(byte, out);
        else
            fprintf(out, "%%%02X", byte);
    }
    fputs("\">\n", out);
    return ferror(in) | fclose(in) ? fail_errno("cannot read '%s'", path) : 0;
}

int html_plots(const char *folder, FILE *out)
{
    json_auto_t *names = folder_names(folder, ".svg");
    fputs("<div class=\"plots\">\n", out);
    EACH (name, names)
        if (put_image(text_format("%s/%s", folder, as_text(name)), as_text(name), out))
            return -1;
    fputs("</div>\n", out);
    return names ? 0 : -1;
}

void html_table(const json_t *rows, const enum key *fields, FILE *out)
{
    const struct column *shown[MAX_FIELDS];
    size_t count = table_columns(rows, fields, true, shown), total = json_array_size(rows);
    if (!total)
        return;
    fputs("<div class=\"scroll\"><table>\n", out);
    for (size_t line = 0; line <= min_u64(total, ROWS_SHOWN); line++) {
        fputs("<tr>", out);
        for (size_t i = 0; i < count; i++)
            html_element(label_format("%s%s", line ? "td" : "th",
                                      shown[i]->unit >= UNIT_COUNT ? " class=\"n\"" : "")
                             .text,
                         line ? table_cell(json_array_get(rows, line - 1), shown[i])
                              : shown[i]->heading,
                         out);
        fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
    if (total > ROWS_SHOWN)
        fprintf(out, "<p>The first %d of %zu rows; the saved result has them all.</p>\n",
                ROWS_SHOWN, total);
}

void html_pairs(const json_t *object, FILE *out)
{
    const char *key;
    json_t *value;
    fputs("<dl>\n", out);
    json_object_foreach ((json_t *)object, key, value) {
        const struct column *column = column_find(key);
        if (json_is_null(value))
            continue;
        html_element("dt", key, out);
        html_element("dd",
                     column_text(column && column->unit == UNIT_SHAPE ? UNIT_SHAPE
                                 : strstr(key, "_bytes")              ? UNIT_BYTES
                                                                      : UNIT_TEXT,
                                 value),
                     out);
    }
    fputs("</dl>\n", out);
}

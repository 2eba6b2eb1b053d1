#include "html.h"

#include "folder.h"
#include "report/show/show.h"
#include "secrets.h"

#include <ctype.h>
#include <string.h>

#define ROWS_SHOWN 200
#define PLOT_PREFIX "x-" /* of each plot's file name */

static void write_escaped(const char *safe, FILE *out)
{
    for (; *safe; safe++) {
        if (strchr("<>&\"'", *safe))
            fprintf(out, "&#%d;", *safe);
        else
            fputc(*safe, out);
    }
}

/* Line by line, since text_safe would spell out the line ends. */
static void write_text(const char *text, FILE *out)
{
    ARENA_SCOPE;

    text = secrets_public_urls(text);
    while (*text) {
        int length = (int)strcspn(text, "\n");
        write_escaped(text_safe(text_format("%.*s", length, text)), out);

        text += length;
        if (*text == '\n')
            fputc(*text++, out);
    }
}

void html_element(const char *tag, const char *text, FILE *out)
{
    int name_length = (int)strcspn(tag, " ");

    fprintf(out, "<%s>", tag);
    write_text(text, out);
    fprintf(out, "</%.*s>\n", name_length, tag);
}

void html_fold(const char *summary, FILE *out)
{
    fputs("<details>", out);
    html_element("summary", summary, out);
}

void html_end_fold(FILE *out)
{
    fputs("</details>\n", out);
}

static void write_headings(const struct table_columns *shown, FILE *out)
{
    fputs("<tr>", out);
    for (size_t i = 0; i < shown->count; i++) {
        const struct column *column = shown->at[i];
        html_element(column_is_number(column) ? "th class=\"n\"" : "th", column->heading, out);
    }
    fputs("</tr>\n", out);
}

static void write_row(const json_t *row, const struct table_columns *shown, FILE *out)
{
    ARENA_SCOPE;

    fputs("<tr>", out);
    for (size_t i = 0; i < shown->count; i++) {
        const struct column *column = shown->at[i];
        html_element(column_is_number(column) ? "td class=\"n\"" : "td", table_cell(row, column),
                     out);
    }
    fputs("</tr>\n", out);
}

void html_table(const json_t *rows, const enum key *fields, FILE *out)
{
    size_t total = json_array_size(rows);
    if (total == 0)
        return;

    struct table_columns shown = table_columns(rows, fields, DROP_EMPTY_COLUMNS);
    fputs("<div class=\"scroll\"><table>\n", out);
    write_headings(&shown, out);
    for (size_t i = 0; i < min_u64(total, ROWS_SHOWN); i++)
        write_row(json_array_get(rows, i), &shown, out);
    fputs("</table></div>\n", out);

    if (total > ROWS_SHOWN)
        fprintf(out, "<p>The first %d of %zu rows; the saved result has them all.</p>\n",
                ROWS_SHOWN, total);
}

/* Most parameters are not columns, so their names have to tell. */
static enum unit unit_of(const char *name)
{
    const struct column *column = column_find(name);
    if (column && column->unit == UNIT_SHAPE)
        return UNIT_SHAPE;

    return strstr(name, "_bytes") ? UNIT_BYTES : UNIT_TEXT;
}

void html_pairs(json_t *object, FILE *out)
{
    ARENA_SCOPE;
    const char *name;
    json_t *value;

    fputs("<dl>\n", out);
    json_object_foreach (object, name, value) {
        if (json_is_null(value))
            continue;

        html_element("dt", name, out);
        html_element("dd", column_text(unit_of(name), value), out);
    }
    fputs("</dl>\n", out);
}

static bool is_plain_in_url(int byte)
{
    if (byte == '\0' || !isascii(byte))
        return false;

    return isalnum(byte) || strchr(" ,.-=:/'()", byte);
}

static void copy_percent_encoded(FILE *in, FILE *out)
{
    for (int byte = getc(in); byte != EOF; byte = getc(in)) {
        if (is_plain_in_url(byte))
            fputc(byte, out);
        else
            fprintf(out, "%%%02X", byte);
    }
}

/* As an image, a plot cannot run scripts or clash with the ids of another. */
static int write_image(const char *folder, const char *name, FILE *out)
{
    ARENA_SCOPE;
    const char *path = text_format("%s/%s", folder, name);
    FILE *in = fopen(path, "re");
    if (!in)
        return fail_errno("cannot read '%s'", path);

    const char *figure = name + strlen(PLOT_PREFIX);
    fputs("<img width=\"760\" height=\"480\" alt=\"Plot: ", out);
    write_text(text_format("%.*s", (int)strcspn(figure, "."), figure), out);
    fputs("\" src=\"data:image/svg+xml,", out);
    copy_percent_encoded(in, out);
    fputs("\">\n", out);

    bool cut_short = ferror(in);
    if (fclose(in) || cut_short)
        return fail_errno("cannot read '%s'", path);
    return 0;
}

static int write_images(const char *folder, const struct names *files, FILE *out)
{
    fputs("<div class=\"plots\">\n", out);
    for (size_t i = 0; i < files->count; i++)
        if (write_image(folder, files->texts[i], out))
            return -1;

    fputs("</div>\n", out);
    return 0;
}

int html_plots(const char *folder, FILE *out)
{
    struct names files = {0};

    int result = folder_list(folder, ".svg", &files);
    if (result == 0)
        result = write_images(folder, &files, out);

    names_free(&files);
    return result;
}

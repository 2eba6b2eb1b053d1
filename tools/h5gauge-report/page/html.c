#include "h5gauge-report/page/internal.h"

#include <ctype.h>
#include <string.h>

#define ROWS_SHOWN 200
#define PLOT_PREFIX "x-" /* of each plot's file name */

#define TITLE_START "<title>h5gauge"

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

int html_plots(const char *folder, FILE *out)
{
    AUTO(names_free) struct names files = {0};
    if (folder_list(folder, ".svg", &files))
        return -1;

    fputs("<div class=\"plots\">\n", out);
    for (size_t i = 0; i < files.count; i++)
        if (write_image(folder, files.texts[i], out))
            return -1;

    fputs("</div>\n", out);
    return 0;
}

static const char head[] =
    "<!DOCTYPE html>\n"
    "<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n";

static const char text_style[] =
    "body { font: 16px/1.5 system-ui, sans-serif; color: #1b1f23; background: #fff;\n"
    "  max-width: 68rem; margin: 0 auto; padding: 1rem; overflow-wrap: anywhere }\n"
    "h1 { margin: .2rem 0; font-size: 1.6rem }\n"
    "h2 { border-bottom: 2px solid #0072b2; margin: 2rem 0 .8rem; font-size: 1.25rem }\n"
    "h3 { margin: 1.2rem 0 .3rem; font-size: 1.05rem }\n"
    "p { margin: .4rem 0 }\n"
    "ul { margin: .3rem 0; padding-left: 1.2rem }\n"
    "h3 small, .set, .quiet, dt { color: #57606a; font-weight: normal }\n"
    "nav a { margin-right: 1rem; color: #0072b2; display: inline-block }\n"
    ".warning { color: #8a4b00 }\n"
    "details { margin: .4rem 0 }\n"
    "summary { cursor: pointer; color: #0072b2 }\n"
    "pre { background: #f6f8fa; padding: .6rem; margin: .4rem 0; font-size: .82rem }\n"
    "pre, .scroll { overflow-x: auto }\n"
    "table { border-collapse: collapse; font-size: .85rem; white-space: nowrap; margin: .5rem 0;\n"
    "  font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .15rem .6rem; text-align: left }\n"
    ".n { text-align: right }\n"
    "tr:nth-child(even) { background: #f6f8fa }\n"
    "dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem; font-size: .85rem }\n"
    "dd { margin: 0 }\n";

/* The colours are Okabe and Ito's, which the colour-blind can tell apart. */
static const char layout_style[] =
    ".verdict { background: #eef6fb; border-left: .4rem solid #0072b2; padding: .6rem 1rem;\n"
    "  margin: 1rem 0 }\n"
    ".verdict h2 { border: 0; margin: 0; font-size: 1.4rem }\n"
    ".sets, .plots, .limits { display: grid; gap: 1rem }\n"
    ".sets { grid-template-columns: repeat(auto-fit, minmax(min(100%, 28rem), 1fr)) }\n"
    ".plots { grid-template-columns: repeat(auto-fill, minmax(min(100%, 28rem), 1fr)) }\n"
    ".limits { grid-template-columns: repeat(auto-fit, minmax(min(100%, 14rem), 1fr)) }\n"
    ".sets > div { min-width: 0 }\n"
    ".set { font-size: .85rem; border-bottom: 1px solid #d0d7de }\n"
    "img { width: 100%; height: auto }\n"
    ".limits > div { border: 1px solid #d0d7de; padding: .5rem .8rem; font-size: .9rem }\n"
    ".limits > .limit { border: 3px solid #0072b2; background: #eef6fb }\n"
    ".limits h3 { margin: 0 }\n"
    ".finding { border-left: .25rem solid #d55e00; padding-left: .8rem }\n"
    ".finding pre { white-space: pre-wrap }\n"
    ".bar { margin: .5rem 0 }\n"
    ".bar div { display: flex; justify-content: space-between; gap: 1rem; font-size: .9rem }\n"
    ".bar b { white-space: nowrap }\n"
    ".bar svg { display: block; width: 100%; height: .7rem }\n"
    ".run svg { height: 2.2rem }\n"
    ".legend { display: flex; flex-wrap: wrap; gap: 0 1.2rem; list-style: none; padding: 0;\n"
    "  font-size: .9rem }\n"
    ".legend svg { width: .8rem; height: .8rem; margin-right: .3rem }\n"
    ".group { fill: #56b4e9 } .dataset { fill: #0072b2 }\n"
    ".io_s { fill: #0072b2 } .filters_s { fill: #e69f00 } .metadata_s { fill: #009e73 }\n"
    ".library_s { fill: #cc79a7 } .program_s { fill: #b8bec4 } .hdf5_s { fill: #57606a }\n"
    ".wrapper_s { fill: #56b4e9 }\n";

void frame_begin(const char *title, FILE *out)
{
    fputs(head, out);
    html_element("title", title, out);
    fprintf(out, "<style>\n%s%s</style></head><body>\n", text_style, layout_style);
}

void frame_end(FILE *out)
{
    fputs("</body></html>\n", out);
}

bool frame_is_in_file(const char *path)
{
    char start[2 * sizeof head];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;

    size_t length = fread(start, 1, sizeof start, file);
    return fclose(file) == 0 && memmem(start, length, TITLE_START, strlen(TITLE_START));
}

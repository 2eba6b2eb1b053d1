#include "report/document/document.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_SAVED_BYTES GIB
#define SAVED_JSON_FLAGS (JSON_INDENT(1) | JSON_REAL_PRECISION(15))

static void add_narrowed_row(json_t *rows, const json_t *row, const enum key *fields)
{
    json_t *narrowed = add_object(rows);

    for (const struct column *column = columns; column->name; column++) {
        json_t *value = get_value(row, column->key);
        if (value && (column_identifies_row(column) || keys_contain(fields, column->key)))
            put_value(narrowed, column->key, value);
    }
}

/* JSON text on its way to a place so deep in the document. */
struct nested_text {
    FILE *out;
    int depth;
};

static int put_nested(const char *text, size_t length, void *context)
{
    const struct nested_text *nested = context;

    for (const char *end = text + length; text < end;) {
        const char *line_end = memchr(text, '\n', (size_t)(end - text));
        const char *next = line_end ? line_end + 1 : end;

        fwrite(text, 1, (size_t)(next - text), nested->out);
        for (int level = 0; line_end && level < nested->depth; level++)
            putc(' ', nested->out);
        text = next;
    }
    return ferror(nested->out) ? -1 : 0;
}

static int print_value(const json_t *value, int depth, FILE *out)
{
    return json_dump_callback(value, put_nested, &(struct nested_text){out, depth},
                              SAVED_JSON_FLAGS | JSON_ENCODE_ANY);
}

/* As Jansson would print them if they were objects. There must be at least one. */
static int print_packed_rows(const json_t *rows, FILE *out)
{
    const char *separator = "[";

    EACH (row, rows) {
        fprintf(out, "%s\n  ", separator);
        if (put_nested(json_string_value(row), json_string_length(row),
                       &(struct nested_text){out, 2}))
            return -1;
        separator = ",";
    }
    return fputs("\n ]", out) == EOF ? -1 : 0;
}

static int print_members(json_t *report, FILE *out)
{
    const json_t *datasets = get_value(report, KEY_datasets);
    const char *separator = "{";
    const char *name;
    json_t *value;

    json_object_foreach (report, name, value) {
        json_auto_t *key = json_string(name);
        if (fprintf(out, "%s\n ", separator) < 0 || print_value(key, 1, out) ||
            fputs(": ", out) < 0)
            return -1;

        bool is_packed = value == datasets && json_is_string(json_array_get(value, 0));
        if (is_packed ? print_packed_rows(value, out) : print_value(value, 1, out))
            return -1;
        separator = ",";
    }
    return fputs("\n}\n", out) == EOF ? -1 : 0;
}

int saved_print(const json_t *report, const enum key *fields, FILE *out)
{
    json_auto_t *copy = json_copy((json_t *)report); /* shallow, and leaves `report` as it is */

    if (fields) {
        json_auto_t *rows = json_array();
        EACH (row, report_rows(report))
            add_narrowed_row(rows, row, fields);
        put_value(copy, KEY_results, rows);
    }

    return copy ? print_members(copy, out) : -1;
}

static int check_size(FILE *file, const char *path)
{
    struct stat status;

    if (fstat(fileno(file), &status))
        return fail_errno("cannot read '%s'", path);
    if ((uint64_t)status.st_size > MAX_SAVED_BYTES)
        return fail("'%s' is over 1 GiB, too large for a saved result", path);
    return 0;
}

/* Skips UTF-8's byte-order mark, which editors add. Gives the byte that comes next, or EOF. */
static int peek_first_byte(FILE *file)
{
    int first = fgetc(file);
    if (first == 0xef && fgetc(file) == 0xbb && fgetc(file) == 0xbf)
        first = fgetc(file);

    ungetc(first, file);
    return first;
}

static bool starts_utf16_mark(int byte)
{
    return byte == 0xff || byte == 0xfe;
}

static int fail_to_parse(FILE *file, const char *path, int first_byte, const json_error_t *error)
{
    if (ferror(file))
        return fail_errno("cannot read '%s'", path);
    if (first_byte == EOF)
        return fail("'%s' is empty: it was truncated or never written", path);
    if (starts_utf16_mark(first_byte))
        return fail("'%s' is not UTF-8 text (UTF-16?); save it as UTF-8", path);
    if (feof(file) && first_byte == '{')
        return fail("'%s' is truncated: it ends at line %d, before the result does", path,
                    error->line);

    return fail("'%s' is not a saved result: invalid JSON at line %d: %s", path, error->line,
                error->text);
}

static json_t *parse_file(FILE *file, const char *path)
{
    if (check_size(file, path))
        return NULL;

    int first_byte = peek_first_byte(file);
    json_error_t error;
    json_t *report = json_loadf(file, JSON_REJECT_DUPLICATES, &error);
    if (!report)
        (void)fail_to_parse(file, path, first_byte, &error);
    return report;
}

static int check_row(const json_t *row, const char *path)
{
    if (!json_is_string(get_value(row, KEY_name)))
        return fail("'%s' is damaged: a row has no name", path);

    for (const struct column *column = columns; column->name; column++) {
        if (!column_is_number(column))
            continue;

        const json_t *value = get_value(row, column->key);
        if (value && !json_is_null(value) && !json_is_number(value))
            return fail("'%s' is damaged: %s of '%s' is not a number", path, column->name,
                        get_text(row, KEY_name));
    }
    return 0;
}

static int check_rows(const json_t *rows, const char *path)
{
    EACH (row, rows)
        if (check_row(row, path))
            return -1;

    return 0;
}

int saved_check(const json_t *report, const char *path, const char *tool)
{
    double schema = get_real(report, KEY_schema);

    if (isnan(schema) || schema < 1 || has_text(report, KEY_tool, ""))
        return fail("'%s' is not an h5gauge result: it has no schema number or tool", path);
    if (schema > REPORT_SCHEMA)
        return fail(
            "'%s' has schema %g, newer than the %d that this version reads; upgrade h5gauge", path,
            schema, REPORT_SCHEMA);
    if (tool && !has_text(report, KEY_tool, tool))
        return fail("'%s' was saved by another tool: %s, not %s", path, get_text(report, KEY_tool),
                    tool);

    if (!json_is_array(report_rows(report)) || !json_is_object(report_parameters(report)) ||
        !json_is_object(report_environment(report)))
        return fail("'%s' is damaged: it lacks results, parameters or environment", path);

    if (check_rows(report_rows(report), path))
        return -1;
    return check_rows(get_value(report, KEY_datasets), path);
}

json_t *saved_parse(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        (void)fail_errno("cannot open '%s'", path);
        return NULL;
    }

    json_auto_t *document = parse_file(file, path);
    if (fclose(file))
        (void)fail_errno("cannot read '%s'", path);
    return error_status() ? NULL : json_incref(document);
}

json_t *saved_read(const char *path, const char *tool)
{
    json_auto_t *report = saved_parse(path);
    if (!report || saved_check(report, path, tool))
        return NULL;

    /* A comparison belongs to the run that asked for it. */
    json_object_del(report, key_name(KEY_comparison));
    return json_incref(report);
}

void packed_rows_add(json_t *rows, const json_t *row)
{
    char *text = json_dumps(row, SAVED_JSON_FLAGS);

    if (!text || json_array_append_new(rows, json_string_nocheck(text)))
        error_out_of_memory();
    json_memory_free(text);
}

json_t *packed_rows_open(const json_t *rows, size_t count)
{
    json_t *opened = json_array();

    EACH (row, rows) {
        if (json_array_size(opened) >= count || !json_is_string(row))
            add_value(opened, row);
        else if (json_array_append_new(opened, json_loads(json_string_value(row), 0, NULL)))
            error_out_of_memory();
    }
    return opened;
}

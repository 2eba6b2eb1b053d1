#include "report/saved.h"

#include "report/columns.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

static json_t *narrowed(const json_t *row, const enum key *fields)
{
    json_t *kept = json_object();
    for (const struct column *column = columns; column->name; column++)
        if (get_value(row, column->key) &&
            (column_identifies_row(column) || keys_contain(fields, column->key)))
            put_value(kept, column->key, get_value(row, column->key));
    return kept;
}

int saved_print(const json_t *report, const enum key *fields, FILE *out)
{
    json_auto_t *copy = json_copy((json_t *)report);
    if (fields) {
        json_object_set_new(copy, key_name(KEY_results), json_array());
        EACH (row, report_rows(report))
            json_array_append_new(report_rows(copy), narrowed(row, fields));
    }
    return json_dumpf(copy, out, JSON_INDENT(1) | JSON_REAL_PRECISION(15)) ||
                   fputc('\n', out) == EOF
               ? -1
               : 0;
}

static json_t *parse(FILE *file, const char *path)
{
    struct stat status;
    json_error_t error;
    if (fstat(fileno(file), &status)) {
        (void)fail_errno("cannot read '%s'", path);
        return NULL;
    }
    if ((uint64_t)status.st_size > MAX_SAVED_BYTES) {
        (void)fail("'%s' is over 1 GiB, too large for a saved result", path);
        return NULL;
    }
    int first = fgetc(file);
    if (first == 0xef && fgetc(file) == 0xbb && fgetc(file) == 0xbf)
        first = fgetc(file); /* a byte-order mark */
    ungetc(first, file);
    json_t *report = json_loadf(file, JSON_REJECT_DUPLICATES, &error);
    if (report)
        return report;
    if (ferror(file))
        (void)fail_errno("cannot read '%s'", path);
    else if (first == EOF)
        (void)fail("'%s' is empty: it was truncated or never written", path);
    else if (first == 0xff || first == 0xfe)
        (void)fail("'%s' is not UTF-8 text (UTF-16?); save it as UTF-8", path);
    else if (feof(file) && first == '{')
        (void)fail("'%s' is truncated: it ends at line %d, before the result does", path,
                   error.line);
    else
        (void)fail("'%s' is not a saved result: invalid JSON at line %d: %s", path, error.line,
                   error.text);
    return NULL;
}

static int check_rows(const json_t *rows, const char *path)
{
    EACH (row, rows) {
        if (!json_is_string(get_value(row, KEY_name)))
            return fail("'%s' is damaged: a row has no name", path);
        for (const struct column *column = columns; column->name; column++)
            if (column->unit >= UNIT_COUNT && has_value(row, column->key) &&
                isnan(get_real(row, column->key)))
                return fail("'%s' is damaged: %s of '%s' is not a number", path, column->name,
                            get_text(row, KEY_name));
    }
    return 0;
}

static int check(const json_t *report, const char *path, const char *tool)
{
    double schema = get_real(report, KEY_schema);
    if (!(schema >= 1) || !*get_text(report, KEY_tool))
        return fail("'%s' is not an h5gauge result: it has no schema number or tool", path);
    if (schema > REPORT_SCHEMA)
        return fail(
            "'%s' has schema %g, newer than the %d that this version reads; upgrade h5gauge", path,
            schema, REPORT_SCHEMA);
    if (tool && strcmp(get_text(report, KEY_tool), tool) != 0)
        return fail("'%s' was saved by another tool: %s, not %s", path, get_text(report, KEY_tool),
                    tool);
    if (!json_is_array(report_rows(report)) || !json_is_object(report_parameters(report)) ||
        !json_is_object(report_environment(report)))
        return fail("'%s' is damaged: it lacks results, parameters or environment", path);
    return check_rows(report_rows(report), path) ||
                   check_rows(get_value(report, KEY_datasets), path)
               ? -1
               : 0;
}

json_t *saved_read(const char *path, const char *tool)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        (void)fail_errno("cannot open '%s'", path);
        return NULL;
    }
    json_auto_t *report = parse(file, path);
    if (fclose(file))
        (void)fail_errno("cannot read '%s'", path);
    if (!report || error_status() || check(report, path, tool))
        return NULL;
    json_object_del(report, key_name(KEY_comparison));
    return json_incref(report);
}

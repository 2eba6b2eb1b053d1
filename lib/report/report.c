#include "report/report.h"

#include "app/values.h"
#include "base/memory.h"
#include "base/system.h"
#include "dataset/h5.h"

#include <math.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static void *allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory)
        error_out_of_memory();
    return memory;
}

void report_start(void)
{
    json_set_alloc_funcs(allocate, free);
}

static int describe_machine(json_t *environment, const char *dir)
{
    struct utsname system;
    if (uname(&system))
        return fail_errno("cannot name the kernel");
    put_text(environment, "hdf5", h5_version());
    put_text(environment, "kernel", text_format("%s %s", system.sysname, system.release));
    put_text(environment, "machine", system.machine);
    put_text(environment, "cpu", system_field("/proc/cpuinfo", "model name"));
    put_count(environment, "cpus", (uint64_t)sysconf(_SC_NPROCESSORS_ONLN));
    put_count(environment, "memory_bytes",
              (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize());
    put_text(environment, "file_system", system_file_system(dir));
    put_text(environment, "compiler", __VERSION__);
    return 0;
}

json_t *report_new(const char *tool, const char *dir)
{
    char date[32];
    struct tm utc;
    json_t *report = json_object();
    bool dated =
        gmtime_r(&(time_t){time(NULL)}, &utc) && strftime(date, sizeof date, "%FT%TZ", &utc);
    put_count(report, "schema", REPORT_SCHEMA);
    put_text(report, "tool", tool);
    put_text(report, "version", H5GAUGE_VERSION);
    put_text(report, "date", dated ? date : NULL);
    (void)describe_machine(put_object(report, "environment"), dir);
    put_object(report, "parameters");
    put_array(report, "results");
    put_array(report, "findings");
    put_array(report, "warnings");
    put_array(report, "notes");
    if (!error_status())
        return report;
    json_decref(report);
    return NULL;
}

json_t *report_rows(const json_t *report)
{
    return json_object_get(report, "results");
}

json_t *report_parameters(const json_t *report)
{
    return json_object_get(report, "parameters");
}

json_t *report_environment(const json_t *report)
{
    return json_object_get(report, "environment");
}

json_t *report_add_row(json_t *report, const char *name)
{
    json_t *row = add_object(report_rows(report));
    put_text(row, "name", name);
    return row;
}

json_t *report_add_finding(json_t *report, const char *code, const char *dataset,
                           const char *message, const char *fix)
{
    json_t *finding = add_object(put_array(report, "findings"));
    put_text(finding, "code", code);
    put_text(finding, "dataset", dataset);
    put_text(finding, "message", message);
    put_text(finding, "fix", fix);
    return finding;
}

static void add_once(json_t *lines, const char *message)
{
    message = text_valid(message);
    /* Repeats come close together; looking at all would be quadratic in a badly damaged file. */
    for (size_t i = json_array_size(lines), seen = 0; i-- > 0 && seen < 64; seen++)
        if (!strcmp(as_text(json_array_get(lines, i)), message))
            return;
    json_array_append_new(lines, json_string(message));
}

void report_warn(json_t *report, const char *message)
{
    add_once(put_array(report, "warnings"), message);
}

void report_note(json_t *report, const char *message)
{
    add_once(put_array(report, "notes"), message);
}

void report_complete(json_t *report, const char *fields)
{
    char field[MAX_ITEM];
    const json_t *rows = report_rows(report);
    while (fields) {
        bool used = false;
        next_item(&fields, ",", field);
        for (size_t i = 0; !used && i < json_array_size(rows); i++)
            used = json_object_get(json_array_get(rows, i), field);
        EACH (row, used ? rows : NULL)
            if (!json_object_get(row, field))
                json_object_set_new_nocheck(row, field, json_null());
    }
}

struct sorted {
    json_t *row;
    const json_t *value;
    size_t place;
};

static int compare_values(const json_t *a, const json_t *b)
{
    if (json_is_string(a))
        return strcmp(as_text(a), as_text(b));
    for (size_t i = 0; i < json_array_size(a); i++) {
        double x = json_number_value(json_array_get(a, i)),
               y = json_number_value(json_array_get(b, i));
        if (x != y)
            return x < y ? -1 : 1;
    }
    double x = json_number_value(a) + json_is_true(a), y = json_number_value(b) + json_is_true(b);
    return (x > y) - (x < y);
}

static int compare_rows(const void *left, const void *right, void *descending)
{
    const struct sorted *a = left, *b = right;
    int order = !a->value || !b->value ? !a->value - !b->value
                : *(bool *)descending  ? compare_values(b->value, a->value)
                                       : compare_values(a->value, b->value);
    return order ? order : a->place < b->place ? -1 : 1;
}

void rows_sort(json_t *rows, const char *sort)
{
    size_t count = json_array_size(rows);
    struct sorted *sorted = *sort ? memory_new(count, sizeof *sorted) : NULL;
    if (!sorted)
        return;
    for (size_t i = 0; i < count; i++) {
        json_t *row = json_incref(json_array_get(rows, i)), *value = json_object_get(row, sort + 1);
        sorted[i] = (struct sorted){row, json_is_null(value) ? NULL : value, i};
    }
    qsort_r(sorted, count, sizeof *sorted, compare_rows, &(bool){*sort == '-'});
    for (size_t i = 0; i < count; i++)
        json_array_set_new(rows, i, sorted[i].row);
    free(sorted);
}

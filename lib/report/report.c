#include "report/report.h"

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
    put_text(environment, KEY_hdf5, h5_version());
    put_text(environment, KEY_kernel, text_format("%s %s", system.sysname, system.release));
    put_text(environment, KEY_machine, system.machine);
    put_text(environment, KEY_cpu, system_field("/proc/cpuinfo", "model name"));
    put_count(environment, KEY_cpus, (uint64_t)sysconf(_SC_NPROCESSORS_ONLN));
    put_count(environment, KEY_memory_bytes,
              (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize());
    put_text(environment, KEY_file_system, system_file_system(dir));
    put_text(environment, KEY_compiler, __VERSION__);
    return 0;
}

json_t *report_new(const char *tool, const char *dir)
{
    char date[32];
    struct tm utc;
    json_t *report = json_object();
    bool dated =
        gmtime_r(&(time_t){time(NULL)}, &utc) && strftime(date, sizeof date, "%FT%TZ", &utc);
    put_count(report, KEY_schema, REPORT_SCHEMA);
    put_text(report, KEY_tool, tool);
    put_text(report, KEY_version, H5GAUGE_VERSION);
    put_text(report, KEY_date, dated ? date : NULL);
    (void)describe_machine(put_object(report, KEY_environment), dir);
    put_object(report, KEY_parameters);
    put_array(report, KEY_results);
    put_array(report, KEY_findings);
    put_array(report, KEY_warnings);
    put_array(report, KEY_notes);
    if (!error_status())
        return report;
    json_decref(report);
    return NULL;
}

json_t *report_rows(const json_t *report)
{
    return get_value(report, KEY_results);
}

json_t *report_parameters(const json_t *report)
{
    return get_value(report, KEY_parameters);
}

json_t *report_environment(const json_t *report)
{
    return get_value(report, KEY_environment);
}

json_t *report_add_row(json_t *report, const char *name)
{
    json_t *row = add_object(report_rows(report));
    put_text(row, KEY_name, name);
    return row;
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
    add_once(put_array(report, KEY_warnings), message);
}

void report_note(json_t *report, const char *message)
{
    add_once(put_array(report, KEY_notes), message);
}

void report_add_messages(json_t *report, const struct messages *messages)
{
    for (size_t i = 0; i < messages->notes.count; i++)
        report_note(report, messages->notes.texts[i]);
    for (size_t i = 0; i < messages->warnings.count; i++)
        report_warn(report, messages->warnings.texts[i]);
}

void report_complete(json_t *report, const enum key *fields)
{

    const json_t *rows = report_rows(report);
    for (; *fields; fields++) {
        bool used = false;
        const char *field = key_name(*fields);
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

void rows_sort(json_t *rows, enum key key, enum sort_direction direction)
{
    size_t count = json_array_size(rows);
    struct sorted *sorted = memory_new(count, sizeof *sorted);
    if (!sorted)
        return;
    for (size_t i = 0; i < count; i++) {
        json_t *row = json_incref(json_array_get(rows, i)), *value = get_value(row, key);
        sorted[i] = (struct sorted){row, json_is_null(value) ? NULL : value, i};
    }
    qsort_r(sorted, count, sizeof *sorted, compare_rows, &(bool){direction == DESCENDING});
    for (size_t i = 0; i < count; i++)
        json_array_set_new(rows, i, sorted[i].row);
    free(sorted);
}

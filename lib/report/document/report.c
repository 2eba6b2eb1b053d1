#include "report/document/document.h"

#include "base/memory.h"
#include "base/system.h"
#include "hdf5/h5.h"
#include "team/rank_records.h"

#include <math.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* Repeats of a message come close together. Looking at all would be quadratic in a badly damaged
 * file. */
#define RECENT_MESSAGES 64

static void put_date(json_t *report)
{
    time_t now = time(NULL);
    struct tm utc;
    char date[sizeof "2000-01-01T00:00:00Z"];

    if (gmtime_r(&now, &utc) && strftime(date, sizeof date, "%FT%TZ", &utc) > 0)
        put_text(report, KEY_date, date);
    else
        put_null(report, KEY_date);
}

static int put_environment(json_t *report, const char *dir)
{
    struct utsname system;
    if (uname(&system))
        return fail_errno("cannot name the kernel");

    json_t *environment = put_object(report, KEY_environment);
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
    ARENA_SCOPE;
    json_auto_t *report = json_object();

    put_count(report, KEY_schema, REPORT_SCHEMA);
    put_text(report, KEY_tool, tool);
    put_text(report, KEY_version, H5GAUGE_VERSION);
    put_date(report);
    if (put_environment(report, dir))
        return NULL;

    put_object(report, KEY_parameters);
    put_array(report, KEY_results);
    put_array(report, KEY_findings);
    put_array(report, KEY_warnings);
    put_array(report, KEY_notes);
    return error_status() ? NULL : json_incref(report);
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
    ARENA_SCOPE;
    const char *valid = text_valid(message);
    size_t count = json_array_size(lines);

    for (size_t back = 1; back <= min_u64(count, RECENT_MESSAGES); back++)
        if (strcmp(as_text(json_array_get(lines, count - back)), valid) == 0)
            return;

    add_text(lines, valid);
}

void report_warn(json_t *report, const char *message)
{
    add_once(put_array(report, KEY_warnings), message);
}

void report_note(json_t *report, const char *message)
{
    add_once(put_array(report, KEY_notes), message);
}

bool report_warns_of_noise(const json_t *report)
{
    return json_array_size(get_value(report, KEY_noise_warnings)) > 0;
}

void report_add_messages(json_t *report, const struct messages *messages)
{
    for (size_t i = 0; i < messages->notes.count; i++)
        report_note(report, messages->notes.texts[i]);

    for (size_t i = 0; i < messages->warnings.count; i++)
        report_warn(report, messages->warnings.texts[i]);

    for (size_t i = 0; i < messages->noise.count; i++)
        add_once(put_array(report, KEY_noise_warnings), messages->noise.texts[i]);
}

static bool some_row_has(const json_t *rows, enum key key)
{
    EACH (row, rows)
        if (get_value(row, key))
            return true;

    return false;
}

void report_complete(json_t *report, const enum key *fields)
{
    const json_t *rows = report_rows(report);

    for (; *fields; fields++) {
        if (!some_row_has(rows, *fields))
            continue;

        EACH (row, rows)
            if (!get_value(row, *fields))
                put_null(row, *fields);
    }
}

/* The rows of one rank, whose entry is made when the first row needs it. */
static json_t *put_rank(json_t *entries, size_t rank, const char *host)
{
    json_t *entry = json_array_get(entries, rank);
    if (!entry)
        entry = add_object(entries);

    put_count(entry, KEY_rank, rank);
    put_text(entry, KEY_host, host);
    return put_array(entry, KEY_results);
}

static void copy_settings(json_t *rank_row, const json_t *row)
{
    for (const struct column *column = columns; column->name; column++)
        if (column_identifies_row(column) && has_value(row, column->key))
            put_value(rank_row, column->key, get_value(row, column->key));
}

void ranks_add(json_t *report, json_t *row, const struct rank_records *ranks,
               const enum key *figure_keys)
{
    if (ranks->count == 0)
        return;

    json_t *entries = put_array(report, KEY_ranks);
    for (size_t rank = 0; rank < ranks->count; rank++) {
        const struct rank_record *record = &ranks->records[rank];
        json_t *rank_row = add_object(put_rank(entries, rank, record->host));

        copy_settings(rank_row, row);
        put_stats(rank_row, &record->ns);
        put_real(rank_row, KEY_elapsed_s, record->elapsed_s > 0 ? record->elapsed_s : NAN);
        for (size_t i = 0; figure_keys[i]; i++)
            put_count(rank_row, figure_keys[i], record->figures[i]);
    }

    put_count(row, KEY_ranks, ranks->count);
    put_count(row, KEY_slowest_rank, ranks->slowest_rank);
    put_real(row, KEY_imbalance, ranks->imbalance);
}

json_t *ranks_latest_row(const json_t *report, size_t rank)
{
    const json_t *entry = json_array_get(get_value(report, KEY_ranks), rank);
    const json_t *rows = get_value(entry, KEY_results);

    return json_array_get(rows, json_array_size(rows) - 1);
}

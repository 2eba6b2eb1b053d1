#include "iopipe/measure/internal.h"

#include "app/progress.h"
#include "base/memory.h"

#include <math.h>

struct device_test {
    const struct workload *workload;
    struct data_file files[FILE_KINDS]; /* that of FILE_NONE is never created */
    struct device_results *results;
    struct messages *messages;
};

/* The rows of one operation and request size. They take turns, run by run, so that whatever else
 * the machine does slows them alike. */
struct row_group {
    struct device_row *rows;
    size_t count;
};

static int open_rows(struct device_test *test, const struct row_group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        struct device_row *row = &group->rows[i];

        bool lacks_file = job_has_file(&row->job) && !row->file->path;
        if (lacks_file && data_file_create(row->file, test->workload, &test->results->arena))
            return -1;
        if (device_row_open(row))
            return -1;
    }
    return 0;
}

static int run_row(struct device_row *row, uint64_t round)
{
    ARENA_SCOPE;
    const struct job *job = &row->job;
    const struct workload *workload = job->workload;

    step_begin("%s, %s requests, depth %u, run %zu", job_name(job),
               label_bytes((double)job->request_bytes).text, job->depth, round + 1);
    progress_show(workload->time_s > 0 ? row->totals.elapsed_s / workload->time_s
                                       : (double)round / (double)workload->runs);
    return step_end(device_row_run(row));
}

static const struct device_row *find_raw_row(const struct row_group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->rows[i].job.engine == &engine_posix)
            return &group->rows[i];
    return NULL;
}

/* Pairs each row's latest run with the raw row's. */
static int add_ratios(const struct row_group *group)
{
    const struct device_row *raw = find_raw_row(group);
    if (!raw)
        return 0;

    for (size_t i = 0; i < group->count; i++) {
        struct device_row *row = &group->rows[i];
        if (row == raw || !job_has_file(&row->job))
            continue;

        if (run_values_add(&row->ratios, row->latest_bytes_per_s / raw->latest_bytes_per_s))
            return -1;
    }
    return 0;
}

/* Gives a run to each row that wants one. Every other round goes backwards, so that no row gains
 * from its place. */
static int run_round(const struct row_group *group, uint64_t round)
{
    for (size_t i = 0; i < group->count; i++) {
        struct device_row *row = &group->rows[round % 2 ? group->count - 1 - i : i];

        row->latest_bytes_per_s = NAN;
        if (device_row_wants_run(row) && run_row(row, round))
            return -1;
    }
    return add_ratios(group);
}

static bool wants_round(const struct row_group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (device_row_wants_run(&group->rows[i]))
            return true;
    return false;
}

static int add_result(struct device_test *test, struct device_row *row)
{
    struct device_results *results = test->results;

    if (memory_reserve(&results->rows, &results->capacity, results->count + 1,
                       sizeof *results->rows))
        return -1;

    struct device_result *result = &results->rows[results->count++];
    return device_result_of(row, &results->arena, result, test->messages);
}

static int measure_rows(struct device_test *test, const struct row_group *group)
{
    if (open_rows(test, group))
        return -1;

    for (uint64_t round = 0; wants_round(group); round++)
        if (run_round(group, round))
            return -1;

    for (size_t i = 0; i < group->count; i++) {
        /* An engine's teardown can record a failure. */
        runner_close(&group->rows[i].runner);
        if (error_status())
            return -1;
        if (add_result(test, &group->rows[i]))
            return -1;
    }
    return 0;
}

static int measure_group(struct device_test *test, bool writing, uint64_t request_bytes)
{
    ARENA_SCOPE;

    struct jobs jobs;
    if (jobs_list(test->workload, writing, request_bytes, &jobs))
        return -1;

    struct row_group group = {
        .rows = arena_new(arena_current(), jobs.count, sizeof(struct device_row)),
        .count = jobs.count,
    };
    if (!group.rows)
        return -1;
    for (size_t i = 0; i < group.count; i++) {
        group.rows[i].job = jobs.items[i];
        group.rows[i].file = &test->files[jobs.items[i].engine->file_kind];
    }

    int result = measure_rows(test, &group);

    for (size_t i = 0; i < group.count; i++)
        device_row_free(&group.rows[i]);
    return result;
}

static int measure_operation(struct device_test *test, bool writing)
{
    const struct sweep *sizes = &test->workload->request_sizes;

    for (size_t i = 0; i < sizes->count; i++)
        if (measure_group(test, writing, (uint64_t)sizes->values[i].number))
            return -1;
    return 0;
}

int device_measure(const struct workload *workload, struct device_results *results,
                   struct messages *messages)
{
    *results = (struct device_results){0};
    if (jobs_check_resources(workload))
        return -1;
    if (!workload->user)
        file_system_warn_if_memory(workload->dir, messages);
    else if (file_system_is_memory(workload->dir))
        messages_warn(messages, "'%s' is on tmpfs, so these figures are memory's", workload->dir);

    struct device_test test = {.workload = workload, .results = results, .messages = messages};
    if ((workload->operations & WRITES) && measure_operation(&test, true))
        return -1;
    if ((workload->operations & READS) && measure_operation(&test, false))
        return -1;

    device_results_warn_of_noise(results->rows, results->count, messages);
    return 0;
}

void device_results_free(struct device_results *results)
{
    for (size_t i = 0; i < results->count; i++)
        rank_records_free(&results->rows[i].ranks);

    free(results->rows);
    arena_free(&results->arena);
    *results = (struct device_results){0};
}

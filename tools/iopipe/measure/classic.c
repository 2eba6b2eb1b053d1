#include "iopipe/measure/internal.h"

#include "access/dataspace.h"
#include "app/progress.h"
#include "base/memory.h"
#include "base/resource_limits.h"
#include "base/system.h"
#include "dataset/create.h"

/* Without --runs or --time, the test goes on until its ratios are stable, within these bounds. */
#define MIN_CLASSIC_RUNS 12
#define MAX_CLASSIC_RUNS 20
#define TIME_BUDGET_NS 2200000000U
#define ROW_S_PER_RUN 0.014

#define STABLE_FRACTION 0.01 /* half a ratio's interval, over its middle */
#define NOISY_FACTOR 1.2     /* the high end of that interval, over the low */

#define PARTIAL_MARGIN 10 /* elements that the partial read leaves out at each edge */

#define SIEVE_BUFFER_BYTES (64 * KIB) /* HDF5's default, for contiguous datasets */

static const char *const row_names[CLASSIC_ROWS] = {
    [FILL_RAW] = "fill raw",
    [FILL_HDF5] = "fill hdf5",
    [OUT_RAW] = "out raw",
    [OUT_HDF5] = "out hdf5",
    [IN_RAW] = "in raw",
    [IN_HDF5] = "in hdf5",
    [IN_HDF5_PARTIAL] = "in hdf5 partial",
};

static const char *find_obstacle(const struct workload *workload)
{
    if (workload->driver != DRIVER_DIRECT)
        return NULL;

    const char *obstacle = h5_direct_obstacle();
    if (!obstacle && workload->size_bytes % PAGE_BYTES)
        return "O_DIRECT needs whole blocks; give a --shape such as 1024x1024, or --size";
    return obstacle;
}

static int check_resources(const struct workload *workload)
{
    uint64_t bytes = workload->size_bytes;

    if (create_check_filters(&workload->dataset.filters))
        return -1;

    /* POSIX may get a file of its own, and the core driver holds a copy beside our buffer. */
    if (system_need_disk(workload->dir, 2 * bytes))
        return -1;
    return system_need_memory("the dataset (--size bounds the buffers)",
                              workload->driver == DRIVER_CORE ? 2 * bytes : bytes);
}

static int warn_if_no_file_is_timed(const struct workload *workload, struct messages *messages)
{
    struct cache cache;
    if (h5_default_cache(&cache))
        return -1;

    uint64_t held_bytes = workload->dataset.layout.chunk.rank ? cache.bytes : SIEVE_BUFFER_BYTES;
    if (workload->size_bytes <= held_bytes || workload->driver == DRIVER_CORE)
        messages_warn(messages, "HDF5 keeps this dataset in its own memory, so its rows reach no "
                                "file; use --size to time the file as well");

    file_system_warn_if_memory(workload->dir, messages);
    return 0;
}

static void select_centre(const struct shape *shape, struct selection *selection)
{
    struct shape centre = *shape;
    uint64_t start[MAX_RANK];

    for (unsigned i = 0; i < shape->rank; i++) {
        start[i] = shape->dim[i] > PARTIAL_MARGIN + PARTIAL_MARGIN ? PARTIAL_MARGIN : 0;
        centre.dim[i] -= 2 * start[i];
    }
    selection_box(selection, start, &centre);
}

static int open_test(struct classic_test *test, const struct workload *workload)
{
    const struct layout *layout = &workload->dataset.layout;
    struct selection centre;
    select_centre(&layout->shape, &centre);

    test->workload = workload;
    for (enum classic_row_id id = 0; id < CLASSIC_ROWS; id++)
        test->rows[id].request_bytes = workload->size_bytes;
    test->rows[IN_HDF5_PARTIAL].request_bytes = centre.elements * layout->element_bytes;

    test->type = create_type(&workload->dataset.type);
    if (test->type < 0)
        return -1;

    test->centre = h5_space(&layout->shape);
    if (test->centre < 0)
        return -1;
    return h5_select(test->centre, &centre);
}

static int close_test(struct classic_test *test)
{
    for (enum classic_row_id id = 0; id < CLASSIC_ROWS; id++) {
        free(test->rows[id].rates.values);
        free(test->rows[id].ratios.values);
        free(test->rows[id].turn_ratios.values);
    }

    return H5_CLOSE(&test->centre, &test->type);
}

static bool is_stable(struct classic_test *test)
{
    for (enum classic_row_id id = 0; id < CLASSIC_ROWS; id++) {
        struct ratio_stats ratio = ratio_stats_of(&test->rows[id].ratios);

        if ((ratio.high - ratio.low) / (ratio.high + ratio.low) > STABLE_FRACTION)
            return false;
    }
    return true;
}

static bool wants_extra_run(struct classic_test *test, uint64_t runs, uint64_t begun_ns)
{
    bool is_length_given = test->workload->runs || test->workload->time_s > 0;

    if (is_length_given || runs >= MAX_CLASSIC_RUNS || is_stable(test))
        return false;
    return gauge_toc(begun_ns) < TIME_BUDGET_NS;
}

static int make_runs(struct classic_test *test, struct classic_results *results)
{
    const struct workload *workload = test->workload;
    uint64_t min_runs = workload->runs ? workload->runs : MIN_CLASSIC_RUNS;
    double row_s = workload->time_s > 0 ? workload->time_s / (double)min_runs : ROW_S_PER_RUN;

    uint64_t begun_ns = gauge_tic();
    uint64_t runs = 0;
    while (runs < min_runs || wants_extra_run(test, runs, begun_ns)) {
        step_begin("run %zu: fill, out and in", runs + 1);
        progress_show((double)runs / (double)max_u64(min_runs, runs + 1));
        if (step_end(classic_run(test, row_s)))
            return -1;
        runs++;
    }

    results->runs = runs;
    return 0;
}

static void sum_up_row(struct classic_row *row, struct classic_result *result,
                       struct messages *messages)
{
    result->request_bytes = row->request_bytes;
    result->bytes = row->latencies.ns.count * row->request_bytes;
    result->bytes_per_s = gauge_bandwidth(result->bytes, row->timer.elapsed_s);
    result->timing = timing_of(&row->timer, &row->latencies);
    result->rates = rate_stats_of(&row->rates);
    result->ratio = ratio_stats_of(&row->ratios);

    if (result->ratio.high > NOISY_FACTOR * result->ratio.low)
        messages_warn_of_noise(messages, text_format("the ratio of '%s' is too noisy to trust; "
                                                     "stop other work, or raise --time or --runs",
                                                     result->name));
}

int classic_measure(const struct workload *workload, struct classic_results *results,
                    struct messages *messages)
{
    *results = (struct classic_results){.skipped = find_obstacle(workload), .runs = workload->runs};
    for (enum classic_row_id id = 0; id < CLASSIC_ROWS; id++)
        results->rows[id].name = row_names[id];
    if (results->skipped)
        return 0;

    if (check_resources(workload))
        return -1;
    if (warn_if_no_file_is_timed(workload, messages))
        return -1;

    struct classic_test *test = memory_new(1, sizeof *test);
    if (!test)
        return -1;

    int result = open_test(test, workload);
    if (result == 0)
        result = make_runs(test, results);
    for (enum classic_row_id id = 0; id < CLASSIC_ROWS && result == 0; id++)
        sum_up_row(&test->rows[id], &results->rows[id], messages);

    result |= close_test(test);
    free(test);
    return result;
}

#include "iopipe/measure/internal.h"

#include "app/scratch.h"
#include "base/memory.h"
#include "base/system.h"
#include "dataset/create.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A turn is so many requests of one row, or a single one if they are large. */
#define REQUESTS_PER_TURN 5
#define LARGE_REQUEST_BYTES (16 * MIB)

#define MIN_TURNS 2 /* one in each order */

struct classic_run {
    struct classic_test *test;
    double row_s;
    char *buffer;
    size_t bytes;

    const char *path;
    hid_t file;
    hid_t dataset;

    const char *raw_path; /* NULL if POSIX works on the HDF5 file */
    int fd;
    uint64_t raw_offset;
};

static int make_request(const struct classic_run *run, enum classic_row_id id)
{
    const struct classic_test *test = run->test;
    hid_t space = id == IN_HDF5_PARTIAL ? test->centre : H5S_ALL;

    switch (id) {
    case FILL_RAW:
        explicit_bzero(run->buffer, run->bytes); /* a memset that the compiler cannot drop */
        return 0;

    case OUT_RAW:
        if (system_write(run->fd, run->buffer, run->bytes, run->raw_offset))
            return fail_errno("cannot write '%s'", run->path);
        return 0;

    case IN_RAW:
        errno = ENODATA; /* the cause, if the file ends early */
        if (system_read(run->fd, run->buffer, run->bytes, run->raw_offset) != (ssize_t)run->bytes)
            return fail_errno("cannot read '%s'", run->path);
        return 0;

    case OUT_HDF5:
        if (H5Dwrite(run->dataset, test->type, space, space, H5P_DEFAULT, run->buffer) < 0)
            return h5_fail("cannot write '%s'", run->path);
        return 0;

    default:
        if (H5Dread(run->dataset, test->type, space, space, H5P_DEFAULT, run->buffer) < 0)
            return h5_fail("cannot read '%s'", run->path);
        return 0;
    }
}

static int take_turn(const struct classic_run *run, enum classic_row_id id, double *bytes_per_s)
{
    struct classic_row *row = &run->test->rows[id];
    unsigned count = row->request_bytes > LARGE_REQUEST_BYTES ? 1 : REQUESTS_PER_TURN;
    uint64_t total_ns = 0;

    if (timing_start(&row->timer))
        return -1;

    for (unsigned i = 0; i < count; i++) {
        uint64_t tic = gauge_tic();
        if (make_request(run, id))
            return -1;
        uint64_t ns = gauge_toc(tic);

        gauge_samples_add(&row->latencies, ns);
        total_ns += ns;
    }

    *bytes_per_s = gauge_bandwidth(count * row->request_bytes, (double)total_ns / NS_PER_S);
    return timing_stop(&row->timer);
}

/* A raw row and its HDF5 rows take turns, so that whatever else the machine does slows them alike.
 * Every other round goes backwards. */
static int take_turns(const struct classic_run *run, enum classic_row_id raw,
                      enum classic_row_id last)
{
    unsigned row_count = last - raw + 1;
    double limit_s = run->row_s * row_count;
    double rates[CLASSIC_ROWS] = {0};
    uint64_t tic = gauge_tic();

    for (unsigned round = 0;; round++) {
        if (round >= MIN_TURNS && (double)gauge_toc(tic) / NS_PER_S >= limit_s)
            return 0;

        for (unsigned i = 0; i < row_count; i++) {
            enum classic_row_id id = round % 2 ? last - i : raw + i;
            if (take_turn(run, id, &rates[id]))
                return -1;
        }

        for (enum classic_row_id id = raw + 1; id <= last; id++)
            if (run_values_add(&run->test->rows[id].turn_ratios, rates[id] / rates[raw]))
                return -1;
    }
}

/* Measures the rows from `raw` to `last`. */
static int run_rows(const struct classic_run *run, enum classic_row_id raw,
                    enum classic_row_id last)
{
    struct classic_row *rows = run->test->rows;
    double earlier_s[CLASSIC_ROWS] = {0};
    uint64_t earlier_calls[CLASSIC_ROWS] = {0};

    for (enum classic_row_id id = raw; id <= last; id++) {
        earlier_s[id] = rows[id].timer.elapsed_s;
        earlier_calls[id] = rows[id].latencies.ns.count;
        rows[id].turn_ratios.count = 0;

        /* Not timed: it allocates and faults pages in. */
        if (make_request(run, id))
            return -1;
    }

    if (take_turns(run, raw, last))
        return -1;

    for (enum classic_row_id id = raw; id <= last; id++) {
        struct classic_row *row = &rows[id];
        uint64_t bytes = (row->latencies.ns.count - earlier_calls[id]) * row->request_bytes;
        double seconds = row->timer.elapsed_s - earlier_s[id];

        if (run_values_add(&row->rates, gauge_bandwidth(bytes, seconds)))
            return -1;
        if (run_values_add(&row->ratios, run_values_median(&row->turn_ratios)))
            return -1;
    }
    return 0;
}

static int create_file(struct classic_run *run, hid_t access_list)
{
    const struct workload *workload = run->test->workload;

    run->path = scratch_file(workload->dir);
    if (!run->path)
        return -1;

    run->file = H5Fcreate(run->path, H5F_ACC_TRUNC, H5P_DEFAULT, access_list);
    if (run->file < 0)
        return h5_fail("cannot create '%s'", run->path);

    run->dataset = create_dataset(&workload->dataset, run->file, DATASET_NAME, NULL);
    return run->dataset < 0 ? -1 : 0;
}

/* Where it can, POSIX works on the dataset's own bytes, so that the two differ in nothing but the
 * library. */
static int open_raw(struct classic_run *run)
{
    const struct workload *workload = run->test->workload;

    /* A dataset has no place in the file until it is written. */
    if (make_request(run, OUT_HDF5))
        return -1;

    if (workload->driver == DRIVER_SEC2 && workload->dataset.layout.chunk.rank == 0) {
        run->raw_offset = H5Dget_offset(run->dataset);
        if (run->raw_offset == HADDR_UNDEF)
            return h5_fail("cannot locate the dataset");
    } else {
        run->raw_path = scratch_file(workload->dir);
        if (!run->raw_path)
            return -1;
    }

    int flags = O_RDWR | O_CLOEXEC;
    if (workload->driver == DRIVER_DIRECT)
        flags |= O_DIRECT;
    run->fd = open(run->raw_path ? run->raw_path : run->path, flags);
    return run->fd < 0 ? fail_errno("cannot open '%s'", run->path) : 0;
}

static int fill_write_and_read(struct classic_run *run)
{
    const struct workload *workload = run->test->workload;

    H5_AUTO hid_t access_list = file_access_list(workload, workload->driver == DRIVER_DIRECT);
    if (access_list < 0)
        return -1;

    run->buffer = memory_pages(run->bytes);
    if (!run->buffer || create_file(run, access_list))
        return -1;

    /* Until the dataset is written, a read of it only fills the buffer. */
    if (run_rows(run, FILL_RAW, FILL_HDF5))
        return -1;

    test_data_fill(workload, run->buffer, run->bytes, 0);
    if (open_raw(run))
        return -1;
    if (run_rows(run, OUT_RAW, OUT_HDF5))
        return -1;
    return run_rows(run, IN_RAW, IN_HDF5_PARTIAL);
}

static int close_run(struct classic_run *run)
{
    int result = H5_CLOSE(&run->dataset, &run->file);
    if (run->fd >= 0 && close(run->fd))
        result = fail_errno("cannot close '%s'", run->path);

    result |= scratch_remove(run->path);
    result |= scratch_remove(run->raw_path);
    free(run->buffer);
    return result;
}

int classic_run(struct classic_test *test, double row_s)
{
    ARENA_SCOPE;
    struct classic_run run = {
        .test = test, .row_s = row_s, .bytes = test->workload->size_bytes, .fd = -1};

    int result = fill_write_and_read(&run);
    result |= close_run(&run);
    return result;
}

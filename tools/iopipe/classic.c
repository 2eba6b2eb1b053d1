#include "classic.h"

#include "access/dataspace.h"
#include "app/scratch.h"
#include "base/memory.h"
#include "base/system.h"
#include "spread.h"
#include "stamp.h"
#include "storage.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* Each run has its own file and buffer, since where their pages fall in the CPU's caches shifts the
 * times. */
enum { LEAST_RUNS = 12, MOST_RUNS = 20, TURN = 5, MARGIN = 10 };

#define ROW_S_PER_RUN 0.014
#define STABLE 0.01 /* half the ratio's interval, as a share of it */
#define BUDGET_NS 2200000000U

enum row { FILL_RAW, FILL_HDF5, OUT_RAW, OUT_HDF5, IN_RAW, IN_HDF5, IN_PARTIAL, ROWS };

static const char *const row_names[ROWS] = {"fill raw", "fill hdf5", "out raw",        "out hdf5",
                                            "in raw",   "in hdf5",   "in hdf5 partial"};

struct classic {
    const struct workload *workload;

    struct tally {
        uint64_t request_bytes;
        struct gauge_timer timer;
        struct gauge_samples samples;
        struct spread rates, ratios; /* one of each for a run */
        struct spread turns;         /* the ratios within the present run */
    } rows[ROWS];

    char *buffer;
    const char *path, *raw_path;
    int fd;
    uint64_t raw_offset;
    hid_t file, dataset, type, centre;
};

static int request(const struct classic *test, enum row row)
{
    size_t bytes = test->workload->size_bytes;
    hid_t space = row == IN_PARTIAL ? test->centre : H5S_ALL;
    switch (row) {
    case FILL_RAW:
        explicit_bzero(test->buffer, bytes); /* a memset that the compiler cannot drop */
        return 0;
    case OUT_RAW:
        return system_write(test->fd, test->buffer, bytes, test->raw_offset)
                   ? fail_errno("cannot write '%s'", test->path)
                   : 0;
    case IN_RAW:
        errno = ENODATA;
        return system_read(test->fd, test->buffer, bytes, test->raw_offset) != (ssize_t)bytes
                   ? fail_errno("cannot read '%s'", test->path)
                   : 0;
    case OUT_HDF5:
        return H5Dwrite(test->dataset, test->type, space, space, H5P_DEFAULT, test->buffer) < 0
                   ? h5_fail("cannot write '%s'", test->path)
                   : 0;
    default:
        return H5Dread(test->dataset, test->type, space, space, H5P_DEFAULT, test->buffer) < 0
                   ? h5_fail("cannot read '%s'", test->path)
                   : 0;
    }
}

/* A few requests of one row. Gives their bandwidth. */
static int take_turn(struct classic *test, enum row row, double *rate)
{
    struct tally *tally = &test->rows[row];
    unsigned count = tally->request_bytes > 16 * MIB ? 1 : TURN;
    uint64_t total_ns = 0;
    if (gauge_timer_start(&tally->timer))
        return fail_errno("cannot read the clock");
    for (unsigned i = 0; i < count; i++) {
        uint64_t tic = gauge_tic();
        if (request(test, row))
            return -1;
        uint64_t ns = gauge_toc(tic);
        gauge_samples_add(&tally->samples, ns);
        total_ns += ns;
    }
    *rate = gauge_bandwidth(count * tally->request_bytes, (double)total_ns / 1e9);
    return gauge_timer_stop(&tally->timer) ? fail_errno("cannot read the clock") : 0;
}

/* A raw row and its HDF5 rows take turns, so that whatever else the machine does slows them alike.
 */
static int run_group(struct classic *test, enum row raw, enum row last, double row_s)
{
    unsigned rows = last - raw + 1;
    double rates[ROWS] = {0};

    struct {
        double elapsed_s;
        uint64_t calls;
    } before[ROWS] = {{0}};

    for (enum row row = raw; row <= last; row++) {
        before[row].elapsed_s = test->rows[row].timer.elapsed_s;
        before[row].calls = test->rows[row].samples.ns.count;
        test->rows[row].turns.count = 0;
        if (request(test, row))
            return -1; /* untimed: it allocates and faults pages in */
    }
    uint64_t tic = gauge_tic();
    for (unsigned turn = 0; turn < 2 || (double)gauge_toc(tic) / 1e9 < row_s * rows; turn++) {
        for (unsigned i = 0; i < rows; i++) {
            enum row row = turn % 2 ? last - i : raw + i;
            if (take_turn(test, row, &rates[row]))
                return -1;
        }
        for (enum row row = raw + 1; row <= last; row++)
            if (spread_add(&test->rows[row].turns, rates[row] / rates[raw]))
                return -1;
    }
    for (enum row row = raw; row <= last; row++) {
        struct tally *tally = &test->rows[row];
        uint64_t bytes = (tally->samples.ns.count - before[row].calls) * tally->request_bytes;
        if (spread_add(&tally->rates,
                       gauge_bandwidth(bytes, tally->timer.elapsed_s - before[row].elapsed_s)) ||
            spread_add(&tally->ratios, spread_median(&tally->turns)))
            return -1;
    }
    return 0;
}

/* Where it can, POSIX works on the dataset's own bytes, so that the two differ in nothing but the
 * library. */
static int open_raw(struct classic *test)
{
    const struct workload *workload = test->workload;
    bool shared = workload->driver == DRIVER_SEC2 && !workload->spec.layout.chunk.rank;
    if (request(test, OUT_HDF5) || (!shared && !(test->raw_path = scratch_file(workload->dir))))
        return -1;
    test->raw_offset = shared ? H5Dget_offset(test->dataset) : 0;
    if (test->raw_offset == HADDR_UNDEF)
        return h5_fail("cannot locate the dataset");
    test->fd = open(shared ? test->path : test->raw_path,
                    O_RDWR | O_CLOEXEC | (workload->driver == DRIVER_DIRECT ? O_DIRECT : 0));
    return test->fd < 0 ? fail_errno("cannot open '%s'", test->path) : 0;
}

static int run_rows(struct classic *test, double row_s)
{
    const struct workload *workload = test->workload;
    H5_AUTO hid_t access = workload_file_access(workload, workload->driver == DRIVER_DIRECT);
    if (access < 0 || !(test->buffer = memory_pages(workload->size_bytes)) ||
        !(test->path = scratch_file(workload->dir)))
        return -1;
    if ((test->file = H5Fcreate(test->path, H5F_ACC_TRUNC, H5P_DEFAULT, access)) < 0)
        return h5_fail("cannot create '%s'", test->path);
    if ((test->dataset = create_dataset(&workload->spec, test->file, "data", NULL)) < 0 ||
        run_group(test, FILL_RAW, FILL_HDF5, row_s))
        return -1;
    stamp_fill(workload, test->buffer, workload->size_bytes, 0);
    return open_raw(test) || run_group(test, OUT_RAW, OUT_HDF5, row_s) ||
                   run_group(test, IN_RAW, IN_PARTIAL, row_s)
               ? -1
               : 0;
}

static int run_once(struct classic *test, double row_s)
{
    test->fd = -1;
    test->path = test->raw_path = test->buffer = NULL;
    int result = run_rows(test, row_s);
    result |= h5_close(&test->dataset);
    result |= h5_close(&test->file);
    if (test->fd >= 0 && close(test->fd))
        result = fail_errno("cannot close '%s'", test->path);
    result |= scratch_remove(test->path) | scratch_remove(test->raw_path);
    free(test->buffer);
    return result;
}

static bool is_stable(struct classic *test)
{
    for (enum row row = 0; row < ROWS; row++) {
        double low, high;
        spread_interval(&test->rows[row].ratios, &low, &high);
        if ((high - low) / (high + low) > STABLE)
            return false;
    }
    return true;
}

static int select_centre(struct classic *test)
{
    struct shape centre = test->workload->spec.layout.shape;
    struct selection selection;
    uint64_t start[MAX_RANK];
    for (unsigned i = 0; i < centre.rank; i++) {
        start[i] = centre.dim[i] > MARGIN + MARGIN ? MARGIN : 0;
        centre.dim[i] -= 2 * start[i];
    }
    selection_box(&selection, start, &centre);
    for (enum row row = 0; row < ROWS; row++)
        test->rows[row].request_bytes = test->workload->size_bytes;
    test->rows[IN_PARTIAL].request_bytes =
        selection.elements * test->workload->spec.layout.element_bytes;
    test->centre = h5_space(&test->workload->spec.layout.shape);
    return test->centre < 0 ? -1 : h5_select(test->centre, &selection);
}

static void add_rows(struct classic *test, json_t *report)
{
    for (enum row i = 0; i < ROWS; i++) {
        struct tally *tally = &test->rows[i];
        json_t *row = report_add_row(report, row_names[i]);
        uint64_t bytes = tally->samples.ns.count * tally->request_bytes;
        put_count(row, KEY_request_bytes, tally->request_bytes);
        put_count(row, KEY_depth, 1);
        put_count(row, KEY_bytes, bytes);
        put_real(row, KEY_bytes_per_s, gauge_bandwidth(bytes, tally->timer.elapsed_s));
        put_timing(row, &tally->timer, &tally->samples);
        spread_put_rates(&tally->rates, row);
        spread_put_ratio(&tally->ratios, row);
        if (get_real(row, KEY_ratio_high) > 1.2 * get_real(row, KEY_ratio_low))
            report_warn(report, text_format("the ratio of '%s' is too noisy to trust; stop other "
                                            "work, or raise --time or --runs",
                                            row_names[i]));
    }
}

static int check_needs(const struct workload *workload, json_t *report)
{
    struct cache cache;
    const char *obstacle = workload->driver == DRIVER_DIRECT ? h5_direct_obstacle() : NULL;
    if (workload->driver == DRIVER_DIRECT && !obstacle && workload->size_bytes % (4 * KIB))
        obstacle = "O_DIRECT needs whole blocks; give a --shape such as 1024x1024, or --size";
    for (enum row i = 0; obstacle && i < ROWS; i++)
        put_text(report_add_row(report, row_names[i]), KEY_skipped, obstacle);
    if (obstacle)
        return 1;
    if (create_check_filters(&workload->spec.filters) || h5_default_cache(&cache) ||
        system_need_disk(workload->dir, 2 * workload->size_bytes) ||
        system_need_memory("the dataset (--size bounds the buffers)",
                           workload->size_bytes * (workload->driver == DRIVER_CORE ? 2 : 1)))
        return -1;
    if (workload->size_bytes <= (workload->spec.layout.chunk.rank ? cache.bytes : 64 * KIB) ||
        workload->driver == DRIVER_CORE)
        report_warn(report,
                    "HDF5 keeps this dataset in its own memory, so its rows reach no file; use "
                    "--size to time the file as well");
    storage_warn(workload->dir, report);
    return 0;
}

int classic_measure(struct workload *workload, json_t *report)
{
    int needs = check_needs(workload, report);
    struct classic *test = needs ? NULL : memory_new(1, sizeof *test);
    if (!test)
        return needs > 0 ? 0 : -1;
    test->workload = workload;
    H5_AUTO hid_t type = create_type(&workload->spec.type);
    test->type = type;
    uint64_t least = workload->runs ? workload->runs : LEAST_RUNS, runs = 0, tic = gauge_tic();
    bool fixed = workload->runs || workload->time_s > 0;
    int result = select_centre(test);
    while (!result && (runs < least || (!fixed && runs < MOST_RUNS && !is_stable(test) &&
                                        gauge_toc(tic) < BUDGET_NS))) {
        step_begin("run %zu: fill, out and in", ++runs);
        progress_show((double)(runs - 1) / (double)max_u64(least, runs));
        result = step_end(run_once(test, workload->time_s > 0 ? workload->time_s / (double)least
                                                              : ROW_S_PER_RUN));
    }
    workload->runs = runs;
    if (!result)
        add_rows(test, report);
    for (enum row row = 0; row < ROWS; row++) {
        spread_free(&test->rows[row].rates);
        spread_free(&test->rows[row].ratios);
        spread_free(&test->rows[row].turns);
    }
    result |= h5_close(&test->centre);
    free(test);
    return result;
}

#include "app/tool.h"
#include "classic.h"
#include "engine.h"
#include "show.h"
#include "sweep.h"

enum {
    DRIVER = DATASET_OPTIONS_END,
    RUNS,
    TIME,
    SIZE,
    REQUEST,
    ORDER,
    OP,
    ENGINE,
    DEPTH,
    DIRECT,
    COLD,
    SYNC,
    VERIFY,
    SIZE_PER_RANK,
    FILE_PER_RANK,
    DECOMPOSITION,
    SHIFT,
    COLLECTIVE,
    COLLECTIVE_METADATA,
    HINT,
    ALIGNMENT
};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "The dataset and the length of the test:", 1},
    {"shape", OPTION_SHAPE, "SHAPE", 0, "Its shape (default 1000x1000; with --size, one axis)", 0},
    {"type", OPTION_TYPE, "TYPE", 0, TYPE_HELP " (default u8)", 0},
    {"chunk", OPTION_CHUNK, "SHAPE", 0, "Its chunks, in elements (default contiguous)", 0},
    {"filter", OPTION_FILTER, "LIST", 0, FILTER_HELP, 0},
    {"driver", DRIVER, "NAME", 0, "HDF5's file driver: sec2 (the default), core, stdio or direct",
     0},
    {"runs", RUNS, "N", 0, "Runs of each row (default 5; the classic test goes on until stable)",
     0},
    {"time", TIME, "SECONDS", 0, "Time for each row, shared among its runs", 0},
    {NULL, 0, NULL, 0, "A workload on the device, instead of the classic test:", 2},
    {"size", SIZE, "SIZE", 0, "Size of the file (default 256MiB)", 0},
    {"request", REQUEST, "SWEEP", 0,
     "Size of a request, such as 4k, 4k,1M or 4k:4M:x4 (default 1MiB)", 0},
    {"order", ORDER, "ORDER", 0, "seq (the default) or random", 0},
    {"op", OP, "LIST", 0, "read, write or read,write (the default)", 0},
    {"engine", ENGINE, "LIST", 0,
     "posix, hdf5, aio, uring, mpiio, null or all (default posix,hdf5,aio)", 0},
    {"depth", DEPTH, "SWEEP", 0,
     "Requests in flight for aio and uring, which always use O_DIRECT (default 32)", 0},
    {"direct", DIRECT, NULL, 0, "Use O_DIRECT in the other engines too", 0},
    {"cold", COLD, NULL, 0, "Evict our files from the page cache before each run", 0},
    {"sync", SYNC, NULL, 0, "Time the sync that makes writes durable", 0},
    {"verify", VERIFY, NULL, 0, "Check the data after each run, outside the timer", 0},
    {"alignment", ALIGNMENT, "SIZE", 0,
     "Have HDF5 start the dataset and its larger chunks at multiples of this", 0},
    {NULL, 0, NULL, 0, "Under mpirun, in a build configured --with-mpi:", 3},
    {"size-per-rank", SIZE_PER_RANK, "SIZE", 0,
     "Weak scaling: this much for each rank, where --size is the total", 0},
    {"file-per-rank", FILE_PER_RANK, NULL, 0, "A file for each rank, instead of one that all share",
     0},
    {"decomposition", DECOMPOSITION, "KIND", 0,
     "blocked (the default) or interleaved, request by request", 0},
    {"shift", SHIFT, "N", 0, "Read the data of the rank N further on, to defeat client caches", 0},
    {"collective", COLLECTIVE, NULL, 0, "Collective transfers in mpiio and hdf5", 0},
    {"collective-metadata", COLLECTIVE_METADATA, NULL, 0,
     "Collective metadata reads and writes in hdf5", 0},
    {"hint", HINT, "KEY=VALUE", 0, "An MPI-IO hint (repeat it for more)", 0},
    {0}};

static int parse(void *state, int key, const char *value, struct options *shared)
{
    struct workload *workload = state;
    if (key >= SIZE && key < ARGP_KEY_END)
        workload->classic = false;
    switch (key) {
    case DRIVER:
        return parse_choice("--driver", value, driver_names, &workload->driver);
    case RUNS:
        return parse_count("--runs", value, 1, MAX_RUNS, &workload->runs);
    case TIME:
        return parse_real("--time", value, 0.001, 1e6, &workload->time_s);
    case SIZE:
        return parse_size("--size", value, 1, &workload->size_bytes);
    case REQUEST:
        return parse_sweep("--request", value, VALUE_SIZE, &workload->requests);
    case ORDER:
        return parse_choice("--order", value, (const char *const[]){"seq", "random", NULL},
                            &workload->random);
    case OP:
        return parse_choices("--op", value, (const char *const[]){"read", "write", NULL},
                             &workload->operations);
    case ENGINE:
        return parse_choices("--engine", value, engine_names, &workload->engines);
    case DEPTH:
        return parse_sweep("--depth", value, VALUE_COUNT, &workload->depths);
    case DIRECT:
        workload->direct = true;
        return 0;
    case COLD:
        workload->cold = true;
        return 0;
    case SYNC:
        workload->sync = true;
        return 0;
    case VERIFY:
        workload->verify = true;
        return 0;
    case ALIGNMENT:
        return parse_size("--alignment", value, 1, &workload->alignment_bytes);
    case SIZE_PER_RANK:
        return parse_size("--size-per-rank", value, 1, &workload->rank_bytes);
    case FILE_PER_RANK:
        workload->file_per_rank = true;
        return 0;
    case DECOMPOSITION:
        return parse_choice("--decomposition", value,
                            (const char *const[]){"blocked", "interleaved", NULL},
                            &workload->interleaved);
    case SHIFT:
        return parse_count("--shift", value, 0, INT32_MAX, &workload->shift);
    case COLLECTIVE:
        workload->collective = true;
        return 0;
    case COLLECTIVE_METADATA:
        workload->collective_metadata = true;
        return 0;
    case HINT:
        return workload_add_hint(workload, value);
    case ARGP_KEY_ARG:
        return options_argument(shared, value);
    case ARGP_KEY_END:
        workload->dir = shared->dir;
        workload->seed = shared->seed;
        return workload_settle(workload);
    default:
        return dataset_option_parse(&workload->spec, key, value);
    }
}

static int measure(void *state, const struct options *shared, json_t *report)
{
    struct workload *workload = state;
    (void)shared;
    int result =
        workload->classic ? classic_measure(workload, report) : sweep_measure(workload, report);
    workload_describe(workload, report_parameters(report));
    return result;
}

int main(int argc, char **argv)
{
    static struct workload workload = {.classic = true};
    workload.spec = dataset_plain();
    const struct tool tool = {
        .name = "iopipe",
        .doc = "Measure what HDF5 costs over POSIX, and how far both are from the device's limit.\v"
               "With no options, the classic test times one cached megabyte. To reach the device:\n"
               "  iopipe --size 1G --cold --sync --dir /scratch",
        .options = options,
        .fields =
            KEYS(KEY_name, KEY_request_bytes, KEY_depth, KEY_achieved_depth, KEY_bytes,
                 KEY_bytes_per_s, KEY_median_bytes_per_s, KEY_bytes_per_s_low, KEY_bytes_per_s_high,
                 KEY_ratio, KEY_ratio_low, KEY_ratio_high, KEY_runs, KEY_run_rsd, TIMED_KEYS,
                 KEY_open_s, KEY_transfer_s, KEY_sync_s, KEY_close_s, KEY_direct, KEY_path,
                 KEY_device_bytes, KEY_resident_bytes, KEY_verified_bytes, KEY_ranks,
                 KEY_slowest_rank, KEY_imbalance, KEY_collective, KEY_not_collective, KEY_skipped),
        .parse = parse,
        .measure = measure,
        .print = iopipe_print,
        .plot = iopipe_plot};
    tool_main(&tool, &workload, argc, argv);
}

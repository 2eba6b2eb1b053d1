/* iopipe: what HDF5 costs over POSIX, and how far both are from the device's limit. */
#include "app/dataset_options.h"
#include "app/output.h"
#include "app/tool.h"
#include "base/paths.h"
#include "iopipe/engines/engines.h"
#include "iopipe/measure/measure.h"
#include "iopipe/output/output.h"
#include "iopipe/workload/workload.h"
#include "team/team.h"

#define MIN_TIME_S 0.001
#define MAX_TIME_S 1e6

enum {
    OPTION_DRIVER = DATASET_OPTIONS_END,
    OPTION_RUNS,
    OPTION_TIME,

    OPTION_SIZE,
    OPTION_REQUEST,
    OPTION_ORDER,
    OPTION_OP,
    OPTION_ENGINE,
    OPTION_DEPTH,
    OPTION_FRESH,
    OPTION_DIRECT,
    OPTION_COLD,
    OPTION_SYNC,
    OPTION_VERIFY,
    OPTION_ALIGNMENT,

    OPTION_FILE,
    OPTION_DATASET,

    OPTION_SIZE_PER_RANK,
    OPTION_FILE_PER_RANK,
    OPTION_DECOMPOSITION,
    OPTION_SHIFT,
    OPTION_COLLECTIVE,
    OPTION_COLLECTIVE_METADATA,
    OPTION_HINT,
};

static const struct argp_option option_table[] = {
    {NULL, 0, NULL, 0, "The dataset and the length of the test:", 1},
    {"shape", OPTION_SHAPE, "SHAPE", 0, "Its shape (default 1000x1000; with --size, one axis)", 0},
    {"type", OPTION_TYPE, "TYPE", 0, TYPE_HELP " (default u8)", 0},
    {"chunk", OPTION_CHUNK, "SHAPE", 0, "Its chunks, in elements (default contiguous)", 0},
    {"filter", OPTION_FILTER, "LIST", 0, FILTER_HELP, 0},
    {"driver", OPTION_DRIVER, "NAME", 0,
     "HDF5's file driver: sec2 (the default), core, stdio or direct", 0},
    {"runs", OPTION_RUNS, "N", 0,
     "Runs of each row (default 5, or up to 20 if they are noisy; the classic test goes on until "
     "stable)",
     0},
    {"time", OPTION_TIME, "SECONDS", 0, "Time for each row, shared among its runs", 0},

    {NULL, 0, NULL, 0, "A workload on the device, instead of the classic test:", 2},
    {"size", OPTION_SIZE, "SIZE", 0, "Size of the file (default 256MiB)", 0},
    {"request", OPTION_REQUEST, "SWEEP", 0,
     "Size of a request, such as 4k, 4k,1M or 4k:4M:x4 (default 1MiB)", 0},
    {"order", OPTION_ORDER, "ORDER", 0, "seq (the default) or random", 0},
    {"op", OPTION_OP, "LIST", 0, "read, write or read,write (the default)", 0},
    {"engine", OPTION_ENGINE, "LIST", 0, NULL /* see list_options */, 0},
    {"depth", OPTION_DEPTH, "SWEEP", 0, NULL /* see list_options */, 0},
    {"fresh", OPTION_FRESH, NULL, 0,
     "Make a new file in each write run, instead of overwriting one", 0},
    {"direct", OPTION_DIRECT, NULL, 0, "Use O_DIRECT in the other engines too", 0},
    {"cold", OPTION_COLD, NULL, 0, "Evict the files from the page cache before each run", 0},
    {"sync", OPTION_SYNC, NULL, 0, "Time the sync that makes writes durable", 0},
    {"verify", OPTION_VERIFY, NULL, 0, "Check the data after each run, outside the timer", 0},
    {"alignment", OPTION_ALIGNMENT, "SIZE", 0,
     "Have HDF5 start the dataset and its larger chunks at multiples of this", 0},

    {NULL, 0, NULL, 0, "Your own data, which is only read, instead of a scratch file:", 3},
    {"file", OPTION_FILE, "FILE", 0, "Tell the disk's time from HDF5's for a dataset of this file",
     0},
    {"dataset", OPTION_DATASET, "PATH", 0, "That dataset; its first 1GiB, or --size, is read", 0},

    {NULL, 0, NULL, 0, "Under mpirun, in a build configured --with-mpi:", 4},
    {"size-per-rank", OPTION_SIZE_PER_RANK, "SIZE", 0,
     "Weak scaling: this much for each rank, where --size is the total", 0},
    {"file-per-rank", OPTION_FILE_PER_RANK, NULL, 0,
     "A file for each rank, instead of one that all share", 0},
    {"decomposition", OPTION_DECOMPOSITION, "KIND", 0,
     "blocked (the default) or interleaved, request by request", 0},
    {"shift", OPTION_SHIFT, "N", 0,
     "Read the data of the rank N further on, to defeat client caches", 0},
    {"collective", OPTION_COLLECTIVE, NULL, 0, "Collective transfers in mpiio and hdf5", 0},
    {"collective-metadata", OPTION_COLLECTIVE_METADATA, NULL, 0,
     "Collective metadata reads and writes in hdf5", 0},
    {"hint", OPTION_HINT, "KEY=VALUE", 0, "An MPI-IO hint (repeat it for more)", 0},
    {0},
};

/* The table, with the help that names engines filled in from engines.def. */
struct option_list {
    struct argp_option options[COUNT_OF(option_table)];
    struct label engine_help;
    struct label depth_help;
};

static void list_options(struct option_list *list)
{
    list->engine_help = engines_help();
    list->depth_help = engines_depth_help();

    for (size_t i = 0; i < COUNT_OF(option_table); i++) {
        list->options[i] = option_table[i];
        if (option_table[i].key == OPTION_ENGINE)
            list->options[i].doc = list->engine_help.text;
        if (option_table[i].key == OPTION_DEPTH)
            list->options[i].doc = list->depth_help.text;
    }
}

static int turn_on(bool *flag)
{
    *flag = true;
    return 0;
}

static int parse_mpi_option(struct workload *workload, int key, const char *value)
{
    switch (key) {
    case OPTION_SIZE_PER_RANK:
        return parse_size("--size-per-rank", value, 1, &workload->bytes_per_rank);
    case OPTION_FILE_PER_RANK:
        return turn_on(&workload->file_per_rank);
    case OPTION_DECOMPOSITION:
        return parse_choice("--decomposition", value, decomposition_names,
                            &workload->decomposition);
    case OPTION_SHIFT:
        return parse_count("--shift", value, 0, INT32_MAX, &workload->shift);
    case OPTION_COLLECTIVE:
        return turn_on(&workload->collective);
    case OPTION_COLLECTIVE_METADATA:
        return turn_on(&workload->collective_metadata);
    case OPTION_HINT:
        return workload_add_hint(workload, value);
    default:
        return 0;
    }
}

static int parse_device_option(struct workload *workload, int key, const char *value)
{
    switch (key) {
    case OPTION_SIZE:
        return parse_size("--size", value, 1, &workload->size_bytes);
    case OPTION_REQUEST:
        return parse_sweep("--request", value, VALUE_SIZE, &workload->request_sizes);
    case OPTION_ORDER:
        return parse_choice("--order", value, request_order_names, &workload->order);
    case OPTION_OP:
        return parse_choices("--op", value, op_names, &workload->operations);
    case OPTION_ENGINE:
        return parse_choices("--engine", value, engine_names, &workload->engines);
    case OPTION_DEPTH:
        return parse_sweep("--depth", value, VALUE_COUNT, &workload->depths);
    case OPTION_FRESH:
        return turn_on(&workload->fresh);
    case OPTION_DIRECT:
        return turn_on(&workload->direct);
    case OPTION_COLD:
        return turn_on(&workload->cold);
    case OPTION_SYNC:
        return turn_on(&workload->sync);
    case OPTION_VERIFY:
        return turn_on(&workload->verify);
    case OPTION_ALIGNMENT:
        return parse_size("--alignment", value, 1, &workload->alignment_bytes);
    case OPTION_FILE:
        output_protect(value);
        return options_path("--file", value, &workload->file);
    case OPTION_DATASET:
        workload->dataset_name = value;
        return 0;
    default:
        return parse_mpi_option(workload, key, value);
    }
}

static int parse(void *state, int key, const char *value, struct options *shared)
{
    struct workload *workload = state;

    switch (key) {
    case OPTION_SHAPE:
    case OPTION_TYPE:
    case OPTION_CHUNK:
    case OPTION_FILTER:
        workload->describes_dataset = true;
        return dataset_option_parse(&workload->dataset, key, value);
    case OPTION_DRIVER:
        return parse_choice("--driver", value, driver_names, &workload->driver);
    case OPTION_RUNS:
        return parse_count("--runs", value, 1, MAX_RUNS, &workload->runs);
    case OPTION_TIME:
        return parse_real("--time", value, MIN_TIME_S, MAX_TIME_S, &workload->time_s);
    case ARGP_KEY_ARG:
        return options_argument(shared, value);
    case ARGP_KEY_END:
        if (workload->file)
            shared->dir = path_folder(workload->file); /* whose file system the result names */
        workload->dir = shared->dir;
        workload->seed = shared->seed;
        if (workload->engines == 0)
            workload->engines = engines_default(team_size());
        return workload_finish(workload);
    default:
        workload->classic = false; /* any other option asks for the device test */
        return parse_device_option(workload, key, value);
    }
}

static int run_classic_test(const struct workload *workload, struct messages *messages,
                            json_t *report)
{
    struct classic_results results;
    if (classic_measure(workload, &results, messages))
        return -1;

    put_parameters(report, workload, results.runs);
    put_classic_results(report, &results);
    return 0;
}

static int run_device_test(const struct workload *workload, struct messages *messages,
                           json_t *report)
{
    AUTO(device_results_free) struct device_results results;
    if (device_measure(workload, &results, messages))
        return -1;
    struct answers answers = answers_find(workload, &results);

    put_parameters(report, workload, workload->runs);
    put_device_results(report, &results);
    put_answers(report, &answers);
    return 0;
}

static int run_on_user_dataset(const struct workload *asked, struct messages *messages,
                               json_t *report)
{
    AUTO(user_dataset_free) struct user_dataset user;
    if (user_dataset_open(&user, asked->file, asked->dataset_name, asked->size_bytes))
        return -1;

    struct workload workload = workload_on_user_dataset(asked, &user);
    return run_device_test(&workload, messages, report);
}

static int run_test(const struct workload *workload, struct messages *messages, json_t *report)
{
    if (workload->file)
        return run_on_user_dataset(workload, messages, report);
    if (workload->classic)
        return run_classic_test(workload, messages, report);
    return run_device_test(workload, messages, report);
}

static int measure(void *state, const struct options *shared, json_t *report)
{
    struct messages messages = {0};
    (void)shared;

    int result = run_test(state, &messages, report);

    report_add_messages(report, &messages);
    messages_free(&messages);
    return result;
}

int main(int argc, char **argv)
{
    struct option_list list;
    list_options(&list);

    const struct tool tool = {
        .name = "iopipe",
        .doc = "Measure what HDF5 costs over POSIX, and how far both are from the device's limit.\v"
               "With no options, the classic test times one cached megabyte. To reach the device:\n"
               "  iopipe --size 1G --cold --sync --dir /scratch\n"
               "Is it the disk or HDF5, for your own data?\n"
               "  iopipe --file data.h5 --dataset /temp --cold",
        .options = list.options,
        .fields =
            KEYS(KEY_name, KEY_request_bytes, KEY_depth, KEY_achieved_depth, KEY_bytes,
                 KEY_bytes_per_s, KEY_median_bytes_per_s, KEY_bytes_per_s_low, KEY_bytes_per_s_high,
                 KEY_ratio, KEY_ratio_low, KEY_ratio_high, KEY_runs, KEY_run_rsd, TIMED_KEYS,
                 KEY_open_s, KEY_transfer_s, KEY_sync_s, KEY_close_s, KEY_io_s, KEY_filters_s,
                 KEY_library_s, KEY_estimated, KEY_direct, KEY_path, KEY_device_bytes,
                 KEY_resident_bytes, KEY_verified_bytes, KEY_ranks, KEY_slowest_rank, KEY_imbalance,
                 KEY_collective, KEY_not_collective, KEY_skipped),
        .parse = parse,
        .measure = measure,
        .print = iopipe_print,
        .plot = iopipe_plot,
    };

    struct workload workload = {.classic = true, .dataset = dataset_plain()};
    tool_main(&tool, &workload, argc, argv);
}

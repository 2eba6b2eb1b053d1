/* overhead: how much of an HDF5 file is index and padding, in experiments or in a user's files. */
#include "app/tool.h"
#include "options.h"
#include "overhead/audit/audit.h"
#include "overhead/experiment/experiment.h"
#include "overhead/objects/objects.h"
#include "overhead/output/output.h"
#include "shrink/shrink.h"

static const struct argp_option option_table[] = {
    {NULL, 0, NULL, 0, "Experiments:", 1},
    {"chunks", OPTION_CHUNKS, "SWEEP", 0,
     "How many chunks, such as 1e6 or 1000:1e6:x10 (default 1000)", 0},
    {"shape", OPTION_SHAPE, "SHAPE", 0, "The dataset's shape, instead of --chunks", 0},
    {"chunk", OPTION_CHUNK, "SHAPE", 0, "The shape of a chunk (default one element)", 0},
    {"type", OPTION_TYPE, "TYPE", 0, TYPE_HELP " (default i32)", 0},
    {"filter", OPTION_FILTER, "LIST", 0, FILTER_HELP, 0},
    {"index", OPTION_INDEX, "LIST", 0, "btree1 (the default), btree2, earray, farray or all", 0},
    {"advise", OPTION_ADVISE, NULL, 0,
     "Find the split ratios and the index with the least overhead", 0},

    {NULL, 0, NULL, 0, "The cost of structure:", 2},
    {"objects", OPTION_OBJECTS, "SWEEP", 0,
     "Create, open and list so many groups, datasets and attributes, such as 10000 (with its "
     "tenths) or 4:64:x2",
     0},

    {NULL, 0, NULL, 0, "Audit:", 3},
    {"file", OPTION_FILE, "FILE...", 0,
     "Show where the bytes of these files go, and how small they could be", 0},
    {"sample", OPTION_SAMPLE, "SIZE", 0,
     "The most of each file's values to try filters on (default 128MiB); 0 for none", 0},
    {"strict", OPTION_STRICT, NULL, 0,
     "Exit 3 on an unreadable object, or a finding other than many-objects, old-format, "
     "compressible and wide-type",
     0},

    {NULL, 0, NULL, 0, "The storage that the audited files are read from:", 4},
    STORAGE_OPTION_ROWS,
    {0},
};

static const char help[] =
    "Measure how much of an HDF5 file is index and padding, and find the settings that shrink it.\v"
    "With no options, the classic test; 'overhead usage' explains its styles and split ratios. "
    "For your own files:\n"
    "  overhead --file data.h5";

static const char usage[] =
    "usage: overhead [STYLE | cache] [LEFT [MIDDLE [RIGHT]]]\n"
    "\n"
    "Writes 1000 chunks of one int each, "
    "and prints what the file holds besides the data, per chunk.\n"
    "Most of that is the chunk index, "
    "a B-tree whose nodes are left fuller or emptier by the order in\n"
    "which chunks arrive.\n"
    "\n"
    "STYLE is that order:\n"
    "  forward   first chunk to last\n"
    "  reverse   last to first\n"
    "  inward    from the two ends in turn, low end first, meeting in the middle\n"
    "  outward   the inward order backwards\n"
    "  random    shuffled by --seed\n"
    "With no style, each is run and gets one line. "
    "With a style, the file is flushed after every chunk,\n"
    "and each chunk gets a line. "
    "'cache' runs all five with the chunk cache on (1 MiB, 521 slots, w0 0.75).\n"
    "\n"
    "LEFT, MIDDLE and RIGHT are split ratios from 0 to 1: "
    "the share of a full node's entries that stays in\n"
    "its left half when it splits. "
    "They apply to the leftmost node of a level, to inner nodes and to the\n"
    "rightmost node, and default to 0.1 0.5 0.9. "
    "Data that is only appended packs best with RIGHT at 1.\n"
    "\n"
    "Set HDF5_NOCLEANUP to keep the last file. "
    "overhead --help shows the other indexes and the audit.\n";

static int print_usage(void)
{
    tool_omit_report();

    if (fputs(usage, stdout) == EOF || fflush(stdout))
        return fail_errno("cannot write the usage");
    return STATUS_DONE;
}

static int run_experiments(const struct overhead_options *options, const struct options *shared,
                           json_t *report)
{
    struct experiment_sweep sweep = overhead_options_sweep(options, shared);
    AUTO(sweep_results_free) struct sweep_results results = {0};
    if (experiment_sweep_run(&sweep, &results))
        return -1;

    report_add_experiments(report, &sweep, &results);
    return STATUS_DONE;
}

static int run_objects(const struct overhead_options *options, const struct options *shared,
                       json_t *report)
{
    ARENA_SCOPE;
    struct object_sweep sweep;
    if (object_sweep_run(&options->object_counts, shared->dir, shared->seed, &sweep))
        return -1;

    struct object_advice advice = object_advise(&sweep);
    report_put_objects(report, &sweep, &advice, shared->seed);
    return STATUS_DONE;
}

static bool has_fault(const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        if (!findings->items[i].is_warning)
            return true;
    return false;
}

static int audit_status(const struct overhead_options *options, const struct audit_summary *summary)
{
    if (summary->failed_files)
        return STATUS_FAILED;
    if (options->strict && (has_fault(&summary->findings) || summary->unreadable_objects))
        return STATUS_FLAGGED;
    return STATUS_DONE;
}

static int run_audit(const struct overhead_options *options, const struct options *shared,
                     json_t *report)
{
    struct audit_sink sink = report_start_audit(report);
    struct audit_summary summary = {
        .findings.rewrites = {.saved_result = options_saved_result(shared),
                              .saving_command = "overhead --file"}};

    storage_options_report(&options->storage, report);
    struct audit_settings settings = {&options->storage.profile, options->sample_bytes == UNKNOWN
                                                                     ? USUAL_SAMPLE_BUDGET
                                                                     : options->sample_bytes};
    int status = audit_files(options->files, options->file_count, &settings, &sink, &summary);
    if (status == 0) {
        report_finish_audit(report, &summary);
        status = audit_status(options, &summary);
    }

    findings_free(&summary.findings);
    return status;
}

static int measure(void *state, const struct options *shared, json_t *report)
{
    const struct overhead_options *options = state;

    if (options->prints_usage)
        return print_usage();
    if (options->file_count)
        return run_audit(options, shared, report);
    if (options->object_counts.count)
        return run_objects(options, shared, report);
    return run_experiments(options, shared, report);
}

int main(int argc, char **argv)
{
    const struct tool tool = {
        .name = "overhead",
        .arguments = "[STYLE|cache|usage] [LEFT [MIDDLE [RIGHT]]]\n--file FILE...",
        .doc = help,
        .options = option_table,
        .fields =
            KEYS(KEY_name, KEY_file, KEY_layout, KEY_type, KEY_shape, KEY_chunk, KEY_filter,
                 KEY_index, KEY_chunks, KEY_possible_chunks, KEY_logical_bytes, KEY_stored_bytes,
                 KEY_index_bytes, KEY_padding_bytes, KEY_overhead_bytes, KEY_compression_ratio,
                 KEY_other_bytes, KEY_file_bytes, KEY_bytes_per_chunk, KEY_node_fill, KEY_lookup_s,
                 KEY_lookup_reads, TIMED_KEYS, KEY_skipped, KEY_error, KEY_heap_bytes, OBJECT_KEYS),
        .parse = overhead_options_parse,
        .measure = measure,
        .print = overhead_print,
        .plot = overhead_plot,
    };
    struct overhead_options options = overhead_options_default();

    tool_main(&tool, &options, argc, argv);
}

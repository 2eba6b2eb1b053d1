#include "app/tool.h"
#include "request.h"
#include "show.h"

enum { CHUNKS = DATASET_OPTIONS_END, INDEX, ADVISE, FILE_NAME, STRICT };

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Experiments:", 1},
    {"chunks", CHUNKS, "SWEEP", 0, "How many chunks, such as 1e6 or 1000:1e6:x10 (default 1000)",
     0},
    {"shape", OPTION_SHAPE, "SHAPE", 0, "The dataset's shape, instead of --chunks", 0},
    {"chunk", OPTION_CHUNK, "SHAPE", 0, "The shape of a chunk (default one element)", 0},
    {"type", OPTION_TYPE, "TYPE", 0, TYPE_HELP " (default i32)", 0},
    {"filter", OPTION_FILTER, "LIST", 0, FILTER_HELP, 0},
    {"index", INDEX, "LIST", 0, "btree1 (the default), btree2, earray, farray or all", 0},
    {"advise", ADVISE, NULL, 0, "Find the split ratios and the index with the least overhead", 0},
    {NULL, 0, NULL, 0, "Audit:", 2},
    {"file", FILE_NAME, "FILE", 0, "Show where a file's bytes go; more files may follow", 0},
    {"strict", STRICT, NULL, 0, "Exit 3 on a finding or an unreadable object", 0},
    {0}};

static const char usage[] =
    "usage: overhead [STYLE | cache] [LEFT [MIDDLE [RIGHT]]]\n\n"
    "Writes 1000 chunks of one int each, and prints what the file holds besides the data, per "
    "chunk.\n"
    "Most of that is the chunk index, a B-tree whose nodes are left fuller or emptier by the order "
    "in\n"
    "which chunks arrive.\n\n"
    "STYLE is that order:\n"
    "  forward   first chunk to last\n"
    "  reverse   last to first\n"
    "  inward    from the two ends in turn, low end first, meeting in the middle\n"
    "  outward   the inward order backwards\n"
    "  random    shuffled by --seed\n"
    "With no style, each is run and gets one line. With a style, the file is flushed after every "
    "chunk,\n"
    "and each chunk gets a line. 'cache' runs all five with the chunk cache on (1 MiB, 521 slots, "
    "w0 "
    "0.75).\n\n"
    "LEFT, MIDDLE and RIGHT are split ratios from 0 to 1: the share of a full node's entries that "
    "stays in\n"
    "its left half when it splits. They apply to the leftmost node of a level, to inner nodes and "
    "to the\n"
    "rightmost node, and default to 0.1 0.5 0.9. Data that is only appended packs best with RIGHT "
    "at 1.\n\n"
    "Set HDF5_NOCLEANUP to keep the last file. overhead --help shows the other indexes and the "
    "audit.\n";

static int parse(void *state, int key, const char *value, struct options *shared)
{
    struct request *request = state;
    if (key >= FIRST_TOOL_KEY && key < FILE_NAME)
        request->classic = false;
    switch (key) {
    case CHUNKS:
        return parse_sweep("--chunks", value, VALUE_COUNT, &request->chunks);
    case INDEX:
        return parse_choices("--index", value, index_names, &request->indexes);
    case ADVISE:
        request->advise = true;
        return 0;
    case FILE_NAME:
        return request_add_file(request, value);
    case STRICT:
        request->strict = true;
        return 0;
    case ARGP_KEY_ARG: {
        int other = request->file_count ? request_add_file(request, value)
                                        : request_add_word(request, value);
        if (other > 0 && !shared->compare)
            return fail_usage(
                "'%s' is not a style (forward, reverse, inward, outward, random), cache or a "
                "split ratio; see overhead usage",
                value);
        return other > 0 ? options_argument(shared, value) : other;
    }
    case ARGP_KEY_END:
        request->experiment.dir = shared->dir;
        request->experiment.seed = shared->seed;
        return request->explain ? 0 : request_settle(request);
    default:
        return dataset_option_parse(&request->experiment.spec, key, value);
    }
}

static int measure(void *state, const struct options *shared, json_t *report)
{
    const struct request *request = state;
    if (!request->explain)
        return request->file_count ? request_audits(request, report)
                                   : request_experiments(request, shared->plot, report);
    tool_omit_report();
    return fputs(usage, stdout) == EOF || fflush(stdout) ? fail_errno("cannot write the usage") : 0;
}

int main(int argc, char **argv)
{
    static struct request request = {.experiment.ratios = {0.1, 0.5, 0.9}, .classic = true};
    request.experiment.spec = dataset_plain();
    dataset_set_type(&request.experiment.spec,
                     &(struct datatype){.type_class = TYPE_INTEGER, .bytes = 4, .is_signed = true});
    const struct tool tool = {
        .name = "overhead",
        .arguments = "[STYLE|cache|usage] [LEFT [MIDDLE [RIGHT]]]\n--file FILE...",
        .doc = "Measure how much of an HDF5 file is index and padding, and find the settings that "
               "shrink it.\v"
               "With no options, the classic test; 'overhead usage' explains its styles and split "
               "ratios. For "
               "your own files:\n"
               "  overhead --file data.h5",
        .options = options,
        .fields =
            KEYS(KEY_name, KEY_file, KEY_layout, KEY_type, KEY_shape, KEY_chunk, KEY_filter,
                 KEY_index, KEY_chunks, KEY_possible_chunks, KEY_logical_bytes, KEY_stored_bytes,
                 KEY_index_bytes, KEY_padding_bytes, KEY_overhead_bytes, KEY_compression_ratio,
                 KEY_other_bytes, KEY_file_bytes, KEY_bytes_per_chunk, KEY_node_fill, KEY_lookup_s,
                 KEY_lookup_reads, TIMED_KEYS, KEY_skipped, KEY_error),
        .parse = parse,
        .measure = measure,
        .print = overhead_print,
        .plot = overhead_plot};
    tool_main(&tool, &request, argc, argv);
}

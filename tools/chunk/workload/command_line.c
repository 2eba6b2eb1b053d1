#include "chunk/workload/workload.h"

#include "app/dataset_options.h"
#include "app/filter_values.h"
#include "app/output.h"
#include "base/text.h"
#include "team/team.h"

#include <string.h>

#define MIN_WEIGHT 1e-9
#define MAX_WEIGHT 1e9
#define MIN_MEMORY_BYTES KIB

enum {
    OPTION_MODEL = DATASET_OPTIONS_END,
    OPTION_FILE,
    OPTION_DATASET,
    OPTION_FRESH,
    OPTION_TRACE,
    OPTION_PATTERN,
    OPTION_OP,
    OPTION_WINDOW,
    OPTION_SCALE,
    OPTION_COUNT,
    OPTION_CACHE,
    OPTION_SLOTS,
    OPTION_W0,
    OPTION_EXACT,
    OPTION_ADVISE,
    OPTION_MEMORY,
    OPTION_VERIFY,
    OPTION_CODECS,
};

const struct argp_option command_line_options[] = {
    {NULL, 0, NULL, 0, "The dataset (default 2000x2000 bytes in 100x100 chunks):", 1},
    {"file", OPTION_FILE, "FILE", 0,
     "Your own file, which is only read; writes go to a scratch copy", 0},
    {"dataset", OPTION_DATASET, "PATH", 0, "The dataset in --file or --trace", 0},
    {"shape", OPTION_SHAPE, "SHAPE", 0, "A made-up dataset instead of a file, such as 8x30x717", 0},
    {"chunk", OPTION_CHUNK, "SHAPE", 0, "The chunks of a made-up dataset (default: at most 1 MiB)",
     0},
    {"type", OPTION_TYPE, "TYPE", 0, TYPE_HELP " (default u8)", 0},
    {"filter", OPTION_FILTER, "LIST", 0, FILTER_HELP, 0},
    {"fresh", OPTION_FRESH, NULL, 0, "Start with no chunk written", 0},

    {NULL, 0, NULL, 0, "The accesses:", 2},
    {"window", OPTION_WINDOW, "[read:|write:]SHAPE[@WEIGHT]", 0,
     "What one call selects, with : for a whole axis, such as 1,:,: (repeat it for a mix)", 0},
    {"scale", OPTION_SCALE, "SWEEP", 0, "Windows as multiples of a chunk, such as 0.5:5:0.5", 0},
    {"pattern", OPTION_PATTERN, "LIST", 0,
     "The order of the windows: rowmaj (the default), colmaj, diag or random", 0},
    {"op", OPTION_OP, "LIST", 0, "read (the default), write or read,write", 0},
    {"count", OPTION_COUNT, "N", 0, "Only the first N windows", 0},
    {"trace", OPTION_TRACE, "FILE", 0,
     "Replay the datasets and accesses that h5prof --trace recorded", 0},

    {NULL, 0, NULL, 0,
     "The cache (default: the library's; in the classic test, 25chunks, w0 0):", 3},
    {"cache", OPTION_CACHE, "SWEEP", 0, "Its size, such as 4MiB, 25chunks or 1M:64M:x2", 0},
    {"slots", OPTION_SLOTS, "N", 0, "Its hash slots", 0},
    {"w0", OPTION_W0, "NUMBER", 0, "Its preference, 0 to 1, for evicting chunks that are used up",
     0},

    {NULL, 0, NULL, 0, "Prediction:", 4},
    {"model", OPTION_MODEL, NULL, 0, "Predict the traffic instead of measuring it; no data is read",
     0},
    {"exact", OPTION_EXACT, NULL, 0, "Model every access, however many, instead of a sample", 0},
    {"advise", OPTION_ADVISE, NULL, 0, "Model, then find the best cache and chunk shape", 0},
    {"memory", OPTION_MEMORY, "SIZE", 0,
     "The most that advice may spend on the cache (default 256MiB)", 0},
    {"verify", OPTION_VERIFY, NULL, 0,
     "Advise, then run the present and advised settings on a sample", 0},

    {NULL, 0, NULL, 0, "Advise for other storage than the page cache:", 5},
    STORAGE_OPTION_ROWS,

    {NULL, 0, NULL, 0, "Compression:", 6},
    {"codecs", OPTION_CODECS, "LIST", OPTION_ARG_OPTIONAL,
     "Try lossless filters on a sample of --dataset: gzip's levels and each installed plugin, or "
     "those of a list such as --codecs=gzip:1,shuffle+zstd",
     0},
    {0},
};

/* Moves past read: or write:, and gives its bit; or 0. */
static unsigned take_operation(const char **text)
{
    const char *start = *text + strspn(*text, SPACES);

    for (enum operation operation = OP_READ; transfer_names[operation]; operation++) {
        size_t length = strlen(transfer_names[operation]);
        if (strncasecmp(start, transfer_names[operation], length) != 0)
            continue;

        const char *after = start + length + strspn(start + length, SPACES);
        if (*after == ':') {
            *text = after + 1;
            return 1U << operation;
        }
    }
    return 0;
}

static int parse_codecs(struct chunk_options *options, const char *list)
{
    options->codecs = true;
    options->codec_list = list;

    for (size_t count = 0; list; count++) {
        char item[MAX_ITEM];
        struct filters filters;
        next_item(&list, ",", item);
        if (count == MAX_CODECS)
            return fail_usage("--codecs: at most %d can be given", MAX_CODECS);
        if (parse_filters("--codecs", item, &filters))
            return -1;
    }
    return 0;
}

/* [read:|write:]SHAPE[@WEIGHT] */
static int parse_window(struct chunk_options *options, const char *text)
{
    if (options->window_count == MAX_WINDOWS)
        return fail_usage("--window: at most %d can be given", MAX_WINDOWS);

    struct weighted_window *window = &options->windows[options->window_count];
    options->window_count++;
    window->weight = 1;
    window->operations = take_operation(&text);

    const char *at = strchr(text, '@');
    const char *shape = at ? text_format("%.*s", (int)(at - text), text) : text;
    if (parse_shape("--window", shape, true, &window->shape))
        return -1;
    if (!at)
        return 0;
    return parse_real("--window weight", at + 1, MIN_WEIGHT, MAX_WEIGHT, &window->weight);
}

static int parse_option(struct chunk_options *options, int key, const char *value)
{
    switch (key) {
    case OPTION_FILE:
        options->file = value;
        output_protect(value);
        return 0;
    case OPTION_DATASET:
        options->dataset_name = value;
        return 0;
    case OPTION_FRESH:
        options->fresh = true;
        return 0;

    case OPTION_WINDOW:
        return parse_window(options, value);
    case OPTION_SCALE:
        return parse_sweep("--scale", value, VALUE_REAL, &options->scales);
    case OPTION_PATTERN:
        return parse_choices("--pattern", value, order_names, &options->orders);
    case OPTION_OP:
        return parse_choices("--op", value, transfer_names, &options->operations);
    case OPTION_COUNT:
        return parse_count("--count", value, 1, MAX_SIZE, &options->window_limit);
    case OPTION_TRACE:
        options->trace = value;
        output_protect(value);
        return 0;

    case OPTION_CACHE:
        return parse_sweep("--cache", value, VALUE_CACHE, &options->caches);
    case OPTION_SLOTS:
        return parse_count("--slots", value, 0, MAX_SLOTS, &options->slots);
    case OPTION_W0:
        return parse_real("--w0", value, 0, 1, &options->w0);

    case OPTION_MODEL:
        options->model = true;
        return 0;
    case OPTION_EXACT:
        options->exact = true;
        return 0;
    case OPTION_ADVISE:
        options->advise = true;
        return 0;
    case OPTION_MEMORY:
        return parse_size("--memory", value, MIN_MEMORY_BYTES, &options->memory_bytes);
    case OPTION_VERIFY:
        options->verify = true;
        return 0;
    case OPTION_CODECS:
        return parse_codecs(options, value);

    default:
        if (is_storage_option(key))
            return storage_option_parse(&options->storage, key, value);
        if (key == OPTION_TYPE)
            options->type_given = true;
        return dataset_option_parse(&options->made_up, key, value);
    }
}

static int finish_options(struct chunk_options *options, struct options *shared)
{
    if (team_size() > 1)
        options->classic_test = false;

    /* The classic test writes its plots without being asked. */
    if (options->classic_test && !options->model && !shared->plot)
        shared->plot = ".";

    options->scratch_dir = shared->dir;
    options->work_dir = shared->work_dir;
    options->seed = shared->seed;
    options->plots = shared->plot != NULL;
    return chunk_options_finish(options);
}

int command_line_parse(void *state, int key, const char *value, struct options *shared)
{
    struct chunk_options *options = state;

    if (key == ARGP_KEY_ARG && options->codecs && !options->codec_list && !shared->compare)
        return fail_usage("unexpected argument '%s'; for a list, write --codecs=%s", value, value);
    if (key == ARGP_KEY_ARG)
        return options_argument(shared, value);
    if (key == ARGP_KEY_END)
        return finish_options(options, shared);

    if (key != OPTION_MODEL)
        options->classic_test = false;
    return parse_option(options, key, value);
}

#include "options.h"
#include "app/output.h"
#include "base/memory.h"
#include "overhead/objects/objects.h"
#include "shrink/shrink.h"
#include "team/team.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_CHUNKS 1000
#define MAX_CHUNKS 1e9

struct overhead_options overhead_options_default(void)
{
    struct overhead_options options = {
        .classic = true,
        .sample_bytes = UNKNOWN,
        .dataset = dataset_plain(),
        .ratios.side = {0.1, 0.5, 0.9}, /* HDF5's own */
    };
    struct datatype i32 = {.type_class = TYPE_INTEGER, .bytes = sizeof(int32_t), .is_signed = true};

    dataset_set_type(&options.dataset, &i32);
    return options;
}

static int add_file(struct overhead_options *options, const char *path)
{
    output_protect(path);
    return ARRAY_APPEND(options->files, options->file_count, options->file_capacity, path);
}

static bool is_keyword(const char *word, const char *keyword)
{
    return find_name(word, (const char *const[]){keyword, NULL}) >= 0;
}

/* The name of a saved result, as in --compare 1.json 2.json, may start like a number too. */
static bool looks_like_ratio(const char *word)
{
    if (!*word || !strchr("0123456789.+", *word))
        return false;
    return !strchr(word, '/') && !strcasestr(word, ".json");
}

static bool looks_like_file(const char *word)
{
    const char *extension = strrchr(word, '.');
    if (strchr(word, '/') || (extension && isalpha((unsigned char)extension[1])))
        return true;

    bool is_number = word[strspn(word, "0123456789.")] == '\0';
    return !is_number && access(word, F_OK) == 0;
}

static int add_ratio(struct overhead_options *options, const char *word)
{
    static const char *const side_names[SPLIT_SIDES] = {
        "the left split ratio", "the middle split ratio", "the right split ratio"};

    if (options->ratios_given == SPLIT_SIDES)
        return fail_usage("'%s' is a fourth split ratio; there are three, as in 0.1 0.5 0.9", word);

    size_t side = options->ratios_given++;
    return parse_real(side_names[side], word, 0, 1, &options->ratios.side[side]);
}

static int parse_argument(struct overhead_options *options, const char *word,
                          struct options *shared)
{
    if (options->file_count)
        return add_file(options, word);

    int order = find_name(word, fill_order_names);
    if (order >= 0) {
        options->order_bits |= 1U << order;
        return 0;
    }
    if (is_keyword(word, "cache")) {
        options->cached = true;
        return 0;
    }
    if (is_keyword(word, "usage")) {
        options->prints_usage = true;
        return 0;
    }

    /* A file's name may start like a number, as 2020.nc does. */
    if (!shared->compare && looks_like_file(word))
        return fail_usage("'%s' is not a style or a split ratio; to audit a file, use overhead "
                          "--file %s",
                          word, text_shell(word));

    if (looks_like_ratio(word))
        return add_ratio(options, word);
    if (shared->compare)
        return options_argument(shared, word);
    return fail_usage("'%s' is not a style (forward, reverse, inward, outward, random), "
                      "cache or a split ratio; see overhead usage",
                      word);
}

static int parse_sample(const char *value, uint64_t *bytes)
{
    if (parse_size("--sample", value, 0, bytes))
        return -1;
    if (*bytes > 0 && (*bytes < LEAST_SAMPLE_BUDGET || *bytes > MOST_SAMPLE_BUDGET))
        return fail_usage("--sample: '%s' is not from 1MiB to 4GiB, or 0 for no sample", value);
    return 0;
}

static int parse_indexes(const char *value, unsigned *bits)
{
    const char *names[TESTED_INDEXES + 1] = {NULL};

    for (size_t i = 0; i < TESTED_INDEXES; i++)
        names[i] = chunk_index_names[tested_indexes[i]];
    return parse_choices("--index", value, names, bits);
}

static int parse_experiment_option(struct overhead_options *options, int key, const char *value)
{
    options->classic = false;

    switch (key) {
    case OPTION_CHUNKS:
        return parse_sweep("--chunks", value, VALUE_COUNT, &options->chunk_counts);
    case OPTION_INDEX:
        return parse_indexes(value, &options->index_bits);
    case OPTION_ADVISE:
        options->advises = true;
        return 0;
    default:
        return dataset_option_parse(&options->dataset, key, value);
    }
}

static bool describes_experiments(const struct overhead_options *options)
{
    return !options->classic || options->order_bits || options->cached || options->ratios_given;
}

static int check_audit(const struct overhead_options *options)
{
    if (describes_experiments(options) || options->object_counts.count)
        return fail_usage("--file audits a file as it is; leave out the experiment's options");
    return 0;
}

static int check_objects(const struct overhead_options *options)
{
    if (describes_experiments(options) || options->strict)
        return fail_usage(
            "--objects is a run of its own; leave out the other experiments' options");

    for (size_t i = 0; i < options->object_counts.count; i++)
        if (options->object_counts.values[i].number > MAX_OBJECTS)
            return fail_usage("--objects: at most %s; for example 10000",
                              label_count(MAX_OBJECTS).text);
    return 0;
}

static int check_experiments(const struct overhead_options *options)
{
    if (options->strict)
        return fail_usage("--strict goes with --file; for example --file data.h5 --strict");
    if (options->cached && options->order_bits)
        return fail_usage(
            "'cache' cannot go with a style, whose flush after each chunk would defeat it");
    if (options->classic && __builtin_popcount(options->order_bits) > 1)
        return fail_usage("give one style, or none for all five");
    if (options->dataset.layout.shape.rank && options->chunk_counts.count)
        return fail_usage("--chunks and --shape both set the size; give one of them");
    return 0;
}

static void set_default_sizes(struct overhead_options *options)
{
    struct layout *layout = &options->dataset.layout;

    if (!layout->chunk.rank) {
        layout->chunk.rank = layout->shape.rank ? layout->shape.rank : 1;
        for (unsigned i = 0; i < layout->chunk.rank; i++)
            layout->chunk.dim[i] = 1;
    }

    if (!options->chunk_counts.count) {
        options->chunk_counts.count = 1;
        options->chunk_counts.values[0].number = DEFAULT_CHUNKS;
    }
}

/* With the default index, and so with no axis added for another. */
static struct experiment largest_experiment(const struct overhead_options *options)
{
    struct experiment experiment = {
        .dataset = options->dataset,
        .index = INDEX_BTREE1,
        .ratios = options->ratios,
        .cached = options->cached,
    };

    for (size_t i = 0; i < options->chunk_counts.count; i++)
        experiment.chunks =
            max_u64(experiment.chunks, (uint64_t)options->chunk_counts.values[i].number);
    return experiment;
}

static int check_sizes(const struct overhead_options *options)
{
    struct experiment experiment = largest_experiment(options);
    struct dataset dataset = experiment_dataset(&experiment);
    if (dataset_options_check(&dataset))
        return -1;

    double chunks = (double)layout_chunks(&dataset.layout);
    if (chunks > MAX_CHUNKS)
        return fail_usage("%s chunks are over the limit of %s; for example --chunks 100000",
                          label_count(chunks).text, label_count(MAX_CHUNKS).text);
    return 0;
}

static int finish_options(struct overhead_options *options)
{
    if (options->prints_usage)
        return 0;
    if (team_size() > 1)
        return fail_usage("overhead runs on one rank; start it without mpirun");
    if (storage_options_finish(&options->storage))
        return -1;
    if (options->file_count)
        return check_audit(options);
    if (storage_is_given(&options->storage.profile))
        return fail_usage("--latency, --bandwidth and --storage go with --file");
    if (options->sample_bytes != UNKNOWN)
        return fail_usage("--sample goes with --file");
    if (options->object_counts.count)
        return check_objects(options);

    if (check_experiments(options))
        return -1;
    set_default_sizes(options);
    return check_sizes(options);
}

int overhead_options_parse(void *state, int key, const char *value, struct options *shared)
{
    struct overhead_options *options = state;
    if (is_storage_option(key))
        return storage_option_parse(&options->storage, key, value);

    switch (key) {
    case OPTION_FILE:
        return add_file(options, value);
    case OPTION_OBJECTS:
        return parse_sweep("--objects", value, VALUE_COUNT, &options->object_counts);
    case OPTION_SAMPLE:
        return parse_sample(value, &options->sample_bytes);
    case OPTION_STRICT:
        options->strict = true;
        return 0;
    case ARGP_KEY_ARG:
        return parse_argument(options, value, shared);
    case ARGP_KEY_END:
        return finish_options(options);
    default:
        return parse_experiment_option(options, key, value);
    }
}

struct experiment_sweep overhead_options_sweep(const struct overhead_options *options,
                                               const struct options *shared)
{
    struct experiment_sweep sweep = {
        .base = largest_experiment(options),
        .chunk_counts = &options->chunk_counts,
        .classic = options->classic,
        .ratios_given = options->ratios_given > 0,
        .records_curves = shared->plot != NULL,
        .advises = options->advises,
        .keeps_last_file = getenv("HDF5_NOCLEANUP") != NULL,
    };

    for (enum fill_order order = 0; order < FILL_ORDERS; order++)
        if (!options->order_bits || (options->order_bits & (1U << order)))
            sweep.orders[sweep.order_count++] = order;

    for (size_t i = 0; i < TESTED_INDEXES; i++)
        if (options->index_bits & (1U << i))
            sweep.indexes[sweep.index_count++] = tested_indexes[i];
    if (!sweep.index_count)
        sweep.indexes[sweep.index_count++] = INDEX_BTREE1;

    sweep.base.index = sweep.indexes[0];
    sweep.base.dir = shared->dir;
    sweep.base.seed = shared->seed;
    sweep.base.flushes_each_chunk = options->classic && options->order_bits;
    return sweep;
}

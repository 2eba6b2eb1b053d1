#include "chunk/workload/workload.h"

#include "app/dataset_options.h"
#include "team/team.h"

#include <math.h>

/* The classic test. */
#define CLASSIC_SCALES "0.5:5:0.5"
static const struct shape classic_shape = {.rank = 2, .dim = {2000, 2000}};
static const struct shape classic_chunk = {.rank = 2, .dim = {100, 100}};

const char *const transfer_names[] = {[OP_READ] = "read", [OP_WRITE] = "write", NULL};

void chunk_options_init(struct chunk_options *options)
{
    *options = (struct chunk_options){
        .made_up = dataset_plain(),
        .slots = UNKNOWN,
        .w0 = NAN,
        .memory_bytes = DEFAULT_MEMORY,
        .classic_test = true,
    };
}

bool chunk_options_has_operation(const struct chunk_options *options, enum operation operation)
{
    unsigned operations = options->window_count == 0 ? options->operations : 0;

    for (size_t i = 0; i < options->window_count; i++) {
        unsigned own = options->windows[i].operations;
        operations |= own ? own : options->operations;
    }
    return (operations & 1U << operation) != 0;
}

static bool describes_dataset(const struct chunk_options *options)
{
    const struct dataset *made_up = &options->made_up;

    return made_up->layout.shape.rank > 0 || made_up->layout.chunk.rank > 0 ||
           options->type_given || made_up->filters.count > 0;
}

static bool describes_accesses(const struct chunk_options *options)
{
    return options->fresh || options->window_count > 0 || options->scales.count > 0 ||
           options->orders != 0 || options->operations != 0 || options->window_limit > 0;
}

static int check_for_ranks(const struct chunk_options *options)
{
    bool writes = options->fresh || chunk_options_has_operation(options, OP_WRITE);

    if (writes || options->trace || options->advise)
        return fail_usage("ranks share out the windows of a read; run writes, --trace and --advise "
                          "without mpirun");
    return 0;
}

static int check_for_codecs(const struct chunk_options *options)
{
    if (!options->file)
        return fail_usage("--codecs needs real data; for example --file data.h5 --dataset /x "
                          "--codecs");
    if (options->trace || options->model || describes_accesses(options) ||
        options->caches.count > 0 || team_size() > 1)
        return fail_usage("--codecs is a run of its own, with only --file and --dataset; leave out "
                          "the windows, caches, storage, --advise and mpirun");
    return 0;
}

static int check_together(const struct chunk_options *options)
{
    if (options->codecs && check_for_codecs(options))
        return -1;

    if (options->trace && (describes_dataset(options) || describes_accesses(options)))
        return fail_usage("--trace has its own layouts and accesses; it goes with --dataset, "
                          "--file, --cache, --slots, --w0, --model and --advise");

    if (options->file && describes_dataset(options))
        return fail_usage("--file has its own layout; leave out --shape, --chunk, --type and "
                          "--filter, or --file");

    if (options->dataset_name && !options->file && !options->trace)
        return fail_usage("--dataset needs --file; for example --file data.h5 --dataset /x");

    if (options->window_count > 0 && options->scales.count > 0)
        return fail_usage("--window and --scale both choose the windows; give one of them");

    if (options->advise && options->caches.count > 1)
        return fail_usage("--advise starts from one present --cache, not a sweep");
    return 0;
}

static unsigned default_operations(const struct chunk_options *options, bool classic_sweep)
{
    if (options->fresh)
        return 1U << OP_WRITE;
    if (classic_sweep && team_size() == 1)
        return 1U << OP_READ | 1U << OP_WRITE;
    return 1U << OP_READ;
}

static int default_accesses(struct chunk_options *options)
{
    bool classic_sweep = options->classic_dataset && options->window_count == 0;

    if (options->orders == 0) {
        options->orders = 1U << ORDER_ROWMAJ;
        if (classic_sweep)
            options->orders |= 1U << ORDER_DIAG;
    }
    if (options->operations == 0)
        options->operations = default_operations(options, classic_sweep);

    if (classic_sweep && options->scales.count == 0)
        return parse_sweep("--scale", CLASSIC_SCALES, VALUE_REAL, &options->scales);
    return 0;
}

static int finish_made_up(struct chunk_options *options)
{
    struct dataset *made_up = &options->made_up;
    if (options->classic_dataset)
        made_up->layout.shape = classic_shape;

    struct shape chunk = made_up->layout.chunk;
    if (chunk.rank == 0)
        chunk = options->classic_dataset ? classic_chunk : dataset_default_chunk(made_up);
    dataset_set_chunk(made_up, &chunk);

    return dataset_options_check(made_up);
}

int chunk_options_finish(struct chunk_options *options)
{
    if (storage_options_finish(&options->storage))
        return -1;
    if (options->verify || chunk_options_has_storage(options))
        options->advise = true;
    if (options->advise || options->exact)
        options->model = true;

    if (team_size() > 1 && check_for_ranks(options))
        return -1;
    if (check_together(options))
        return -1;
    if (options->trace)
        return 0;

    options->classic_dataset = !options->file && options->made_up.layout.shape.rank == 0;
    if (default_accesses(options))
        return -1;
    return options->file ? 0 : finish_made_up(options);
}

size_t chunk_options_cache_count(const struct chunk_options *options)
{
    return max_u64(1, options->caches.count);
}

struct cache chunk_options_cache(const struct chunk_options *options, size_t index,
                                 const struct layout *layout, const struct cache *defaults)
{
    struct cache cache = *defaults;

    if (options->slots != UNKNOWN)
        cache.slots = options->slots;
    if (!isnan(options->w0))
        cache.w0 = options->w0;

    if (index < options->caches.count) {
        const struct sweep_value *size = &options->caches.values[index];
        uint64_t unit_bytes = size->in_chunks ? layout_chunk_bytes(layout) : 1;

        cache.bytes = min_u64(MAX_SIZE, capped_product((uint64_t)size->number, unit_bytes));
    }
    return cache;
}

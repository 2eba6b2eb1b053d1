/* One experiment: fills a scratch dataset a chunk at a time, and sizes what the file holds besides
 * the data. */
#include "overhead/experiment/experiment.h"

#include "access/dataspace.h"
#include "app/progress.h"
#include "app/scratch.h"
#include "base/memory.h"
#include "base/resource_limits.h"
#include "base/system.h"
#include "base/text.h"
#include "chunkio/stored.h"
#include "dataset/create.h"
#include "dataset/inspect.h"
#include "hdf5/counting.h"
#include "hdf5/objects.h"
#include "space/footprint.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#define DATASET_NAME "chunked"
#define MAX_LOOKUPS 31
#define MAX_BATCHES 250 /* each ends with a point of the growth curve, or a sign of progress */

/* With no curve to record, batches are this long at least, so that the timer's system calls are
 * rare. */
#define MIN_BATCH_CHUNKS 1000

#define CHUNK_COPIES 3 /* in memory at once: ours, HDF5's and a filter's */
#define DATA_MASK 0x0f /* half of each byte is random, so that filters have work to do */

/* The share of the entries that are in use, in a tree of that size. */
static double btree1_node_fill(unsigned rank, uint64_t chunks, uint64_t index_bytes)
{
    double nodes = (double)index_bytes / (double)btree1_node_bytes(rank);

    /* Each chunk takes an entry, and so does each node but the root. */
    return ((double)chunks + nodes - 1) / (nodes * BTREE1_NODE_ENTRIES);
}

const enum chunk_index tested_indexes[] = {INDEX_BTREE1, INDEX_BTREE2, INDEX_EXTENSIBLE_ARRAY,
                                           INDEX_FIXED_ARRAY};

/* One experiment's file, with all that it has open. */
struct experiment_file {
    const struct experiment *experiment;
    struct dataset dataset;
    struct shape grid;
    uint64_t chunks;

    const char *path;
    hid_t access, transfer, file_id, dataset_id, file_space, memory_space;
    struct shape memory_shape;
    char *buffer; /* of one chunk */

    struct io_counts counts;
    struct gauge_timer timer;
    struct gauge_samples samples;
};

/* The number of unlimited axes is what makes the library choose among the newer indexes. */
static unsigned unlimited_axes(enum chunk_index index)
{
    if (index == INDEX_BTREE2)
        return 2;
    return index == INDEX_FIXED_ARRAY ? 0 : 1;
}

struct dataset experiment_dataset(const struct experiment *experiment)
{
    struct dataset dataset = experiment->dataset;
    struct shape *shape = &dataset.layout.shape;
    struct shape chunk = dataset.layout.chunk;
    unsigned unlimited = unlimited_axes(experiment->index);

    if (!shape->rank) {
        *shape = chunk;
        shape->dim[0] = capped_product(chunk.dim[0], experiment->chunks);
    }
    if (shape->rank < unlimited) {
        shape->dim[shape->rank++] = 1;
        chunk.dim[chunk.rank++] = 1;
    }

    dataset_set_chunk(&dataset, &chunk);
    dataset_set_unlimited(&dataset, unlimited);
    return dataset;
}

static int check_room(const struct experiment_file *file)
{
    uint64_t chunk_bytes = layout_chunk_bytes(&file->dataset.layout);
    /* As in a B-tree whose nodes are half full. */
    uint64_t entry_bytes = 2 * btree1_entry_bytes(file->grid.rank);
    uint64_t disk_bytes = capped_product(file->chunks, chunk_bytes + entry_bytes);

    if (system_need_disk(file->experiment->dir, disk_bytes))
        return -1;
    return system_need_memory("a chunk", CHUNK_COPIES * chunk_bytes);
}

static int make_buffer(struct experiment_file *file)
{
    uint64_t bytes = layout_chunk_bytes(&file->dataset.layout);
    uint64_t seed = file->experiment->seed;

    char *buffer = memory_pages(bytes);
    if (!buffer)
        return -1;

    for (uint64_t i = 0; i < bytes; i++)
        buffer[i] = (char)(mix64(seed + i) & DATA_MASK);
    file->buffer = buffer;
    return 0;
}

static int make_property_lists(struct experiment_file *file)
{
    file->access = counting_access(&file->counts);
    if (file->access < 0)
        return -1;
    if (file->experiment->index != INDEX_BTREE1 && h5_use_format_110(file->access))
        return -1;

    const double *ratio = file->experiment->ratios.side;
    file->transfer = H5Pcreate(H5P_DATASET_XFER);
    if (file->transfer < 0 || H5Pset_btree_ratios(file->transfer, ratio[SPLIT_LEFT],
                                                  ratio[SPLIT_MIDDLE], ratio[SPLIT_RIGHT]) < 0)
        return h5_fail("cannot set the split ratios");
    return 0;
}

static int create_file(struct experiment_file *file)
{
    static const struct cache no_cache = {0};
    static const struct cache usual_cache = {
        .bytes = USUAL_CACHE_BYTES, .slots = USUAL_SLOTS, .w0 = USUAL_W0};

    if (check_room(file) || make_buffer(file))
        return -1;

    file->path = scratch_file(file->experiment->dir);
    if (!file->path || make_property_lists(file))
        return -1;

    file->file_id = H5Fcreate(file->path, H5F_ACC_TRUNC, H5P_DEFAULT, file->access);
    if (file->file_id < 0)
        return h5_fail("cannot create '%s'", file->path);

    file->dataset_id = create_dataset(&file->dataset, file->file_id, DATASET_NAME,
                                      file->experiment->cached ? &usual_cache : &no_cache);
    if (file->dataset_id < 0)
        return -1;

    file->file_space = h5_space(&file->dataset.layout.shape);
    return file->file_space < 0 ? -1 : 0;
}

static int reopen_file(struct experiment_file *file)
{
    if (H5_CLOSE(&file->dataset_id, &file->file_id))
        return -1;

    file->file_id = H5Fopen(file->path, H5F_ACC_RDONLY, file->access);
    if (file->file_id < 0)
        return h5_fail("cannot open '%s'", file->path);

    file->dataset_id = H5Dopen2(file->file_id, DATASET_NAME, H5P_DEFAULT);
    return file->dataset_id < 0 ? h5_fail("cannot open '%s'", file->path) : 0;
}

static int select_chunk(struct experiment_file *file, uint64_t number)
{
    const struct layout *layout = &file->dataset.layout;
    uint64_t at[MAX_RANK];
    grid_place(&file->grid, number, at);

    struct shape inside;
    inside.rank = file->grid.rank;
    for (unsigned i = 0; i < inside.rank; i++) {
        inside.dim[i] = layout_inside(layout, i, at[i]);
        at[i] *= layout->chunk.dim[i];
    }

    struct selection box;
    selection_box(&box, at, &inside);
    if (h5_select(file->file_space, &box))
        return -1;
    return h5_fit_space(&file->memory_space, &file->memory_shape, &box);
}

/* Writes the chunks from `first` to before `end`, counted in the fill order. */
static int write_batch(struct experiment_file *file, hid_t type, uint64_t first, uint64_t end)
{
    const struct experiment *experiment = file->experiment;

    if (timing_start(&file->timer))
        return -1;

    for (uint64_t n = first; n < end; n++) {
        uint64_t number = fill_order_chunk(experiment->order, n, file->chunks, experiment->seed);
        if (select_chunk(file, number))
            return -1;

        uint64_t tic = gauge_tic();
        if (H5Dwrite(file->dataset_id, type, file->memory_space, file->file_space, file->transfer,
                     file->buffer) < 0)
            return h5_fail("cannot write '%s'", file->path);
        gauge_samples_add(&file->samples, gauge_toc(tic));
    }

    return timing_stop(&file->timer);
}

static int record_growth(const struct experiment_file *file, struct growth_curve *growth)
{
    hsize_t file_bytes;
    if (file->experiment->flushes_each_chunk && H5Fflush(file->file_id, H5F_SCOPE_LOCAL) < 0)
        return h5_fail("cannot size '%s'", file->path);
    if (H5Fget_filesize(file->file_id, &file_bytes) < 0)
        return h5_fail("cannot size '%s'", file->path);

    /* Cached chunks are not in the file yet, and neither are their places in the index. */
    const struct io_totals *raw = &file->counts.raw;
    if (!raw->write_calls)
        return 0;

    return ARRAY_APPEND(
        growth->points, growth->count, growth->capacity,
        (struct growth_point){
            .chunks = raw->write_calls,
            .bytes_per_chunk = (double)(file_bytes - raw->written_bytes) / (double)raw->write_calls,
        });
}

static uint64_t chunks_per_batch(const struct experiment_file *file, bool records_growth)
{
    if (file->experiment->flushes_each_chunk)
        return 1;
    if (records_growth)
        return ceil_div(file->chunks, MAX_BATCHES);
    return max_u64(MIN_BATCH_CHUNKS, file->chunks / MAX_BATCHES);
}

static int write_chunks(struct experiment_file *file, struct growth_curve *growth)
{
    H5_AUTO hid_t type = create_type(&file->dataset.type);
    if (type < 0)
        return -1;

    uint64_t batch = chunks_per_batch(file, growth != NULL);
    for (uint64_t first = 0; first < file->chunks; first += batch) {
        uint64_t end = min_u64(file->chunks, first + batch);
        if (write_batch(file, type, first, end))
            return -1;
        if (growth && record_growth(file, growth))
            return -1;
        progress_show((double)end / (double)file->chunks);
    }
    return 0;
}

static int measure_writes(struct experiment_file *file, struct experiment_result *result,
                          struct growth_curve *growth)
{
    file->counts = (struct io_counts){0};
    if (write_chunks(file, growth))
        return -1;

    /* Closing writes what is still cached, so it is timed too. */
    if (timing_start(&file->timer))
        return -1;
    if (H5_CLOSE(&file->dataset_id, &file->file_id))
        return -1;
    if (timing_stop(&file->timer))
        return -1;

    result->stored_bytes = file->counts.raw.written_bytes; /* each chunk is written once */
    result->writes = timing_of(&file->timer, &file->samples);
    return 0;
}

static int measure_sizes(struct experiment_file *file, struct experiment_result *result)
{
    struct object_size size;
    if (reopen_file(file) || h5_object_size(file->dataset_id, &size))
        return -1;

    hsize_t file_bytes;
    if (H5Fget_filesize(file->file_id, &file_bytes) < 0)
        return h5_fail("cannot size '%s'", file->path);

    uint64_t overhead_bytes = file_bytes - result->stored_bytes;
    result->file_bytes = file_bytes;
    result->index_bytes = size.index_bytes;
    result->other_bytes = overhead_bytes - size.index_bytes;
    result->bytes_per_chunk = (double)overhead_bytes / (double)file->chunks;

    result->node_fill = NAN;
    if (result->index == INDEX_BTREE1)
        result->node_fill = btree1_node_fill(file->grid.rank, file->chunks, size.index_bytes);
    return 0;
}

static int measure_lookups(struct experiment_file *file, struct experiment_result *result)
{
    uint64_t lookups = min_u64(MAX_LOOKUPS, file->chunks);
    uint64_t reads = 0;
    memset(&file->samples, 0, sizeof file->samples);

    for (uint64_t i = 0; i < lookups; i++) {
        uint64_t at[MAX_RANK];
        grid_place(&file->grid, mix64(file->experiment->seed + i) % file->chunks, at);

        /* So that HDF5 has none of the index in memory. */
        if (reopen_file(file))
            return -1;
        file->counts = (struct io_counts){0};

        uint64_t stored_bytes;
        uint64_t tic = gauge_tic();
        if (stored_look_up(&linked_hdf5, file->dataset_id, &file->dataset.layout, at,
                           &stored_bytes) < 0)
            return -1;
        gauge_samples_add(&file->samples, gauge_toc(tic));
        reads += file->counts.metadata.read_calls;
    }

    result->median_lookup_ns = gauge_samples_percentile(&file->samples, 50);
    result->reads_per_lookup = (double)reads / (double)lookups;
    return 0;
}

static int measure(struct experiment_file *file, struct experiment_result *result,
                   struct growth_curve *growth)
{
    struct dataset created = {0};
    if (create_file(file))
        return -1;
    if (inspect_dataset(&linked_hdf5, file->dataset_id, INSPECT_INDEX, arena_current(), &created))
        return -1;

    result->chosen_index = created.index;
    result->skipped = created.index != result->index;
    if (result->skipped)
        return 0;

    if (measure_writes(file, result, growth) || measure_sizes(file, result))
        return -1;
    return file->experiment->skips_lookups ? 0 : measure_lookups(file, result);
}

/* Under a visible name that is as private as the hidden one. */
static int keep_file(const struct experiment_file *file)
{
    const char *random_suffix = strrchr(file->path, '-');
    const char *name = text_format("%s/overhead%s.h5", file->experiment->dir, random_suffix);
    if (link(file->path, name))
        return fail_errno("cannot keep the file as '%s'", name);

    progress_warn(text_format("HDF5_NOCLEANUP is set: kept %s", name));
    return 0;
}

/* Releases everything, whatever has failed, and gives `status` back unless that fails too. */
static int release_file(struct experiment_file *file, int status)
{
    status |= H5_CLOSE(&file->file_space, &file->memory_space, &file->transfer, &file->dataset_id,
                       &file->file_id, &file->access);

    if (!status && file->experiment->keeps_file)
        status = keep_file(file);
    status |= scratch_remove(file->path);

    free(file->buffer);
    free(file);
    return status;
}

int experiment_run(const struct experiment *experiment, struct experiment_result *result,
                   struct growth_curve *growth)
{
    ARENA_SCOPE;
    struct experiment_file *file = memory_new(1, sizeof *file);
    if (!file)
        return -1;

    file->experiment = experiment;
    file->dataset = experiment_dataset(experiment);
    file->grid = layout_grid(&file->dataset.layout);
    file->chunks = shape_elements(&file->grid);

    *result = (struct experiment_result){.index = experiment->index, .chunks = file->chunks};
    return release_file(file, measure(file, result, growth));
}

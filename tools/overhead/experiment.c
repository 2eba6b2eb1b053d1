#include "experiment.h"

#include "access/dataspace.h"
#include "access/visit.h"
#include "app/scratch.h"
#include "base/memory.h"
#include "base/system.h"
#include "dataset/counting.h"
#include "dataset/linked.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#define DATASET "chunked"
#define LOOKUPS 31
#define GROWTH_POINTS 250
#define NODE_ENTRIES 64 /* of a version 1 B-tree for chunks, by default */

const char *const style_names[] = {"forward", "reverse", "inward", "outward", "random", NULL};
const char *const index_names[] = {"btree1", "btree2", "earray", "farray", NULL};

struct filling {
    const struct experiment *experiment;
    struct dataset spec;
    struct layout layout;
    struct shape grid, memory_shape;
    uint64_t chunks;
    const char *path;
    hid_t access, transfer, file, dataset, file_space, memory_space;
    char *buffer;
    struct io_counts counts;
    struct gauge_timer timer;
    struct gauge_samples samples;
};

struct dataset experiment_spec(const struct experiment *experiment)
{
    struct dataset spec = experiment->spec;
    if (!spec.layout.shape.rank) {
        spec.layout.shape = spec.layout.chunk;
        spec.layout.shape.dim[0] = capped_product(spec.layout.chunk.dim[0], experiment->chunks);
    }
    /* The number of unlimited axes is what makes the library choose among the newer indexes. */
    if (experiment->index == BTREE2 && spec.layout.shape.rank == 1) {
        spec.layout.shape.dim[spec.layout.shape.rank++] = 1;
        spec.layout.chunk.dim[spec.layout.chunk.rank++] = 1;
    }
    dataset_set_chunk(&spec, &spec.layout.chunk);
    dataset_set_unlimited(&spec, experiment->index == BTREE2 ? 2 : experiment->index != FARRAY);
    return spec;
}

static uint64_t nth_chunk(const struct filling *filling, uint64_t n)
{
    enum style style = filling->experiment->style;
    uint64_t last = filling->chunks - 1;
    if (style == RANDOM)
        return shuffled(n, filling->chunks, filling->experiment->seed);
    if (style == REVERSE || style == OUTWARD)
        n = last - n;
    return style == FORWARD || style == REVERSE ? n : n % 2 ? last - n / 2 : n / 2;
}

static int create(struct filling *filling)
{
    const struct experiment *experiment = filling->experiment;
    const double *ratios = experiment->ratios;
    uint64_t bytes = layout_chunk_bytes(&filling->layout);
    if (system_need_disk(
            experiment->dir,
            capped_product(filling->chunks, bytes + 48 + (uint64_t)16 * filling->grid.rank)) ||
        system_need_memory("a chunk", 3 * bytes) || !(filling->buffer = memory_pages(bytes)) ||
        !(filling->path = scratch_file(experiment->dir)) ||
        (filling->access = counting_access(&filling->counts)) < 0 ||
        (experiment->index != BTREE1 && h5_use_format_110(filling->access)))
        return -1;
    for (uint64_t i = 0; i < bytes; i++)
        filling->buffer[i] = (char)(mix64(experiment->seed + i) & 15);
    filling->transfer = H5Pcreate(H5P_DATASET_XFER);
    if (filling->transfer < 0 ||
        H5Pset_btree_ratios(filling->transfer, ratios[0], ratios[1], ratios[2]) < 0)
        return h5_fail("cannot set the split ratios");
    if ((filling->file = H5Fcreate(filling->path, H5F_ACC_TRUNC, H5P_DEFAULT, filling->access)) < 0)
        return h5_fail("cannot create '%s'", filling->path);
    filling->dataset = create_dataset(&filling->spec, filling->file, DATASET,
                                      experiment->cached ? &(struct cache){MIB, 521, 0.75}
                                                         : &(struct cache){0, 0, 0});
    return filling->dataset < 0 || (filling->file_space = h5_space(&filling->layout.shape)) < 0 ? -1
                                                                                                : 0;
}

static int write_chunk(struct filling *filling, uint64_t number, hid_t type)
{
    uint64_t at[MAX_RANK];
    struct selection box;
    struct shape inside = filling->grid;
    grid_place(&filling->grid, number, at);
    for (unsigned i = 0; i < inside.rank; i++) {
        inside.dim[i] = layout_inside(&filling->layout, i, at[i]);
        at[i] *= filling->layout.chunk.dim[i];
    }
    selection_box(&box, at, &inside);
    if (h5_select(filling->file_space, &box) ||
        h5_fit_space(&filling->memory_space, &filling->memory_shape, &box))
        return -1;
    uint64_t tic = gauge_tic();
    if (H5Dwrite(filling->dataset, type, filling->memory_space, filling->file_space,
                 filling->transfer, filling->buffer) < 0)
        return h5_fail("cannot write '%s'", filling->path);
    gauge_samples_add(&filling->samples, gauge_toc(tic));
    return 0;
}

static int record_growth(const struct filling *filling, json_t *growth)
{
    hsize_t bytes;
    if ((filling->experiment->listed && H5Fflush(filling->file, H5F_SCOPE_LOCAL) < 0) ||
        H5Fget_filesize(filling->file, &bytes) < 0)
        return h5_fail("cannot size '%s'", filling->path);
    /* Cached chunks are not in the file yet, and neither are their places in the index. */
    if (filling->counts.raw.write_calls)
        add_pair(growth, (double)filling->counts.raw.write_calls,
                 (double)(bytes - filling->counts.raw.written_bytes) /
                     (double)filling->counts.raw.write_calls);
    return 0;
}

static int fill(struct filling *filling, json_t *growth)
{
    uint64_t batch = filling->experiment->listed ? 1
                     : growth                    ? ceil_div(filling->chunks, GROWTH_POINTS)
                                                 : max_u64(1000, filling->chunks / GROWTH_POINTS);
    H5_AUTO hid_t type = create_type(&filling->spec.type);
    filling->counts = (struct io_counts){0};
    for (uint64_t n = 0; n < filling->chunks;) {
        if (gauge_timer_start(&filling->timer))
            return fail_errno("cannot read the clock");
        for (uint64_t end = min_u64(filling->chunks, n + batch); n < end; n++)
            if (write_chunk(filling, nth_chunk(filling, n), type))
                return -1;
        if (gauge_timer_stop(&filling->timer))
            return fail_errno("cannot read the clock");
        if (growth && record_growth(filling, growth))
            return -1;
        progress_show((double)n / (double)filling->chunks);
    }
    if (gauge_timer_start(&filling->timer))
        return fail_errno("cannot read the clock");
    if (h5_close(&filling->dataset) || h5_close(&filling->file))
        return -1;
    return gauge_timer_stop(&filling->timer) ? fail_errno("cannot read the clock") : 0;
}

static int reopen(struct filling *filling)
{
    if (h5_close(&filling->dataset) || h5_close(&filling->file))
        return -1;
    if ((filling->file = H5Fopen(filling->path, H5F_ACC_RDONLY, filling->access)) < 0 ||
        (filling->dataset = H5Dopen2(filling->file, DATASET, H5P_DEFAULT)) < 0)
        return h5_fail("cannot open '%s'", filling->path);
    return 0;
}

/* Each look-up starts from a newly opened file, so that HDF5 has none of the index in memory. */
static int look_up(struct filling *filling, json_t *row)
{
    uint64_t lookups = min_u64(LOOKUPS, filling->chunks), reads = 0, at[MAX_RANK], bytes;
    memset(&filling->samples, 0, sizeof filling->samples);
    for (uint64_t i = 0; i < lookups; i++) {
        grid_place(&filling->grid, mix64(filling->experiment->seed + i) % filling->chunks, at);
        if (reopen(filling))
            return -1;
        filling->counts = (struct io_counts){0};
        uint64_t tic = gauge_tic();
        if (h5_stored_bytes(filling->dataset, &filling->layout, at, &bytes))
            return -1;
        gauge_samples_add(&filling->samples, gauge_toc(tic));
        reads += filling->counts.metadata.read_calls;
    }
    put_real(row, KEY_lookup_s, gauge_samples_percentile(&filling->samples, 50) / 1e9);
    put_real(row, KEY_lookup_reads, (double)reads / (double)lookups);
    return 0;
}

/* A node has a header, and a key on each side of every child: a size, a filter mask and the
 * coordinates. */
static double node_fill(const struct filling *filling, uint64_t index_bytes)
{
    double node_bytes =
               24 + 8 * NODE_ENTRIES + (NODE_ENTRIES + 1) * (8 + 8 * (filling->grid.rank + 1.0)),
           nodes = (double)index_bytes / node_bytes;
    return ((double)filling->chunks + nodes - 1) / (nodes * NODE_ENTRIES);
}

static int measure(struct filling *filling, json_t *row, json_t *growth)
{
    struct dataset description = {0};
    struct object_size size;
    hsize_t file_bytes;
    const char *asked = index_names[filling->experiment->index];
    if (create(filling) || inspect_dataset(&linked_hdf5, filling->dataset, INSPECT_INDEX,
                                           arena_current(), &description))
        return -1;
    if (strcmp(chunk_index_names[description.index], asked) != 0) {
        put_text(row, KEY_skipped,
                 text_format("HDF5 gives this dataset the '%s' index, not %s; give it more chunks",
                             chunk_index_names[description.index], asked));
        return 0;
    }
    if (fill(filling, growth))
        return -1;
    uint64_t data_bytes = filling->counts.raw.written_bytes; /* each chunk is written once */
    if (reopen(filling) || h5_object_size(filling->dataset, &size))
        return -1;
    if (H5Fget_filesize(filling->file, &file_bytes) < 0)
        return h5_fail("cannot size '%s'", filling->path);
    put_count(row, KEY_index_bytes, size.index_bytes);
    put_count(row, KEY_other_bytes, file_bytes - data_bytes - size.index_bytes);
    put_count(row, KEY_stored_bytes, data_bytes);
    put_count(row, KEY_file_bytes, file_bytes);
    put_real(row, KEY_bytes_per_chunk, (double)(file_bytes - data_bytes) / (double)filling->chunks);
    put_real(row, KEY_node_fill,
             filling->experiment->index == BTREE1 ? node_fill(filling, size.index_bytes) : NAN);
    put_timing(row, &filling->timer, &filling->samples);
    return filling->experiment->sized_only ? 0 : look_up(filling, row);
}

/* Under a visible name that is as private as the hidden one. */
static int keep(const struct filling *filling)
{
    const char *name =
        text_format("%s/overhead%s.h5", filling->experiment->dir, strrchr(filling->path, '-'));
    if (link(filling->path, name))
        return fail_errno("cannot keep the file as '%s'", name);
    progress_warn(text_format("HDF5_NOCLEANUP is set: kept %s", name));
    return 0;
}

int experiment_run(const struct experiment *experiment, json_t *row, json_t *growth)
{
    struct filling *filling = memory_new(1, sizeof *filling);
    if (!filling)
        return -1;
    filling->experiment = experiment;
    filling->spec = experiment_spec(experiment);
    filling->layout = filling->spec.layout;
    filling->grid = layout_grid(&filling->layout);
    filling->chunks = shape_elements(&filling->grid);
    put_text(row, KEY_index, index_names[experiment->index]);
    put_count(row, KEY_chunks, filling->chunks);
    int result = measure(filling, row, growth);
    hid_t *ids[] = {&filling->file_space, &filling->memory_space, &filling->transfer,
                    &filling->dataset,    &filling->file,         &filling->access};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        result |= h5_close(ids[i]);
    if (!result && experiment->kept)
        result = keep(filling);
    result |= scratch_remove(filling->path);
    free(filling->buffer);
    free(filling);
    return result;
}

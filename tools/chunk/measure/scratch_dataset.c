#include "chunk/measure/measure.h"

#include "access/dataspace.h"
#include "app/progress.h"
#include "app/scratch.h"
#include "base/memory.h"
#include "base/resource_limits.h"
#include "base/system.h"
#include "dataset/create.h"
#include "hdf5/counting.h"

#include <math.h>

/* A dataset up to this size is copied whole, with each chunk counted as so many bytes more. */
#define MAX_WHOLE_COPY_BYTES (16 * MIB)
#define CHUNK_EFFORT_BYTES 256

#define INDEX_BYTES_PER_CHUNK 64 /* allowed for on disk */
#define CHUNK_BUFFERS 3          /* in memory at once: ours, HDF5's and a filter's */

/* Copies each chunk that the accesses touch, once. */
struct copier {
    struct consumer consumer;
    struct target *target;
    struct layout layout; /* of the copy */
    struct shape grid;

    bool partial;
    double expected_chunks;
    uint64_t seen_count;
    struct map seen; /* the set of those chunks */

    hid_t file, dataset, type, space;
    void *buffer;
    uint64_t buffered_elements; /* the most that it has held */
};

static int write_chunk(struct copier *copier, const uint64_t *at)
{
    struct shape inside = copier->layout.chunk;
    uint64_t start[MAX_RANK];
    for (unsigned i = 0; i < inside.rank; i++) {
        start[i] = at[i] * inside.dim[i]; /* NOLINT(*core.*): `at` has the layout's rank */
        inside.dim[i] = layout_inside(&copier->layout, i, at[i]);
    }

    struct selection box;
    selection_box(&box, start, &inside);

    /* Made-up values are the same in every chunk, and fewer are the first of more. */
    bool is_buffered = !copier->target->is_file && box.elements <= copier->buffered_elements;
    if (!is_buffered && target_values(copier->target, &box, copier->buffer))
        return -1;
    copier->buffered_elements = max_u64(copier->buffered_elements, box.elements);

    H5_AUTO hid_t memory_space = h5_space(&inside);
    if (memory_space < 0 || h5_select(copier->space, &box))
        return -1;
    if (H5Dwrite(copier->dataset, copier->type, memory_space, copier->space, H5P_DEFAULT,
                 copier->buffer) < 0)
        return h5_fail("cannot write the scratch dataset");
    return 0;
}

static int copy_chunk(void *context, const struct visit *visit)
{
    struct copier *copier = context;
    const struct target *target = copier->target;

    int added = set_add(&copier->seen, grid_number(&copier->grid, visit->at));
    if (added <= 0)
        return added;
    progress_show((double)copier->seen_count / copier->expected_chunks);
    copier->seen_count++;

    /* With the same chunks, a hole stays a hole. */
    if (target->stored.extent == STORED_SOME &&
        shape_equal(&copier->layout.chunk, &target->dataset.layout.chunk)) {
        uint64_t bytes;
        if (target->stored.bytes(target->stored.context, visit->at, &bytes))
            return -1;
        if (bytes == 0)
            return 0;
    }
    return write_chunk(copier, visit->at);
}

static int take_access(struct consumer *consumer, const struct access *access)
{
    struct copier *copier = (struct copier *)consumer;

    if (!operation_transfers(access->operation))
        return 0;
    return visit_chunks(&access->selection, &copier->layout, copy_chunk, copier);
}

/* close_copier releases everything, and there is no traffic to give. */
static int finish_accesses(struct consumer *consumer, struct traffic *traffic)
{
    (void)consumer;
    (void)traffic;
    return 0;
}

static int copy_data(struct copier *copier, struct source *source)
{
    if (copier->target->stored.extent == STORED_NONE)
        return 0;

    copier->type = H5Dget_type(copier->dataset);
    copier->space = H5Dget_space(copier->dataset);
    if (copier->type < 0 || copier->space < 0)
        return h5_fail("cannot use the scratch dataset");

    copier->buffer = memory_pages(layout_chunk_bytes(&copier->layout));
    if (!copier->buffer)
        return -1;
    if (copier->partial)
        return access_run(source, &copier->consumer, NULL);

    struct pattern everything = {.shape = copier->layout.shape, .window = copier->layout.shape};
    struct pattern_source whole;
    return access_run(pattern_open(&whole, &everything), &copier->consumer, NULL);
}

static int set_chunks(hid_t creation, const struct layout *layout)
{
    unsigned edge_options = layout->raw_edges ? H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS : 0;

    if (H5Pset_chunk(creation, (int)layout->chunk.rank, h5_dims(&layout->chunk).dim) < 0)
        return -1;
    if (H5Pset_chunk_opts(creation, edge_options) < 0)
        return -1;
    return H5Pset_alloc_time(creation, H5D_ALLOC_TIME_INCR) < 0 ? -1 : 0;
}

/* The user's own creation list keeps every filter's parameters and the fill value. */
static hid_t create_like_original(const struct copier *copier)
{
    struct target *target = copier->target;
    if (target_borrow(target))
        return -1;

    H5_AUTO hid_t creation = H5Dget_create_plist(target->dataset_id);
    H5_AUTO hid_t space = H5Dget_space(target->dataset_id);
    H5_AUTO hid_t stored_type = H5Dget_type(target->dataset_id);
    H5_AUTO hid_t type = stored_type < 0 ? H5I_INVALID_HID : H5Tcopy(stored_type);
    if (creation < 0 || space < 0 || type < 0 || set_chunks(creation, &copier->layout))
        return h5_fail("cannot copy the layout of '%s'", target->dataset.name);

    hid_t dataset = H5Dcreate2(copier->file, SCRATCH_DATASET_NAME, type, space, H5P_DEFAULT,
                               creation, H5P_DEFAULT);
    if (dataset < 0)
        return h5_fail("cannot create the scratch dataset");
    return dataset;
}

static hid_t create_imitation(const struct copier *copier)
{
    struct dataset imitation = copier->target->imitation;

    imitation.layout.chunk = copier->layout.chunk;
    return create_dataset(&imitation, copier->file, SCRATCH_DATASET_NAME, NULL);
}

static int write_file(struct copier *copier, const char *path, struct source *source)
{
    H5_AUTO hid_t access = counting_access(NULL);
    if (access < 0)
        return -1;

    copier->file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    if (copier->file < 0)
        return h5_fail("cannot create '%s'", path);

    copier->dataset =
        copier->target->is_file ? create_like_original(copier) : create_imitation(copier);
    if (copier->dataset < 0)
        return -1;
    return copy_data(copier, source);
}

static int close_copier(struct copier *copier)
{
    int result = H5_CLOSE(&copier->type, &copier->space, &copier->dataset, &copier->file);
    result |= target_release(copier->target);

    free(copier->buffer);
    map_free(&copier->seen);
    return result;
}

/* About how many chunks the source touches. A recording never counts as touching them all. */
static double touched_chunks(const struct source *source, const struct layout *layout)
{
    if (!source->pattern)
        return fmin((double)layout_chunks(layout) - 1, (double)source->length);
    if (source->pattern->order == ORDER_DIAG)
        return pattern_visits(source->pattern, layout);
    return pattern_chunks(source->pattern, layout);
}

static void choose_chunks(struct copier *copier, const struct source *source)
{
    double all = (double)layout_chunks(&copier->layout);
    double touched = touched_chunks(source, &copier->layout);
    double whole_bytes = all * (double)(layout_chunk_bytes(&copier->layout) + CHUNK_EFFORT_BYTES);

    copier->partial = touched < all && whole_bytes > (double)MAX_WHOLE_COPY_BYTES;
    copier->expected_chunks = copier->partial ? touched : all;
}

static int check_copyable(const struct target *target)
{
    if (target->dataset.type.variable_length)
        return fail("'%s' holds variable-length data, which can be read but not copied for writing",
                    target->dataset.name);
    return target->is_file ? 0 : create_check_filters(&target->imitation.filters);
}

static int check_room(const struct copier *copier)
{
    const struct target *target = copier->target;
    uint64_t chunk_bytes = layout_chunk_bytes(&copier->layout);
    double size_ratio = copier->layout.filtered ? target->stored.size_ratio : 1;
    double file_bytes =
        copier->expected_chunks * ((double)chunk_bytes * size_ratio + INDEX_BYTES_PER_CHUNK);

    if (system_need_disk(target->scratch_dir, (uint64_t)fmin(file_bytes, (double)MAX_SIZE)))
        return -1;
    return system_need_memory("a chunk", CHUNK_BUFFERS * chunk_bytes);
}

const char *scratch_dataset_create(struct target *target, const struct shape *chunk,
                                   struct source *source, bool *partial)
{
    struct copier copier = {
        .consumer = {.take = take_access, .finish = finish_accesses},
        .target = target,
        .layout = target->dataset.layout,
    };
    copier.layout.chunk = *chunk;
    copier.grid = layout_grid(&copier.layout);

    choose_chunks(&copier, source);
    if (partial)
        *partial = copier.partial;
    if (check_copyable(target) || check_room(&copier))
        return NULL;

    const char *path = scratch_file(target->scratch_dir);
    if (!path)
        return NULL;

    step_begin("preparing a scratch dataset");
    int result = write_file(&copier, path, source);
    result |= close_copier(&copier);
    return step_end(result) ? NULL : path;
}

#include "chunk/workload/workload.h"

#include "chunkio/stored.h"
#include "dataset/create.h"
#include "space/footprint.h"

/* A larger made-up chunk is not filtered whole: its size is estimated from a sample. */
#define MAX_FILTERED_BYTES (32 * MIB)
#define SAMPLE_BYTES MIB

/* Every made-up chunk holds the same values, cut off at the dataset's edges. So those that are
 * partial on the same axes have the same size. */
static int made_up_size(void *context, const uint64_t *at, uint64_t *bytes)
{
    struct target *target = context;
    const struct layout *layout = &target->dataset.layout;
    struct shape inside = layout->chunk;
    uint64_t partial_axes = 0;

    for (unsigned i = 0; i < inside.rank; i++) {
        inside.dim[i] = layout_inside(layout, i, at[i]);
        if (inside.dim[i] < layout->chunk.dim[i])
            partial_axes |= (uint64_t)1 << i;
    }

    uint64_t *size = map_at(&target->filtered_sizes, partial_axes);
    if (!size)
        return -1;
    if (*size == 0 &&
        made_up_chunk_bytes(&target->imitation, target->seed, &layout->chunk, &inside, size))
        return -1;

    *bytes = *size;
    return 0;
}

static int estimate_from_sample(struct target *target)
{
    uint64_t element_bytes = target->dataset.layout.element_bytes;
    struct shape sample = {.rank = 1, .dim = {SAMPLE_BYTES / element_bytes + 1}};

    uint64_t bytes;
    if (made_up_chunk_bytes(&target->imitation, target->seed, &sample, &sample, &bytes))
        return -1;

    target->stored.size_ratio = (double)bytes / (double)(sample.dim[0] * element_bytes);
    return 0;
}

static int find_made_up(struct target *target)
{
    const struct layout *layout = &target->dataset.layout;
    if (!layout->filtered)
        return 0;

    /* Where this HDF5 lacks a filter, the model marks the sizes as estimates. */
    if (create_check_filters(&target->imitation.filters)) {
        error_clear();
        return 0;
    }
    if (layout_chunk_bytes(layout) > MAX_FILTERED_BYTES)
        return estimate_from_sample(target);

    const uint64_t first_chunk[MAX_RANK] = {0};
    uint64_t bytes;
    if (made_up_size(target, first_chunk, &bytes))
        return -1;

    target->stored.bytes = made_up_size;
    target->stored.size_ratio = (double)bytes / (double)layout_chunk_bytes(layout);
    return 0;
}

static int size_in_file(void *context, const uint64_t *at, uint64_t *bytes)
{
    struct target *target = context;

    if (target_borrow(target))
        return -1;
    return stored_look_up(&linked_hdf5, target->dataset_id, &target->dataset.layout, at, bytes) < 0
               ? -1
               : 0;
}

static int find_in_file(struct target *target)
{
    const struct layout *layout = &target->dataset.layout;
    struct stored_chunks *stored = &target->stored;

    struct footprint footprint;
    if (target_borrow(target))
        return -1;
    if (footprint_measure(target->dataset_id, &target->dataset, &footprint))
        return -1;

    stored->bytes = size_in_file;
    stored->fraction = (double)footprint.chunks / (double)layout_chunks(layout);
    if (footprint.chunks == 0) {
        stored->extent = STORED_NONE;
        return 0;
    }

    double mean_bytes = (double)footprint.stored_bytes / (double)footprint.chunks;
    stored->extent = footprint.chunks < layout_chunks(layout) ? STORED_SOME : STORED_ALL;
    stored->size_ratio = mean_bytes / (double)layout_chunk_bytes(layout);
    return 0;
}

int stored_chunks_find(struct target *target, bool fresh)
{
    target->stored =
        (struct stored_chunks){.extent = STORED_ALL, .size_ratio = 1, .context = target};
    if (target->is_file ? find_in_file(target) : find_made_up(target))
        return -1;

    target->program.creates = fresh;
    if (fresh)
        target->stored.extent = STORED_NONE;
    return 0;
}

#include "dataset/direct_chunks.h"

#include "hdf5/calls.h"

static void find_offset(const struct layout *layout, const uint64_t *at, hsize_t *offset)
{
    for (unsigned i = 0; i < layout->chunk.rank; i++)
        offset[i] = at[i] * layout->chunk.dim[i];
}

/* Only the oldest index has a size for a chunk with no filter. H5Dget_chunk_storage_size ignores
 * it, but H5Dread_chunk goes by it. Just the sum can be had without a walk for each chunk. */
bool h5_knows_chunk_sizes(hid_t id, const struct dataset *dataset, uint64_t chunks)
{
    if (dataset->layout.filtered || dataset->index > INDEX_BTREE1 ||
        datatype_holds_addresses(&dataset->type))
        return true;
    return H5Dget_storage_size(id) == capped_product(chunks, layout_chunk_bytes(&dataset->layout));
}

int h5_read_chunk(hid_t id, const struct layout *layout, const uint64_t *at, struct buffer *into,
                  uint32_t *skipped)
{
    hsize_t offset[MAX_RANK];
    find_offset(layout, at, offset);

    hsize_t stored_bytes = 0;
    if (H5Dget_chunk_storage_size(id, offset, &stored_bytes) < 0)
        return h5_fail("it cannot be found");
    if (stored_bytes == 0 || stored_bytes > 2 * layout_chunk_bytes(layout) + MIB)
        return fail("the index gives it a size of %zu bytes", (size_t)stored_bytes);

    size_t size = stored_bytes;
    uint8_t *bytes = buffer_extend(into, size);
    if (!bytes)
        return -1;

    if (h5_read_stored(id, offset, skipped, bytes, &size))
        return -1;

    /* H5Dread_chunk2 succeeds even where it had too little room, and read nothing. */
    return size == stored_bytes ? 0 : fail("the index gives it a size of %zu bytes", size);
}

static int write_chunk(hid_t id, const struct layout *layout, const uint64_t *at,
                       struct span stored, uint32_t skipped)
{
    hsize_t offset[MAX_RANK];
    find_offset(layout, at, offset);

    if (H5Dwrite_chunk(id, H5P_DEFAULT, skipped, offset, stored.size, stored.bytes) < 0)
        return h5_fail("cannot write a chunk");
    return 0;
}

/* Where a chunk of just that size was allocated ahead, HDF5 overwrites it and keeps its mask. One
 * of another size in between makes it renew the index's entry. */
int h5_write_chunk(hid_t id, const struct dataset *dataset, const uint64_t *at, struct span stored,
                   uint32_t skipped)
{
    static const uint8_t filler[2];
    const struct layout *layout = &dataset->layout;

    /* Only szip gives up on a chunk of fill values, and no plugin's chunks are allocated ahead. */
    bool may_differ = skipped != 0 || filters_find(&dataset->filters, FILTER_SZIP);
    if (may_differ && layout->filtered && dataset->fill.allocation != ALLOCATE_INCREMENTALLY &&
        write_chunk(id, layout, at, (struct span){filler, stored.size == 1 ? 2 : 1}, skipped))
        return -1;
    return write_chunk(id, layout, at, stored, skipped);
}

/* It does not for an extensible array whose unlimited axis is not the first. */
bool h5_lists_chunks_rightly(const struct dataset *dataset)
{
    if (dataset->index != INDEX_EXTENSIBLE_ARRAY)
        return true;

    for (unsigned axis = 1; axis < dataset->max_shape.rank; axis++)
        if (dataset_is_unlimited(dataset, axis))
            return false;
    return true;
}

static herr_t note_unallocated(unsigned depth, const H5E_error2_t *entry, void *context)
{
    bool *unallocated = context;

    if (depth == 0 && entry->desc)
        *unallocated = error_means_missing_chunk(entry->desc);
    return 0;
}

int h5_stored_bytes(hid_t dataset, const struct layout *layout, const uint64_t *at, uint64_t *bytes)
{
    hsize_t offset[MAX_RANK];
    find_offset(layout, at, offset);

    hsize_t size = 0;
    if (H5Dget_chunk_storage_size(dataset, offset, &size) >= 0) {
        *bytes = size;
        return 0;
    }

    /* This call fails on a missing chunk. Those that do not fail walk the whole index each time. */
    bool unallocated = false;
    if (H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_unallocated, &unallocated) < 0 || !unallocated)
        return h5_fail("cannot look a chunk up");

    *bytes = 0;
    return 0;
}

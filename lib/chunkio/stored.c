#include "chunkio/stored.h"

static void find_offset(const struct layout *layout, const uint64_t *at, uint64_t *offset)
{
    for (unsigned i = 0; i < layout->chunk.rank; i++)
        offset[i] = at[i] * layout->chunk.dim[i];
}

static herr_t note_missing(unsigned depth, const struct abi_error *error, void *is_missing)
{
    if (depth == 0 && error->description)
        *(bool *)is_missing = error_means_missing_chunk(error->description);
    return 0;
}

int stored_look_up(const struct hdf5_calls *calls, hid_t id, const struct layout *layout,
                   const uint64_t *at, uint64_t *bytes)
{
    uint64_t offset[MAX_RANK];
    find_offset(layout, at, offset);

    *bytes = 0;
    if (calls->H5Dget_chunk_storage_size(id, offset, bytes) >= 0)
        return 1;

    /* This call fails on a missing chunk. Those that do not fail walk the whole index each time. */
    bool is_missing = false;
    if (calls->H5Ewalk2(ABI_DEFAULT_STACK, ABI_WALK_UPWARD, note_missing, &is_missing) < 0 ||
        !is_missing)
        return call_failed(calls, "cannot look a chunk up");

    *bytes = 0;
    return 0;
}

int stored_read(const struct hdf5_calls *calls, hid_t id, const struct layout *layout,
                const uint64_t *at, void *into, size_t *size, uint32_t *skipped)
{
    uint64_t offset[MAX_RANK];
    find_offset(layout, at, offset);

    herr_t result = calls->read_chunk2
                        ? calls->read_chunk2(id, ABI_DEFAULT_LIST, offset, skipped, into, size)
                        : calls->read_chunk(id, ABI_DEFAULT_LIST, offset, skipped, into);
    return result < 0 ? call_failed(calls, "it cannot be read") : 0;
}

int stored_fetch(const struct hdf5_calls *calls, hid_t id, const struct layout *layout,
                 const uint64_t *at, struct buffer *into, uint32_t *skipped)
{
    uint64_t stored_bytes;
    int found = stored_look_up(calls, id, layout, at, &stored_bytes);
    if (found <= 0)
        return call_failed(calls, "it cannot be found");
    if (stored_bytes == 0 || stored_bytes > most_stored_bytes(layout))
        return fail("the index gives it a size of %zu bytes", stored_bytes);

    size_t size = stored_bytes;
    uint8_t *bytes = buffer_extend(into, size);
    if (!bytes || stored_read(calls, id, layout, at, bytes, &size, skipped))
        return -1;

    /* H5Dread_chunk2 succeeds even where it had too little room, and read nothing. */
    return size == stored_bytes ? 0 : fail("the index gives it a size of %zu bytes", size);
}

/* Only the oldest index has a size for a chunk with no filter. H5Dget_chunk_storage_size ignores
 * it, but H5Dread_chunk goes by it. Just the sum can be had without a walk for each chunk. */
bool stored_sizes_are_known(const struct hdf5_calls *calls, hid_t id, const struct dataset *dataset,
                            uint64_t chunks)
{
    if (dataset->layout.filtered || dataset->index > INDEX_BTREE1 ||
        datatype_holds_addresses(&dataset->type))
        return true;
    return calls->H5Dget_storage_size(id) ==
           capped_product(chunks, layout_chunk_bytes(&dataset->layout));
}

static int write_chunk(const struct hdf5_calls *calls, hid_t id, const struct layout *layout,
                       const uint64_t *at, struct span stored, uint32_t skipped)
{
    uint64_t offset[MAX_RANK];
    find_offset(layout, at, offset);

    if (calls->H5Dwrite_chunk(id, ABI_DEFAULT_LIST, skipped, offset, stored.size, stored.bytes) < 0)
        return call_failed(calls, "cannot write a chunk");
    return 0;
}

/* Where a chunk of just that size was allocated ahead, HDF5 overwrites it and keeps its mask. One
 * of another size in between makes it renew the index's entry. */
int stored_put(const struct hdf5_calls *calls, hid_t id, const struct dataset *dataset,
               const uint64_t *at, struct span stored, uint32_t skipped)
{
    static const uint8_t filler[2];
    const struct layout *layout = &dataset->layout;

    /* Only szip gives up on a chunk of fill values, and no plugin's chunks are allocated ahead. */
    bool may_differ = skipped != 0 || filters_find(&dataset->filters, FILTER_SZIP);
    if (may_differ && layout->filtered && dataset->fill.allocation != ALLOCATE_INCREMENTALLY &&
        write_chunk(calls, id, layout, at, (struct span){filler, stored.size == 1 ? 2 : 1},
                    skipped))
        return -1;
    return write_chunk(calls, id, layout, at, stored, skipped);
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

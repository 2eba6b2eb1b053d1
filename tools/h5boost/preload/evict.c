#include "evict.h"

#include "base/memory.h"

/* H5Dread_chunk moves as many bytes as the index says, even where there is no filter and the file
 * is damaged. 0 if that is not known. */
static uint64_t room_for_unfiltered(const struct read *read, const struct grid *grid,
                                    const hsize_t *start)
{
    const struct hdf5_library *library = read->library;
    unsigned skipped;
    uint64_t address, bytes;

    if (!library->H5Dget_chunk_info_by_coord ||
        library->H5Dget_chunk_info_by_coord(read->id, start, &skipped, &address, &bytes) < 0)
        return 0;
    return max_u64(bytes, grid->chunk_bytes);
}

static uint64_t room_for_filtered(const struct read *read, const struct grid *grid,
                                  const hsize_t *start)
{
    hsize_t bytes = 0;

    /* It fails for a chunk that was never written, which may be in the cache all the same. */
    (void)read->library->H5Dget_chunk_storage_size(read->id, start, &bytes);
    return max_u64(bytes, most_stored_bytes(grid));
}

/* A direct read evicts the chunk first. */
void evict_chunk(const struct read *read, const struct grid *grid, uint64_t number)
{
    struct box inside;
    grid_box(grid, number, &inside);

    size_t bytes = grid->layout.filtered ? room_for_filtered(read, grid, inside.start)
                                         : room_for_unfiltered(read, grid, inside.start);
    void *unwanted = bytes > 0 ? memory_untouched(bytes) : NULL;

    uint32_t skipped;
    if (unwanted)
        (void)read_stored_chunk(read, inside.start, &skipped, unwanted, &bytes);
    free(unwanted);
}

#include "evict.h"

#include "base/memory.h"

#define LEAST_METADATA_CACHE_BYTES 1024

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

static void shrink_for_a_moment(const struct read *read, hid_t file)
{
    const struct hdf5_library *library = read->library;
    struct abi_metadata_cache programs = {.version = ABI_METADATA_CACHE_VERSION};
    if (library->H5Fget_mdc_config(file, &programs) < 0)
        return;
    programs.sets_size = true;

    struct abi_metadata_cache least = programs;
    least.bytes = least.least_bytes = LEAST_METADATA_CACHE_BYTES;
    if (library->H5Fset_mdc_config(file, &least) < 0)
        return;

    /* It shrinks at its next use. */
    struct abi_object_info info;
    (void)library_object_info(library, read->id, &info);
    (void)library->H5Fset_mdc_config(file, &programs);
}

void evict_metadata(const struct read *read)
{
    const struct hdf5_library *library = read->library;

    /* HDF5 also remembers the chunk that it last looked up. The first is never read ahead. */
    const hsize_t origin[MAX_RANK] = {0};
    hsize_t bytes;
    (void)library->H5Dget_chunk_storage_size(read->id, origin, &bytes);

    hid_t file = library->H5Iget_file_id(read->id);
    if (file < 0)
        return;
    shrink_for_a_moment(read, file);
    (void)library->H5Fclose(file);
}

uint64_t evict_metadata_mark(const struct read *read)
{
    const struct hdf5_library *library = read->library;
    hid_t file = library->H5Iget_file_id(read->id);
    if (file < 0)
        return UNKNOWN;

    size_t most_bytes = 0, bytes = 0;
    herr_t result = library->H5Fget_mdc_size(file, &most_bytes, NULL, &bytes, NULL);
    if (library->H5Fclose(file) < 0 || result < 0)
        return UNKNOWN;

    /* In a full cache, an entry takes another's place. */
    return bytes < most_bytes - most_bytes / 4 ? bytes : UNKNOWN;
}

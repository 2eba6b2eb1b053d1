#include "h5boost/preload/call/call.h"

struct locating {
    const struct hdf5_library *library;
    const void *buffer;
    struct chunk_location *location;
    bool is_taken;
};

static PER_THREAD struct locating *current;
static atomic_bool cannot_locate[MAX_LIBRARIES];

bool can_locate(const struct hdf5_library *library)
{
    return library->H5FD_get_eoa && !cannot_locate[library->number];
}

/* One that goes beyond the file's end is left for HDF5 to refuse. */
bool locate_takes(const struct abi_driver_file *file, uint64_t address, size_t bytes,
                  const void *buffer)
{
    if (!current || buffer != current->buffer)
        return false;

    uint64_t end = current->library->H5FD_get_eoa(file, ABI_RAW_DATA);
    if (end > MAX_SIZE || address > end || bytes > end - address)
        return false;

    current->location->offset = file->base + address;
    current->location->bytes = bytes;
    current->is_taken = true;
    return true;
}

bool locate_chunk(const struct read *read, const struct grid *grid, const uint64_t *at,
                  struct buffer room, struct chunk_location *location)
{
    struct locating locating = {read->library, room.bytes, location, .is_taken = false};
    size_t size = room.size;

    current = &locating;
    int result = stored_read(&read->library->calls, read->id, &grid->layout, at, room.bytes, &size,
                             &location->skipped);
    current = NULL;

    /* A write's file may have a page buffer, which makes requests of its own. */
    if (result == 0 && size <= room.size && !locating.is_taken && read->buffer)
        cannot_locate[read->library->number] = true;
    return result == 0 && locating.is_taken && location->bytes > 0 && location->bytes <= room.size;
}

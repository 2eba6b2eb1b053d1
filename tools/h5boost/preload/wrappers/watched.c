#include "h5boost/preload/wrappers/wrappers.h"

#include "h5boost/preload/aids/aids.h"
#include "h5boost/preload/history/history.h"
#include "preload/independent.h"

#include <stdio.h>
#include <unistd.h>

static const char *const function_names[] = {
#define REPLACED(name) #name,
#include "h5boost/preload/call/replaced.def"
    NULL,
};

struct hdf5_library *library_owning(const void *caller, hid_t id)
{
    struct hdf5_library *library = library_for_id(caller, id, function_names);
    if (library)
        return library;

    fputs(
        "h5boost: cannot tell which HDF5 library a call is for; run this program without h5boost\n",
        stderr);
    _exit(STATUS_FAILED);
}

/* ---- Direct reads */

/* clang-format off */
#define DIRECT_READ(name, ...) \
    { \
        const struct hdf5_library *library = library_owning(CALLER, id); \
        held_note_unseen(UNSEEN_DIRECT_READ); \
        return OWN(name, id, list, start, skipped, __VA_ARGS__); \
    }

STAND_IN(H5Dread_chunk, CHUNK) DIRECT_READ(H5Dread_chunk, into)
STAND_IN(H5Dread_chunk1, CHUNK) DIRECT_READ(H5Dread_chunk1, into)
STAND_IN(H5Dread_chunk2, CHUNK, size_t *bytes) DIRECT_READ(H5Dread_chunk2, into, bytes)
    /* clang-format on */

    /* ---- Writes and flushes */

    static struct written_keys keys_of(struct hdf5_library *library, hid_t id)
{
    return serve_knows(library) ? written_keys_of(library, id) : (struct written_keys){0};
}

/* clang-format off */
#define WRITE(name, ...) \
    { \
        struct hdf5_library *library = library_owning(CALLER, id); \
        written_note_write(keys_of(library, id)); \
        return OWN(name, __VA_ARGS__); \
    }

STAND_IN(H5Dwrite, ONE, const void *from)
WRITE(H5Dwrite, id, type, memory, file, list, from)

STAND_IN(H5Dwrite_async, SOURCE, ONE, const void *from, hid_t events)
WRITE(H5Dwrite_async, source, function, line, id, type, memory, file, list, from, events)

STAND_IN(H5Dwrite_chunk, hid_t id, hid_t list, uint32_t skipped, const hsize_t *start, size_t bytes,
         const void *from)
WRITE(H5Dwrite_chunk, id, list, skipped, start, bytes, from)

STAND_IN(H5Dset_extent, hid_t id, const hsize_t *shape)
WRITE(H5Dset_extent, id, shape)

STAND_IN(H5Dset_extent_async, SOURCE, hid_t id, const hsize_t *shape, hid_t events)
WRITE(H5Dset_extent_async, source, function, line, id, shape, events)

#define FLUSH(name, is_of_file, ...) \
    { \
        struct hdf5_library *library = library_owning(CALLER, id); \
        struct written_keys keys = keys_of(library, id); \
        herr_t result = OWN(name, __VA_ARGS__); \
        if (result >= 0) \
            written_note_flush(keys, is_of_file); \
        return result; \
    }

STAND_IN(H5Dflush, hid_t id) FLUSH(H5Dflush, false, id)
STAND_IN(H5Fflush, hid_t id, int scope) FLUSH(H5Fflush, true, id, scope)
    /* clang-format on */

    static struct hdf5_library *note_writes(struct hdf5_library *library, const hid_t *ids,
                                            size_t count)
{
    for (size_t i = 0; ids && i < count; i++)
        written_note_write(keys_of(library, ids[i]));
    return library;
}

STAND_IN(H5Dwrite_multi, MANY, const void **from)
{
    struct hdf5_library *library = note_writes(library_owning(CALLER, FIRST_OF_MANY), ids, count);

    return OWN(H5Dwrite_multi, count, ids, types, memories, files, list, from);
}

STAND_IN(H5Dwrite_multi_async, SOURCE, MANY, const void **from, hid_t events)
{
    struct hdf5_library *library = note_writes(library_owning(CALLER, FIRST_OF_MANY), ids, count);

    return OWN(H5Dwrite_multi_async, source, function, line, count, ids, types, memories, files,
               list, from, events);
}

/* ---- Refreshes and closes */

/* clang-format off */
#define REFRESH(name, ...) \
    { \
        const struct hdf5_library *library = library_owning(CALLER, id); \
        serve_before_refresh(library); \
        herr_t result = OWN(name, __VA_ARGS__); \
        serve_after_refresh(library); \
        return result; \
    }

STAND_IN(H5Drefresh, hid_t id) REFRESH(H5Drefresh, id)
STAND_IN(H5Orefresh, hid_t id) REFRESH(H5Orefresh, id)
STAND_IN(H5Orefresh_async, SOURCE, hid_t id, hid_t events)
REFRESH(H5Orefresh_async, source, function, line, id, events)

#define CLOSE(name, ...) \
    { \
        struct hdf5_library *library = library_owning(CALLER, id); \
        serve_before_close(library, id); \
        herr_t result = OWN(name, __VA_ARGS__); \
        if (result >= 0) \
            serve_after_close(library, id); \
        return result; \
    }

STAND_IN(H5Dclose, hid_t id) CLOSE(H5Dclose, id)
STAND_IN(H5Gclose, hid_t id) CLOSE(H5Gclose, id)
STAND_IN(H5Oclose, hid_t id) CLOSE(H5Oclose, id)
STAND_IN(H5Fclose, hid_t id) CLOSE(H5Fclose, id)
STAND_IN(H5Idec_ref, hid_t id) CLOSE(H5Idec_ref, id)

STAND_IN(H5Dclose_async, SOURCE, hid_t id, hid_t events)
CLOSE(H5Dclose_async, source, function, line, id, events)
STAND_IN(H5Oclose_async, SOURCE, hid_t id, hid_t events)
CLOSE(H5Oclose_async, source, function, line, id, events)
STAND_IN(H5Fclose_async, SOURCE, hid_t id, hid_t events)
CLOSE(H5Fclose_async, source, function, line, id, events)
    /* clang-format on */

    /* ---- The rest */

    STAND_IN(H5Pset_elink_fapl, hid_t list, hid_t file_access)
{
    struct hdf5_library *library = library_owning(CALLER, list);
    herr_t result = OWN(H5Pset_elink_fapl, list, file_access);

    if (result >= 0)
        independent_note_link_access(library, file_access);
    return result;
}

STAND_IN(H5Fget_mdc_config, hid_t id, struct abi_metadata_cache *config)
{
    const struct hdf5_library *library = library_owning(CALLER, id);
    herr_t result = OWN(H5Fget_mdc_config, id, config);

    if (result >= 0 && serve_has_known(library))
        metadata_show_usual(library, id, config);
    return result;
}

/* HDF5 reaches this through the loader, unless it was linked with -Bsymbolic. It is private, so a
 * version that we do not know may give it other words, and more. */
STAND_IN(H5FD_read, struct abi_driver_file *file, uintptr_t kind, uint64_t address, size_t bytes,
         void *into, uintptr_t sixth, uintptr_t seventh, uintptr_t eighth)
{
    const struct hdf5_library *library = library_for(CALLER, function_names);
    if (!library)
        return -1;

    bool is_known = serve_has_known(library);
    if (is_known && locate_takes(file, address, bytes, into))
        return 0;

    herr_t result = OWN(H5FD_read, file, kind, address, bytes, into, sixth, seventh, eighth);
    if (is_known && result >= 0)
        metadata_note_read(file, (int)kind, address, (struct span){into, bytes});
    return result;
}

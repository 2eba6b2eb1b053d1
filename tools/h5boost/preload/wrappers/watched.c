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
    writes_note_thread();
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

    /* ---- Flushes */

    static herr_t end_writes(const struct own_call *call, enum ending ending)
{
    end_pass_of_writes();
    return writes_are_pending() && serve_has_known(call->library) ? writes_end(call, ending)
                                                                  : own_call_run(call);
}

static herr_t flush(const struct own_call *call, enum ending ending)
{
    struct written_keys keys = {0};
    if (serve_knows(call->library))
        keys = written_keys_of(call->library, call->id);

    herr_t result = end_writes(call, ending);
    if (result >= 0)
        written_note_flush(keys, ending == FLUSHES_FILE);
    return result;
}

STAND_IN(H5Dflush, hid_t id)
{
    struct hdf5_library *library = library_owning(CALLER, id);

    return flush(&OWN_CALL(H5Dflush, id, WORD(id)), FLUSHES_DATASET);
}

STAND_IN(H5Fflush, hid_t id, int scope)
{
    struct hdf5_library *library = library_owning(CALLER, id);

    return flush(&OWN_CALL(H5Fflush, id, WORD(id), WORD(scope)), FLUSHES_FILE);
}

/* It reopens the file's datasets under the same ids. */
STAND_IN(H5Fstart_swmr_write, hid_t id)
{
    struct hdf5_library *library = library_owning(CALLER, id);
    herr_t result = end_writes(&OWN_CALL(H5Fstart_swmr_write, id, WORD(id)), REOPENS_FILE);

    written_forget_ids();
    return result;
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

#define CLOSE(name, ending, ...) \
    { \
        struct hdf5_library *library = library_owning(CALLER, id); \
        serve_before_close(library, id); \
        herr_t result = end_writes(&OWN_CALL(name, id, __VA_ARGS__), ending); \
        if (result >= 0) \
            serve_after_close(library, id); \
        return result; \
    }

STAND_IN(H5Dclose, hid_t id) CLOSE(H5Dclose, CLOSES, WORD(id))
STAND_IN(H5Gclose, hid_t id) CLOSE(H5Gclose, CLOSES, WORD(id))
STAND_IN(H5Oclose, hid_t id) CLOSE(H5Oclose, CLOSES, WORD(id))
STAND_IN(H5Fclose, hid_t id) CLOSE(H5Fclose, CLOSES, WORD(id))
STAND_IN(H5Idec_ref, hid_t id) CLOSE(H5Idec_ref, RELEASES, WORD(id))

STAND_IN(H5Dclose_async, SOURCE, hid_t id, hid_t events)
CLOSE(H5Dclose_async, CLOSES, SOURCE_WORDS, WORD(id), WORD(events))
STAND_IN(H5Oclose_async, SOURCE, hid_t id, hid_t events)
CLOSE(H5Oclose_async, CLOSES, SOURCE_WORDS, WORD(id), WORD(events))
STAND_IN(H5Fclose_async, SOURCE, hid_t id, hid_t events)
CLOSE(H5Fclose_async, CLOSES, SOURCE_WORDS, WORD(id), WORD(events))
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

EXPORTED hid_t H5Dget_access_plist(hid_t id);

hid_t H5Dget_access_plist(hid_t id)
{
    const struct hdf5_library *library = library_owning(CALLER, id);
    hid_t list = OWN(H5Dget_access_plist, id);

    if (list >= 0 && serve_has_known(library))
        writes_show_own_cache(library, id, list);
    return list;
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

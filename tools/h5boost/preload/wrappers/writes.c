#include "h5boost/preload/wrappers/wrappers.h"

#include "gauge/gauge.h"
#include "h5boost/preload/history/history.h"
#include "h5boost/preload/process/process.h"

#include <stdlib.h>

static void note_write(struct hdf5_library *library, hid_t id)
{
    if (serve_knows(library))
        written_note_write(written_keys_of(library, id));
}

/* `writes` may be NULL, and the call is then simply HDF5's. */
static herr_t look_and_write(const struct own_call *call, const struct read *writes, size_t total)
{
    uint64_t tic = shared_counts ? gauge_tic() : 0;
    bool is_known = writes && serve_has_known(call->library);
    if (is_known)
        serve_watch_forks();

    herr_t result = is_known ? write_datasets(call, writes, total) : own_call_run(call);
    if (shared_counts) {
        count(COUNT_WRITES, total);
        count(COUNT_WRITE_NS, gauge_toc(tic));
    }
    return result;
}

#define WRITE_OF(id, type, memory, file, from)                                                     \
    ((struct read){library, id, type, memory, file, list, (void *)(from)})

/* A tight loop of tiny writes would feel even the look at its library and its id. So after one that
 * goes unseen, the next few of the same place, dataset and spaces go straight to HDF5. */
#define WRITES_PER_PASS 15

static PER_THREAD struct {
    const void *caller;
    hid_t id, memory, file;
    unsigned left;
    herr_t (*own)(ONE, const void *from);
} pass;

void end_pass_of_writes(void)
{
    pass.left = 0;
}

__attribute__((noinline)) static herr_t note_and_write(const void *caller, ONE, const void *from)
{
    struct hdf5_library *library = library_owning(caller, id);
    note_write(library, id);
    bool goes_unseen = write_goes_unseen(library, id);

    pass.left = goes_unseen && library_follows_from(caller) ? WRITES_PER_PASS : 0;
    pass.caller = caller;
    pass.id = id;
    pass.memory = memory;
    pass.file = file;
    pass.own = (herr_t(*)(ONE, const void *))library->replaced[FUNCTION_H5Dwrite];
    if (goes_unseen && !shared_counts)
        return pass.own(id, type, memory, file, list, from);

    return look_and_write(&OWN_CALL(H5Dwrite, id, ONE_WORDS, WORD(from)),
                          goes_unseen ? NULL : &WRITE_OF(id, type, memory, file, from), 1);
}

/* It passes under -v too, so that the file is the same. */
STAND_IN(H5Dwrite, ONE, const void *from)
{
    if (pass.left == 0 || pass.id != id || pass.memory != memory || pass.file != file ||
        pass.caller != CALLER)
        return note_and_write(CALLER, id, type, memory, file, list, from);

    pass.left--;
    if (!shared_counts)
        return pass.own(id, type, memory, file, list, from);

    struct own_call call = {NULL, (void (*)(void))pass.own, id, {ONE_WORDS, WORD(from)}};
    return look_and_write(&call, NULL, 1);
}

/* With HDF5's own connector, such a call is over when it returns. */
STAND_IN(H5Dwrite_async, SOURCE, ONE, const void *from, hid_t events)
{
    struct hdf5_library *library = library_owning(CALLER, id);

    note_write(library, id);
    return look_and_write(
        &OWN_CALL(H5Dwrite_async, id, SOURCE_WORDS, ONE_WORDS, WORD(from), WORD(events)),
        &WRITE_OF(id, type, memory, file, from), 1);
}

static herr_t write_many(const struct own_call *call, MANY, const void **from)
{
    struct hdf5_library *library = call->library;
    bool has_all = count > 0 && ids && types && memories && files && from;
    struct read *writes = has_all ? calloc(count, sizeof *writes) : NULL;

    for (size_t i = 0; has_all && i < count; i++) {
        note_write(library, ids[i]);
        if (writes)
            writes[i] = WRITE_OF(ids[i], types[i], memories[i], files[i], from[i]);
    }

    herr_t result = look_and_write(call, writes, count);
    free(writes);
    return result;
}

STAND_IN(H5Dwrite_multi, MANY, const void **from)
{
    struct hdf5_library *library = library_owning(CALLER, FIRST_OF_MANY);

    return write_many(&OWN_CALL(H5Dwrite_multi, FIRST_OF_MANY, MANY_WORDS, WORD(from)), count, ids,
                      types, memories, files, list, from);
}

STAND_IN(H5Dwrite_multi_async, SOURCE, MANY, const void **from, hid_t events)
{
    struct hdf5_library *library = library_owning(CALLER, FIRST_OF_MANY);

    return write_many(&OWN_CALL(H5Dwrite_multi_async, FIRST_OF_MANY, SOURCE_WORDS, MANY_WORDS,
                                WORD(from), WORD(events)),
                      count, ids, types, memories, files, list, from);
}

/* ---- What else changes a dataset. */

/* clang-format off */
#define CHANGE(name, ...) \
    { \
        struct hdf5_library *library = library_owning(CALLER, id); \
        note_write(library, id); \
        return OWN(name, __VA_ARGS__); \
    }

STAND_IN(H5Dwrite_chunk, hid_t id, hid_t list, uint32_t skipped, const hsize_t *start, size_t bytes,
         const void *from)
CHANGE(H5Dwrite_chunk, id, list, skipped, start, bytes, from)

STAND_IN(H5Dset_extent, hid_t id, const hsize_t *shape)
CHANGE(H5Dset_extent, id, shape)

STAND_IN(H5Dset_extent_async, SOURCE, hid_t id, const hsize_t *shape, hid_t events)
CHANGE(H5Dset_extent_async, source, function, line, id, shape, events)
/* clang-format on */

/* The functions that stand in for HDF5's. */
#include "base/error.h"
#include "base/memory.h"
#include "gauge/gauge.h"
#include "h5boost/preload/aids/aids.h"
#include "h5boost/preload/history/history.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"
#include "serve.h"

#include <stdio.h>
#include <unistd.h>

#define CALLER __builtin_return_address(0)

/* NOLINTBEGIN(bugprone-macro-parentheses): the pieces of declarations */
/* clang-format off */
#define STAND_IN(name, ...) \
    EXPORTED herr_t name(__VA_ARGS__); \
    herr_t name(__VA_ARGS__)

/* Calls HDF5's own function of that name, in `library`. */
#define OWN(name, ...) \
    (library->replaced[FUNCTION_##name] \
         ? ((__typeof__(&name))library->replaced[FUNCTION_##name])(__VA_ARGS__) : -1)

#define SOURCE const char *source, const char *function, unsigned line
#define ONE hid_t id, hid_t type, hid_t memory, hid_t file, hid_t list
#define MANY size_t count, hid_t *ids, hid_t *types, hid_t *memories, hid_t *files, hid_t list
#define FIRST_OF_MANY (count > 0 && ids ? ids[0] : list)
#define CHUNK hid_t id, hid_t list, const hsize_t *start, uint32_t *skipped, void *into
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

static const char *const function_names[] = {
#define REPLACED(name) #name,
#include "h5boost/preload/call/replaced.def"
    NULL,
};

/* A call that went to the wrong one would give another dataset's values. */
static struct hdf5_library *library_owning(const void *caller, hid_t id)
{
    struct hdf5_library *library = library_for_id(caller, id, function_names);
    if (library)
        return library;

    fputs(
        "h5boost: cannot tell which HDF5 library a call is for; run this program without h5boost\n",
        stderr);
    _exit(STATUS_FAILED);
}

/* ---- Reads */

static uint64_t tic_if_counted(void)
{
    return shared_counts ? gauge_tic() : 0;
}

static void count_read(enum reason reason, uint64_t ns)
{
    shared_counts->reads[reason]++;
    shared_counts->read_ns[reason] += ns;
}

static herr_t result_of(struct outcome outcome)
{
    return outcome.reason == REASON_FAILED ? -1 : 0;
}

STAND_IN(H5Dread, ONE, void *into)
{
    const struct read read = {library_owning(CALLER, id), id, type, memory, file, list, into};
    uint64_t tic = tic_if_counted();
    struct outcome outcome = serve(&read);
    herr_t result = outcome.is_done ? result_of(outcome) : read_by_hdf5(&read);

    if (shared_counts)
        count_read(outcome.reason, gauge_toc(tic));
    return result;
}

/* With HDF5's own connector, such a call is over when it returns. */
STAND_IN(H5Dread_async, SOURCE, ONE, void *into, hid_t events)
{
    struct hdf5_library *library = library_owning(CALLER, id);
    uint64_t tic = tic_if_counted();
    struct outcome outcome = serve(&(struct read){library, id, type, memory, file, list, into});
    herr_t result = outcome.is_done ? result_of(outcome)
                                    : OWN(H5Dread_async, source, function, line, id, type, memory,
                                          file, list, into, events);

    if (shared_counts)
        count_read(outcome.reason, gauge_toc(tic));
    return result;
}

STAND_IN(H5Dread_multi_async, SOURCE, MANY, void **into, hid_t events)
{
    struct hdf5_library *library = library_owning(CALLER, FIRST_OF_MANY);

    held_note_unseen(UNSEEN_READ);
    return OWN(H5Dread_multi_async, source, function, line, count, ids, types, memories, files,
               list, into, events);
}

/* The datasets of one call that are left to HDF5, in the form that it takes. */
struct left_reads {
    hid_t *ids, *types, *memories, *files;
    void **into;
    enum reason *reasons;
    size_t count;
};

/* HDF5 refuses any other call. */
static bool are_in_one_file(struct hdf5_library *library, const hid_t *ids, size_t count)
{
    if (!serve_knows(library))
        return false;

    uint64_t file = written_keys_of(library, ids[0]).file;
    for (size_t i = 1; i < count; i++)
        if (written_keys_of(library, ids[i]).file != file)
            return false;
    return file != 0;
}

static bool make_room(struct left_reads *left, size_t count)
{
    left->ids = calloc(count, 4 * sizeof *left->ids);
    left->into = calloc(count, sizeof *left->into);
    left->reasons = calloc(count, sizeof *left->reasons);
    if (!left->ids || !left->into || !left->reasons)
        return false;

    left->types = left->ids + count;
    left->memories = left->types + count;
    left->files = left->memories + count;
    return true;
}

static herr_t serve_or_leave(const struct read *read, struct left_reads *left)
{
    uint64_t tic = tic_if_counted();
    struct outcome outcome = serve(read);
    if (outcome.is_done) {
        if (shared_counts)
            count_read(outcome.reason, gauge_toc(tic));
        return result_of(outcome);
    }

    left->ids[left->count] = read->id;
    left->types[left->count] = read->memory_type;
    left->memories[left->count] = read->memory_space;
    left->files[left->count] = read->file_space;
    left->into[left->count] = read->buffer;
    left->reasons[left->count++] = outcome.reason;
    return 0;
}

STAND_IN(H5Dread_multi, MANY, void **into)
{
    struct hdf5_library *library = library_owning(CALLER, FIRST_OF_MANY);
    struct left_reads left = {0};
    herr_t result = 0;

    if (count > 0 && ids && types && memories && files && into &&
        are_in_one_file(library, ids, count) && make_room(&left, count)) {
        for (size_t i = 0; i < count && result >= 0; i++)
            result = serve_or_leave(
                &(struct read){library, ids[i], types[i], memories[i], files[i], list, into[i]},
                &left);
    } else {
        held_note_unseen(UNSEEN_READ);
        result = OWN(H5Dread_multi, count, ids, types, memories, files, list, into);
    }

    uint64_t tic = tic_if_counted();
    if (left.count > 0 && result >= 0)
        result = OWN(H5Dread_multi, left.count, left.ids, left.types, left.memories, left.files,
                     list, left.into);
    for (size_t i = 0; shared_counts && i < left.count; i++)
        count_read(left.reasons[i], gauge_toc(tic) / left.count);

    free(left.ids);
    free(left.into);
    free(left.reasons);
    return result;
}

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

    /* ---- Writes and flushes, which HDF5 does */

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

    STAND_IN(H5Dwrite_multi, MANY, const void **from)
{
    struct hdf5_library *library = library_owning(CALLER, FIRST_OF_MANY);

    for (size_t i = 0; ids && i < count; i++)
        written_note_write(keys_of(library, ids[i]));
    return OWN(H5Dwrite_multi, count, ids, types, memories, files, list, from);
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

#define CLOSE(name) \
    STAND_IN(name, hid_t id) \
    { \
        struct hdf5_library *library = library_owning(CALLER, id); \
        serve_before_close(library, id); \
        herr_t result = OWN(name, id); \
        if (result >= 0) \
            serve_after_close(library, id); \
        return result; \
    }

CLOSE(H5Dclose)
CLOSE(H5Gclose)
CLOSE(H5Oclose)
CLOSE(H5Fclose)
CLOSE(H5Idec_ref)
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

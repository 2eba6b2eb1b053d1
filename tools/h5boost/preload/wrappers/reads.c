#include "h5boost/preload/wrappers/wrappers.h"

#include "gauge/gauge.h"
#include "h5boost/preload/history/history.h"
#include "h5boost/preload/process/process.h"

#include <stdlib.h>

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

/* A tight loop of reads that pass would feel even the look at its library and its id. So after such
 * a read, the next few of the same place, dataset and spaces go straight to HDF5. */
#define READS_PER_PASS 32

static PER_THREAD struct {
    const void *caller;
    hid_t id, memory, file;
    unsigned left;
    herr_t (*own)(ONE, void *into);
} pass;

__attribute__((noinline)) static herr_t look_and_read(const void *caller, ONE, void *into)
{
    const struct read read = {library_owning(caller, id), id, type, memory, file, list, into};
    uint64_t tic = tic_if_counted();
    struct outcome outcome = serve(&read);
    herr_t result = outcome.is_done ? result_of(outcome) : read_by_hdf5(&read);

    if (shared_counts)
        count_read(outcome.reason, gauge_toc(tic));
    pass.left = outcome.may_go_unseen && !shared_counts && library_follows_from(caller)
                    ? READS_PER_PASS
                    : 0;
    pass.caller = caller;
    pass.id = id;
    pass.memory = memory;
    pass.file = file;
    pass.own = (herr_t(*)(ONE, void *))read.library->replaced[FUNCTION_H5Dread];
    return result;
}

STAND_IN(H5Dread, ONE, void *into)
{
    if (pass.left == 0 || pass.id != id || pass.memory != memory || pass.file != file ||
        pass.caller != CALLER)
        return look_and_read(CALLER, id, type, memory, file, list, into);

    pass.left--;
    return pass.own(id, type, memory, file, list, into);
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

    pass.left = 0;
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

/* HDF5 may refuse any other call. */
static bool are_distinct_in_one_file(struct hdf5_library *library, const hid_t *ids, size_t count)
{
    uint64_t file = serve_knows(library) ? written_keys_of(library, ids[0]).file : 0;
    struct map seen = {0};
    bool result = file != 0;

    for (size_t i = 0; result && i < count; i++) {
        struct written_keys keys = written_keys_of(library, ids[i]);
        result = keys.file == file && set_add(&seen, keys.object >> 1) == 1;
    }
    map_free(&seen);
    return result;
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
    pass.left = 0;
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
        are_distinct_in_one_file(library, ids, count) && make_room(&left, count)) {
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

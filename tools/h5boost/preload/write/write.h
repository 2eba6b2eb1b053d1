/* The course of a write. HDF5 does all of it itself, and has the only copy that counts.
 *
 * Its chunk cache shows what it is going to store, so copies of the chunks that are finished there
 * go to other threads, and aids/ answers its filter calls from their work. The parts:
 *
 *   write      a write from its start to its end
 *   endings    flushes, closes, forks and exits
 *   attention  which calls are worth a look
 *   reshape    selections that HDF5 would map element by element
 *   room       how large a dataset's cache is to be, and when it is the program's own again
 *   thrashing  how many chunks are being filled in parts
 *   disk       whether chunks that are held back can be stored
 *   resize     changing a cache's size, within --memory
 *   feed       which cached chunks are compressed ahead
 *   losses     chunks that could not be stored, where no call could tell the program
 *   outputs    the datasets that are being written
 *   hdf5_cache looking into HDF5's cache, and changing it
 *   shield     keeping other threads out, and our own errors from the program
 *
 * All of these are for a library that serve_knows, and keep errno unless they fail. */
#ifndef H5BOOST_PRELOAD_WRITE_WRITE_H
#define H5BOOST_PRELOAD_WRITE_WRITE_H

#include "h5boost/preload/call/call.h"

/* One of the program's calls, about that id. All their arguments are integers and pointers, which
 * are passed alike, and a function ignores those that it does not have. */
#define MOST_ARGUMENTS 11

struct own_call {
    struct hdf5_library *library;
    void (*own)(void); /* or NULL */
    hid_t id;
    uintptr_t words[MOST_ARGUMENTS];
};

static inline herr_t own_call_run(const struct own_call *call)
{
    typedef uintptr_t word;
    herr_t (*own)(word, word, word, word, word, word, word, word, word, word, word) =
        (__typeof__(own))call->own;
    const word *w = call->words;

    /* NOLINTNEXTLINE(*-magic-numbers) */
    return own ? own(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10]) : -1;
}

/* H5Dwrite and its like. A `struct read` has the same arguments, and its buffer is only read. */
herr_t write_datasets(const struct own_call *call, const struct read *writes, size_t count);

/* Whether this write is one of a long run that needs no look, and HDF5 can have it at once. */
bool write_goes_unseen(const struct hdf5_library *library, hid_t id);

/* What a call does to the dataset of its id, or to all those of the file of its id. */
enum ending {
    FLUSHES_DATASET,
    FLUSHES_FILE,
    CLOSES,
    RELEASES, /* by H5Idec_ref, whose failure h5py may swallow */
    REOPENS_FILE,
};

/* Whether any such call needs writes_end. */
bool writes_are_pending(void);

herr_t writes_end(const struct own_call *call, enum ending ending);

/* Puts the cache that the program chose into a list that it has asked a dataset for. */
void writes_show_own_cache(const struct hdf5_library *library, hid_t id, hid_t list);

/* Any thread that uses HDF5 calls the first, often. The second is for before a fork. */
void writes_note_thread(void);
void writes_before_fork(void);

#endif

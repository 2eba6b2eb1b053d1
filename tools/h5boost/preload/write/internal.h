/* What the parts of a write share. Unless it says otherwise, each function is for a time when no
 * other thread is in HDF5 and errors are kept from the program. */
#ifndef H5BOOST_PRELOAD_WRITE_INTERNAL_H
#define H5BOOST_PRELOAD_WRITE_INTERNAL_H

#include "base/map.h"
#include "h5boost/preload/aids/aids.h"
#include "h5boost/preload/history/history.h"
#include "h5boost/preload/write/write.h"
#include "hdf5/cache_abi.h"

/* ---- shield.c, for any thread at any time */

enum ran { DID_NOT_RUN, RAN, RAN_INTO_ERRORS };

/* Runs that at such a time. Errors that are kept meanwhile become the program's. */
enum ran shield(const struct hdf5_library *library, void (*run)(void *), void *context);

/* Whether this thread is within that, as in one of HDF5's callbacks. It then does not run again. */
bool shield_is_up(void);

/* Within it: the program's own call, whose errors are kept. */
herr_t shield_call_own(const struct own_call *call);

/* ---- endings.c, likewise */

/* Before any chunk is held back. */
void endings_watch_exit(void);

/* ---- hdf5_cache.c */

/* Finds out whether that library's caches are as we know them. The second is for any time. */
void hdf5_cache_study(struct hdf5_library *library);
bool hdf5_cache_has_been_studied(const struct hdf5_library *library);

/* At any time: that of a dataset which is open, by file_mode.object. NULL unless they are. */
struct abi_chunk_cache *hdf5_cache_of(const struct hdf5_library *library, const void *object);

struct cache_entry {
    const struct abi_cached_chunk *start;
    const struct abi_cached_chunk_end *end;
    uint64_t unwritten_bytes; /* since it came into the cache; a repeat counts again */
};

/* Of NULL it has no start. */
struct cache_entry hdf5_cache_entry(const struct hdf5_library *library,
                                    const struct abi_cached_chunk *chunk);

struct output;

/* Has HDF5 store that chunk if it is dirty, and drop it. If it is lost, HDF5's errors are kept. */
int hdf5_cache_evict(const struct output *output, struct cache_entry entry);

/* The cache must be empty. */
int hdf5_cache_set_slots(const struct output *output, uint64_t slots);

/* ---- outputs.c */

/* What room.c keeps. */
struct room {
    struct cache own;     /* as the program chose it */
    uint64_t added_bytes; /* of memory */
    bool is_refused;      /* for good: the cache is never larger between writes */
    bool has_ended;       /* a write has reached the dataset's last element */
    uint64_t kept_chunks; /* after the present write */

    uint64_t latest_writes[3]; /* their numbers among those of all datasets; the latest first */
    uint64_t unchecked_bytes;  /* against the system's memory */
    unsigned counted;          /* a bit for each counter */
};

/* What thrashing.c keeps. */
struct filling {
    uint64_t chunks, slots; /* that a cache needs */
    bool is_hopeless;       /* they would be too many */

    uint64_t returns;    /* to chunks that HDF5 had dropped, since those last grew */
    struct map loads_at; /* from a chunk's key to HDF5's loads when a write last touched it */
    uint64_t bypassed;   /* loads, where HDF5's cache holds no chunk */
};

/* What disk.c keeps. */
struct disk {
    uint64_t unchecked_bytes, reserved_end;
    unsigned releases; /* in the whole process, when it reserved */
    pid_t reserver;    /* or 0 */
    bool cannot_reserve;
};

/* A chunked dataset that the program writes to, through one id. */
struct output {
    TAILQ_ENTRY(output) link;
    const struct hdf5_library *library;
    hid_t id;
    struct written_keys keys;
    struct abi_chunk_cache *cache;

    struct grid grid; /* as of the latest write that was looked at */
    struct shape max_shape;
    bool was_resized;
    const struct filters *ahead_filters; /* NULL if none are run ahead */

    bool may_change; /* its cache and its selections */
    bool is_ranks_own_in_writes, has_mpi;
    int descriptor; /* -1 unless it has the default driver */

    uint64_t writes;
    struct room room;
    struct filling filling;
    struct disk disk;

    /* For feed.c. */
    struct map fed;
    uint64_t scans, unscanned_bytes, stores_until_scan;
    uint64_t copies_in_vain, paused_until; /* the second as the cache counts its stores */
};

/* The one for that id, if it is a chunked dataset. It examines a new one. */
struct output *outputs_use(const struct hdf5_library *library, hid_t id);

/* These may be called at any time. The second gives NULL unless the id has been examined. */
bool outputs_exist(void);
struct output *outputs_find(const struct hdf5_library *library, hid_t id);

/* The first of the library's after that one, which may be NULL; or NULL. Any that HDF5 has closed
 * unseen are forgotten meanwhile. */
struct output *outputs_next(const struct hdf5_library *library, struct output *after);

/* Its cache must be the program's own again, or gone. */
void outputs_forget(struct output *output);

/* At any time: one of the libraries that have any, after that number; or NULL. */
const struct hdf5_library *outputs_library(size_t number);

/* Takes note of the dataset's present extent. False if it is empty. */
bool output_measure(struct output *output, const struct shape *extent);

static inline uint64_t capacity_of(const struct output *output, uint64_t bytes)
{
    return bytes / output->grid.chunk_bytes;
}

static inline uint64_t own_capacity(const struct output *output)
{
    return capacity_of(output, output->room.own.bytes);
}

/* Whether HDF5 alone would write past its cache, and so move only what is selected. */
static inline bool output_is_bypassed(const struct output *output)
{
    return !output->grid.layout.filtered && own_capacity(output) == 0;
}

/* For the counters of datasets. */
void count_once(struct output *output, enum counter counter);

/* It stays the same when the dataset is resized. */
static inline uint64_t chunk_key(const struct output *output, const uint64_t *at)
{
    uint64_t key = 0;

    for (unsigned i = 0; i < output->grid.layout.chunk.rank; i++)
        key = mix64(key + at[i] + 1);
    return key >> 1;
}

/* What we know of one write. */
struct look {
    const struct read *write;
    struct output *output; /* NULL if the write is simply HDF5's */
    struct placement placement;
    struct abi_chunk_cache before;
    bool was_reshaped;
};

/* ---- attention.c, for any thread at any time */

/* Whether the write is worth a look. It fails no call. */
bool attention_is_due(const struct read *write);

/* What a look has shown. */
void attention_note(const struct look *look);

/* ---- reshape.c */

/* Does the write, if HDF5 does it quicker with other selections, and sets was_reshaped. */
herr_t reshape_and_write(struct look *look);

/* ---- resize.c: a cache's size in chunks, within --memory. None goes below the program's own. */

#define SLOTS_PER_CHUNK 4 /* with fewer, chunks often evict each other */

uint64_t slots_for(const struct output *output, uint64_t chunks);

/* The most, up to so many, that there is memory for with so many slots. */
uint64_t affordable_chunks(const struct output *output, uint64_t chunks, uint64_t slots);

/* Where these lose a chunk, HDF5's errors are kept. */
void grow_cache(struct output *output, uint64_t chunks);
void shrink_cache(struct output *output, uint64_t chunks);
void empty_cache(struct output *output);

/* More slots otherwise stay until the close. A reopen would take them for the program's own. */
void restore_slots(struct output *output);

/* For one that is gone, or is the program's own again. */
void forget_cache_size(struct output *output);

uint64_t bytes_added_to_caches(void);

/* ---- thrashing.c */

/* After a write. */
void thrashing_watch(const struct look *look);

/* Whether its requests past the cache take as long as whole chunks would. */
bool is_scattered(const struct look *look);

/* ---- disk.c */

/* Whether so many chunks may stay after a write of so many bytes. */
bool disk_has_room(struct output *output, uint64_t chunks, uint64_t written_bytes);

/* Once they are stored. */
void disk_release(struct output *output);

/* ---- room.c */

void room_before_write(const struct look *look);
void room_after_write(const struct look *look);

/* Makes the cache the program's own again. */
void room_give_back(struct output *output);

/* The same after a write has failed, and for good. */
void room_give_up(struct output *output);

/* ---- feed.c */

enum feeding {
    FEED_FINISHED, /* those that no write is expected to return to */
    FEED_LEAVING,  /* enough of the oldest, finished or not, as they are being evicted */
    FEED_ALL,
};

/* Queues dirty chunks. */
void feed(struct output *output, enum feeding feeding);

/* The same, if enough has happened since the last time: before a chunk is stored; after a write. */
void feed_while_storing(struct output *output, enum feeding feeding);
void feed_after_write(const struct look *look);

bool chunk_is_finished(const struct output *output, struct cache_entry entry);

void feed_free(struct output *output);

/* ---- losses.c. The first three are for the errors that have been kept, if any. */

/* The program is told of a loss as of any write that fails, whichever call of ours it came in. */
void losses_word_as_write(const struct hdf5_library *library);

/* The first takes them, for the program to get later. The second leaves them to fail a close. */
void losses_put_off(const struct output *output);
void losses_note_close(const struct output *output);

bool losses_are_untold(void);

/* Keeps the errors of a loss in that file that was put off, if there is one. */
void losses_tell(const struct hdf5_library *library, uint64_t file, bool may_go_unheard);

bool losses_may_be_unheard(void);

#endif

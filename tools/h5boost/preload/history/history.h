/* What has been read of an open dataset, through all its ids, and whether that still holds.
 *
 * No read may give older values than HDF5 alone would, though another process writes the file. That
 * could happen in three ways:
 *
 * - We have a chunk that HDF5 would have fetched anew. So a chunk is used with no new fetch only
 *   while the file's stamp proves that nothing was written, or HDF5 would have it too (held.c).
 * - HDF5's own cache has one that the reads which we served would have pushed out. So after a
 *   change, a chunk is evicted from there before HDF5 next reads it.
 * - HDF5 has a part of the chunk index only because we read ahead. So that loads none (fetch.c). */
#ifndef H5BOOST_PRELOAD_HISTORY_HISTORY_H
#define H5BOOST_PRELOAD_HISTORY_HISTORY_H

#include "base/map.h"
#include "codec/filter.h"
#include "h5boost/preload/call/call.h"
#include "h5boost/preload/chunks/chunks.h"
#include "h5boost/shared.h"

#include <sys/queue.h>

/* Whether a file is as it was, without reading it. Any thread may call these. */

struct stamped_file {
    int descriptor; /* HDF5's own, and valid while the dataset is open; or -1, and it has no stamp
                     */
    uint64_t key;   /* a hash of its device and inode, or else of HDF5's number for it */
    bool is_on_local_disk;
    uint64_t first_hash; /* of the stamp that it had when it was described */
};

enum stamp_worth {
    STAMP_HINTS,      /* the file may change, and keep it */
    STAMP_IS_TOO_NEW, /* the same, until the clock's next tick */
    STAMP_HAS_WRITER, /* the same, until a process closes it */
    STAMP_HAD_WRITER, /* the same: it has changed while open, and we do not ask any more */
    STAMP_PROVES,     /* from now on, any change gives the file another */
};

struct stamp {
    uint64_t hash; /* of its times and size */
    enum stamp_worth worth;
};

int stamp_describe_file(int descriptor, struct stamped_file *file);

/* Whether HDF5 has locked it, which keeps out the writers that lock too. False in doubt. */
bool stamp_file_is_locked(const struct stamped_file *file);

struct stamp stamp_take(const struct stamped_file *file);

/* Whether it is of a file that may be being written just now. */
static inline bool stamp_is_unsettled(struct stamp stamp)
{
    return stamp.worth != STAMP_HINTS && stamp.worth != STAMP_PROVES;
}

/* Whether it is settled, and the file still has it. */
bool stamp_is_current(const struct stamped_file *file, struct stamp stamp);

/* Whether nothing can have been written between the two. */
static inline bool stamps_prove_no_change(struct stamp before, struct stamp now)
{
    return before.worth == STAMP_PROVES && now.worth == STAMP_PROVES && before.hash == now.hash;
}

/* The hashes of what has been read from files under a stamp that proves, by where it lies. They
 * outlast a file's close. Both need the lock, and the second is false for any other place. */
void stamp_note_hash(struct stamp stamp, const struct requested_chunk *chunk);
bool stamp_recall_hash(struct stamp stamp, struct requested_chunk *chunk);

/* The chunks that HDF5 alone would certainly have in its cache. It would not look at the file for
 * them, where another process may have put something else by now, and so neither do we.
 *
 * This follows HDF5's rules, as lib/model does, for as long as it is told of every read of the
 * dataset. After that it is sure only of the latest chunk. All of these need the lock. */

/* Calls that use the chunk cache of a dataset which we do not learn. A direct read evicts its
 * chunk, even where there is room for all. */
enum unseen { UNSEEN_READ, UNSEEN_DIRECT_READ, UNSEEN_KINDS };

/* Of the reads through one id. A zeroed one holds nothing. */
struct held_chunks {
    bool is_exact;
    bool has_room_for_all; /* so it never evicts, whoever reads */

    /* private */
    struct cache cache;
    unsigned key_bits[MAX_RANK];
    uint64_t capacity, finished;
    uint64_t unseen[UNSEEN_KINDS];   /* how many it has allowed for */
    TAILQ_HEAD(, held_chunk) chunks; /* the next to go first */
    struct map by_slot;
};

void held_start(struct held_chunks *held, const struct grid *grid, const struct cache *cache);
void held_free(struct held_chunks *held);

/* The dataset has had a read that held_visit has not, or one of a hole. */
void held_lose_track(struct held_chunks *held);

/* The process makes such a call. This alone needs no lock. */
void held_note_unseen(enum unseen kind);

/* Before a read is served: forgets what those calls may have evicted. */
void held_allow_for_unseen(struct held_chunks *held);

/* A read takes so many bytes of the chunk at that place, in HDF5's order. Gives the serial number
 * of what it held, or NO_SERIAL. */
uint64_t held_visit(struct held_chunks *held, const struct grid *grid, const uint64_t *at,
                    uint64_t bytes);

/* What that read then got. */
void held_note_serial(struct held_chunks *held, const struct grid *grid, const uint64_t *at,
                      uint64_t serial);

bool held_has(const struct held_chunks *held, const struct grid *grid, const uint64_t *at);

/* A dataset whose reads can be served, for as long as one id has it open. */

/* What HDF5 does to the buffer where a chunk was never written. */
enum hole_kind { HOLE_UNKNOWN, HOLE_UNTOUCHED, HOLE_FILLED };

#define RECENT_CHUNKS 8

/* What gain.c keeps of a dataset's reads. */
struct gain_record {
    bool knows_cache;
    uint64_t cache_chunks; /* how many HDF5's own cache holds */
    bool fits_unlocked;    /* that is all of them, and the file is not locked */

    uint64_t sized_chunks, sized_bytes; /* the stored sizes of the first chunks of some reads */
    uint64_t latest_sized;              /* its number, plus one */

    uint64_t refetches; /* of chunks that our cache had no room to keep */

    uint64_t recent[RECENT_CHUNKS]; /* the first chunks of reads, plus one; the latest first */
    uint64_t wasted_bytes;          /* by HDF5, on reads from the latest of those */
    uint64_t hits_in_a_row;         /* that its cache would have had */
    unsigned miss_score;
    bool is_left_to_hdf5;
};

/* What it keeps of HDF5's cache, where each served read fetches its chunks anew. */
struct load_record {
    struct map loaded_at; /* from a chunk's number to `loads` after HDF5 would have fetched it */
    uint64_t loads;
    uint64_t hit_score;
    bool hits_often;
};

struct served_dataset {
    /* These never change. */
    struct grid grid;
    const struct filters *filters; /* from filter_list_of */
    struct stamped_file file;
    int *hdf5_descriptor; /* where its driver keeps the file's; NULL unless we may use that */
    bool is_writable;     /* by this process, whose own writes are then the only ones to care for */
    bool has_local_driver;
    bool is_shared; /* another id had it open too, so HDF5's cache is older than this id */
    uint64_t file_number, address; /* HDF5's */
    uint64_t place_key;            /* a hash of its file and its address */

    /* The lock guards all that follows. */
    unsigned users; /* the table, and each read */

    struct history *history; /* which it shares with the dataset's other ids */
    struct held_chunks held;

    enum hole_kind hole_kind;
    uint8_t *fill_value; /* once it is set, it never changes */

    struct gain_record gain;
};

/* Which datasets the program has written to since it last flushed them. A direct read would make
 * HDF5 store a dirty chunk sooner than it meant to, so these are not served. No value depends on
 * this, which misses writes to a virtual dataset's sources. Any thread may call these, with no
 * lock. */

/* Of the dataset or file of an id. */
struct written_keys {
    uint64_t file, object;
    const void *in_memory; /* as file_mode.object */
};

/* Before the program's call, since this erases HDF5's errors. All are 0 in doubt. */
struct written_keys written_keys_of(const struct hdf5_library *library, hid_t id);

void written_note_write(struct written_keys keys);

/* After one has succeeded. */
void written_note_flush(struct written_keys keys, bool is_of_file);

bool written_since_flush(const struct hdf5_library *library, const struct served_dataset *dataset);

/* When ids start anew. */
void written_forget_ids(void);

/* The history itself. All of these need the lock, and those that are given a read may give it up
 * meanwhile. */

/* The served reads, for as long as they are all of one chunk and through one id; else that is 0. */
struct first_reads {
    hid_t id;
    uint64_t chunk, elements;
};

struct history {
    uint64_t key, file_number;
    unsigned users;

    struct stamp stamp; /* the latest */
    bool has_changed;
    uint64_t era; /* it ends whenever the file may have changed */

    /* From a chunk's number to the serial number that it had in the cache, or to SERIAL_OF_HOLE. */
    struct map fetched;
    struct map current; /* a set: those of them that were fetched in this era */
    struct map ahead;   /* a set: those that no read has asked for yet */
    uint64_t decodes;
    bool is_writable; /* as its dataset is. HDF5's cache is then never stale */

    struct load_record loads;
    struct first_reads first_reads;
    bool was_served, was_read_by_hdf5;
    hid_t latest_server; /* the id of the latest read, if that was served */
    bool hdf5_has_room_for_all, hdf5_may_be_stale;
    struct map evicted; /* a set: the chunks in which it no longer is */
    uint64_t evictions;
    uint64_t latest_passed; /* plus one: the only chunk of the latest read, if HDF5 did that */
};

/* The history for a newly examined id; NULL without memory. An id that has been read before is
 * taken to have left anything in HDF5's cache. */
struct history *history_join(const struct served_dataset *dataset, struct stamp stamp,
                             bool was_read_before);
void history_leave(struct history *history);

/* How often a dataset of the process has gone from not being served to that. It needs no lock. */
uint32_t history_servings_begun(void);

/* Before a read is served. Gives its era. */
uint64_t history_begin_serving(const struct read *read, struct served_dataset *dataset,
                               struct stamp stamp, const struct placement *placement);

/* What that chunk was fetched as in this era, or NO_SERIAL. */
uint64_t history_current_serial(const struct history *history, uint64_t number);
void history_record_fetch(struct history *history, uint64_t era, uint64_t number, uint64_t serial);

/* Before HDF5 reads one chunk for us, or does a whole read for the program. */
void history_before_hdf5_fetch(const struct read *read, const struct served_dataset *dataset,
                               uint64_t number);
void history_before_bypass(const struct read *read, const struct served_dataset *dataset);

/* Whether a read of a dataset that was served can do without the latter. Its corners may be NULL.
 */
bool history_lets_pass(const struct served_dataset *dataset, const struct corners *read);

#endif

/* A chunk's way from the file into the cache, on the thread that reads. */
#ifndef H5BOOST_PRELOAD_GATHER_INTERNAL_H
#define H5BOOST_PRELOAD_GATHER_INTERNAL_H

#include "h5boost/preload/gather/gather.h"

/* The chunks of one read, in order. Those that it must fetch are looked up and requested well
 * before their turn, where we may use the file's descriptor. All of these need the lock, and may
 * give it up meanwhile. */

struct planned_chunk {
    uint64_t number;
    uint64_t bytes;       /* that the read takes of it */
    uint64_t held_serial; /* what HDF5's cache would have had of it, or NO_SERIAL */

    /* If it has neither of these, it is in the cache or is to be fetched through HDF5. */
    bool is_hole;
    struct requested_chunk request; /* unless that has no stored bytes */
};

struct plan {
    /* private */
    struct gathering *gathering;
    uint64_t at[MAX_RANK]; /* of the next to be planned */
    bool has_more, makes_requests;

    struct planned_chunk *ring, only;
    size_t room, planned, taken;

    /* Of the requests whose turn has not come. The latest may yet be joined by others. */
    size_t requests;
    uint64_t bytes;
    struct requested_chunk *latest, *latest_end;
};

void plan_start(struct plan *plan, struct gathering *gathering);

/* With its request over; or NULL after the last. It is valid until the next call. */
struct planned_chunk *plan_next(struct plan *plan);

void plan_end(struct plan *plan);

struct fetched {
    struct cached_chunk *chunk; /* NULL for a hole. Valid until the lock is released. */
    bool was_read;              /* from the file, just now */
    bool is_new;                /* in the cache */
};

/* Both need the lock, and give it up if they have to call HDF5. The first takes over what the plan
 * has brought of the chunk; the second is for one that no read has asked for yet. */
int fetch_planned(struct gathering *gathering, struct planned_chunk *planned,
                  struct fetched *fetched);
int fetch_ahead(struct gathering *gathering, uint64_t number, struct fetched *fetched);

/* With no lock. Sets a chunk's stored size, which is 0 for a hole. */
int fetch_size(struct gathering *gathering, const uint64_t *at, uint64_t *bytes);

/* All but the hash. `skipped` is HDF5's mask. */
struct chunk_identity fetch_identity(const struct served_dataset *dataset, uint64_t number,
                                     size_t stored_bytes, uint32_t skipped);

/* Fetching the chunks of the next reads, where reads run in order. Other threads then decode them
 * while the program works. */

/* It needs the lock, and may give it up meanwhile. A failure only ends it. */
void read_ahead(struct gathering *gathering);

/* A read has wanted that chunk, and got it so. It needs the lock. */
void read_ahead_note_wanted(struct history *history, uint64_t number,
                            const struct fetched *fetched);

#endif

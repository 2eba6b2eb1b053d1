/* What has been read of an open dataset, through all its ids, and whether that still holds.
 *
 * No read may give older values than HDF5 alone would, though another process writes the file. That
 * could happen in three ways:
 *
 * - We have a chunk that HDF5 would have fetched anew. So a chunk is used with no new fetch only
 *   while the file's stamp proves that nothing was written, or HDF5 would have it too (held.h).
 * - HDF5's own cache has one that the reads which we served would have pushed out. So after a
 *   change, a chunk is evicted from there before HDF5 next reads it.
 * - HDF5 has a part of the chunk index only because we read ahead. So that loads none (fetch.c).
 *
 * All of these need the lock, and those that are given a read may give it up meanwhile. */
#ifndef H5BOOST_PRELOAD_HISTORY_H
#define H5BOOST_PRELOAD_HISTORY_H

#include "gather.h"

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

    struct first_reads first_reads;
    bool was_served, was_read_by_hdf5;
    hid_t latest_server; /* the id of the latest read, if that was served */
    bool hdf5_has_room_for_all, hdf5_may_be_stale;
    struct map evicted; /* a set: the chunks in which it no longer is */
    uint64_t evictions;
    uint64_t latest_passed; /* plus one: the only chunk of the latest read, if HDF5 did that */
};

/* The history for a newly studied id; NULL without memory. An id that has been read before is taken
 * to have left anything in HDF5's cache. */
struct history *history_join(uint64_t key, uint64_t file_number, struct stamp stamp,
                             bool was_read_before);
void history_leave(struct history *history);

/* Whether any read of the process has been served. It needs no lock. */
bool history_any_was_served(void);

/* Before a read of those chunks is served. Gives its era. */
uint64_t history_begin_serving(const struct gathering *gathering, const struct overlap *overlap);

/* What that chunk was fetched as in this era, or NO_SERIAL. */
uint64_t history_current_serial(const struct history *history, uint64_t number);
void history_record_fetch(struct history *history, uint64_t era, uint64_t number, uint64_t serial);

/* Before HDF5 reads one chunk for us, or does a whole read for the program. */
void history_before_hdf5_fetch(const struct read *read, const struct served_dataset *dataset,
                               uint64_t number);
void history_before_passing(const struct read *read, const struct served_dataset *dataset);

/* Whether a read of a dataset that was served can do without the latter. Its corners may be NULL.
 */
bool history_lets_pass(const struct served_dataset *dataset, const struct corners *read);

#endif

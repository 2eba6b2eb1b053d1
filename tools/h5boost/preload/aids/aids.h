/* What speeds up the work that HDF5 does itself. Any thread may call these, with no lock. */
#ifndef H5BOOST_PRELOAD_AIDS_AIDS_H
#define H5BOOST_PRELOAD_AIDS_AIDS_H

#include "h5boost/preload/call/call.h"

/* Quicker filters. */

/* Has HDF5 call our codec for that filter if it has one loaded, until it ends or the program
 * registers its own. It encodes with any of the table, and decodes with gzip and shuffle. No other
 * thread may be in HDF5.
 */
bool filters_stand_in(const struct hdf5_library *library, int id);

/* A call in which HDF5 may store chunks. */
struct storing {
    bool is_ranks_own; /* no other rank of MPI has to come to the same sizes */

    /* Unless NULL, it runs before each chunk is compressed, and may queue those that follow. */
    void (*look_ahead)(struct storing *storing);
};

/* This thread is in that call from now on, or in none for NULL. Gives the one that it was in. */
struct storing *filters_note_storing(struct storing *begun);

/* Compressing on other threads, before HDF5 asks. */
struct ahead_chunk;

/* Queues a copy; or gives NULL for want of memory. The filters last, and are any shuffles and
 * checksums and then one compressor. */
struct ahead_chunk *ahead_queue(const struct hdf5_library *library, const struct filters *filters,
                                struct span plain);

/* Whether HDF5 has asked for such bytes since. */
bool ahead_is_spent(const struct ahead_chunk *chunk);

/* Whether such chunks are being left to the stock filter. */
bool ahead_is_in_vain(const struct ahead_chunk *chunk);

/* It is due for each. Accepts NULL. */
void ahead_drop(struct ahead_chunk *chunk);

/* Frees the memory that is kept for the next chunks. */
void ahead_rest(void);

/* In the child of a fork, with the lock. */
void ahead_start_anew(void);

/* A larger metadata cache, for a file whose metadata is read again and again. */

/* From H5FD_read, after a request has succeeded. */
void metadata_note_read(const struct abi_driver_file *file, int kind, uint64_t address,
                        struct span bytes);

/* Whether any file may need one. */
bool metadata_is_reread(void);

/* Gives one to the file of that valid id, if it needs it. It is for the start of one of the
 * program's calls, since a cache cannot be changed while it is loading. */
void metadata_grow(const struct hdf5_library *library, hid_t id);

/* Puts the sizes that the file would have had into a configuration that the program has asked for,
 * since it may change one of them and hand the rest back. */
void metadata_show_usual(const struct hdf5_library *library, hid_t file,
                         struct abi_metadata_cache *config);

#endif

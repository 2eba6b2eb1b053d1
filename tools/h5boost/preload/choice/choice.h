/* Whether a read is served. The questions come cheapest first: whether it is worth asking about
 * (bypass), whether its dataset can be served (datasets), and whether that pays (gain). Any answer
 * but REASON_NONE leaves the whole read to HDF5. */
#ifndef H5BOOST_PRELOAD_CHOICE_CHOICE_H
#define H5BOOST_PRELOAD_CHOICE_CHOICE_H

#include "h5boost/preload/call/call.h"
#include "h5boost/preload/history/history.h"
#include "h5boost/shared.h"

/* Which reads go to HDF5 with no question asked, since asking would cost nearly as much as they do.
 * Any thread may call these, with no lock. A note that is lost or mixed up can only make a read go
 * to HDF5. */

/* REASON_NONE if this read is to be asked about. */
enum reason bypass_reason(const struct read *read);

/* After it has given another: whether this read needed no care, and the next of that id will not.
 */
bool bypass_is_lasting(const struct read *read);

/* Whether the id has been read before. */
bool bypass_has_seen(const struct read *read);

/* Its reads can pass at any time: HDF5's reads of the sources are then not seen. */
void bypass_note_virtual(const struct read *read);

/* What asking gave. A final reason holds for every read of that id. */
void bypass_note(const struct read *read, enum reason reason, bool is_final);

/* What is known of each dataset id that has been read. These take the lock themselves.
 *
 * HDF5 never gives an id out twice until it ends, so closes need not be watched. */

/* What is known of a dataset, before any of a read's other arguments. */
struct eligibility {
    struct served_dataset *dataset; /* or NULL, for that reason */
    enum reason reason;
    bool is_final; /* the reason holds for as long as the id does */
};

/* Examines the id if it is new. Release the dataset, if it gives one. */
struct eligibility datasets_use(const struct read *read);

void datasets_release(struct served_dataset *dataset);

/* Whether a dataset that the program can write is still as it was examined. If not, its id is new
 * from now on. */
bool datasets_is_current(const struct read *read, const struct served_dataset *dataset);

/* Before anything is remembered of an id, and with no lock. False if the library's next end would
 * go unseen. Until then, it has our gzip, shuffle and lzf. */
bool datasets_watch_restarts(const struct hdf5_library *library);

/* How often the library has ended so far. */
unsigned datasets_restarts(const struct hdf5_library *library);

/* All of that library's ids are new from now on. */
void datasets_forget(const struct hdf5_library *library);

/* Whether serving a read is quicker than HDF5. It is not in four cases:
 *
 * - Chunks with no filter have nothing to decode, and some codecs have little. They gain only where
 *   HDF5 would read them over and over, in many small steps, or one by one from a network.
 * - HDF5 gives a few elements from its own cache sooner than we can ask which are wanted.
 * - A program may have given HDF5 a cache that holds what ours cannot.
 * - Where the file's stamp proves nothing, we fetch every chunk for every read, and HDF5 does not.
 *
 * Nor is a dataset served that HDF5's cache would shield from the writers of an unlocked file. */

/* REASON_NONE if it is, going by this read and those before it. It takes the lock. */
enum reason gain_judge(const struct read *read, struct served_dataset *dataset,
                       const struct placement *placement, enum stamp_worth worth);

#endif

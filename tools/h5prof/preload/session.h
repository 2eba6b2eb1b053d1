/* A session is a dataset's use from an empty chunk cache until its last id is closed. This inspects
 * the dataset for it, and gives the dataset its entry in the ledger. */
#ifndef H5PROF_PRELOAD_SESSION_H
#define H5PROF_PRELOAD_SESSION_H

#include "open_dataset.h"

/* This needs the lock. A child of fork starts sessions of its own. */
static inline bool session_is_running(const struct ledger *ledger,
                                      const struct open_dataset *dataset)
{
    return dataset->in_session && dataset->entry.generation == ledger->generation;
}

/* This too: records that the dataset now has that extent, which must be of its rank. */
void session_set_extent(struct ledger *ledger, struct open_dataset *dataset,
                        const struct shape *extent);

/* These ask HDF5, and take the lock themselves. */

/* Right after an open. Inspecting takes the dataset's header from HDF5's metadata cache, and only
 * then does that leave the cache as it was. Any later, it would change what is evicted, and so what
 * the program reads and even where its metadata lands. */
void session_inspect(struct open_dataset *dataset, hid_t id, hid_t creation_list);

/* Begins one unless it is running, and says whether it then is. An entry covers one description and
 * one cache, so a session with another starts another entry. */
bool session_begin(struct open_dataset *dataset, hid_t id);

/* Reads the dataset's extent again, and records it. */
void session_update_extent(struct open_dataset *dataset, hid_t id);

#endif

/* A session is a dataset's use from an empty chunk cache until its last id is closed. This inspects
 * the dataset for it, and gives the dataset its entry in the ledger.
 * These functions ask HDF5, and take the ledger's lock themselves. */
#ifndef H5PROF_PRELOAD_SESSION_H
#define H5PROF_PRELOAD_SESSION_H

#include "open_dataset.h"

/* An entry covers one cache, so a session with another cache starts another entry. */
void session_begin(struct open_dataset *dataset, hid_t id, bool writing);

/* Reads the dataset's extent again, and records it. */
void session_update_extent(struct open_dataset *dataset, hid_t id);

#endif

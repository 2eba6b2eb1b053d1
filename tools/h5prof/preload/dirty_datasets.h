/* The datasets that have been written since their last flush. Only a flush that follows a write
 * counts. */
#ifndef H5PROF_PRELOAD_DIRTY_DATASETS_H
#define H5PROF_PRELOAD_DIRTY_DATASETS_H

#include "call.h"

/* These need the ledger's lock. */

void dirty_datasets_add(struct open_dataset *dataset, uint64_t bytes, uint64_t cache_bytes);
void dirty_datasets_remove(struct open_dataset *dataset);

/* These take the lock themselves. */

void dirty_datasets_flushed(const struct call *flush);

/* Its time is divided among the datasets that it was for. */
void dirty_datasets_file_flushed(const struct call *flush);

#endif

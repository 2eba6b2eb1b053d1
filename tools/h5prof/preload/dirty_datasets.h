/* The datasets with writes that may still be in their caches, and whose those writes are when they
 * land. Files are named by location_file_key. */
#ifndef H5PROF_PRELOAD_DIRTY_DATASETS_H
#define H5PROF_PRELOAD_DIRTY_DATASETS_H

#include "open_dataset.h"

#define ANY_FILE 0

/* These need the ledger's lock. */

void dirty_datasets_add(struct open_dataset *dataset);
void dirty_datasets_remove(struct open_dataset *dataset);

/* Credits a raw write, outside a call on any one dataset, to the dataset that it must be from. */
void dirty_datasets_credit_write(struct ledger *ledger, uint64_t file_key, uint64_t bytes);

/* These take the lock themselves. */

/* Before a file is flushed: has each dataset write its chunks out in turn, as the flush would, so
 * that the bytes can be told apart. */
void dirty_datasets_write_out(const struct hdf5_library *library, uint64_t file_key);

/* After a flush. */
void dirty_datasets_flushed(struct open_dataset *dataset);
void dirty_datasets_file_flushed(uint64_t file_key);

#endif

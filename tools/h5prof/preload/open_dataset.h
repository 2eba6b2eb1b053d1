/* The life of a dataset in this process: opened, used, resized and closed.
 * These functions take the ledger's lock themselves. */
#ifndef H5PROF_PRELOAD_OPEN_DATASET_H
#define H5PROF_PRELOAD_OPEN_DATASET_H

#include "preload/library.h"
#include "recorder.h"

/* All the ids of one dataset share its chunk cache, and one of these. It is kept after the last
 * close, to count the opens, and is never freed. Changing it needs the lock. */
struct open_dataset {
    struct hdf5_library *library;
    uint64_t key;      /* of its file and its address there */
    uint64_t file_key; /* from location_file_key */
    bool created;      /* by this process */

    /* For handles.c. */
    unsigned id_count;
    struct open_dataset *next_in_bucket;

    /* For dirty_datasets.c. The link is what points to it, and is NULL unless it is dirty. */
    struct open_dataset *next_dirty;
    struct open_dataset **dirty_link;
    hid_t used_id; /* in its latest I/O */

    struct entry_place entry;
    uint64_t uncounted_opens; /* from before it had an entry */
    bool in_session;          /* it has been used since its cache was last empty */

    /* What each transfer needs of its description. */
    bool contiguous;
    bool bypasses_cache; /* it is chunked, and HDF5 goes round the cache */
    struct datatype type;
    struct layout layout;
    uint64_t elements;

    /* A transfer reads these before it takes the lock. */
    _Atomic uint64_t transfers;
    atomic_bool wastes_io;
    _Atomic hid_t memory_type;             /* of the latest transfer, or 0 */
    _Atomic uint64_t memory_element_bytes; /* 0 unless that type is converted */
    bool converts_softly;                  /* by HDF5's bit-by-bit path */
};

/* Its entry in this ledger, or NULL. Accepts NULL. */
static inline struct ledger_entry *open_dataset_entry(struct ledger *ledger,
                                                      const struct open_dataset *dataset)
{
    return dataset ? recorder_entry(ledger, &dataset->entry) : NULL;
}

/* After an open or a create, which wrote `fill_bytes` of raw data. NULL if it cannot be followed.
 */
struct open_dataset *open_dataset_opened(struct hdf5_library *library, hid_t id, bool created,
                                         uint64_t fill_bytes);

/* The dataset that is known to have this id, or NULL. */
struct open_dataset *open_dataset_find(const struct hdf5_library *library, hid_t id);

/* Before a call that uses an id: its dataset, now in a session, or NULL if it is not one. */
struct open_dataset *open_dataset_use(struct hdf5_library *library, hid_t id, bool writing);

/* After a change of its extent, which wrote `fill_bytes` of raw data. */
void open_dataset_resized(struct open_dataset *dataset, hid_t id, uint64_t fill_bytes);

/* After H5Drefresh, which closes the dataset and opens it again. */
void open_dataset_refreshed(struct open_dataset *dataset, hid_t id);

/* After an id has ceased to be valid. */
void open_dataset_closed(const struct hdf5_library *library, hid_t id);

/* After a file has been closed, which may have closed datasets too. */
void open_datasets_forget_invalid(const struct hdf5_library *library);

/* After H5close, when HDF5 must not be asked, and whose ids will be used again. */
void open_datasets_forget_all(const struct hdf5_library *library);

#endif

/* The life of a dataset in this process: opened, used, resized and closed.
 * These functions take the ledger's lock themselves. */
#ifndef H5PROF_PRELOAD_OPEN_DATASET_H
#define H5PROF_PRELOAD_OPEN_DATASET_H

#include "entries.h"
#include "location.h"

/* What each transfer needs of a dataset's description. */
struct dataset_traits {
    struct datatype type;
    uint64_t element_bytes;
    uint64_t chunk_bytes; /* 0 unless it is chunked */
    uint8_t rank;
    enum storage storage;
    bool filtered;
    bool bypasses_cache; /* it is chunked, and HDF5 goes round the cache */
    bool allocates_early;
    bool can_grow;
    bool hides_fetches; /* the counts of its I/O do not show whether its cache works */
};

/* The site that some calls are taken to come from, until the stack is looked at again. */
struct site_sample {
    struct entry_place site;
    uint64_t calls;
    uint64_t due_ns;
};

/* What opens of a dataset have put into their file's bucket. */
struct unclaimed_opens {
    unsigned generation; /* of the ledger; 0 if there are none */
    struct bucket_key key;
    struct bucket_cost cost;
};

/* All the ids of one dataset share its chunk cache, and one of these. It lasts while it has an id
 * or is held. Reading or changing it needs the lock, unless said otherwise. */
struct open_dataset {
    /* These never change. */
    struct hdf5_library *library;
    struct location location;
    bool created; /* by this process, and open ever since */

    /* For handles.c. */
    unsigned id_count, hold_count;

    /* For dirty_datasets.c. The link is what points to it, and is NULL unless it is dirty. */
    struct open_dataset *next_dirty;
    struct open_dataset **dirty_link;
    uint64_t dirty_bytes;

    char *name;                    /* NULL while it is nameless */
    struct inspection *inspection; /* from session_inspect; it never changes once it is set */
    struct entry_place entry;
    unsigned uncounted_opens; /* from before its session */
    bool in_session;          /* it has been used. Its traits are set then, and never change. */
    bool may_be_fresh;        /* its first transfer will tell */
    struct dataset_traits traits;
    struct site_sample read_site, write_site; /* for sites.c */
    struct unclaimed_opens unclaimed;         /* for buckets.c */

    /* A transfer reads these before it takes the lock. */
    atomic_bool wastes_io;
    bool converts_softly; /* by HDF5's bit-by-bit path; this one needs the lock */
    _Atomic uint64_t elements;
    _Atomic uint64_t transfers;
    _Atomic hid_t memory_type;             /* of the latest transfer, or 0 */
    _Atomic uint64_t memory_element_bytes; /* 0 unless that type is converted */
};

/* Its entry in this ledger, or NULL. Accepts NULL. */
static inline struct ledger_entry *open_dataset_entry(struct ledger *ledger,
                                                      const struct open_dataset *dataset)
{
    return dataset ? entry_at(ledger, &dataset->entry) : NULL;
}

/* The next three give a dataset that is held for the caller, who then releases it; or NULL
 * if the id is no dataset's, or it cannot be followed. */

/* After an open or a create. `creation_list` is what the create was given, or else H5P_DEFAULT.
 * `named` says whether HDF5 may be asked for its name. */
struct open_dataset *open_dataset_opened(struct hdf5_library *library, hid_t id, bool created,
                                         hid_t creation_list, bool named);

/* The dataset that is known to have this id. */
struct open_dataset *open_dataset_find(const struct hdf5_library *library, hid_t id);

/* Before a call that uses an id: its dataset, now in a session. */
struct open_dataset *open_dataset_use(struct hdf5_library *library, hid_t id);

/* Accepts NULL. */
void open_dataset_release(struct open_dataset *dataset);

/* After its creation, which wrote so much raw data to fill it. */
void open_dataset_created(struct open_dataset *dataset, hid_t id, uint64_t fill_bytes);

/* After a change of its extent, which wrote so much raw data. */
void open_dataset_resized(struct open_dataset *dataset, hid_t id, uint64_t written_bytes);

/* After it has been linked, at a place whose name HDF5 knows. */
void open_dataset_linked(struct open_dataset *dataset, hid_t id);

/* After a refresh, which closes the dataset and opens it again. */
void open_dataset_refreshed(struct open_dataset *dataset, hid_t id);

/* After an id has ceased to be valid. */
void open_dataset_closed(const struct hdf5_library *library, hid_t id);

/* After a file's id has been closed. `closed_datasets` is whether its driver saw that close some
 * datasets too. */
void open_datasets_forget_invalid(const struct hdf5_library *library, bool closed_datasets);

/* After H5close, when HDF5 must not be asked, and whose ids will be used again. */
void open_datasets_forget_all(const struct hdf5_library *library);

#endif

/* The stage that follows each dataset from its open to its close, and records what is read and
 * written. It asks HDF5 nothing that could change the program's I/O. */
#ifndef H5PROF_PRELOAD_DATASETS_H
#define H5PROF_PRELOAD_DATASETS_H

#include "dataset/dataset.h"
#include "h5prof/preload/record/record.h"
#include "preload/library.h"

/* --- Where the object behind a valid id is: in which file, and at which address.
 * These ask HDF5, and so must not have the ledger's lock. */

struct location {
    uint64_t file_key;      /* a hash of the file's real path */
    uint64_t file_name_key; /* from location_file_name_key */
    uint64_t file_number;   /* HDF5's, which is new each time that the file is opened */
    uint64_t address;
};

/* It stands for the file's path and the address, and so outlives the file's number. */
static inline uint64_t location_key(const struct location *location)
{
    return mix64(location->file_key) + location->address;
}

/* A hash of the name that the file was opened by. Unlike its number, that is known without a look
 * at the file, which would change HDF5's metadata cache. It is never 0. */
uint64_t location_file_name_key(const struct hdf5_library *library, hid_t id);

/* False if HDF5 does not tell. */
bool location_find(const struct hdf5_library *library, hid_t id, struct location *location);

/* Sets a dataset's file and path, neither of them NULL, in the current arena. */
void location_name_file(const struct hdf5_library *library, hid_t id,
                        const struct location *location, struct dataset *dataset);

/* The object's name, which the caller frees; or NULL. Ask only where path_is_known allows it. */
char *location_object_name(const struct hdf5_library *library, hid_t id);

/* --- The life of a dataset in this process: opened, used, resized and closed.
 * These functions take the ledger's lock themselves. */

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
    bool is_parallel;   /* its file is open through MPI-IO */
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
    unsigned generation; /* of the ledger */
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
    struct unclaimed_opens *unclaimed;        /* for buckets.c; or NULL */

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

/* --- From ids, and from places in open files, to datasets. All of it needs the ledger's lock.
 *
 * Another thread may close a dataset at any time, so one that is used without the lock must be
 * held. */

/* Joins the id to the dataset at that location, which is a new one unless it is open already, and
 * holds that. NULL without memory. */
struct open_dataset *handles_add(struct hdf5_library *library, hid_t id,
                                 const struct location *location, bool created);

/* Holds the id's dataset; or gives NULL. */
struct open_dataset *handles_hold(const struct hdf5_library *library, hid_t id);

/* The same, and then the id is forgotten. */
struct open_dataset *handles_remove(const struct hdf5_library *library, hid_t id);

/* Ends a hold. Accepts NULL. */
void handles_release(struct open_dataset *dataset);

/* The dataset that is open at that place, or NULL. It is not held. */
struct open_dataset *handles_at(const struct hdf5_library *library, uint64_t file_number,
                                uint64_t address);

/* The ids of the library's datasets, in an array that the caller frees. The doubtful ones are those
 * whose file is not known to be open. */
enum which_ids { ALL_IDS, DOUBTFUL_IDS };

hid_t *handles_list(const struct hdf5_library *library, enum which_ids which, size_t *count);

/* --- The objects whose names HDF5 does not know: anonymous ones, those opened by reference or by
 * address, and those reached from them. Asking for such a name searches the whole file each time,
 * so it is never done in the program. h5prof looks them all up afterwards.
 * These take the ledger's lock themselves. */

/* Whether HDF5 knows the name of what a call reaches by `name` from `place`. It may be NULL. */
bool path_is_known(const struct hdf5_library *library, hid_t place, const char *name);

/* Keeps track of the groups. */
void nameless_group_add(const struct hdf5_library *library, hid_t group);
void nameless_group_remove(const struct hdf5_library *library, hid_t group);

/* --- The datasets that have been written since their last flush. Only a flush that follows a write
 * counts. */

/* These need the ledger's lock. */

void dirty_datasets_add(struct open_dataset *dataset, uint64_t bytes, uint64_t cache_bytes);
void dirty_datasets_remove(struct open_dataset *dataset);

/* These take the lock themselves. */

void dirty_datasets_flushed(const struct call *flush);

/* Its time is divided among the datasets that it was for. */
void dirty_datasets_file_flushed(const struct call *flush);

/* --- What a successful read or write adds to its dataset's entry, and to the records.
 * These functions take the ledger's lock themselves. */

/* For each of the call's datasets. Describes a selection in `selection_text`, unless NULL. */
void transfer_count(struct call *call, const struct arguments *arguments,
                    struct label *selection_text);

/* For a chunk that was moved as it is stored. A trace has no record for that. */
void transfer_count_direct_chunk(struct call *call);

/* --- h5boost, where it is in the process too. Our calls of H5Dread then go to it. */

bool boost_is_loaded(void);

/* Whether it is not, and could serve the datasets of that file, which may be NULL. */
bool boost_could_help(const struct hdf5_library *library, const struct open_file *file);

/* After an H5Dread, and before its time is divided: h5boost's decoding counts as filters. */
void boost_note_read(struct call *call);

#endif

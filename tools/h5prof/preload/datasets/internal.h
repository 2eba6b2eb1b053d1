/* What the stage's files share. */
#ifndef H5PROF_PRELOAD_DATASETS_INTERNAL_H
#define H5PROF_PRELOAD_DATASETS_INTERNAL_H

#include "access/access.h"
#include "access/record.h"
#include "base/label.h"
#include "h5prof/preload/datasets/datasets.h"

/* --- A session is a dataset's use from an empty chunk cache until its last id is closed. This
 * inspects the dataset for it, and gives the dataset its entry in the ledger. */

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

/* --- Whether HDF5 converts between a dataset's type and the one in memory, and how slowly. */

/* Makes this the dataset's memory type, and sets what follows from it. It asks HDF5, and takes the
 * ledger's lock itself. h5py makes a new id for most reads, so this has to stay cheap. */
void conversion_study(struct open_dataset *dataset, hid_t id, hid_t memory_type);

/* --- Reading a selection back from a dataspace. */

/* Fills in the selection of a transfer's file space, which has so many `elements`, above zero. One
 * with too long a list becomes its bounding box, with more elements. `*list` gets the memory of its
 * list, or NULL, for the caller to free. Returns false unless the space has the dataset's rank. */
bool selection_read(const struct open_dataset *dataset, hid_t space, uint64_t elements,
                    bool writing, struct selection *selection, uint64_t **list);

/* The form of that selection, which has so many `elements` in truth. */
struct selection_form selection_read_form(const struct open_dataset *dataset, hid_t space,
                                          uint64_t elements, const struct selection *selection);

/* Such as "[3:4, 0:100:2]" or "[12 points]". */
void selection_describe(const struct selection *selection, struct label *text);

/* --- A read or a write. */

/* One dataset's part in a call. Every transfer makes one, so it is kept small. */
struct transfer {
    struct call *call;
    struct open_dataset *dataset;
    hid_t memory_space;
    hid_t file_space;
    uint64_t elements;

    unsigned weight; /* the calls that its selection's shape is counted for; may be 0 */
    bool recorded;   /* its selection goes into the records */
    bool slow;
    struct mpi_usage mpi;
    bool shares_io; /* the call's I/O is that of several datasets, and cannot be told apart */
};

/* All that does not need the selection. It needs the ledger's lock. */
void transfer_count_totals(struct ledger_entry *entry, const struct transfer *transfer);

/* --- costly_selection.c: whether HDF5 may have mapped a selection element by element. That goes by
 * its form. Whether a plainer one would be quicker is for the diagnosis to say. */

struct costly {
    struct selection_form form;
    uint64_t box_bytes, pieces; /* as in struct slow_usage */
    bool is_certain;
};

/* Gives false for a plain box with a buffer of its shape. It may ask HDF5. */
bool costly_selection_study(const struct open_dataset *dataset, const struct selection *selection,
                            uint64_t elements, hid_t memory_space, hid_t file_space,
                            struct costly *costly);

#endif

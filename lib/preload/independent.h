/* Questions to HDF5 that involve no other rank. One rank alone may be asking: its program reads by
 * itself, or it is the only one that we are loaded into. Any thread may call these.
 *
 * Under MPI-IO these innocent calls are collective, so make them only as is said here:
 *
 * - Any that looks at an object's header or searches a group (H5Oget_info, H5Iget_name,
 *   H5Dget_create_plist), where the file has collective metadata reads: through independent_ask.
 * - Any that copies a list with a communicator in it. H5Dget_access_plist: through
 *   independent_cache. H5Fget_access_plist, and H5Pcopy of a program's access list: never with
 *   that driver.
 * - H5Fclose of an id from H5Iget_file_id, which may flush: only once independent_file has shown
 *   that the file has another driver.
 * - H5Dget_space of a virtual dataset, which may open its sources: never (INSPECT_LEAVING_EXTENT).
 */
#ifndef PRELOAD_INDEPENDENT_H
#define PRELOAD_INDEPENDENT_H

#include "hdf5/chunk_cache.h"
#include "preload/library.h"

/* Calls `ask`, during which the file of that valid id reads its metadata independently. */
void independent_ask(const struct hdf5_library *library, hid_t id, void (*ask)(void *),
                     void *context);

/* Calls `ask` while no other thread is in HDF5. */
void independent_exclusively(const struct hdf5_library *library, void (*ask)(void *),
                             void *context);

/* How the file of a valid id is open. */
struct file_mode {
    unsigned flags; /* H5F_ACC_... */
    hid_t driver;
    bool has_mpi;
    uint64_t number, object_address; /* as library_object_info gives them */
    unsigned opens;                  /* by the program, and by HDF5 for links and sources */
    uint64_t object_opens;           /* in that open of the file */
    const void *object;              /* HDF5's own struct of it; valid while the id is */
    const char *folder;              /* that it was opened in; valid while the id is */
};

/* False where the id is another VOL connector's, or the library lacks what this takes. */
bool independent_file(const struct hdf5_library *library, hid_t id, struct file_mode *mode);

/* After the program's H5Pset_elink_fapl has succeeded with that list of file access. */
void independent_note_link_access(struct hdf5_library *library, hid_t file_access);

/* Whether a dataset's access list is sure to hold no communicator, and so may be asked for. */
static inline bool independent_has_access_list(const struct hdf5_library *library)
{
    return !library->links_may_have_communicator;
}

/* As inspect_cache, but it fails where the dataset's access list may hold a communicator. */
int independent_cache(const struct hdf5_library *library, hid_t id, struct cache *cache);

#endif

/* The linked HDF5: starting it, failing with its reason, and closing its ids.
 *
 * The files that build on this keep only state that is set once, so several threads may
 * use them where the HDF5 itself is thread-safe. */
#ifndef HDF5_H5_H
#define HDF5_H5_H

#include "hdf5/calls.h"
#include "hdf5/versions.h"

#include <hdf5.h>

/* Call it once, before any other thread starts. After a failure, `log` is given each line of HDF5's
 * error stack. It may be NULL. */
int h5_start(void (*log)(const char *line));

/* Keeps HDF5 from printing its error stack on this thread. h5_start does that for the first. */
int h5_start_thread(void);

/* Of the library that is loaded, such as "1.10.8", in the current arena. */
const char *h5_version(void);

/* Records a failure, followed by the cause from HDF5's error stack. Use it straight after the
 * failed call. */
void h5_record(const char *format, ...) PRINTF_LIKE(1);
#define h5_fail(...) (h5_record(__VA_ARGS__), -1)

/* Whether the recorded failure is HDF5's complaint of a structure that only a later HDF5 knows. */
bool error_is_newer_format(void);

#define NEWER_HDF5_ADVICE                                                                          \
    "build h5gauge on a newer one, such as conda-forge's, with ./configure --with-hdf5=DIR"

/* Closes an id of any kind, if it is open, and marks it closed. */
int h5_close(hid_t *id);

/* The same for several, in that order, even if one fails. */
#define H5_CLOSE(...) h5_close_all((hid_t *const[]){__VA_ARGS__, NULL})
int h5_close_all(hid_t *const *ids);

/* Closes the id when it goes out of scope. Files and datasets that were written are closed by hand,
 * since the result matters. */
#define H5_AUTO AUTO(h5_close)

/* A shape in HDF5's own integer type. */
struct dims {
    hsize_t dim[MAX_RANK];
};

struct dims h5_dims(const struct shape *shape);

/* A dataspace, or a negative id with the failure recorded. */
hid_t h5_space(const struct shape *shape);

/* The chunk cache that a dataset gets by default. */
int h5_default_cache(struct cache *cache);

/* A dataset access list with this cache, or the default one for NULL; or a negative id. */
hid_t h5_cache_list(const struct cache *cache);

/* Fixes the size of a file's metadata cache. Its entries take several times that in memory. */
int h5_size_metadata_cache(hid_t file, size_t bytes);

/* Those of the HDF5 that we are built with. */
struct hdf5_version h5_built_version(void);
struct cache_rules h5_cache_rules(void);

/* Why HDF5's direct driver cannot be used, or NULL. */
const char *h5_direct_obstacle(void);

int h5_use_direct(hid_t file_access);

/* The oldest file format that has the newer chunk indexes. */
int h5_use_format_110(hid_t file_access);

/* Frees the variable-length data that a read has put into a buffer. */
int h5_reclaim(hid_t type, hid_t space, void *buffer);

/* Every build checks, against its own hdf5.h, what we take all versions to share. */
#define H5_SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #theirs " has changed")

#endif

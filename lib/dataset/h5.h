/* Starting HDF5, failing with its reason, and every difference between its versions. */
#ifndef DATASET_H5_H
#define DATASET_H5_H

#include "base/error.h"
#include "dataset/chunk_cache.h"

#include <hdf5.h>

/* `log` is given each line of HDF5's error stack after a failure. It may be NULL. */
int h5_start(void (*log)(const char *line));
/* Of the library that is loaded, such as "1.10.8". */
const char *h5_version(void);

/* Records a failure, followed by the cause from HDF5's error stack. Use it straight after the
 * failed call. */
void h5_record(const char *format, ...) PRINTF_LIKE(1);
#define h5_fail(...) (h5_record(__VA_ARGS__), -1)

/* Whether the recorded failure is HDF5's own complaint, as about a damaged object, not a failed
 * system call.
 */
bool error_is_hdf5s(void);

/* Closes an id of any kind, if it is open, and marks it closed. */
int h5_close(hid_t *id);
/* Closes the id when it goes out of scope. Files and datasets that were written are closed by hand,
 * since the result matters. */
#define H5_AUTO __attribute__((cleanup(h5_close)))

struct dims {
    hsize_t dim[MAX_RANK];
};
struct dims h5_dims(const struct shape *shape);
struct shape h5_shape(const hsize_t *dims, int rank);
/* A dataspace, or a negative id with the failure recorded. */
hid_t h5_space(const struct shape *shape);
/* The chunk cache that a dataset gets by default. */
int h5_default_cache(struct cache *cache);
/* A dataset access list with this cache, or the default one for NULL. */
hid_t h5_cache_list(const struct cache *cache);

/* Those of the HDF5 that we are built with. */
struct cache_rules h5_cache_rules(void);

/* Why HDF5's direct driver cannot be used, or NULL. */
const char *h5_direct_obstacle(void);
int h5_use_direct(hid_t file_access);
/* The oldest file format that has the newer chunk indexes. */
int h5_use_format_110(hid_t file_access);
int h5_reclaim(hid_t type, hid_t space, void *buffer);

/* The bytes of an object's header, and of what hangs on it apart from raw data. */
struct object_size {
    uint64_t address, header_bytes, index_bytes, heap_bytes, attribute_bytes, attributes;
};

int h5_object_size(hid_t object, struct object_size *size);
int h5_object_address(hid_t object, uint64_t *address);
hid_t h5_open_address(hid_t file, uint64_t address);
/* Calls `each` for the hard links of a group, in the order that is quickest, and counts the others.
 */
typedef int (*link_visitor)(void *context, const char *name, uint64_t address);
int h5_each_link(hid_t group, link_visitor each, void *context, uint64_t *other_links);

/* The stored size of the chunk at a place in the grid, 0 if it has none. This flushes the chunk
 * from the dataset's cache. */
int h5_stored_bytes(hid_t dataset, const struct layout *layout, const uint64_t *at,
                    uint64_t *bytes);

#endif

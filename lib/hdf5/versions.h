/* One interface to what differs between HDF5 1.10, 1.12 to 1.14, and 2.x, and between builds. */
#ifndef HDF5_VERSIONS_H
#define HDF5_VERSIONS_H

#include "hdf5/h5.h"
#include "hdf5/hdf5_version.h"

/* Those of the HDF5 that we are built with. */
struct cache_rules h5_cache_rules(void);

/* Why HDF5's direct driver cannot be used, or NULL. */
const char *h5_direct_obstacle(void);

int h5_use_direct(hid_t file_access);

/* The oldest file format that has the newer chunk indexes. */
int h5_use_format_110(hid_t file_access);

/* Frees the variable-length data that a read has put into a buffer. */
int h5_reclaim(hid_t type, hid_t space, void *buffer);

/* The bytes of an object's header, and of what hangs on it apart from raw data. */
struct object_size {
    uint64_t address;
    uint64_t header_bytes, index_bytes, heap_bytes, attribute_bytes;
    uint64_t attributes;
    bool has_old_header; /* of version 1 */
};

int h5_object_size(hid_t object, struct object_size *size);
int h5_object_address(hid_t object, uint64_t *address);

/* What an object's header says of it, which is far cheaper to ask than its size. */
struct object_header {
    bool is_old; /* of version 1 */
    bool has_times;
    uint64_t bytes, pieces;
};

int h5_object_header(hid_t object, struct object_header *header);

/* Goes through all the links of a file, and reads the header of each object. It recurses. */
int h5_visit_headers(hid_t file);

/* That of the HDF5 that we are built with. */
struct hdf5_version h5_built_version(void);

/* A negative id if it cannot be opened, with nothing recorded. */
hid_t h5_open_address(hid_t file, uint64_t address);

/* Returns 0 to go on, 1 to stop, or -1. */
typedef int (*link_visitor)(void *context, const char *name, uint64_t address);

/* Calls `each` for the hard links of a group, in the order that is quickest, and adds the others to
 * `other_links`. */
int h5_each_link(hid_t group, link_visitor each, void *context, uint64_t *other_links);

struct link_facts {
    const char *name;
    H5L_type_t type;
    H5T_cset_t encoding;
    uint64_t address;   /* of a hard link's object */
    size_t value_bytes; /* of any other */
};

/* Of a group's link. Gives 1, 0 if it has none of that name, or -1. */
int h5_link_facts(hid_t group, const char *name, struct link_facts *facts);

/* Calls `each`, which returns 0 or -1, for all the links of a group in that order. */
int h5_list_links(hid_t group, H5_index_t order,
                  int (*each)(void *context, hid_t group, const struct link_facts *link),
                  void *context);

#endif

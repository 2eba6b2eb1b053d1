/* A file's objects, links and stored chunks, alike in every version of HDF5. */
#ifndef HDF5_OBJECTS_H
#define HDF5_OBJECTS_H

#include "hdf5/h5.h"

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
    uint64_t attributes;
};

int h5_object_header(hid_t object, struct object_header *header);

/* Goes through all the links of a file, and reads the header of each object. It recurses. */
int h5_visit_headers(hid_t file);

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

/* Of a hard link that is there. */
int h5_link_address(hid_t group, const char *name, uint64_t *address);

/* Calls `each`, which returns 0 or -1, for all the links of a group in that order. */
int h5_list_links(hid_t group, H5_index_t order,
                  int (*each)(void *context, hid_t group, const struct link_facts *link),
                  void *context);

struct listed_chunk {
    uint64_t at[MAX_RANK]; /* in chunks */
    uint64_t address, bytes;
    uint32_t skipped; /* a bit for each filter that it did not go through */
};

typedef int (*chunk_visitor)(void *context, const struct listed_chunk *chunk);

/* Calls `each` for every stored chunk, in one pass over the index. It must not call HDF5. */
int h5_each_chunk(hid_t id, const struct shape *chunk_shape, chunk_visitor each, void *context);

#endif

/* The HDF5 functions that are profiled. Those listed here are followed: h5prof looks at what they
 * are given, and has the prototypes that all of 1.10 to 2.x give them. All the others are only
 * timed, and are in timed_functions.def. */
#ifndef H5PROF_FUNCTIONS_H
#define H5PROF_FUNCTIONS_H

/* What a function's time is for. Apart from I/O and filters, all but the last two are metadata. */
enum topic {
    TOPIC_OPENING, /* and closing, of a file */
    TOPIC_ATTRIBUTES,
    TOPIC_OBJECTS, /* groups, links, and the opens and closes of objects */
    TOPIC_SELECTING,
    TOPIC_LIBRARY,
};

/* What a function does, as far as the accounts go. */
enum call_kind {
    CALL_TIMED,     /* it is not followed */
    CALL_METADATA,  /* moves nothing else */
    CALL_ATTRIBUTE, /* the same, for an attribute */
    CALL_OPEN_FILE, /* or creates one */
    CALL_OPEN,      /* may give a dataset; without a name, one whose name HDF5 does not know */
    CALL_CREATE,    /* gives a new dataset */
    CALL_CLOSE,     /* may close a dataset or a file */
    CALL_LINK,      /* may give a dataset its first name */
    CALL_FLUSH,     /* of one object */
    CALL_FLUSH_FILE,
    CALL_RESIZE,
    CALL_REFRESH, /* closes an object and opens it again */
    CALL_READ,
    CALL_WRITE,
    CALL_DIRECT_CHUNK, /* moves a stored chunk as it is */
    CALL_COPY,
};

/* clang-format off */

/* Parameters that several functions have, and the fields that they fill. */
#define TRANSFER hid_t id, hid_t type, hid_t memory, hid_t space, hid_t list
#define TRANSFERS size_t count, hid_t *ids, hid_t *types, hid_t *memories, hid_t *spaces, hid_t list
#define NAMED .id = id, .name = name
#define ONE_TRANSFER \
    .id = id, .count = 1, .ids = &id, .memory_types = &type, .memory_spaces = &memory, \
    .file_spaces = &space, .transfer_list = list
#define MANY_TRANSFERS \
    .count = count, .ids = ids, .memory_types = types, .memory_spaces = memories, \
    .file_spaces = spaces, .transfer_list = list

/* A row is X(result, name, kind, parameters, arguments, fields of struct arguments).
 * TWINS gives a function and its asynchronous twin, which counts just as it does. */
#define BARE(...) __VA_ARGS__
#define TWINS(X, result, plain, async, kind, parameters, passed, ...) \
    X(result, plain, kind, parameters, passed, __VA_ARGS__) \
    X(result, async, kind, \
      (const char *source, const char *function, unsigned line, BARE parameters, hid_t events), \
      (source, function, line, BARE passed, events), __VA_ARGS__)
#define ON_ID(X, name, kind) X(herr_t, name, kind, (hid_t id), (id), .id = id)
#define TWINS_ON_ID(X, name, kind) \
    TWINS(X, herr_t, name, name##_async, kind, (hid_t id), (id), .id = id)

#define FILE_FUNCTIONS(X) \
    TWINS(X, hid_t, H5Fopen, H5Fopen_async, CALL_OPEN_FILE, \
          (const char *name, unsigned flags, hid_t list), \
          (name, flags, list), .name = name, .access_list = &list, .file_flags = flags) \
    TWINS(X, hid_t, H5Fcreate, H5Fcreate_async, CALL_OPEN_FILE, \
          (const char *name, unsigned flags, hid_t creation, hid_t list), \
          (name, flags, creation, list), .name = name, .access_list = &list, \
          .file_flags = flags | ABI_WRITABLE) \
    TWINS(X, herr_t, H5Fflush, H5Fflush_async, CALL_FLUSH_FILE, (hid_t id, int scope), \
          (id, scope), .id = id) \
    TWINS_ON_ID(X, H5Fclose, CALL_CLOSE)

#define DATASET_OPEN_FUNCTIONS(X) \
    X(hid_t, H5Dopen1, CALL_OPEN, (hid_t id, const char *name), (id, name), NAMED) \
    TWINS(X, hid_t, H5Dopen2, H5Dopen_async, CALL_OPEN, (hid_t id, const char *name, hid_t list), \
          (id, name, list), NAMED, .access_list = &list) \
    X(hid_t, H5Dcreate1, CALL_CREATE, \
      (hid_t id, const char *name, hid_t type, hid_t space, hid_t creation), \
      (id, name, type, space, creation), NAMED, .creation_list = creation) \
    TWINS(X, hid_t, H5Dcreate2, H5Dcreate_async, CALL_CREATE, \
          (hid_t id, const char *name, hid_t type, hid_t space, hid_t link, hid_t creation, \
           hid_t list), \
          (id, name, type, space, link, creation, list), NAMED, .creation_list = creation, \
          .access_list = &list) \
    X(hid_t, H5Dcreate_anon, CALL_CREATE, \
      (hid_t id, hid_t type, hid_t space, hid_t creation, hid_t list), \
      (id, type, space, creation, list), .id = id, .creation_list = creation, \
      .access_list = &list)

#define DATASET_TRANSFER_FUNCTIONS(X) \
    TWINS(X, herr_t, H5Dread, H5Dread_async, CALL_READ, (TRANSFER, void *data), \
          (id, type, memory, space, list, data), ONE_TRANSFER) \
    TWINS(X, herr_t, H5Dwrite, H5Dwrite_async, CALL_WRITE, (TRANSFER, const void *data), \
          (id, type, memory, space, list, data), ONE_TRANSFER) \
    TWINS(X, herr_t, H5Dread_multi, H5Dread_multi_async, CALL_READ, (TRANSFERS, void **data), \
          (count, ids, types, memories, spaces, list, data), MANY_TRANSFERS) \
    TWINS(X, herr_t, H5Dwrite_multi, H5Dwrite_multi_async, CALL_WRITE, \
          (TRANSFERS, const void **data), \
          (count, ids, types, memories, spaces, list, data), MANY_TRANSFERS) \
    X(herr_t, H5Dread_chunk, CALL_DIRECT_CHUNK, \
      (hid_t id, hid_t list, const hsize_t *at, uint32_t *mask, void *data), \
      (id, list, at, mask, data), .id = id) \
    X(herr_t, H5Dread_chunk1, CALL_DIRECT_CHUNK, \
      (hid_t id, hid_t list, const hsize_t *at, uint32_t *mask, void *data), \
      (id, list, at, mask, data), .id = id) \
    X(herr_t, H5Dread_chunk2, CALL_DIRECT_CHUNK, \
      (hid_t id, hid_t list, const hsize_t *at, uint32_t *mask, void *data, size_t *bytes), \
      (id, list, at, mask, data, bytes), .id = id) \
    X(herr_t, H5Dwrite_chunk, CALL_DIRECT_CHUNK, \
      (hid_t id, hid_t list, uint32_t mask, const hsize_t *at, size_t bytes, const void *data), \
      (id, list, mask, at, bytes, data), .id = id)

#define OTHER_DATASET_FUNCTIONS(X) \
    TWINS(X, herr_t, H5Dset_extent, H5Dset_extent_async, CALL_RESIZE, \
          (hid_t id, const hsize_t *dims), (id, dims), .id = id) \
    X(herr_t, H5Dextend, CALL_RESIZE, (hid_t id, const hsize_t *dims), (id, dims), .id = id) \
    ON_ID(X, H5Drefresh, CALL_REFRESH) \
    ON_ID(X, H5Dflush, CALL_FLUSH) \
    TWINS_ON_ID(X, H5Dclose, CALL_CLOSE)

#define OBJECT_FUNCTIONS(X) \
    TWINS(X, hid_t, H5Oopen, H5Oopen_async, CALL_OPEN, (hid_t id, const char *name, hid_t list), \
          (id, name, list), NAMED, .access_list = &list) \
    TWINS(X, hid_t, H5Oopen_by_idx, H5Oopen_by_idx_async, CALL_OPEN, \
          (hid_t id, const char *name, int index, int order, hsize_t n, hid_t list), \
          (id, name, index, order, n, list), NAMED, .access_list = &list) \
    X(herr_t, H5Olink, CALL_LINK, (hid_t id, hid_t to, const char *name, hid_t link, hid_t list), \
      (id, to, name, link, list), NAMED, .link_place = to) \
    TWINS(X, herr_t, H5Ocopy, H5Ocopy_async, CALL_COPY, \
          (hid_t id, const char *name, hid_t to, const char *as, hid_t how, hid_t link), \
          (id, name, to, as, how, link), NAMED) \
    TWINS_ON_ID(X, H5Orefresh, CALL_REFRESH) \
    TWINS_ON_ID(X, H5Oflush, CALL_FLUSH) \
    TWINS_ON_ID(X, H5Oclose, CALL_CLOSE) \
    X(int, H5Idec_ref, CALL_CLOSE, (hid_t id), (id), .id = id)

#define NAMELESS_OPEN_FUNCTIONS(X) \
    X(hid_t, H5Oopen_by_addr, CALL_OPEN, (hid_t id, uint64_t address), (id, address), .id = id) \
    X(hid_t, H5Oopen_by_token, CALL_OPEN, (hid_t id, struct abi_token token), \
      (id, token), .id = id) \
    X(hid_t, H5Rdereference1, CALL_OPEN, (hid_t id, int type, const void *reference), \
      (id, type, reference), .id = id) \
    X(hid_t, H5Rdereference2, CALL_OPEN, (hid_t id, hid_t list, int type, const void *reference), \
      (id, list, type, reference), .id = id, .access_list = &list) \
    TWINS(X, hid_t, H5Ropen_object, H5Ropen_object_async, CALL_OPEN, \
          (void *reference, hid_t file_list, hid_t list), \
          (reference, file_list, list), .access_list = &list)

#define GROUP_FUNCTIONS(X) \
    X(hid_t, H5Gopen1, CALL_METADATA, (hid_t id, const char *name), (id, name), NAMED) \
    TWINS(X, hid_t, H5Gopen2, H5Gopen_async, CALL_METADATA, \
          (hid_t id, const char *name, hid_t list), (id, name, list), NAMED) \
    X(hid_t, H5Gcreate1, CALL_METADATA, (hid_t id, const char *name, size_t hint), \
      (id, name, hint), NAMED) \
    TWINS(X, hid_t, H5Gcreate2, H5Gcreate_async, CALL_METADATA, \
          (hid_t id, const char *name, hid_t link, hid_t creation, hid_t list), \
          (id, name, link, creation, list), NAMED) \
    X(hid_t, H5Gcreate_anon, CALL_METADATA, (hid_t id, hid_t creation, hid_t list), \
      (id, creation, list), .id = id) \
    ON_ID(X, H5Gflush, CALL_METADATA) \
    TWINS_ON_ID(X, H5Gclose, CALL_CLOSE)

#define ATTRIBUTE_FUNCTIONS(X) \
    TWINS(X, hid_t, H5Aopen, H5Aopen_async, CALL_ATTRIBUTE, \
          (hid_t id, const char *name, hid_t list), (id, name, list), NAMED) \
    X(hid_t, H5Aopen_name, CALL_ATTRIBUTE, (hid_t id, const char *name), (id, name), NAMED) \
    TWINS(X, hid_t, H5Aopen_by_name, H5Aopen_by_name_async, CALL_ATTRIBUTE, \
          (hid_t id, const char *object, const char *name, hid_t list, hid_t link), \
          (id, object, name, list, link), NAMED) \
    TWINS(X, hid_t, H5Aopen_by_idx, H5Aopen_by_idx_async, CALL_ATTRIBUTE, \
          (hid_t id, const char *name, int index, int order, hsize_t n, hid_t list, hid_t link), \
          (id, name, index, order, n, list, link), NAMED) \
    X(hid_t, H5Acreate1, CALL_ATTRIBUTE, \
      (hid_t id, const char *name, hid_t type, hid_t space, hid_t creation), \
      (id, name, type, space, creation), NAMED) \
    TWINS(X, hid_t, H5Acreate2, H5Acreate_async, CALL_ATTRIBUTE, \
          (hid_t id, const char *name, hid_t type, hid_t space, hid_t creation, hid_t list), \
          (id, name, type, space, creation, list), NAMED) \
    TWINS(X, hid_t, H5Acreate_by_name, H5Acreate_by_name_async, CALL_ATTRIBUTE, \
          (hid_t id, const char *object, const char *name, hid_t type, hid_t space, \
           hid_t creation, hid_t list, hid_t link), \
          (id, object, name, type, space, creation, list, link), NAMED) \
    TWINS(X, herr_t, H5Aread, H5Aread_async, CALL_ATTRIBUTE, (hid_t id, hid_t type, void *data), \
          (id, type, data), .id = id) \
    TWINS(X, herr_t, H5Awrite, H5Awrite_async, CALL_ATTRIBUTE, \
          (hid_t id, hid_t type, const void *data), (id, type, data), .id = id) \
    TWINS_ON_ID(X, H5Aclose, CALL_CLOSE)

#define FOLLOWED_FUNCTIONS(X) \
    FILE_FUNCTIONS(X) \
    DATASET_OPEN_FUNCTIONS(X) \
    DATASET_TRANSFER_FUNCTIONS(X) \
    OTHER_DATASET_FUNCTIONS(X) \
    OBJECT_FUNCTIONS(X) \
    NAMELESS_OPEN_FUNCTIONS(X) \
    GROUP_FUNCTIONS(X) \
    ATTRIBUTE_FUNCTIONS(X) \
    X(herr_t, H5close, CALL_CLOSE, (void), (), .id = 0)

/* The timed functions that take real numbers: X(name, parameters, arguments). */
#define REAL_FUNCTIONS(X) \
    X(H5Pset_cache, (hid_t list, int unused, size_t slots, size_t bytes, double w0), \
      (list, unused, slots, bytes, w0)) \
    X(H5Pset_chunk_cache, (hid_t list, size_t slots, size_t bytes, double w0), \
      (list, slots, bytes, w0)) \
    X(H5Pset_btree_ratios, (hid_t list, double left, double middle, double right), \
      (list, left, middle, right))

#define FOLLOWED_NUMBER(result, name, ...) FUNCTION_##name,
#define TIMED_NUMBER(name, ...) FUNCTION_##name,

enum function {
    FOLLOWED_FUNCTIONS(FOLLOWED_NUMBER)
    REAL_FUNCTIONS(TIMED_NUMBER)
#define TIMED TIMED_NUMBER
#define ITERATING TIMED_NUMBER
#include "timed_functions.def"

    /* H5Idec_ref on a type, a space or a list, which is far quicker than on an object. */
    FUNCTION_RELEASE_OTHER_ID,
    FUNCTION_COUNT
};

#define FIRST_TIMED_FUNCTION FUNCTION_H5Pset_cache

/* clang-format on */

/* Ends with NULL. */
extern const char *const function_names[FUNCTION_COUNT + 1];

#endif

/* The HDF5 functions that are profiled, with the prototypes that all of 1.10 to 2.x give them.
 * Those that call back into the program, such as H5Literate, are left out: their time is not
 * HDF5's. */
#ifndef H5PROF_FUNCTIONS_H
#define H5PROF_FUNCTIONS_H

/* What a function does, as far as the accounts go. */
enum call_kind {
    CALL_METADATA,  /* moves nothing else */
    CALL_OPEN_FILE, /* or creates one */
    CALL_OPEN,      /* may give a dataset */
    CALL_CREATE,    /* gives a new dataset */
    CALL_CLOSE,     /* may close a dataset or a file */
    CALL_FLUSH,     /* of a dataset or a file */
    CALL_RESIZE,
    CALL_READ,
    CALL_WRITE,
    CALL_DIRECT_CHUNK, /* moves a stored chunk as it is */
    CALL_COPY,
};

/* clang-format off */

/* Parameters that several functions have, and the fields that they fill. */
#define ASYNC const char *source, const char *function, unsigned line
#define TRANSFER hid_t id, hid_t type, hid_t memory, hid_t space, hid_t list
#define TRANSFERS size_t count, hid_t *ids, hid_t *types, hid_t *memories, hid_t *spaces, hid_t list
#define NAMED .id = id, .name = name
#define ONE_TRANSFER \
    .id = id, .count = 1, .ids = &id, .memory_types = &type, .memory_spaces = &memory, \
    .file_spaces = &space
#define MANY_TRANSFERS \
    .count = count, .ids = ids, .memory_types = types, .memory_spaces = memories, \
    .file_spaces = spaces

/* A row is X(result, name, kind, parameters, arguments, fields of struct arguments). */
#define ON_ID(X, name, kind) X(herr_t, name, kind, (hid_t id), (id), .id = id)

#define FILE_FUNCTIONS(X) \
    X(hid_t, H5Fopen, CALL_OPEN_FILE, (const char *name, unsigned flags, hid_t list), \
      (name, flags, list), .name = name, .access_list = &list) \
    X(hid_t, H5Fcreate, CALL_OPEN_FILE, \
      (const char *name, unsigned flags, hid_t creation, hid_t list), \
      (name, flags, creation, list), .name = name, .access_list = &list) \
    X(herr_t, H5Fflush, CALL_FLUSH, (hid_t id, int scope), \
      (id, scope), .id = id) \
    ON_ID(X, H5Fclose, CALL_CLOSE)

#define DATASET_OPEN_FUNCTIONS(X) \
    X(hid_t, H5Dopen1, CALL_OPEN, (hid_t id, const char *name), (id, name), NAMED) \
    X(hid_t, H5Dopen2, CALL_OPEN, (hid_t id, const char *name, hid_t list), \
      (id, name, list), NAMED, .access_list = &list) \
    X(hid_t, H5Dopen_async, CALL_OPEN, \
      (ASYNC, hid_t id, const char *name, hid_t list, hid_t events), \
      (source, function, line, id, name, list, events), NAMED, .access_list = &list) \
    X(hid_t, H5Dcreate1, CALL_CREATE, \
      (hid_t id, const char *name, hid_t type, hid_t space, hid_t creation), \
      (id, name, type, space, creation), NAMED) \
    X(hid_t, H5Dcreate2, CALL_CREATE, \
      (hid_t id, const char *name, hid_t type, hid_t space, hid_t link, hid_t creation, \
       hid_t list), \
      (id, name, type, space, link, creation, list), NAMED, .access_list = &list) \
    X(hid_t, H5Dcreate_anon, CALL_CREATE, \
      (hid_t id, hid_t type, hid_t space, hid_t creation, hid_t list), \
      (id, type, space, creation, list), .id = id, .access_list = &list)

#define DATASET_TRANSFER_FUNCTIONS(X) \
    X(herr_t, H5Dread, CALL_READ, (TRANSFER, void *data), \
      (id, type, memory, space, list, data), ONE_TRANSFER) \
    X(herr_t, H5Dwrite, CALL_WRITE, (TRANSFER, const void *data), \
      (id, type, memory, space, list, data), ONE_TRANSFER) \
    X(herr_t, H5Dread_async, CALL_READ, (ASYNC, TRANSFER, void *data, hid_t events), \
      (source, function, line, id, type, memory, space, list, data, events), ONE_TRANSFER) \
    X(herr_t, H5Dwrite_async, CALL_WRITE, (ASYNC, TRANSFER, const void *data, hid_t events), \
      (source, function, line, id, type, memory, space, list, data, events), ONE_TRANSFER) \
    X(herr_t, H5Dread_multi, CALL_READ, (TRANSFERS, void **data), \
      (count, ids, types, memories, spaces, list, data), MANY_TRANSFERS) \
    X(herr_t, H5Dwrite_multi, CALL_WRITE, (TRANSFERS, const void **data), \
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
    X(herr_t, H5Dset_extent, CALL_RESIZE, (hid_t id, const hsize_t *dims), (id, dims), .id = id) \
    X(herr_t, H5Dextend, CALL_RESIZE, (hid_t id, const hsize_t *dims), (id, dims), .id = id) \
    ON_ID(X, H5Drefresh, CALL_RESIZE) \
    ON_ID(X, H5Dflush, CALL_FLUSH) \
    ON_ID(X, H5Dclose, CALL_CLOSE) \
    X(herr_t, H5Dclose_async, CALL_CLOSE, (ASYNC, hid_t id, hid_t events), \
      (source, function, line, id, events), .id = id)

#define OBJECT_FUNCTIONS(X) \
    X(hid_t, H5Oopen, CALL_OPEN, (hid_t id, const char *name, hid_t list), \
      (id, name, list), NAMED, .access_list = &list) \
    X(herr_t, H5Ocopy, CALL_COPY, \
      (hid_t id, const char *name, hid_t to, const char *as, hid_t how, hid_t link), \
      (id, name, to, as, how, link), NAMED) \
    ON_ID(X, H5Oflush, CALL_FLUSH) \
    ON_ID(X, H5Oclose, CALL_CLOSE) \
    X(int, H5Idec_ref, CALL_CLOSE, (hid_t id), (id), .id = id)

#define GROUP_FUNCTIONS(X) \
    X(hid_t, H5Gopen1, CALL_METADATA, (hid_t id, const char *name), (id, name), NAMED) \
    X(hid_t, H5Gopen2, CALL_METADATA, (hid_t id, const char *name, hid_t list), \
      (id, name, list), NAMED) \
    X(hid_t, H5Gcreate1, CALL_METADATA, (hid_t id, const char *name, size_t hint), \
      (id, name, hint), NAMED) \
    X(hid_t, H5Gcreate2, CALL_METADATA, \
      (hid_t id, const char *name, hid_t link, hid_t creation, hid_t list), \
      (id, name, link, creation, list), NAMED) \
    ON_ID(X, H5Gflush, CALL_METADATA) \
    ON_ID(X, H5Gclose, CALL_CLOSE)

#define ATTRIBUTE_FUNCTIONS(X) \
    X(hid_t, H5Aopen, CALL_METADATA, (hid_t id, const char *name, hid_t list), \
      (id, name, list), NAMED) \
    X(hid_t, H5Aopen_name, CALL_METADATA, (hid_t id, const char *name), (id, name), NAMED) \
    X(hid_t, H5Aopen_by_name, CALL_METADATA, \
      (hid_t id, const char *object, const char *name, hid_t list, hid_t link), \
      (id, object, name, list, link), NAMED) \
    X(hid_t, H5Aopen_by_idx, CALL_METADATA, \
      (hid_t id, const char *name, int index, int order, hsize_t n, hid_t list, hid_t link), \
      (id, name, index, order, n, list, link), NAMED) \
    X(hid_t, H5Acreate1, CALL_METADATA, \
      (hid_t id, const char *name, hid_t type, hid_t space, hid_t creation), \
      (id, name, type, space, creation), NAMED) \
    X(hid_t, H5Acreate2, CALL_METADATA, \
      (hid_t id, const char *name, hid_t type, hid_t space, hid_t creation, hid_t list), \
      (id, name, type, space, creation, list), NAMED) \
    X(hid_t, H5Acreate_by_name, CALL_METADATA, \
      (hid_t id, const char *object, const char *name, hid_t type, hid_t space, hid_t creation, \
       hid_t list, hid_t link), \
      (id, object, name, type, space, creation, list, link), NAMED) \
    X(herr_t, H5Aread, CALL_METADATA, (hid_t id, hid_t type, void *data), \
      (id, type, data), .id = id) \
    X(herr_t, H5Awrite, CALL_METADATA, (hid_t id, hid_t type, const void *data), \
      (id, type, data), .id = id) \
    ON_ID(X, H5Aclose, CALL_CLOSE)

#define PROFILED_FUNCTIONS(X) \
    FILE_FUNCTIONS(X) \
    DATASET_OPEN_FUNCTIONS(X) \
    DATASET_TRANSFER_FUNCTIONS(X) \
    OTHER_DATASET_FUNCTIONS(X) \
    OBJECT_FUNCTIONS(X) \
    GROUP_FUNCTIONS(X) \
    ATTRIBUTE_FUNCTIONS(X) \
    X(herr_t, H5close, CALL_CLOSE, (void), (), .id = 0)

/* clang-format on */

#define FUNCTION_NUMBER(result, name, ...) FUNCTION_##name,

enum function { PROFILED_FUNCTIONS(FUNCTION_NUMBER) FUNCTION_COUNT };

/* Ends with NULL. */
extern const char *const function_names[FUNCTION_COUNT + 1];

#endif

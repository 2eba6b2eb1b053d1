/* The HDF5 functions that are profiled, with the prototypes that all of 1.10 to 2.x give them.
 * Each line is X(result, name, role, parameters, arguments, fields of struct arguments). Functions
 * that call back into the program, such as H5Literate, are left out: their time is not HDF5's. */
#ifndef H5PROF_FUNCTIONS_H
#define H5PROF_FUNCTIONS_H

enum role {
    ROLE_PLAIN,  /* moves only metadata */
    ROLE_FILE,   /* opens or creates a file */
    ROLE_OPEN,   /* may give a dataset */
    ROLE_CREATE, /* gives a new dataset */
    ROLE_CLOSE,  /* may close a dataset or a file */
    ROLE_FLUSH,  /* of a dataset or a file */
    ROLE_EXTEND,
    ROLE_READ,
    ROLE_WRITE,
    ROLE_CHUNK, /* moves a stored chunk as it is */
    ROLE_COPY,
};

/* clang-format off */
#define ASYNC const char *source, const char *function, unsigned line
#define TRANSFER hid_t id, hid_t type, hid_t memory, hid_t space, hid_t list
#define TRANSFERS size_t count, hid_t *ids, hid_t *types, hid_t *memories, hid_t *spaces, hid_t list
#define ONE_TRANSFER .id = id, .count = 1, .ids = &id, .types = &type, .memories = &memory, .spaces = &space
#define MANY_TRANSFERS .count = count, .ids = ids, .types = types, .memories = memories, .spaces = spaces
#define ON_ID(X, name, role) X(herr_t, name, role, (hid_t id), (id), .id = id)

#define PROFILED_FUNCTIONS(X) \
    X(hid_t, H5Fopen, ROLE_FILE, (const char *name, unsigned flags, hid_t list), (name, flags, list), \
      .name = name, .list = &list) \
    X(hid_t, H5Fcreate, ROLE_FILE, (const char *name, unsigned flags, hid_t creation, hid_t list), \
      (name, flags, creation, list), .name = name, .list = &list) \
    X(herr_t, H5Fflush, ROLE_FLUSH, (hid_t id, int scope), (id, scope), .id = id, .whole_file = true) \
    ON_ID(X, H5Fclose, ROLE_CLOSE) \
    X(hid_t, H5Dopen1, ROLE_OPEN, (hid_t id, const char *name), (id, name), .id = id, .name = name) \
    X(hid_t, H5Dopen2, ROLE_OPEN, (hid_t id, const char *name, hid_t list), (id, name, list), \
      .id = id, .name = name, .list = &list) \
    X(hid_t, H5Dopen_async, ROLE_OPEN, (ASYNC, hid_t id, const char *name, hid_t list, hid_t events), \
      (source, function, line, id, name, list, events), .id = id, .name = name, .list = &list) \
    X(hid_t, H5Dcreate1, ROLE_CREATE, (hid_t id, const char *name, hid_t type, hid_t space, hid_t creation), \
      (id, name, type, space, creation), .id = id, .name = name) \
    X(hid_t, H5Dcreate2, ROLE_CREATE, \
      (hid_t id, const char *name, hid_t type, hid_t space, hid_t link, hid_t creation, hid_t list), \
      (id, name, type, space, link, creation, list), .id = id, .name = name, .list = &list) \
    X(hid_t, H5Dcreate_anon, ROLE_CREATE, (hid_t id, hid_t type, hid_t space, hid_t creation, hid_t list), \
      (id, type, space, creation, list), .id = id, .list = &list) \
    X(herr_t, H5Dread, ROLE_READ, (TRANSFER, void *data), (id, type, memory, space, list, data), ONE_TRANSFER) \
    X(herr_t, H5Dwrite, ROLE_WRITE, (TRANSFER, const void *data), (id, type, memory, space, list, data), \
      ONE_TRANSFER) \
    X(herr_t, H5Dread_async, ROLE_READ, (ASYNC, TRANSFER, void *data, hid_t events), \
      (source, function, line, id, type, memory, space, list, data, events), ONE_TRANSFER) \
    X(herr_t, H5Dwrite_async, ROLE_WRITE, (ASYNC, TRANSFER, const void *data, hid_t events), \
      (source, function, line, id, type, memory, space, list, data, events), ONE_TRANSFER) \
    X(herr_t, H5Dread_multi, ROLE_READ, (TRANSFERS, void **data), \
      (count, ids, types, memories, spaces, list, data), MANY_TRANSFERS) \
    X(herr_t, H5Dwrite_multi, ROLE_WRITE, (TRANSFERS, const void **data), \
      (count, ids, types, memories, spaces, list, data), MANY_TRANSFERS) \
    X(herr_t, H5Dread_chunk, ROLE_CHUNK, (hid_t id, hid_t list, const hsize_t *at, uint32_t *mask, void *data), \
      (id, list, at, mask, data), .id = id) \
    X(herr_t, H5Dread_chunk1, ROLE_CHUNK, (hid_t id, hid_t list, const hsize_t *at, uint32_t *mask, void *data), \
      (id, list, at, mask, data), .id = id) \
    X(herr_t, H5Dread_chunk2, ROLE_CHUNK, \
      (hid_t id, hid_t list, const hsize_t *at, uint32_t *mask, void *data, size_t *bytes), \
      (id, list, at, mask, data, bytes), .id = id) \
    X(herr_t, H5Dwrite_chunk, ROLE_CHUNK, \
      (hid_t id, hid_t list, uint32_t mask, const hsize_t *at, size_t bytes, const void *data), \
      (id, list, mask, at, bytes, data), .id = id) \
    X(herr_t, H5Dset_extent, ROLE_EXTEND, (hid_t id, const hsize_t *dims), (id, dims), .id = id) \
    X(herr_t, H5Dextend, ROLE_EXTEND, (hid_t id, const hsize_t *dims), (id, dims), .id = id) \
    ON_ID(X, H5Drefresh, ROLE_EXTEND) \
    ON_ID(X, H5Dflush, ROLE_FLUSH) \
    ON_ID(X, H5Dclose, ROLE_CLOSE) \
    X(herr_t, H5Dclose_async, ROLE_CLOSE, (ASYNC, hid_t id, hid_t events), (source, function, line, id, events), \
      .id = id) \
    X(hid_t, H5Oopen, ROLE_OPEN, (hid_t id, const char *name, hid_t list), (id, name, list), \
      .id = id, .name = name, .list = &list) \
    X(herr_t, H5Ocopy, ROLE_COPY, (hid_t id, const char *name, hid_t to, const char *as, hid_t how, hid_t link), \
      (id, name, to, as, how, link), .id = id, .name = name) \
    ON_ID(X, H5Oflush, ROLE_FLUSH) \
    ON_ID(X, H5Oclose, ROLE_CLOSE) \
    X(int, H5Idec_ref, ROLE_CLOSE, (hid_t id), (id), .id = id) \
    X(hid_t, H5Gopen1, ROLE_PLAIN, (hid_t id, const char *name), (id, name), .id = id, .name = name) \
    X(hid_t, H5Gopen2, ROLE_PLAIN, (hid_t id, const char *name, hid_t list), (id, name, list), \
      .id = id, .name = name) \
    X(hid_t, H5Gcreate1, ROLE_PLAIN, (hid_t id, const char *name, size_t hint), (id, name, hint), \
      .id = id, .name = name) \
    X(hid_t, H5Gcreate2, ROLE_PLAIN, (hid_t id, const char *name, hid_t link, hid_t creation, hid_t list), \
      (id, name, link, creation, list), .id = id, .name = name) \
    ON_ID(X, H5Gflush, ROLE_PLAIN) \
    ON_ID(X, H5Gclose, ROLE_CLOSE) \
    X(hid_t, H5Aopen, ROLE_PLAIN, (hid_t id, const char *name, hid_t list), (id, name, list), \
      .id = id, .name = name) \
    X(hid_t, H5Aopen_name, ROLE_PLAIN, (hid_t id, const char *name), (id, name), .id = id, .name = name) \
    X(hid_t, H5Aopen_by_name, ROLE_PLAIN, (hid_t id, const char *object, const char *name, hid_t list, hid_t link), \
      (id, object, name, list, link), .id = id, .name = name) \
    X(hid_t, H5Aopen_by_idx, ROLE_PLAIN, \
      (hid_t id, const char *name, int index, int order, hsize_t n, hid_t list, hid_t link), \
      (id, name, index, order, n, list, link), .id = id, .name = name) \
    X(hid_t, H5Acreate1, ROLE_PLAIN, (hid_t id, const char *name, hid_t type, hid_t space, hid_t creation), \
      (id, name, type, space, creation), .id = id, .name = name) \
    X(hid_t, H5Acreate2, ROLE_PLAIN, \
      (hid_t id, const char *name, hid_t type, hid_t space, hid_t creation, hid_t list), \
      (id, name, type, space, creation, list), .id = id, .name = name) \
    X(hid_t, H5Acreate_by_name, ROLE_PLAIN, \
      (hid_t id, const char *object, const char *name, hid_t type, hid_t space, hid_t creation, hid_t list, \
       hid_t link), (id, object, name, type, space, creation, list, link), .id = id, .name = name) \
    X(herr_t, H5Aread, ROLE_PLAIN, (hid_t id, hid_t type, void *data), (id, type, data), .id = id) \
    X(herr_t, H5Awrite, ROLE_PLAIN, (hid_t id, hid_t type, const void *data), (id, type, data), .id = id) \
    ON_ID(X, H5Aclose, ROLE_CLOSE) \
    X(herr_t, H5close, ROLE_CLOSE, (void), (), .whole_file = true)
/* clang-format on */

#define FUNCTION_NUMBER(result, name, ...) F_##name,

enum function { PROFILED_FUNCTIONS(FUNCTION_NUMBER) FUNCTIONS };

extern const char *const function_names[FUNCTIONS];

#endif

/* The HDF5 libraries of the profiled process. We are linked to none of them, so this declares the
 * part of their binary interface that is the same in all versions. */
#ifndef PRELOAD_LIBRARY_H
#define PRELOAD_LIBRARY_H

#include "../ledger.h"

#include <sys/types.h>

#define EXPORTED __attribute__((visibility("default")))
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

typedef int64_t hid_t;
typedef int herr_t;
typedef uint64_t hsize_t;

/* An id's top byte is its kind. */
enum { ID_FILE = 1, ID_GROUP = 2, ID_DATASET = 5, ID_LAST_OBJECT = 7 };

static inline int id_kind(hid_t id)
{
    return id > 0 ? (int)(id >> 56) : 0;
}

/* Whether HDF5 can say which file the id is in. */
static inline bool id_is_located(hid_t id)
{
    return id_kind(id) == ID_FILE || id_kind(id) == ID_GROUP || id_kind(id) == ID_DATASET;
}

enum { LAST_SPACE_SENTINEL = 2 }; /* H5S_ALL, H5S_BLOCK and H5S_PLIST are no ids */

enum { SELECTION_POINTS = 1, SELECTION_HYPERSLAB = 2 };

enum { CLASS_INTEGER, CLASS_FLOAT, CLASS_STRING = 3, CLASS_VLEN = 9 };

enum { LAYOUT_CONTIGUOUS = 1, LAYOUT_CHUNKED = 2 };

/* The functions that we call ourselves: X(result, name, parameters). Those that a version lacks are
 * NULL. */
/* clang-format off */
#define QUERIES(X) \
    X(herr_t, H5open, (void)) \
    X(herr_t, H5get_libversion, (unsigned *, unsigned *, unsigned *)) \
    X(int, H5Iis_valid, (hid_t)) \
    X(ssize_t, H5Iget_name, (hid_t, char *, size_t)) \
    X(ssize_t, H5Fget_name, (hid_t, char *, size_t)) \
    X(herr_t, H5Oget_info2, (hid_t, void *, unsigned)) \
    X(herr_t, H5Oget_info3, (hid_t, void *, unsigned)) \
    X(hid_t, H5Dget_space, (hid_t)) \
    X(hid_t, H5Dget_type, (hid_t)) \
    X(hid_t, H5Dget_create_plist, (hid_t)) \
    X(hid_t, H5Dget_access_plist, (hid_t)) \
    X(hsize_t, H5Dget_storage_size, (hid_t)) \
    X(herr_t, H5Dget_chunk_info_by_coord, (hid_t, const hsize_t *, unsigned *, uint64_t *, hsize_t *)) \
    X(int, H5Sget_simple_extent_dims, (hid_t, hsize_t *, hsize_t *)) \
    X(int64_t, H5Sget_simple_extent_npoints, (hid_t)) \
    X(int64_t, H5Sget_select_npoints, (hid_t)) \
    X(int, H5Sget_select_type, (hid_t)) \
    X(herr_t, H5Sget_select_bounds, (hid_t, hsize_t *, hsize_t *)) \
    X(int, H5Sis_regular_hyperslab, (hid_t)) \
    X(int, H5Sget_regular_hyperslab, (hid_t, hsize_t *, hsize_t *, hsize_t *, hsize_t *)) \
    X(int64_t, H5Sget_select_hyper_nblocks, (hid_t)) \
    X(herr_t, H5Sget_select_hyper_blocklist, (hid_t, hsize_t, hsize_t, hsize_t *)) \
    X(herr_t, H5Sget_select_elem_pointlist, (hid_t, hsize_t, hsize_t, hsize_t *)) \
    X(int, H5Sselect_shape_same, (hid_t, hid_t)) \
    X(herr_t, H5Sclose, (hid_t)) \
    X(int, H5Tget_class, (hid_t)) \
    X(size_t, H5Tget_size, (hid_t)) \
    X(int, H5Tget_order, (hid_t)) \
    X(int, H5Tget_sign, (hid_t)) \
    X(int, H5Tis_variable_str, (hid_t)) \
    X(int, H5Tdetect_class, (hid_t, int)) \
    X(int, H5Tequal, (hid_t, hid_t)) \
    X(herr_t, H5Tclose, (hid_t)) \
    X(hid_t, H5Pcreate, (hid_t)) \
    X(hid_t, H5Pcopy, (hid_t)) \
    X(int, H5Pisa_class, (hid_t, hid_t)) \
    X(int, H5Pget_layout, (hid_t)) \
    X(int, H5Pget_chunk, (hid_t, int, hsize_t *)) \
    X(herr_t, H5Pget_chunk_opts, (hid_t, unsigned *)) \
    X(int, H5Pget_nfilters, (hid_t)) \
    X(int, H5Pget_filter2, (hid_t, unsigned, unsigned *, size_t *, unsigned *, size_t, char *, unsigned *)) \
    X(herr_t, H5Pget_fill_time, (hid_t, int *)) \
    X(herr_t, H5Pget_alloc_time, (hid_t, int *)) \
    X(herr_t, H5Pfill_value_defined, (hid_t, int *)) \
    X(herr_t, H5Pget_cache, (hid_t, int *, size_t *, size_t *, double *)) \
    X(herr_t, H5Pset_cache, (hid_t, int, size_t, size_t, double)) \
    X(herr_t, H5Pget_chunk_cache, (hid_t, size_t *, size_t *, double *)) \
    X(herr_t, H5Pset_chunk_cache, (hid_t, size_t, size_t, double)) \
    X(herr_t, H5Pclose, (hid_t))

/* clang-format on */

struct library {
    void *handle;
    uintptr_t first, end; /* of its code */
    unsigned version[3];
    void (*real[FUNCTIONS])(void);
    /* Variables that name list classes: the library's own, and the copy that an executable may have
     * taken. */
    const hid_t *file_access_class[2], *dataset_access_class[2];
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the pieces of a declaration */
#define DECLARE_QUERY(result, name, parameters) result(*name) parameters;
    QUERIES(DECLARE_QUERY)
};

/* The library that the code at `caller` would have called without us, or NULL. */
struct library *library_for(const void *caller);
/* Whether that code is part of an HDF5 that has been called. */
bool library_has_code(const void *address);

#endif

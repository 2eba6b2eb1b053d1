/* The HDF5 functions that the inspector and the chunk engine call, as a table. The tools link them
 * (linked.c); a preloaded library looks them up in its program's HDF5. So this does not include
 * hdf5.h, and declares only what is the same in the binary interface of all versions from 1.10
 * to 2.x. */
#ifndef HDF5_CALLS_H
#define HDF5_CALLS_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

typedef int64_t hid_t;
typedef int herr_t;

#define LEAST_USER_BLOCK_BYTES 512 /* a larger one is a power of two too */

/* Values of HDF5's that dataset.h has no name for. linked.c checks them all against hdf5.h. */
enum {
    ABI_DEFAULT_LIST = 0,  /* H5P_DEFAULT */
    ABI_DEFAULT_STACK = 0, /* H5E_DEFAULT */
    ABI_WALK_UPWARD = 0,   /* H5E_WALK_UPWARD */
    ABI_ORDER_BIG_ENDIAN = 1,
    ABI_SIGN_NONE = 0,
    ABI_SPACE_NULL = 2,
    ABI_FILTER_OPTIONAL = 1,
    ABI_DONT_FILTER_PARTIAL_CHUNKS = 2,
};

/* H5E_error2_t. */
struct abi_error {
    hid_t error_class, major, minor;
    unsigned line;
    const char *function, *file, *description;
};

/* Whether the innermost error of H5Dget_chunk_storage_size says only that the chunk was never
 * written. The versions have two wordings for it. */
static inline bool error_means_missing_chunk(const char *description)
{
    return strstr(description, "is not allocated") || strstr(description, "isn't defined");
}

/* Whether one of a failed call's errors says that a dirty chunk could not be stored, or that the
 * file's driver was asked to read, and failed. */
static inline bool error_means_lost_chunk(const char *description)
{
    return strstr(description, "unable to evict chunk");
}

static inline bool error_means_failed_driver(const char *description)
{
    return strstr(description, "driver read request failed");
}

/* Each line is X(result, name, parameters). */
/* clang-format off */
#define INSPECTOR_CALLS(X) \
    X(hid_t, H5Dget_space, (hid_t)) \
    X(hid_t, H5Dget_type, (hid_t)) \
    X(hid_t, H5Dget_create_plist, (hid_t)) \
    X(hid_t, H5Dget_access_plist, (hid_t)) \
    X(uint64_t, H5Dget_offset, (hid_t)) \
    X(herr_t, H5Dget_chunk_index_type, (hid_t, int *)) \
    X(int, H5Sget_simple_extent_dims, (hid_t, uint64_t *, uint64_t *)) \
    X(int, H5Sget_simple_extent_type, (hid_t)) \
    X(herr_t, H5Sclose, (hid_t)) \
    X(int, H5Tget_class, (hid_t)) \
    X(size_t, H5Tget_size, (hid_t)) \
    X(int, H5Tget_order, (hid_t)) \
    X(int, H5Tget_sign, (hid_t)) \
    X(int, H5Tis_variable_str, (hid_t)) \
    X(int, H5Tget_nmembers, (hid_t)) \
    X(hid_t, H5Tget_member_type, (hid_t, unsigned)) \
    X(hid_t, H5Tget_super, (hid_t)) \
    X(herr_t, H5Tclose, (hid_t)) \
    X(int, H5Pget_layout, (hid_t)) \
    X(int, H5Pget_external_count, (hid_t)) \
    X(int, H5Pget_chunk, (hid_t, int, uint64_t *)) \
    X(herr_t, H5Pget_chunk_opts, (hid_t, unsigned *)) \
    X(int, H5Pget_nfilters, (hid_t)) \
    X(int, H5Pget_filter2, \
      (hid_t, unsigned, unsigned *, size_t *, unsigned *, size_t, char *, unsigned *)) \
    X(herr_t, H5Pget_virtual_count, (hid_t, size_t *)) \
    X(hid_t, H5Pget_virtual_vspace, (hid_t, size_t)) \
    X(hid_t, H5Pget_virtual_srcspace, (hid_t, size_t)) \
    X(ssize_t, H5Pget_virtual_filename, (hid_t, size_t, char *, size_t)) \
    X(ssize_t, H5Pget_virtual_dsetname, (hid_t, size_t, char *, size_t)) \
    X(herr_t, H5Pget_fill_time, (hid_t, int *)) \
    X(herr_t, H5Pget_alloc_time, (hid_t, int *)) \
    X(herr_t, H5Pfill_value_defined, (hid_t, int *)) \
    X(herr_t, H5Pget_fill_value, (hid_t, hid_t, void *)) \
    X(herr_t, H5Pget_chunk_cache, (hid_t, size_t *, size_t *, double *)) \
    X(herr_t, H5Pclose, (hid_t))

#define ENGINE_CALLS(X) \
    X(int, H5Sget_select_type, (hid_t)) \
    X(herr_t, H5Sget_select_bounds, (hid_t, uint64_t *, uint64_t *)) \
    X(int, H5Sis_regular_hyperslab, (hid_t)) \
    X(int, H5Sget_regular_hyperslab, (hid_t, uint64_t *, uint64_t *, uint64_t *, uint64_t *)) \
    X(int64_t, H5Sget_select_hyper_nblocks, (hid_t)) \
    X(herr_t, H5Sget_select_hyper_blocklist, (hid_t, uint64_t, uint64_t, uint64_t *)) \
    X(herr_t, H5Sget_select_elem_pointlist, (hid_t, uint64_t, uint64_t, uint64_t *)) \
    X(herr_t, H5Dget_chunk_storage_size, (hid_t, const uint64_t *, uint64_t *)) \
    X(uint64_t, H5Dget_storage_size, (hid_t)) \
    X(herr_t, H5Ewalk2, (hid_t, int, herr_t (*)(unsigned, const struct abi_error *, void *), void *)) \
    X(herr_t, H5Dwrite_chunk, (hid_t, hid_t, uint32_t, const uint64_t *, size_t, const void *))
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the pieces of a declaration */
#define DECLARE_CALL(result, name, parameters) result(*name) parameters;

struct hdf5_calls {
    INSPECTOR_CALLS(DECLARE_CALL)
    ENGINE_CALLS(DECLARE_CALL)

    /* H5Dread_chunk2 is there from 2.0 on, and H5Dread_chunk before. */
    herr_t (*read_chunk)(hid_t, hid_t, const uint64_t *, uint32_t *, void *);
    herr_t (*read_chunk2)(hid_t, hid_t, const uint64_t *, uint32_t *, void *, size_t *);

    /* Unless NULL, a thread calls it before its first call. */
    int (*start_thread)(void);

    /* Unless NULL: records the failure of the latest call, with HDF5's reason after `what`. */
    void (*explain)(const char *what);
};

/* Whether the recorded failure is HDF5's own complaint, as about a damaged object, and not a failed
 * system call or allocation. */
static inline bool error_is_hdf5s(void)
{
    return error_status() != STATUS_DONE && error_cause() == 0;
}

/* Records the failure of the latest call, and gives -1. */
static inline int call_failed(const struct hdf5_calls *calls, const char *what)
{
    if (calls->explain)
        calls->explain(what);
    return fail("%s", what);
}

/* Those of the HDF5 that a tool is linked with. */
extern const struct hdf5_calls linked_hdf5;

#endif

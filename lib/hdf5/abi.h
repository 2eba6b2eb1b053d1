/* A preloaded library is linked to no HDF5, and must suit whichever its program has. This declares
 * the part of the binary interface that is the same from 1.10 to 2.x, beyond hdf5/calls.h. */
#ifndef HDF5_ABI_H
#define HDF5_ABI_H

#include "hdf5/calls.h"

#include <stdbool.h>
#include <sys/types.h>

#ifndef H5_VERS_MAJOR /* linked.c has hdf5.h too, to check this against it */
typedef uint64_t hsize_t;
#endif

/* With the values of H5I_type_t. */
enum {
    ID_NONE = 0,
    ID_FILE = 1,
    ID_GROUP = 2,
    ID_DATATYPE = 3,
    ID_DATASPACE = 4,
    ID_DATASET = 5,
    ID_ATTRIBUTE_1_10 = 6,
    ID_ATTRIBUTE = 7, /* in every later version. Property lists come after it in all. */
};

/* Of H5D_mpio_actual_io_mode_t. */
enum { ABI_NOT_COLLECTIVE = 0, ABI_CHUNKS_INDEPENDENT = 1 };

#define ID_KIND_SHIFT 56 /* an id's top byte is its kind */

enum {
    ABI_SPACE_ALL = 0,           /* H5S_ALL */
    ABI_SPACE_BLOCK = 1,         /* H5S_BLOCK, from 1.14 on */
    ABI_LAST_SPACE_SENTINEL = 2, /* H5S_PLIST */
    ABI_SELECTION_POINTS = 1,    /* H5S_SEL_POINTS */
    ABI_SELECTION_HYPERSLAB = 2, /* H5S_SEL_HYPERSLABS */
    ABI_SELECTION_ALL = 3,       /* H5S_SEL_ALL */
    ABI_SELECT_SET = 0,          /* H5S_SELECT_SET */
    ABI_SELECT_OR = 1,           /* H5S_SELECT_OR */
    ABI_SELECT_NOT_SECOND = 4,   /* H5S_SELECT_NOTB */
    ABI_SWMR_WRITE = 0x20,       /* H5F_ACC_SWMR_WRITE */
    ABI_READ_ONLY = 0,           /* H5F_ACC_RDONLY */
    ABI_WRITABLE = 1,            /* H5F_ACC_RDWR */
    ABI_TRUNCATE = 2,            /* H5F_ACC_TRUNC */
    ABI_SWMR = 0x60,             /* H5F_ACC_SWMR_WRITE and H5F_ACC_SWMR_READ */
    ABI_HAS_MPI = 0x100,         /* H5FD_FEAT_HAS_MPI */
    ABI_CLOSE_WEAKLY = 1,        /* H5F_CLOSE_WEAK */
    ABI_IMPLIED_BIT = 0,         /* H5T_NORM_IMPLIED */
    ABI_FILTER_REVERSE = 0x100,  /* H5Z_FLAG_REVERSE */
    ABI_NEVER_COLLECTIVE = -1,   /* H5P_FORCE_FALSE */
    ABI_DEFAULT_DIRECTION = 0,   /* H5T_DIR_DEFAULT */
    ABI_OBJECT_INFO_BASIC = 1,   /* H5O_INFO_BASIC */
    ABI_GLOBAL_HEAP_TAG = 6,     /* any other object's tag is its address */
};

/* H5O_info_t. In every version the object's address follows the file's number. */
struct abi_object_info {
    uint64_t file_number;
    uint64_t address;
    uint64_t rest[30]; /* more than any version has */
};

/* H5G_loc_t, and the start of its H5O_loc_t. */
struct abi_location {
    struct {
        void *file;
        uint64_t address;
    } * object;

    void *path;
};

/* H5O_token_t, which is passed by value. */
struct abi_token {
    uint8_t bytes[16];
};

/* H5Z_func_t, and H5Z_class2_t. */
typedef size_t (*abi_filter_function)(unsigned flags, size_t parameter_count,
                                      const unsigned *parameters, size_t bytes, size_t *room,
                                      void **data);

struct abi_filter {
    int version, id;
    unsigned can_encode, can_decode;
    const char *name;
    void (*callbacks[2])(void);
    abi_filter_function run;
};

/* H5AC_cache_config_t. */
struct abi_metadata_cache {
    int version; /* 1 */
    bool reports[3];
    char trace_name[1025];
    bool evicts, sets_bytes;
    size_t bytes;
    double least_clean_share;
    size_t most_bytes, least_bytes;
    uint64_t rest[32]; /* more than any version has */
};

/* H5E_auto1_t or H5E_auto2_t. */
typedef void (*abi_error_handler)(void);

static inline int id_kind(hid_t id)
{
    return id > 0 ? (int)(id >> ID_KIND_SHIFT) : ID_NONE;
}

/* Whether HDF5 can say which file the id is in. */
static inline bool id_is_located(hid_t id)
{
    return id_kind(id) == ID_FILE || id_kind(id) == ID_GROUP || id_kind(id) == ID_DATASET;
}

/* Whether a dataspace argument is an id, and not H5S_ALL or its like. */
static inline bool space_is_id(hid_t space)
{
    return space > ABI_LAST_SPACE_SENTINEL;
}

/* What a preloaded library may call besides INSPECTOR_CALLS, in the same form. */
/* clang-format off */
#define PRELOAD_CALLS(X) \
    X(herr_t, H5open, (void)) \
    X(herr_t, H5get_libversion, (unsigned *, unsigned *, unsigned *)) \
    X(int, H5Iis_valid, (hid_t)) \
    X(ssize_t, H5Iget_name, (hid_t, char *, size_t)) \
    X(ssize_t, H5Fget_name, (hid_t, char *, size_t)) \
    X(herr_t, H5Oget_info2, (hid_t, struct abi_object_info *, unsigned)) \
    X(herr_t, H5Oget_info3, (hid_t, struct abi_object_info *, unsigned)) \
    X(int64_t, H5Sget_simple_extent_npoints, (hid_t)) \
    X(int64_t, H5Sget_select_npoints, (hid_t)) \
    X(int, H5Sselect_shape_same, (hid_t, hid_t)) \
    X(int, H5Tequal, (hid_t, hid_t)) \
    X(int, H5Tdetect_class, (hid_t, int)) \
    X(hid_t, H5Tget_native_type, (hid_t, int)) \
    X(hid_t, H5Pcreate, (hid_t)) \
    X(hid_t, H5Pcopy, (hid_t)) \
    X(herr_t, H5Pget_page_buffer_size, (hid_t, size_t *, unsigned *, unsigned *)) \
    X(int, H5Pisa_class, (hid_t, hid_t)) \
    X(herr_t, H5Pget_cache, (hid_t, int *, size_t *, size_t *, double *)) \
    X(herr_t, H5Pget, (hid_t, const char *, void *)) \
    X(herr_t, H5Pset, (hid_t, const char *, const void *)) \
    X(hid_t, H5Pget_driver, (hid_t)) \
    X(hid_t, H5Eget_current_stack, (void)) \
    X(herr_t, H5Eset_current_stack, (hid_t)) \
    X(ssize_t, H5VLget_connector_name, (hid_t, char *, size_t)) \
    X(void, H5Pset_fapl_mpio, (void)) /* never called */ \
    X(herr_t, H5Pget_dxpl_mpio, (hid_t, int *)) \
    X(herr_t, H5Pget_mpio_actual_io_mode, (hid_t, int *)) \
    X(herr_t, H5Pget_mpio_no_collective_cause, (hid_t, uint32_t *, uint32_t *)) \
    X(int, H5Piterate, (hid_t, int *, herr_t (*)(hid_t, const char *, void *), void *)) \
    SERVING_CALLS(X) \
    CONVERTING_CALLS(X) \
    VIRTUAL_CALLS(X) \
    AIDING_CALLS(X) \
    WRITING_CALLS(X) \
    PRIVATE_CALLS(X)

/* What it takes to do a read in HDF5's place. */
#define SERVING_CALLS(X) \
    X(hid_t, H5Iget_file_id, (hid_t)) \
    X(herr_t, H5Fget_vfd_handle, (hid_t, hid_t, void **)) \
    X(herr_t, H5Fget_page_buffering_stats, \
      (hid_t, unsigned *, unsigned *, unsigned *, unsigned *, unsigned *)) \
    X(herr_t, H5Fclose, (hid_t)) \
    X(herr_t, H5Dget_chunk_info_by_coord, \
      (hid_t, const hsize_t *, unsigned *, uint64_t *, hsize_t *)) \
    X(hid_t, H5Scopy, (hid_t)) \
    X(herr_t, H5Soffset_simple, (hid_t, const int64_t *)) \
    X(int, H5Sselect_intersect_block, (hid_t, const hsize_t *, const hsize_t *)) \
    X(herr_t, H5Pset_fapl_sec2, (hid_t)) \
    X(int, H5Zfilter_avail, (int)) \
    X(int, H5Pequal, (hid_t, hid_t)) \
    X(hid_t, H5Screate_simple, (int, const hsize_t *, const hsize_t *)) \
    X(herr_t, H5Sselect_hyperslab, \
      (hid_t, int, const hsize_t *, const hsize_t *, const hsize_t *, const hsize_t *)) \
    X(herr_t, H5Pinsert2, \
      (hid_t, const char *, size_t, void *, void *, void *, void *, void *, void *, \
       herr_t (*)(const char *, size_t, void *))) \
    X(herr_t, H5Eauto_is_v2, (hid_t, unsigned *)) \
    X(herr_t, H5Eget_auto1, (abi_error_handler *, void **)) \
    X(herr_t, H5Eset_auto1, (abi_error_handler, void *)) \
    X(herr_t, H5Eget_auto2, (hid_t, abi_error_handler *, void **)) \
    X(herr_t, H5Eset_auto2, (hid_t, abi_error_handler, void *)) \
    X(herr_t, H5Eclear2, (hid_t))

/* To give its elements another type, or scattered places. */
#define CONVERTING_CALLS(X) \
    X(size_t, H5Tget_precision, (hid_t)) \
    X(herr_t, H5Tget_fields, (hid_t, size_t *, size_t *, size_t *, size_t *, size_t *)) \
    X(size_t, H5Tget_ebias, (hid_t)) \
    X(int, H5Tget_norm, (hid_t)) \
    X(char *, H5Tget_member_name, (hid_t, unsigned)) \
    X(int, H5Tget_member_index, (hid_t, const char *)) \
    X(size_t, H5Tget_member_offset, (hid_t, unsigned)) \
    X(herr_t, H5Tconvert, (hid_t, hid_t, size_t, void *, void *, hid_t)) \
    X(herr_t, H5Dgather, (hid_t, const void *, hid_t, size_t, void *, void *, void *)) \
    X(herr_t, H5Dscatter, \
      (herr_t (*)(const void **, size_t *, void *), void *, hid_t, hid_t, void *)) \
    X(herr_t, H5Diterate, \
      (void *, hid_t, hid_t, herr_t (*)(void *, hid_t, unsigned, const hsize_t *, void *), void *))

/* To read a virtual dataset from its sources. */
#define VIRTUAL_CALLS(X) \
    X(ssize_t, H5Pget_virtual_prefix, (hid_t, char *, size_t)) \
    X(hid_t, H5Fget_access_plist, (hid_t)) \
    X(herr_t, H5Pset_fclose_degree, (hid_t, int)) \
    X(hid_t, H5Fopen, (const char *, unsigned, hid_t)) \
    X(hid_t, H5Dopen2, (hid_t, const char *, hid_t)) \
    X(herr_t, H5Dclose, (hid_t)) \
    X(int, H5Sselect_valid, (hid_t)) \
    X(int, H5Iget_type, (hid_t)) \
    X(int, H5Iinc_ref, (hid_t)) \
    X(int, H5Idec_ref, (hid_t)) \
    X(herr_t, H5Dfill, (const void *, hid_t, void *, hid_t, hid_t)) \
    X(herr_t, H5Smodify_select, (hid_t, int, hid_t))

/* To speed up the reads that HDF5 does itself. */
#define AIDING_CALLS(X) \
    X(void *, H5allocate_memory, (size_t, bool)) \
    X(herr_t, H5free_memory, (void *)) \
    X(herr_t, H5Fget_mdc_size, (hid_t, size_t *, size_t *, size_t *, int *)) \
    X(herr_t, H5Fget_mdc_config, (hid_t, struct abi_metadata_cache *)) \
    X(herr_t, H5Fset_mdc_config, (hid_t, const struct abi_metadata_cache *))

/* And its writes. */
#define WRITING_CALLS(X) \
    X(int, H5Iget_ref, (hid_t)) \
    X(herr_t, H5Fget_filesize, (hid_t, hsize_t *)) \
    X(herr_t, H5Pset_fapl_core, (hid_t, size_t, bool)) \
    X(herr_t, H5Pset_chunk, (hid_t, int, const hsize_t *)) \
    X(herr_t, H5Pset_chunk_cache, (hid_t, size_t, size_t, double)) \
    X(hid_t, H5Fcreate, (const char *, unsigned, hid_t, hid_t)) \
    X(hid_t, H5Tcreate, (int, size_t)) \
    X(hid_t, H5Dcreate_anon, (hid_t, hid_t, hid_t, hid_t, hid_t)) \
    X(herr_t, H5Eclose_stack, (hid_t)) \
    X(herr_t, H5Epush2, \
      (hid_t, const char *, const char *, unsigned, hid_t, hid_t, hid_t, const char *, ...))

/* HDF5 exports these but does not document them. No public call gives the driver of a list, or
 * tells whose cached data is being written: without the first two, files cannot be watched. Every
 * filter runs within the third, whose arguments we only hand on. The next two find and replace one
 * of HDF5's filters, and the sixth says how far a file may be read. The next two make an id HDF5's
 * own, and the program's again. The rest are for independent.h, where the public calls would involve
 * other ranks. */
#define PRIVATE_CALLS(X) \
    X(void *, H5FD_get_class, (hid_t)) \
    X(uint64_t, H5CX_get_tag, (void)) \
    X(void, H5Z_pipeline, (void)) \
    X(const struct abi_filter *, H5Z_find, (int, int, const struct abi_filter **)) \
    X(herr_t, H5Z_register, (const struct abi_filter *)) \
    X(uint64_t, H5FD_get_eoa, (const void *, int)) \
    X(int, H5I_inc_ref, (hid_t, bool)) \
    X(int, H5I_dec_ref, (hid_t)) \
    X(herr_t, H5G_loc, (hid_t, struct abi_location *)) \
    X(unsigned, H5F_get_intent, (const void *)) \
    X(hid_t, H5F_get_driver_id, (const void *)) \
    X(herr_t, H5F_get_fileno, (const void *, unsigned long *)) \
    X(bool, H5F_has_feature, (const void *, unsigned)) \
    X(unsigned, H5F_get_nrefs, (const void *)) \
    X(const char *, H5F_get_extpath, (const void *)) \
    X(hsize_t, H5FO_top_count, (const void *, uint64_t)) \
    X(void, H5F_set_coll_metadata_reads, (void *, int *, bool *))
/* clang-format on */

#endif

/* The table of calls for the HDF5 that a tool is linked with, and the check of our ABI against it.
 */
#include "hdf5/h5.h"

#include "hdf5/abi.h"
#include "hdf5/driver_abi.h"

H5_SAME(sizeof(uint64_t), sizeof(hsize_t));
H5_SAME(sizeof(uint64_t), sizeof(haddr_t));
H5_SAME(MAX_RANK, H5S_MAX_RANK);
H5_SAME(ABI_WALK_UPWARD, H5E_WALK_UPWARD);
H5_SAME(offsetof(struct abi_error, description), offsetof(H5E_error2_t, desc));
H5_SAME(ABI_ORDER_BIG_ENDIAN, H5T_ORDER_BE);
H5_SAME(ABI_SIGN_NONE, H5T_SGN_NONE);
H5_SAME(ABI_SPACE_NULL, H5S_NULL);
H5_SAME(ABI_FILTER_OPTIONAL, H5Z_FLAG_OPTIONAL);
H5_SAME(ABI_DONT_FILTER_PARTIAL_CHUNKS, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);

H5_SAME(ABI_RAW_DATA, H5FD_MEM_DRAW);
H5_SAME(offsetof(struct abi_driver_file, number), offsetof(H5FD_t, fileno));
H5_SAME(offsetof(struct abi_driver_file, base), offsetof(H5FD_t, base_addr));

H5_SAME(ABI_SELECT_OR, H5S_SELECT_OR);
H5_SAME(ABI_SELECT_NOT_SECOND, H5S_SELECT_NOTB);
H5_SAME(ABI_HAS_MPI, H5FD_FEAT_HAS_MPI);
H5_SAME(ABI_CLOSE_WEAKLY, H5F_CLOSE_WEAK);
H5_SAME(ABI_IMPLIED_BIT, H5T_NORM_IMPLIED);
H5_SAME(ABI_FILTER_REVERSE, H5Z_FLAG_REVERSE);
H5_SAME(sizeof(struct abi_filter), sizeof(H5Z_class2_t));
H5_SAME(offsetof(struct abi_metadata_cache, sets_bytes),
        offsetof(H5AC_cache_config_t, set_initial_size));
H5_SAME(offsetof(struct abi_metadata_cache, least_bytes), offsetof(H5AC_cache_config_t, min_size));
H5_SAME(sizeof(struct abi_metadata_cache) >= sizeof(H5AC_cache_config_t), true);

#ifdef H5FD_CLASS_VERSION
H5_SAME(ABI_DRIVER_VERSION, H5FD_CLASS_VERSION);
H5_SAME(offsetof(struct abi_versioned_driver, common.open), offsetof(H5FD_class_t, open));
H5_SAME(offsetof(struct abi_versioned_driver, end.truncate), offsetof(H5FD_class_t, truncate));
H5_SAME(offsetof(struct abi_versioned_driver, common.close), offsetof(H5FD_class_t, close));
H5_SAME(offsetof(struct abi_versioned_driver, common.get_end), offsetof(H5FD_class_t, get_eof));
H5_SAME(offsetof(struct abi_versioned_driver, common.transfer), offsetof(H5FD_class_t, read));
H5_SAME(offsetof(struct abi_versioned_driver, vector), offsetof(H5FD_class_t, read_vector));
H5_SAME(offsetof(struct abi_versioned_driver, selection), offsetof(H5FD_class_t, read_selection));
#else
H5_SAME(offsetof(struct abi_driver, open), offsetof(H5FD_class_t, open));
H5_SAME(offsetof(struct abi_unversioned_driver, end.truncate), offsetof(H5FD_class_t, truncate));
H5_SAME(offsetof(struct abi_driver, close), offsetof(H5FD_class_t, close));
H5_SAME(offsetof(struct abi_driver, get_end), offsetof(H5FD_class_t, get_eof));
H5_SAME(offsetof(struct abi_driver, transfer), offsetof(H5FD_class_t, read));
#endif

static void explain(const char *what)
{
    h5_record("%s", what);
}

/* The casts only spell HDF5's enums as int and its sizes as uint64_t. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the pieces of a type */
#define LINK_CALL(result, name, parameters) .name = (result(*) parameters)(void (*)(void))name,

/* clang-format off */
const struct hdf5_calls linked_hdf5 = {
    INSPECTOR_CALLS(LINK_CALL)
    ENGINE_CALLS(LINK_CALL)
#if H5_VERSION_GE(2, 0, 0)
    .read_chunk2 = H5Dread_chunk2,
#else
    .read_chunk = (herr_t(*)(hid_t, hid_t, const uint64_t *, uint32_t *, void *))(void (*)(void))
        H5Dread_chunk,
#endif
    .start_thread = h5_start_thread,
    .explain = explain,
};
/* clang-format on */

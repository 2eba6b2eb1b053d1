#include "dataset/linked.h"

#include "hdf5/driver_abi.h"
#include "hdf5/h5.h"

/* Every build checks, against its own hdf5.h, what we take all versions to share. */
#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #theirs " has changed")

SAME(sizeof(uint64_t), sizeof(hsize_t));
SAME(sizeof(uint64_t), sizeof(haddr_t));
SAME(MAX_RANK, H5S_MAX_RANK);
SAME(ABI_ORDER_BIG_ENDIAN, H5T_ORDER_BE);
SAME(ABI_SIGN_NONE, H5T_SGN_NONE);
SAME(ABI_SPACE_NULL, H5S_NULL);
SAME(ABI_FILTER_OPTIONAL, H5Z_FLAG_OPTIONAL);
SAME(ABI_DONT_FILTER_PARTIAL_CHUNKS, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);

SAME(TYPE_INTEGER, H5T_INTEGER);
SAME(TYPE_FLOAT, H5T_FLOAT);
SAME(TYPE_STRING, H5T_STRING);
SAME(TYPE_COMPOUND, H5T_COMPOUND);
SAME(TYPE_REFERENCE, H5T_REFERENCE);
SAME(TYPE_VLEN, H5T_VLEN);
SAME(TYPE_ARRAY, H5T_ARRAY);

SAME(STORAGE_COMPACT, H5D_COMPACT);
SAME(STORAGE_CONTIGUOUS, H5D_CONTIGUOUS);
SAME(STORAGE_CHUNKED, H5D_CHUNKED);
SAME(STORAGE_VIRTUAL, H5D_VIRTUAL);
SAME(INDEX_EXTENSIBLE_ARRAY - INDEX_BTREE1, H5D_CHUNK_IDX_EARRAY);
SAME(INDEX_BTREE2 - INDEX_BTREE1, H5D_CHUNK_IDX_BT2);

SAME(FILL_AT_ALLOCATION, H5D_FILL_TIME_ALLOC);
SAME(FILL_IF_SET, H5D_FILL_TIME_IFSET);
SAME(FILL_UNDEFINED, H5D_FILL_VALUE_UNDEFINED);
SAME(FILL_USER_DEFINED, H5D_FILL_VALUE_USER_DEFINED);
SAME(ALLOCATE_EARLY, H5D_ALLOC_TIME_EARLY);

SAME(FILTER_GZIP, H5Z_FILTER_DEFLATE);
SAME(FILTER_SCALEOFFSET, H5Z_FILTER_SCALEOFFSET);
SAME(MAX_FILTER_ID, H5Z_FILTER_MAX);

SAME(ABI_RAW_DATA, H5FD_MEM_DRAW);
SAME(offsetof(struct abi_driver_file, number), offsetof(H5FD_t, fileno));

#ifdef H5FD_CLASS_VERSION
SAME(ABI_DRIVER_VERSION, H5FD_CLASS_VERSION);
SAME(offsetof(struct abi_versioned_driver, common.open), offsetof(H5FD_class_t, open));
SAME(offsetof(struct abi_versioned_driver, end.truncate), offsetof(H5FD_class_t, truncate));
SAME(offsetof(struct abi_versioned_driver, common.close), offsetof(H5FD_class_t, close));
SAME(offsetof(struct abi_versioned_driver, common.get_end), offsetof(H5FD_class_t, get_eof));
SAME(offsetof(struct abi_versioned_driver, common.transfer), offsetof(H5FD_class_t, read));
SAME(offsetof(struct abi_versioned_driver, vector), offsetof(H5FD_class_t, read_vector));
SAME(offsetof(struct abi_versioned_driver, selection), offsetof(H5FD_class_t, read_selection));
#else
SAME(offsetof(struct abi_driver, open), offsetof(H5FD_class_t, open));
SAME(offsetof(struct abi_unversioned_driver, end.truncate), offsetof(H5FD_class_t, truncate));
SAME(offsetof(struct abi_driver, close), offsetof(H5FD_class_t, close));
SAME(offsetof(struct abi_driver, get_end), offsetof(H5FD_class_t, get_eof));
SAME(offsetof(struct abi_driver, transfer), offsetof(H5FD_class_t, read));
#endif

static void explain(const char *what)
{
    h5_record("%s", what);
}

/* The casts only spell HDF5's enums as int and its sizes as uint64_t. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the pieces of a type */
#define LINK_CALL(result, name, parameters) .name = (result(*) parameters)(void (*)(void))name,

const struct hdf5_calls linked_hdf5 = {.explain = explain, INSPECTOR_CALLS(LINK_CALL)};

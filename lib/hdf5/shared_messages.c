/* An encoded type or list has no place in a file. */
#include "hdf5/shared_messages.h"

#include "base/arena.h"

#if H5_VERSION_GE(1, 12, 0)
#define encode_list(list, bytes, size) H5Pencode2(list, bytes, size, H5P_DEFAULT)
#else
#define encode_list H5Pencode
#endif

#if H5_VERSION_GE(2, 0, 0)
#define decode_type H5Tdecode2
#else
#define decode_type(bytes, size) H5Tdecode(bytes)
#endif

hid_t h5_unshared_type(hid_t type)
{
    ARENA_SCOPE;
    size_t size = 0;
    void *bytes = H5Tencode(type, NULL, &size) < 0 ? NULL : arena_new(arena_current(), size, 1);

    hid_t decoded = bytes && H5Tencode(type, bytes, &size) >= 0 ? decode_type(bytes, size) : -1;
    return decoded < 0 ? h5_fail("cannot copy its type") : decoded;
}

/* A value may hold pointers, which encoding would give a second owner. */
static bool drop_fill_value(hid_t creation)
{
    H5D_fill_value_t kind;

    return H5Pfill_value_defined(creation, &kind) >= 0 &&
           (kind != H5D_FILL_VALUE_USER_DEFINED || H5Pset_fill_value(creation, -1, NULL) >= 0);
}

/* Encoding leaves them out. */
static bool copy_chunk_options(hid_t from, hid_t to)
{
    unsigned options = 0;

    if (H5Pget_layout(from) == H5D_CHUNKED && H5Pget_chunk_opts(from, &options) < 0)
        return false;
    return options == 0 || H5Pset_chunk_opts(to, options) >= 0;
}

hid_t h5_unshared_creation(hid_t dataset)
{
    ARENA_SCOPE;
    size_t size = 0;
    H5_AUTO hid_t shared = H5Dget_create_plist(dataset);
    if (shared < 0 || !drop_fill_value(shared) || H5Premove_filter(shared, H5Z_FILTER_ALL) < 0 ||
        encode_list(shared, NULL, &size) < 0)
        return h5_fail("cannot read its layout");

    void *bytes = arena_new(arena_current(), size, 1);
    hid_t decoded = bytes && encode_list(shared, bytes, &size) >= 0 ? H5Pdecode(bytes) : -1;
    if (decoded >= 0 && copy_chunk_options(shared, decoded))
        return decoded;

    h5_record("cannot read its layout");
    (void)h5_close(&decoded);
    return -1;
}

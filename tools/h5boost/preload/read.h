/* One call of H5Dread. */
#ifndef H5BOOST_PRELOAD_READ_H
#define H5BOOST_PRELOAD_READ_H

#include "codec/box.h"
#include "preload/library.h"

/* Those that we stand in for, as in hdf5_library.replaced. */
enum function {
    FUNCTION_READ,
    FUNCTION_REFRESH_DATASET,
    FUNCTION_REFRESH_OBJECT,
    FUNCTION_REFRESH_OBJECT_ASYNC,
    FUNCTION_SET_LINK_ACCESS,
};

struct read {
    struct hdf5_library *library;
    hid_t id;
    hid_t memory_type;
    hid_t memory_space;
    hid_t file_space;
    hid_t transfer_list;
    void *buffer;
};

static inline herr_t read_by_hdf5(const struct read *read)
{
    herr_t (*own)(hid_t, hid_t, hid_t, hid_t, hid_t, void *) = (herr_t(*)(
        hid_t, hid_t, hid_t, hid_t, hid_t, void *))read->library->replaced[FUNCTION_READ];

    return own(read->id, read->memory_type, read->memory_space, read->file_space,
               read->transfer_list, read->buffer);
}

/* Has HDF5 read another box of that dataset, into the first corner of an array. */
int read_box_by_hdf5(const struct read *read, const struct box *box, const struct shape *array,
                     void *buffer);

#endif

#include "read.h"

static herr_t select_box(const struct hdf5_library *library, hid_t space, const uint64_t *start,
                         const struct shape *size)
{
    if (space < 0)
        return -1;
    return library->H5Sselect_hyperslab(space, ABI_SELECT_SET, start, NULL, size->dim, NULL);
}

int read_box_by_hdf5(const struct read *read, const struct box *box, const struct shape *array,
                     void *buffer)
{
    const struct hdf5_library *library = read->library;
    const uint64_t origin[MAX_RANK] = {0};

    struct read own = *read;
    own.memory_space = library->H5Screate_simple((int)array->rank, array->dim, NULL);
    own.file_space = library->calls.H5Dget_space(read->id);
    own.buffer = buffer;

    bool has_failed = select_box(library, own.memory_space, origin, &box->size) < 0 ||
                      select_box(library, own.file_space, box->start, &box->size) < 0 ||
                      read_by_hdf5(&own) < 0;

    if (own.memory_space >= 0 && library->calls.H5Sclose(own.memory_space) < 0)
        has_failed = true;
    if (own.file_space >= 0 && library->calls.H5Sclose(own.file_space) < 0)
        has_failed = true;
    return has_failed ? -1 : 0;
}

#include "reopen.h"

#include "dataset/input.h"
#include "dataset/inspect.h"
#include "dataset/linked.h"

#include <errno.h>

hid_t reopen_dataset(const struct dataset *dataset)
{
    ARENA_SCOPE;
    H5_AUTO hid_t file = *dataset->path ? input_open(dataset->path, NULL) : H5I_INVALID_HID;
    if (file < 0) {
        error_clear();
        return H5I_INVALID_HID;
    }

    hid_t id = H5Dopen2(file, dataset->name, H5P_DEFAULT);
    if (id < 0)
        return id;

    struct dataset found = {0};
    if (inspect_dataset(&linked_hdf5, id, INSPECT_LEAVING_EXTENT, arena_current(), &found) ||
        dataset_signature(&found) != dataset_signature(dataset) ||
        found.layout.shape.rank != dataset->layout.shape.rank)
        (void)h5_close(&id);
    return id;
}

int read_box(hid_t id, const struct dims *start, const struct shape *box, void *data)
{
    H5_AUTO hid_t memory = h5_space(box);
    H5_AUTO hid_t type = memory < 0 ? H5I_INVALID_HID : H5Dget_type(id);
    H5_AUTO hid_t space = type < 0 ? H5I_INVALID_HID : H5Dget_space(id);
    if (space < 0)
        return h5_fail("cannot read a sample");

    if (H5Sselect_hyperslab(space, H5S_SELECT_SET, start->dim, NULL, h5_dims(box).dim, NULL) < 0 ||
        H5Dread(id, type, memory, space, H5P_DEFAULT, data) < 0)
        return h5_fail("cannot read a sample");
    return 0;
}

int forgive_missing_input(void)
{
    if (error_is_hdf5s() || error_cause() == ENOENT)
        error_clear();
    return error_status() ? -1 : 0;
}

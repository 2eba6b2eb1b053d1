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

int forgive_missing_input(void)
{
    if (error_is_hdf5s() || error_cause() == ENOENT)
        error_clear();
    return error_status() ? -1 : 0;
}

/* The library's share of `overhead forward --chunks N`: the same calls, and nothing else. */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    hsize_t chunks = argc > 1 ? strtoull(argv[1], NULL, 10) : 1000;
    hsize_t one = 1, unlimited = H5S_UNLIMITED;

    hid_t file = H5Fcreate("fill.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    hid_t space = H5Screate_simple(1, &chunks, &unlimited);
    hid_t memory = H5Screate_simple(1, &one, NULL);
    if (H5Pset_chunk(creation, 1, &one) < 0 || H5Pset_chunk_cache(access, 0, 0, 0) < 0)
        return 1;

    hid_t dataset =
        H5Dcreate2(file, "chunked", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, access);
    for (hsize_t i = 0; i < chunks; i++) {
        if (H5Sselect_hyperslab(space, H5S_SELECT_SET, &i, NULL, &one, NULL) < 0)
            return 1;
        if (H5Dwrite(dataset, H5T_NATIVE_INT, memory, space, transfer, &argc) < 0)
            return 1;
    }

    return H5Dclose(dataset) < 0 || H5Fclose(file) < 0 || remove("fill.h5");
}

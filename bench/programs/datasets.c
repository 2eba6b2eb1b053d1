/* datasets COUNT [open]: writes so many small datasets, a hundred to a group. With `open`, they all
 * stay open until it ends. */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { GROUP_DATASETS = 100, NAME_BYTES = 64 };

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    static const float data[2][3][4];

    hid_t file = H5Fcreate("datasets.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(3, (hsize_t[]){2, 3, 4}, NULL);
    hid_t links = H5Pcreate(H5P_LINK_CREATE);
    if (H5Pset_create_intermediate_group(links, 1) < 0)
        return 1;

    for (long i = 0; i < count; i++) {
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "step%05ld/block%02ld", i / GROUP_DATASETS, i % GROUP_DATASETS);

        hid_t dataset =
            H5Dcreate2(file, name, H5T_NATIVE_FLOAT, space, links, H5P_DEFAULT, H5P_DEFAULT);
        if (H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) < 0)
            return 1;
        if (argc <= 2 && H5Dclose(dataset) < 0)
            return 1;
    }

    /* HDF5 takes quadratic time to close so many at exit. */
    if (argc > 2)
        _exit(0);
    return H5Fclose(file) < 0;
}

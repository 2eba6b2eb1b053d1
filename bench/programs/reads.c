/* reads CALLS BYTES: prints the nanoseconds for one H5Dread of so many bytes, from a dataset that
 * is cached. */
#include "gauge/gauge.h"

#include <hdf5.h>
#include <stdlib.h>

/* Tiny reads are timed by the thousand, so that a tracer of library calls sees little but H5Dread.
 */
enum { TINY_BELOW_BYTES = 4096, TINY_BATCH = 1000, TINY_EXTENT = 65536 };

static _Alignas(4096) char data[4 << 20];

int main(int argc, char **argv)
{
    long calls = argc > 2 ? strtol(argv[1], NULL, 10) : 1;
    hsize_t bytes = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    long batch = bytes < TINY_BELOW_BYTES ? TINY_BATCH : 1;
    hsize_t extent = bytes < TINY_BELOW_BYTES ? TINY_EXTENT : sizeof data;
    hsize_t chunk = extent / 4;

    hid_t file = H5Fcreate("reads.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t space = H5Screate_simple(1, &extent, NULL);
    hid_t memory = H5Screate_simple(1, &bytes, NULL);
    if (H5Pset_chunk(creation, 1, &chunk) < 0)
        return 1;

    hid_t dataset =
        H5Dcreate2(file, "x", H5T_NATIVE_CHAR, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (H5Dwrite(dataset, H5T_NATIVE_CHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) < 0)
        return 1;

    uint64_t reading_ns = 0;
    for (long done = 0; done < calls;) {
        hsize_t start = (hsize_t)done * bytes % extent;
        if (H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &bytes, NULL) < 0)
            return 1;

        uint64_t tic = gauge_tic();
        for (long end = done + batch; done < end; done++)
            if (H5Dread(dataset, H5T_NATIVE_CHAR, memory, space, H5P_DEFAULT, data) < 0)
                return 1;
        reading_ns += gauge_toc(tic);
    }

    if (printf("%g\n", (double)reading_ns / (double)calls) < 0)
        return 1;
    return H5Dclose(dataset) < 0 || H5Fclose(file) < 0;
}

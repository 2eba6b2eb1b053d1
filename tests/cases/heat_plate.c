/* HDF5 C: a heat solver that writes and flushes a checkpoint now and then.
 * Usage: heat_plate make|run */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 128, CHECKPOINTS = 20, SWEEPS = 600 };

static double plate[SIZE][SIZE];

static hid_t check(hid_t result)
{
    if (result < 0)
        exit(1); /* HDF5 has printed the reason. */
    return result;
}

static void sweep(void)
{
    for (int y = 1; y < SIZE - 1; y++)
        for (int x = 1; x < SIZE - 1; x++)
            plate[y][x] =
                (plate[y - 1][x] + plate[y + 1][x] + plate[y][x - 1] + plate[y][x + 1]) / 4;
}

static void checkpoint(hid_t file, int sweeps)
{
    const hsize_t shape[] = {SIZE, SIZE};
    char name[32];
    snprintf(name, sizeof name, "sweep%06d", sweeps);
    hid_t space = check(H5Screate_simple(2, shape, NULL));
    hid_t dataset = check(
        H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    check(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, plate));
    check(H5Dclose(dataset));
    check(H5Sclose(space));
    check(H5Fflush(file, H5F_SCOPE_LOCAL));
}

int main(int argc, char **argv)
{
    const char *step = argc == 2 ? argv[1] : "";
    if (strcmp(step, "make") == 0)
        return 0;
    if (strcmp(step, "run") != 0) {
        fprintf(stderr, "usage: heat_plate make|run\n");
        return 2;
    }
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++)
            plate[y][x] = y == 0 ? 400 : 290;
    hid_t file = check(H5Fcreate("plate.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    for (int done = 1; done <= CHECKPOINTS * SWEEPS; done++) {
        sweep();
        if (done % SWEEPS == 0)
            checkpoint(file, done);
    }
    check(H5Fclose(file));
    printf("%.3f\n", plate[SIZE / 2][SIZE / 2]);
    return 0;
}

/* Let heat spread through a plate and write the temperature every 250 steps.
   Healthy program; no report. */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 512, SNAPSHOTS = 24, STEPS = 250 };

static double heat[N][N], next[N][N];

static void diffuse(double from[N][N], double to[N][N])
{
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++)
            to[i][j] = 0.2 * (from[i][j] + from[i - 1][j] + from[i + 1][j] + from[i][j - 1] +
                              from[i][j + 1]);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const hid_t plain = H5P_DEFAULT, real = H5T_NATIVE_DOUBLE;
    hsize_t shape[3] = {SNAPSHOTS, N, N}, count[3] = {1, N, N};
    hid_t plane = H5Screate_simple(2, shape + 1, NULL), file, set;
    if (!strcmp(argv[1], "make")) {
        srand(24);
        for (int i = 1; i < N - 1; i++)
            for (int j = 1; j < N - 1; j++)
                heat[i][j] = rand() % 500;
        file = H5Fcreate("start.h5", H5F_ACC_TRUNC, plain, plain);
        set = H5Dcreate2(file, "heat", real, plane, plain, plain, plain);
        H5Dwrite(set, real, H5S_ALL, H5S_ALL, plain, heat);
    } else {
        file = H5Fopen("start.h5", H5F_ACC_RDONLY, plain);
        set = H5Dopen2(file, "heat", plain);
        if (H5Dread(set, real, H5S_ALL, H5S_ALL, plain, heat) < 0)
            return 1;
        H5Dclose(set), H5Fclose(file);
        hid_t series = H5Screate_simple(3, shape, NULL);
        file = H5Fcreate("history.h5", H5F_ACC_TRUNC, plain, plain);
        set = H5Dcreate2(file, "heat", real, series, plain, plain, plain);
        for (hsize_t shot = 0; shot < SNAPSHOTS; shot++) {
            for (int step = 0; step < STEPS; step += 2)
                diffuse(heat, next), diffuse(next, heat);
            H5Sselect_hyperslab(series, H5S_SELECT_SET, (hsize_t[]){shot, 0, 0}, NULL, count, NULL);
            H5Dwrite(set, real, plane, series, plain, heat);
        }
        H5Sclose(series);
        printf("%.6f\n", heat[N / 2][N / 2]);
    }
    H5Dclose(set), H5Sclose(plane);
    return H5Fclose(file) < 0;
}

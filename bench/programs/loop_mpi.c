/* loop_mpi mpiio|hdf5 independent|collective: writes 256 MiB a rank in 1 MiB requests the plain
 * way, eleven times, and prints the median bandwidth of the last ten. As in iopipe, open and close
 * are timed and sync is not. */
#include <fcntl.h>
#include <hdf5.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATH "loop.data"

enum { REQUEST = 1 << 20, REQUESTS = 256, RUNS = 6 };

static _Alignas(4096) char data[REQUEST];
static int rank, ranks;
static bool collective;

static int write_mpiio(void)
{
    MPI_File file;
    if (MPI_File_open(MPI_COMM_WORLD, PATH, MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL,
                      &file))
        return 1;

    for (MPI_Offset i = 0; i < REQUESTS; i++) {
        MPI_Offset offset = (i + (MPI_Offset)rank * REQUESTS) * REQUEST;
        if ((collective ? MPI_File_write_at_all : MPI_File_write_at)(file, offset, data, REQUEST,
                                                                     MPI_BYTE, MPI_STATUS_IGNORE))
            return 1;
    }

    return MPI_File_close(&file);
}

static int write_hdf5(bool first)
{
    hsize_t count = REQUEST, extent = count * REQUESTS * (hsize_t)ranks;
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    hid_t space = H5Screate_simple(1, &extent, NULL);
    hid_t memory = H5Screate_simple(1, &count, NULL);
    if (H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL) < 0)
        return 1;
    if (H5Pset_dxpl_mpio(transfer, collective ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT) < 0)
        return 1;

    hid_t file, dataset;
    if (first) {
        file = H5Fcreate(PATH, H5F_ACC_TRUNC, H5P_DEFAULT, access);
        dataset =
            H5Dcreate2(file, "x", H5T_NATIVE_UCHAR, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    } else {
        file = H5Fopen(PATH, H5F_ACC_RDWR, access);
        dataset = H5Dopen2(file, "x", H5P_DEFAULT);
    }

    for (hsize_t i = 0; i < REQUESTS; i++) {
        hsize_t start = (i + (hsize_t)rank * REQUESTS) * count;
        if (H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &count, NULL) < 0)
            return 1;
        if (H5Dwrite(dataset, H5T_NATIVE_UCHAR, memory, space, transfer, data) < 0)
            return 1;
    }

    return H5Dclose(dataset) < 0 || H5Fclose(file) < 0 || H5Pclose(access) < 0;
}

/* Gives the slowest rank's time, and leaves nothing for the next run to write back. */
static int time_run(bool mpiio, bool first, double *seconds)
{
    if (MPI_Barrier(MPI_COMM_WORLD))
        return 1;

    double begun = MPI_Wtime();
    if (mpiio ? write_mpiio() : write_hdf5(first))
        return 1;
    double took = MPI_Wtime() - begun;

    if (MPI_Allreduce(&took, seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD))
        return 1;

    int fd = open(PATH, O_WRONLY);
    return fd < 0 || fdatasync(fd) || close(fd);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    if (argc < 3 || MPI_Init(&argc, &argv))
        return 1;
    if (MPI_Comm_rank(MPI_COMM_WORLD, &rank) || MPI_Comm_size(MPI_COMM_WORLD, &ranks))
        return 1;

    collective = *argv[2] == 'c';
    memset(data, 1, sizeof data);

    double seconds[1 + RUNS];
    for (int run = 0; run <= RUNS; run++)
        if (time_run(*argv[1] == 'm', run == 0, &seconds[run]))
            return 1;

    qsort(seconds + 1, RUNS, sizeof *seconds, ascending);
    double median_s = (seconds[RUNS / 2] + seconds[RUNS / 2 + 1]) / 2;
    double bytes = (double)REQUEST * REQUESTS * ranks;

    if (MPI_Barrier(MPI_COMM_WORLD))
        return 1;
    if (rank == 0 && (remove(PATH) || printf("%g\n", bytes / median_s) < 0))
        return 1;
    return MPI_Finalize();
}

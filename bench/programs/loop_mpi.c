/* loop_mpi mpiio|hdf5 independent|collective: writes 256 MiB a rank in 1 MiB requests the plain way, eleven
 * times, and prints the median bandwidth of the last ten. As in iopipe, open and close are timed and sync is
 * not. */
#include <fcntl.h>
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { REQUEST = 1 << 20, REQUESTS = 256, RUNS = 10 };
static _Alignas(4096) char data[REQUEST];
static int rank, ranks, collective;

static int write_mpiio(void)
{
    MPI_File file;
    int failed =
        MPI_File_open(MPI_COMM_WORLD, "loop.data", MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    for (MPI_Offset i = 0; !failed && i < REQUESTS; i++)
        failed = (collective ? MPI_File_write_at_all : MPI_File_write_at)(
            file, (i + (MPI_Offset)rank * REQUESTS) * REQUEST, data, REQUEST, MPI_BYTE, MPI_STATUS_IGNORE);
    return failed || MPI_File_close(&file);
}

static int write_hdf5(int first)
{
    hsize_t count = REQUEST, extent = count * REQUESTS * (hsize_t)ranks;
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    hid_t space = H5Screate_simple(1, &extent, NULL), memory = H5Screate_simple(1, &count, NULL);
    if (H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL) < 0 ||
        H5Pset_dxpl_mpio(transfer, collective ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT) < 0)
        return 1;
    hid_t file = first ? H5Fcreate("loop.data", H5F_ACC_TRUNC, H5P_DEFAULT, access)
                       : H5Fopen("loop.data", H5F_ACC_RDWR, access);
    hid_t dataset =
        first ? H5Dcreate2(file, "x", H5T_NATIVE_UCHAR, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)
              : H5Dopen2(file, "x", H5P_DEFAULT);
    for (hsize_t i = 0; i < REQUESTS; i++)
        if (H5Sselect_hyperslab(space, H5S_SELECT_SET, &(hsize_t){(i + (hsize_t)rank * REQUESTS) * count},
                                NULL, &count, NULL) < 0 ||
            H5Dwrite(dataset, H5T_NATIVE_UCHAR, memory, space, transfer, data) < 0)
            return 1;
    return H5Dclose(dataset) < 0 || H5Fclose(file) < 0 || H5Pclose(access) < 0;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    double seconds[1 + RUNS];
    if (argc < 3 || MPI_Init(&argc, &argv) || MPI_Comm_rank(MPI_COMM_WORLD, &rank) ||
        MPI_Comm_size(MPI_COMM_WORLD, &ranks))
        return 1;
    collective = *argv[2] == 'c';
    memset(data, 1, sizeof data);
    for (int run = 0; run <= RUNS; run++) {
        if (MPI_Barrier(MPI_COMM_WORLD))
            return 1;
        double begun = MPI_Wtime();
        if (*argv[1] == 'm' ? write_mpiio() : write_hdf5(run == 0))
            return 1;
        double took = MPI_Wtime() - begun;
        int fd = MPI_Allreduce(&took, &seconds[run], 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD)
                     ? -1
                     : open("loop.data", O_WRONLY);
        if (fd < 0 || fdatasync(fd) || close(fd))
            return 1;
    }
    qsort(seconds + 1, RUNS, sizeof *seconds, ascending);
    if (MPI_Barrier(MPI_COMM_WORLD) ||
        (rank == 0 &&
         (remove("loop.data") || printf("%g\n", 2.0 * REQUEST * REQUESTS * ranks /
                                                    (seconds[RUNS / 2] + seconds[RUNS / 2 + 1])) < 0)))
        return 1;
    return MPI_Finalize();
}

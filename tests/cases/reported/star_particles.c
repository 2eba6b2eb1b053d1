/* Move the particles of a star on two MPI ranks and write a snapshot at each step.
   Report: https://github.com/laristra/flecsph/issues/76 */
#include <hdf5.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { LOCAL = 1000, FIELDS = 8, STEPS = 600 };

static const char *names[FIELDS] = {"x", "y", "z", "vx", "vy", "vz", "rho", "u"};
static double state[FIELDS][LOCAL];
static int rank, ranks;

static void write_field(hid_t snapshot, int field, int careful)
{
    hsize_t all = (hsize_t)LOCAL * (hsize_t)ranks, mine = LOCAL, first = LOCAL * (hsize_t)rank;
    hid_t disk = H5Screate_simple(1, &all, NULL), memory = H5Screate_simple(1, &mine, NULL);
    hid_t set = H5Dcreate2(snapshot, names[field], H5T_NATIVE_DOUBLE, disk, H5P_DEFAULT,
                           H5P_DEFAULT, H5P_DEFAULT);
    H5Sselect_hyperslab(disk, H5S_SELECT_SET, &first, NULL, &mine, NULL);
    H5Dwrite(set, H5T_NATIVE_DOUBLE, memory, disk, H5P_DEFAULT, state[field]);
    if (careful)
        H5Fflush(set, H5F_SCOPE_GLOBAL); /* the slow line */
    H5Dclose(set), H5Sclose(memory), H5Sclose(disk);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (!strcmp(argv[1], "make"))
        return MPI_Finalize(); /* no inputs needed */
    for (int f = 0; f < FIELDS; f++)
        for (int i = 0; i < LOCAL; i++)
            state[f][i] = sin((f + 1.0) * (rank * LOCAL + i));
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fcreate("star.h5part", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    for (int step = 0; step < STEPS; step++) {
        for (int f = 0; f < 3; f++)
            for (int i = 0; i < LOCAL; i++)
                state[f][i] += 0.01 * state[f + 3][i];
        char label[32];
        snprintf(label, sizeof label, "Step#%d", step);
        hid_t snapshot = H5Gcreate2(file, label, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        for (int f = 0; f < FIELDS; f++)
            write_field(snapshot, f, !strcmp(argv[1], "slow"));
        H5Gclose(snapshot);
    }
    H5Fclose(file), H5Pclose(access);
    if (rank == 0)
        printf("%.6f\n", state[0][LOCAL - 1]);
    return MPI_Finalize();
}

/* ranks NAME STEP: slow programs for two MPI ranks. */
#include <hdf5.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 400000, COLUMNS = 16, GROUPS = 1500, SMALL_NAME = 16 };

static int rank, ranks;
static bool is_make, is_slow;
static hid_t fapl, dxpl;
static double values[ROWS * COLUMNS];

/* Each rank has some columns. */
static hid_t own_columns(hid_t *memory)
{
    hsize_t slab[] = {ROWS, COLUMNS / (hsize_t)ranks}, start[] = {0, (hsize_t)rank * slab[1]};
    hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL);

    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, slab, NULL);
    *memory = H5Screate_simple(2, slab, NULL);
    return space;
}

static void column_writes(void)
{
    hid_t memory, space = own_columns(&memory), dcpl = H5Pcreate(H5P_DATASET_CREATE);
    if (!is_slow)
        H5Pset_chunk(dcpl, 2, (hsize_t[]){ROWS, COLUMNS / (hsize_t)ranks});

    hid_t file = H5Fcreate("field.h5", H5F_ACC_TRUNC, H5P_DEFAULT, fapl);
    hid_t rho = H5Dcreate2(file, "rho", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, dcpl, H5P_DEFAULT);
    H5Dwrite(rho, H5T_NATIVE_DOUBLE, memory, space, dxpl, values);
    H5Dclose(rho);
    H5Fclose(file);
}

static void column_updates(void)
{
    if (is_make) {
        is_slow = true;
        column_writes();
        return;
    }
    if (!is_slow)
        H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE);

    hid_t memory, space = own_columns(&memory), file = H5Fopen("field.h5", H5F_ACC_RDWR, fapl);
    hid_t rho = H5Dopen2(file, "rho", H5P_DEFAULT);
    H5Dwrite(rho, H5T_NATIVE_DOUBLE, memory, space, dxpl, values);
    H5Dclose(rho);
    H5Fclose(file);
}

static void shared_groups(void)
{
    hid_t file = is_make ? H5Fcreate("tree.h5", H5F_ACC_TRUNC, H5P_DEFAULT, fapl)
                         : H5Fopen("tree.h5", H5F_ACC_RDONLY, fapl);

    for (int i = 0; i < GROUPS; i++) {
        char name[SMALL_NAME];
        snprintf(name, sizeof name, "g%d", i);
        if (is_make)
            H5Gclose(H5Gcreate2(file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        else
            H5Gclose(H5Gopen2(file, name, H5P_DEFAULT)); /* the slow line */
    }
    H5Fclose(file);
}

/* Of a file that is nearly all a hole. */
static void one_reader(void)
{
    enum { STEPS = 60 };

    hid_t space = H5Screate_simple(2, (hsize_t[]){(hsize_t)STEPS * ROWS, COLUMNS}, NULL);
    hid_t file = is_make ? H5Fcreate("run.h5", H5F_ACC_TRUNC, H5P_DEFAULT, fapl)
                         : H5Fopen("run.h5", H5F_ACC_RDONLY, fapl);
    hid_t rho = is_make ? H5Dcreate2(file, "rho", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT,
                                     H5P_DEFAULT, H5P_DEFAULT)
                        : H5Dopen2(file, "rho", H5P_DEFAULT);
    hsize_t slab[] = {is_slow ? ROWS : ROWS / (hsize_t)ranks, COLUMNS};
    hid_t memory = H5Screate_simple(2, slab, NULL);

    for (hsize_t step = 0; step < STEPS && (!is_slow || rank == 0); step++) {
        hsize_t start[] = {step * ROWS + (hsize_t)rank * slab[0], 0};
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, slab, NULL);
        H5Dread(rho, H5T_NATIVE_DOUBLE, memory, space, dxpl, values);
    }
    H5Dclose(rho);
    H5Fclose(file);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {{"column_writes", column_writes},
                    {"column_updates", column_updates},
                    {"shared_groups", shared_groups},
                    {"one_reader", one_reader}};

    if (argc != 3)
        return EXIT_FAILURE;
    is_make = strcmp(argv[2], "make") == 0;
    is_slow = strcmp(argv[2], "slow") == 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    fapl = H5Pcreate(H5P_FILE_ACCESS);
    dxpl = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(fapl, MPI_COMM_WORLD, MPI_INFO_NULL);

    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++)
        if (strcmp(argv[1], programs[i].name) == 0)
            programs[i].run();
    return MPI_Finalize();
}

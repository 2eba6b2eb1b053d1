/* Ranks that do different things: uneven_ranks [CASE]. It aborts at a wrong value. Each rank prints
 * how many collective calls it has made, which no preloaded library may change. */
#include <dlfcn.h>
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_MPI
enum { ROWS = 64, COLUMNS = 1024, ELEMENTS = ROWS * COLUMNS, MANY_DATASETS = 40 };

static int rank, ranks, values[ELEMENTS];
static unsigned collective_calls;

/* HDF5 finds these before MPI's own. */
/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define COUNTED(name, parameters, passed)                                                          \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        collective_calls++;                                                                        \
        return PMPI_##name passed;                                                                 \
    }

COUNTED(Barrier, (MPI_Comm team), (team))
COUNTED(Comm_dup, (MPI_Comm team, MPI_Comm *copy), (team, copy))
COUNTED(Comm_free, (MPI_Comm * team), (team))
COUNTED(Bcast, (void *data, int count, MPI_Datatype type, int root, MPI_Comm team),
        (data, count, type, root, team))
COUNTED(Allreduce,
        (const void *from, void *to, int count, MPI_Datatype type, MPI_Op sum, MPI_Comm team),
        (from, to, count, type, sum, team))
COUNTED(File_open, (MPI_Comm team, const char *name, int mode, MPI_Info hints, MPI_File *file),
        (team, name, mode, hints, file))
COUNTED(File_close, (MPI_File * file), (file))
COUNTED(File_sync, (MPI_File file), (file))
COUNTED(File_set_size, (MPI_File file, MPI_Offset bytes), (file, bytes))
COUNTED(File_set_view,
        (MPI_File file, MPI_Offset start, MPI_Datatype element, MPI_Datatype view, const char *form,
         MPI_Info hints),
        (file, start, element, view, form, hints))

/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */

static hid_t must(hid_t result)
{
    if (result < 0)
        abort();
    return result;
}

static hid_t parallel_access(MPI_Comm team, bool collective_metadata)
{
    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));

    must(H5Pset_fapl_mpio(access, team, MPI_INFO_NULL));
    must(H5Pset_fclose_degree(access, H5F_CLOSE_WEAK));
    must(H5Pset_all_coll_metadata_ops(access, collective_metadata));
    must(H5Pset_coll_metadata_write(access, collective_metadata));
    return access;
}

static hid_t open_file(const char *name, unsigned flags, MPI_Comm team, bool collective_metadata)
{
    hid_t access = parallel_access(team, collective_metadata);
    hid_t file = must(H5Fopen(name, flags, access));

    must(H5Pclose(access));
    return file;
}

/* Element i of each dataset is i. */
static void read_rows(hid_t id, hid_t transfer, int first, int count)
{
    hid_t space = must(H5Dget_space(id));
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){(hsize_t)first, 0}, NULL,
                             (hsize_t[]){(hsize_t)count, COLUMNS}, NULL));

    memset(values, -1, sizeof values);
    must(H5Dread(id, H5T_NATIVE_INT, space, space, transfer, values));
    must(H5Sclose(space));
    for (int i = first * COLUMNS; i < (first + count) * COLUMNS; i++)
        if (values[i] != i)
            abort();
}

static void read_all(hid_t id)
{
    read_rows(id, H5P_DEFAULT, 0, ROWS);
}

/* As through ctypes, so that h5prof first meets the id in the read. */
static hid_t open_unseen(hid_t file, const char *name)
{
    Dl_info hdf5;
    if (!dladdr(dlsym(RTLD_DEFAULT, "H5get_libversion"), &hdf5))
        abort();

    hid_t (*open_object)(hid_t, const char *, hid_t);
    void *symbol = dlsym(dlopen(hdf5.dli_fname, RTLD_LAZY), "H5Oopen");
    memcpy(&open_object, &symbol, sizeof symbol);
    return open_object(file, name, H5P_DEFAULT);
}

/* All open every dataset, and each reads another or none. The flush makes HDF5 forget which
 * metadata all ranks have. */
static void read_apart(unsigned flags, bool collective_metadata)
{
    const char *names[] = {"gzip", "chunked", "contiguous", "group/typed"};
    hid_t file = open_file("a.h5", flags, MPI_COMM_WORLD, collective_metadata);

    for (int i = 0; i < 4; i++) {
        hid_t id = must(i % 2 ? open_unseen(file, names[i]) : H5Oopen(file, names[i], H5P_DEFAULT));
        must(H5Fflush(file, H5F_SCOPE_LOCAL));
        if (rank == i % ranks)
            read_all(id);
        must(H5Oclose(id));
    }
    must(H5Fclose(file));
}

static void one_reads(void)
{
    read_apart(H5F_ACC_RDONLY, false);
    read_apart(H5F_ACC_RDONLY, true);
    read_apart(H5F_ACC_RDWR, true);
}

static void transfer_collectively(void)
{
    hid_t transfer = must(H5Pcreate(H5P_DATASET_XFER));
    must(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    hid_t file = open_file("a.h5", H5F_ACC_RDONLY, MPI_COMM_WORLD, true);
    hid_t id = must(H5Dopen2(file, "gzip", H5P_DEFAULT));

    read_rows(id, transfer, rank * (ROWS / ranks), ROWS / ranks);
    for (int i = 0; i < rank; i++)
        read_all(id);
    read_rows(id, transfer, 0, 1 + rank);

    must(H5Dclose(id));
    must(H5Fclose(file));
    must(H5Pclose(transfer));
}

/* The last rank never calls HDF5. The others open one of two files, and the first of each reads. */
static void work_in_teams(void)
{
    MPI_Comm team;
    int place;
    must(-MPI_Comm_split(MPI_COMM_WORLD, rank == ranks - 1 ? MPI_UNDEFINED : rank % 2, 0, &team));
    if (team == MPI_COMM_NULL)
        return;

    must(-MPI_Comm_rank(team, &place));
    hid_t file = open_file(rank % 2 ? "b.h5" : "a.h5", H5F_ACC_RDONLY, team, true);
    hid_t id = must(H5Dopen2(file, "gzip", H5P_DEFAULT));
    if (place == 0)
        read_all(id);

    must(H5Dclose(id));
    must(H5Fclose(file));
}

/* The dataset's file has no id any more, but is open under another. So a close could flush it. */
static void one_writes(void)
{
    hid_t file = open_file("a.h5", H5F_ACC_RDWR, MPI_COMM_WORLD, true);
    hid_t again = must(H5Freopen(file));
    hid_t id = must(H5Dopen2(again, "chunked", H5P_DEFAULT));
    must(H5Fclose(again));

    if (rank == ranks - 1) {
        read_all(id);
        must(H5Dwrite(id, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    }
    must(H5Dclose(id));
    must(H5Fclose(file));
}

/* Every rank compresses the chunk of fill values, and they must agree on its size. */
static void compress_together(void)
{
    hid_t file = open_file("a.h5", H5F_ACC_RDWR, MPI_COMM_WORLD, false);
    hid_t space = must(H5Screate_simple(2, (hsize_t[]){(hsize_t)4 * ROWS, COLUMNS}, NULL));
    hid_t creation = must(H5Pcreate(H5P_DATASET_CREATE));
    hid_t transfer = must(H5Pcreate(H5P_DATASET_XFER));
    must(H5Pset_chunk(creation, 2, (hsize_t[]){ROWS, COLUMNS}));
    must(H5Pset_deflate(creation, 1));
    must(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));

    for (int i = 0; i < 2; i++) {
        hid_t id = must(H5Dcreate2(file, i ? "y" : "x", H5T_NATIVE_INT, space, 0, creation, 0));
        hid_t memory = must(H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL));
        hid_t own = must(H5Scopy(space));
        for (int at = 0; at < ELEMENTS; at++)
            values[at] = at % 1000 * (rank + 1);

        must(H5Sselect_hyperslab(own, H5S_SELECT_SET, (hsize_t[]){(hsize_t)(rank * ROWS), 0}, NULL,
                                 (hsize_t[]){ROWS, COLUMNS}, NULL));
        must(H5Dwrite(id, H5T_NATIVE_INT, memory, own, transfer, values));
        must(H5Sclose(own));
        must(H5Sclose(memory));
        must(H5Dclose(id));
    }
    must(H5Pclose(transfer));
    must(H5Pclose(creation));
    must(H5Sclose(space));
    must(H5Fclose(file));
}

/* HDF5 is made to write its metadata out in the middle of these calls, as it does now and then. */
static void create_many(void)
{
    hid_t access = parallel_access(MPI_COMM_WORLD, true);
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    must(H5Pget_mdc_config(access, &cache));
    cache.dirty_bytes_threshold = 512;
    must(H5Pset_mdc_config(access, &cache));

    hid_t file = must(H5Fcreate("many.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hid_t space = must(H5Screate(H5S_SCALAR));

    for (int i = 0; i < MANY_DATASETS; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        must(H5Dclose(must(H5Dcreate2(file, name, H5T_NATIVE_INT, space, 0, 0, 0))));
    }
    must(H5Fclose(file));
    must(H5Pclose(access));
}

/* One access list, with a communicator for links, serves a shared file and each rank's own open. */
static void follow_links(void)
{
    hid_t access = parallel_access(MPI_COMM_WORLD, false);
    hid_t links = must(H5Pcreate(H5P_DATASET_ACCESS));
    must(H5Pset_elink_fapl(links, access));

    hid_t files[] = {must(H5Fopen("a.h5", H5F_ACC_RDONLY, access)),
                     must(H5Fopen("b.h5", H5F_ACC_RDONLY, H5P_DEFAULT))};
    for (int i = 0; i < 2; i++) {
        hid_t id = must(H5Dopen2(files[i], i == 0 ? "link" : "chunked", links));
        if (rank == 0)
            read_all(id);
        must(H5Dclose(id));
        must(H5Fclose(files[i]));
    }

    size_t slots, bytes;
    must(H5Pget_cache(access, NULL, &slots, &bytes, NULL));
    printf("rank %d has a cache of %zu bytes\n", rank, bytes);
    must(H5Pclose(links));
    must(H5Pclose(access));
}

/* With no MPI-IO, so h5boost serves it. */
static void read_alone(void)
{
    if (rank % 2 == 0)
        return;

    hid_t file = must(H5Fopen("b.h5", H5F_ACC_RDONLY, H5P_DEFAULT));
    hid_t id = must(H5Dopen2(file, "gzip", H5P_DEFAULT));
    read_all(id);
    must(H5Dclose(id));
    must(H5Fclose(file));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"one-reads", one_reads}, {"collective", transfer_collectively},
        {"teams", work_in_teams}, {"one-writes", one_writes},
        {"many", create_many},    {"alone", read_alone},
        {"links", follow_links},  {"compress", compress_together},
    };

    must(-MPI_Init(NULL, NULL));
    must(-MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    must(-MPI_Comm_size(MPI_COMM_WORLD, &ranks));

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (argc > 1 && strcmp(argv[1], cases[i].name) != 0)
            continue;

        collective_calls = 0;
        cases[i].run();
        printf("%s: rank %d made %u collective calls\n", cases[i].name, rank, collective_calls);
        must(-MPI_Barrier(MPI_COMM_WORLD));
    }
    return MPI_Finalize();
}
#else
int main(void)
{
    return 2;
}
#endif

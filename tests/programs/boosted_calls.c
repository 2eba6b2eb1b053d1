/* Uses of HDF5 that h5boost must not change: boosted_calls CASE. It aborts at a wrong value, and
 * prints what is to be the same with and without h5boost. */
#include <errno.h>
#include <hdf5.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum { ROWS = 64, COLUMNS = 1024, CHUNK_ROWS = 8, ELEMENTS = ROWS * COLUMNS, TURNS = 40 };

static _Thread_local int values[ELEMENTS];

static hid_t must(hid_t result)
{
    if (result < 0)
        abort();
    return result;
}

/* Its elements count up from `first`, but the last chunk is never written. */
static void make_file(const char *path, int first)
{
    for (int i = 0; i < ELEMENTS; i++)
        values[i] = first + i;

    hid_t file = must(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hid_t space = must(H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL));
    hid_t creation = must(H5Pcreate(H5P_DATASET_CREATE));
    must(H5Pset_chunk(creation, 2, (hsize_t[]){CHUNK_ROWS, COLUMNS}));
    must(H5Pset_deflate(creation, 1));

    hid_t id = must(H5Dcreate2(file, "x", H5T_NATIVE_INT, space, 0, creation, 0));
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, 0}, NULL,
                             (hsize_t[]){ROWS - CHUNK_ROWS, COLUMNS}, NULL));
    must(H5Dwrite(id, H5T_NATIVE_INT, space, space, H5P_DEFAULT, values));

    must(H5Dclose(id));
    must(H5Pclose(creation));
    must(H5Sclose(space));
    must(H5Fclose(file));
}

/* Its file then has no id. */
static hid_t open_dataset(const char *path)
{
    hid_t file = must(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    hid_t id = must(H5Dopen2(file, "x", H5P_DEFAULT));

    must(H5Fclose(file));
    return id;
}

static void expect(hid_t id, hid_t type, hid_t list, int first)
{
    memset(values, -1, sizeof values);
    must(H5Dread(id, type, H5S_ALL, H5S_ALL, list, values));
    if (values[0] != first)
        abort();
}

static void expect_plainly(hid_t id, int first)
{
    expect(id, H5T_NATIVE_INT, H5P_DEFAULT, first);
    if (values[COLUMNS] != first + COLUMNS || values[ELEMENTS - 1] != 0)
        abort();
}

/* After H5close, another dataset gets the same id. */
static void restart(void)
{
    make_file("a.h5", 1);
    make_file("b.h5", 2);
    must(H5close());

    hid_t first = open_dataset("a.h5");
    expect_plainly(first, 1);
    must(H5close());

    hid_t second = open_dataset("b.h5");
    expect_plainly(second, 2);
    printf("%s id\n", first == second ? "the same" : "another");
}

static void read_at_exit(void)
{
    expect_plainly(open_dataset("b.h5"), 2);
}

/* HDF5's own handler at exit runs before one that was there first. The files are restart's. */
static void restart_at_exit(void)
{
    if (atexit(read_at_exit))
        abort();
    expect_plainly(open_dataset("a.h5"), 1);
}

static void *read_when_cancelled(void *id)
{
    pthread_cancel(pthread_self());
    expect_plainly(*(hid_t *)id, 1);
    pthread_testcancel();
    abort();
}

static void cancel_a_reader(void)
{
    make_file("a.h5", 1);
    hid_t id = open_dataset("a.h5");

    pthread_t reader;
    if (pthread_create(&reader, NULL, read_when_cancelled, &id) || pthread_join(reader, NULL))
        abort();
    expect_plainly(id, 1);
}

static void change_type_and_list(void)
{
    make_file("a.h5", 1);
    hid_t id = open_dataset("a.h5");

    hid_t type = must(H5Tcopy(H5T_NATIVE_INT));
    expect(id, type, H5P_DEFAULT, 1);
    must(H5Tset_order(type, H5Tget_order(type) == H5T_ORDER_LE ? H5T_ORDER_BE : H5T_ORDER_LE));
    expect(id, type, H5P_DEFAULT, 1 << 24);

    hid_t list = must(H5Pcreate(H5P_DATASET_XFER));
    expect(id, H5T_NATIVE_INT, list, 1);
    must(H5Pset_data_transform(list, "x+5"));
    expect(id, H5T_NATIVE_INT, list, 6);
}

static herr_t print_error(hid_t stack, void *word)
{
    printf("%s: %zd\n", (const char *)word, H5Eget_num(stack));
    return 0;
}

static herr_t print_old_error(void *word)
{
    return print_error(H5E_DEFAULT, word);
}

static void read_wrongly(hid_t id)
{
    hid_t space = must(H5Dget_space(id));
    hid_t small = must(H5Screate_simple(1, (hsize_t[]){5}, NULL));
    hid_t closed = open_dataset("a.h5");
    expect_plainly(closed, 1);
    must(H5Dclose(closed));
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){ROWS, 0}, NULL, (hsize_t[]){1, 5},
                             NULL));

    printf("%d\n", H5Dread(closed, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    printf("%d\n", H5Dread(id, H5T_NATIVE_INT, small, space, H5P_DEFAULT, values));
    printf("%d\n", H5Dread(id, H5T_NATIVE_INT, small, H5S_ALL, H5P_DEFAULT, values));
    printf("%d\n", H5Dread(id, space, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    printf("%d\n", H5Dread(id, H5T_NATIVE_INT, id, H5S_ALL, H5P_DEFAULT, values));
    printf("%d\n", H5Dread(id, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, space, values));
    printf("%d\n", H5Dread(id, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, NULL));

    expect_plainly(id, 1);
    printf("%zd errors are left\n", H5Eget_num(H5E_DEFAULT));
}

static void handle_errors(void)
{
    make_file("a.h5", 1);
    hid_t id = open_dataset("a.h5");

    must(H5Eset_auto2(H5E_DEFAULT, print_error, "new handler"));
    read_wrongly(id);
    must(H5Eset_auto1(print_old_error, "old handler"));
    read_wrongly(id);
}

static void leave_nothing(void)
{
    make_file("a.h5", 1);
    hid_t id = open_dataset("a.h5");

    errno = EDOM;
    expect_plainly(id, 1);
    printf("%d, %zd open\n", errno, H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL));

    /* This fails while anything has the file open. */
    must(H5Dclose(id));
    make_file("a.h5", 2);
    expect_plainly(open_dataset("a.h5"), 2);
}

static void read_into_block(void)
{
    make_file("a.h5", 1);
    hid_t id = open_dataset("a.h5");
    hid_t space = must(H5Dget_space(id));
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){7, 1}, NULL, (hsize_t[]){2, 2},
                             NULL));

    /* H5S_BLOCK, where there is one. */
    must(H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    herr_t result = H5Dread(id, H5T_NATIVE_INT, 1, space, H5P_DEFAULT, values);
    printf("%d: %d %d %d %d %d\n", result, values[0], values[1], values[2], values[3], values[4]);
}

/* HDF5 refuses a dataset that comes twice, and those of two files. */
static void read_several(void)
{
#if H5_VERSION_GE(1, 14, 0)
    make_file("a.h5", 1);
    make_file("b.h5", 2);
    hid_t file = must(H5Fopen("a.h5", H5F_ACC_RDWR, H5P_DEFAULT));
    hid_t scalar = must(H5Screate(H5S_SCALAR));
    hid_t ids[] = {must(H5Dcreate2(file, "y", H5T_NATIVE_INT, scalar, 0, 0, 0)),
                   must(H5Dopen2(file, "x", H5P_DEFAULT))};
    hid_t types[] = {H5T_NATIVE_INT, H5T_NATIVE_INT}, spaces[] = {H5S_ALL, H5S_ALL};
    int one = 0;

    must(H5Dwrite(ids[0], H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, &(int){7}));
    memset(values, -1, sizeof values);
    must(H5Dread_multi(2, ids, types, spaces, spaces, H5P_DEFAULT, (void *[]){&one, values}));
    printf("%d %d %d\n", one, values[COLUMNS], values[ELEMENTS - 1]);

    must(H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    printf("%d\n", H5Dread_multi(2, (hid_t[]){ids[1], ids[1]}, types, spaces, spaces, 0,
                                 (void *[]){values, values}));
    ids[1] = open_dataset("b.h5");
    printf("%d\n", H5Dread_multi(2, ids, types, spaces, spaces, 0, (void *[]){&one, values}));
#endif
}

static herr_t read_member(hid_t group, const char *name, const H5L_info_t *link, void *unused)
{
    hid_t id = must(H5Dopen2(group, name, H5P_DEFAULT));
    (void)link, (void)unused;

    expect_plainly(id, 1);
    return H5Dclose(id);
}

static void *read_directly(void *file)
{
    for (int i = 0; i < TURNS; i++)
        must(read_member(*(hid_t *)file, "x", NULL, NULL));
    return NULL;
}

/* One thread reads with HDF5's lock held, and the other without. */
static void read_in_callbacks(void)
{
    make_file("a.h5", 1);
    hid_t file = must(H5Fopen("a.h5", H5F_ACC_RDONLY, H5P_DEFAULT));

    pthread_t other;
    if (pthread_create(&other, NULL, read_directly, &file))
        abort();
    for (int i = 0; i < TURNS; i++)
        must(H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, NULL, read_member, NULL));
    if (pthread_join(other, NULL))
        abort();
}

static void read_by_mpi(void)
{
#ifdef HAVE_MPI
    must(-MPI_Init(NULL, NULL));
    make_file("a.h5", 1);

    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    must(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    hid_t file = must(H5Fopen("a.h5", H5F_ACC_RDONLY, access));
    must(read_member(file, "x", NULL, NULL));

    must(H5Fclose(file));
    must(H5Pclose(access));

    /* This ends HDF5 too. */
    make_file("b.h5", 2);
    hid_t first = open_dataset("a.h5");
    expect_plainly(first, 1);
    must(-MPI_Finalize());

    for (hid_t id = 0; id < first;)
        expect_plainly(id = open_dataset("b.h5"), 2);
#endif
}

enum { FILTER_ZSTD = 32015 };

static unsigned decoded_chunks;

/* It stores each byte inverted. */
static size_t run_foreign(unsigned flags, size_t count, const unsigned *parameters, size_t bytes,
                          size_t *room, void **data)
{
    (void)flags, (void)count, (void)parameters, (void)room;
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)*data)[i] ^= UCHAR_MAX;
    return bytes;
}

/* It stores a chunk as it is, and decodes zstd: rightly at first, and then with a wrong bit. */
static size_t run_fickle(unsigned flags, size_t count, const unsigned *parameters, size_t bytes,
                         size_t *room, void **data)
{
    (void)count, (void)parameters;
    if (!(flags & H5Z_FLAG_REVERSE))
        return bytes;

    *room = sizeof(int) * CHUNK_ROWS * COLUMNS;
    unsigned char *plain = H5allocate_memory(*room, false);
    if (!plain || ZSTD_decompress(plain, *room, *data, bytes) != *room)
        abort();

    plain[9] ^= decoded_chunks++ > 0;
    must(H5free_memory(*data));
    *data = plain;
    return *room;
}

static void write_through(H5Z_func_t run)
{
    must(H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, FILTER_ZSTD, 1, 1, .filter = run}));
    for (int i = 0; i < ELEMENTS; i++)
        values[i] = i % COLUMNS;

    hid_t file = must(H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hid_t space = must(H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL));
    hid_t creation = must(H5Pcreate(H5P_DATASET_CREATE));
    must(H5Pset_chunk(creation, 2, (hsize_t[]){CHUNK_ROWS, COLUMNS}));
    must(H5Pset_filter(creation, FILTER_ZSTD, 0, 1, (unsigned[]){3}));

    hid_t id = must(H5Dcreate2(file, "x", H5T_NATIVE_INT, space, 0, creation, 0));
    must(H5Dwrite(id, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    must(H5Dflush(id));
    printf("%llu bytes\n", (unsigned long long)H5Dget_storage_size(id));

    must(H5Dclose(id));
    must(H5Pclose(creation));
    must(H5Sclose(space));
    must(H5Fclose(file));
}

static void write_through_foreign(void)
{
    write_through(run_foreign);
}

static void write_through_fickle(void)
{
    write_through(run_fickle);
}

/* Two datasets in one call, and one of them again with no wait. */
static void write_several(void)
{
#if H5_VERSION_GE(1, 14, 0)
    hid_t file = must(H5Fcreate("out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hid_t space = must(H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL));
    hid_t creation = must(H5Pcreate(H5P_DATASET_CREATE));
    must(H5Pset_chunk(creation, 2, (hsize_t[]){CHUNK_ROWS, COLUMNS}));
    must(H5Pset_deflate(creation, 4));
    for (int i = 0; i < ELEMENTS; i++)
        values[i] = i * i % 9973;

    hid_t ids[2], types[] = {H5T_NATIVE_INT, H5T_NATIVE_UINT}, all[] = {H5S_ALL, H5S_ALL};
    for (int i = 0; i < 2; i++)
        ids[i] = must(H5Dcreate2(file, i ? "y" : "x", H5T_STD_I64BE, space, 0, creation, 0));
    must(H5Dwrite_multi(2, ids, types, all, all, H5P_DEFAULT, (const void *[]){values, values}));

    values[77] = -1;
    must(
        H5Dwrite_async(ids[0], H5T_NATIVE_INT, H5S_BLOCK, H5S_ALL, H5P_DEFAULT, values, H5ES_NONE));
    must(H5Dclose_async(ids[0], H5ES_NONE));
    must(H5Dclose(ids[1]));
    must(H5Pclose(creation));
    must(H5Sclose(space));
    must(H5Fclose(file));
#endif
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"restart", restart},
        {"changes", change_type_and_list},
        {"errors", handle_errors},
        {"nothing-left", leave_nothing},
        {"block", read_into_block},
        {"callbacks", read_in_callbacks},
        {"mpi", read_by_mpi},
        {"exit", restart_at_exit},
        {"cancel", cancel_a_reader},
        {"multi", read_several},
        {"foreign", write_through_foreign},
        {"fickle", write_through_fickle},
        {"multi-write", write_several},
    };

    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}

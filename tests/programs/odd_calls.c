/* A user's program that reaches HDF5 by its rarer ways: odd_calls SCENARIO.
 * It exits with 77 where this HDF5 lacks them, and aborts on any failure. */
#include <hdf5.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LENGTH = 4096, CHUNK = 1024, THREADS = 4, ROUNDS = 50, LACKING = 77 };

static float data[2][LENGTH];

static hid_t must(hid_t result)
{
    if (result < 0)
        abort();
    return result;
}

static hid_t growing_space(hsize_t length)
{
    return must(H5Screate_simple(1, &length, (hsize_t[]){H5S_UNLIMITED}));
}

static hid_t chunked(void)
{
    hid_t creation = must(H5Pcreate(H5P_DATASET_CREATE));

    must(H5Pset_chunk(creation, 1, (hsize_t[]){CHUNK}));
    return creation;
}

#if H5_VERSION_GE(1, 14, 0)
/* Writes two datasets, and reads them back, with none but the asynchronous calls. */
static int call_asynchronously(void)
{
    const hid_t events = H5ES_NONE, plain = H5P_DEFAULT;
    const char *const names[] = {"x", "y"};
    hid_t types[] = {H5T_NATIVE_FLOAT, H5T_NATIVE_FLOAT}, all[] = {H5S_ALL, H5S_ALL}, ids[2];

    hid_t file = must(H5Fcreate_async("a.h5", H5F_ACC_TRUNC, plain, plain, events));
    for (int i = 0; i < 2; i++) {
        ids[i] = must(H5Dcreate_async(file, names[i], types[i], growing_space(1), plain, chunked(),
                                      plain, events));
        must(H5Dset_extent_async(ids[i], (hsize_t[]){LENGTH >> i}, events));
    }
    must(H5Dwrite_multi_async(2, ids, types, all, all, plain, (const void *[]){data[0], data[1]},
                              events));
    must(H5Fflush_async(file, H5F_SCOPE_LOCAL, events));
    must(H5Dclose_async(ids[0], events));
    must(H5Oclose_async(ids[1], events));
    must(H5Fclose_async(file, events));

    file = must(H5Fopen_async("a.h5", H5F_ACC_RDONLY, plain, events));
    ids[0] = must(H5Dopen_async(file, "x", plain, events));
    ids[1] = must(H5Oopen_async(file, "y", plain, events));
    must(H5Dread_multi_async(2, ids, types, all, all, plain, (void *[]){data[0], data[1]}, events));
    return 0;
}
#else
static int call_asynchronously(void)
{
    return LACKING;
}
#endif

/* With a dataspace from before a shrink, and one of another rank. HDF5 may refuse either. */
static int use_stale_spaces(void)
{
    hid_t file = must(H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hid_t stale = growing_space(LENGTH);
    hid_t square = must(H5Screate_simple(2, (hsize_t[]){8, 8}, NULL));
    hid_t shrunk =
        must(H5Dcreate2(file, "shrunk", H5T_NATIVE_FLOAT, stale, 0, chunked(), H5P_DEFAULT));
    hid_t flat = must(H5Dcreate2(file, "flat", H5T_NATIVE_FLOAT,
                                 H5Screate_simple(1, (hsize_t[]){64}, NULL), 0, 0, H5P_DEFAULT));
    hid_t sound =
        must(H5Dcreate2(file, "sound", H5T_NATIVE_FLOAT, stale, 0, chunked(), H5P_DEFAULT));

    must(H5Dwrite(shrunk, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    must(H5Dset_extent(shrunk, (hsize_t[]){LENGTH - 1}));
    must(H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    (void)H5Dread(shrunk, H5T_NATIVE_FLOAT, H5S_ALL, stale, H5P_DEFAULT, data);
    (void)H5Dwrite(flat, H5T_NATIVE_FLOAT, H5S_ALL, square, H5P_DEFAULT, data);
    must(H5Dwrite(sound, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    return 0;
}

static void grow_and_write(hid_t dataset, hid_t type, hsize_t length)
{
    hid_t one = must(H5Screate_simple(1, (hsize_t[]){1}, NULL));

    must(H5Dset_extent(dataset, &length));
    must(H5Dwrite(dataset, type, one, one, H5P_DEFAULT, data));
    must(H5Sclose(one));
}

static void *use_files(void *own_name)
{
    hid_t file = must(H5Fcreate(own_name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hid_t own = must(H5Dcreate_anon(file, H5T_NATIVE_FLOAT, growing_space(1), chunked(), 0));

    for (hsize_t round = 1; round <= ROUNDS; round++) {
        hid_t shared_file = must(H5Fopen("a.h5", H5F_ACC_RDWR, H5P_DEFAULT));
        hid_t shared = must(H5Dopen2(shared_file, "shared", H5P_DEFAULT));

        grow_and_write(shared, round % 2 ? H5T_NATIVE_FLOAT : H5T_NATIVE_INT, round);
        grow_and_write(own, H5T_NATIVE_FLOAT, round);
        must(H5Fflush(shared_file, H5F_SCOPE_LOCAL));
        must(H5Dclose(shared));
        must(H5Fclose(shared_file));
    }

    must(H5Olink(own, file, "own", H5P_DEFAULT, H5P_DEFAULT));
    return NULL;
}

static int use_files_in_threads(void)
{
    static char names[THREADS][sizeof "0.h5"] = {"0.h5", "1.h5", "2.h5", "3.h5"};

    hid_t file = must(H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    must(H5Dclose(H5Dcreate2(file, "shared", H5T_NATIVE_FLOAT, growing_space(1), 0, chunked(), 0)));

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        must(-pthread_create(&threads[i], NULL, use_files, names[i]));
    for (int i = 0; i < THREADS; i++)
        must(-pthread_join(threads[i], NULL));
    return 0;
}

static void greet(int signal)
{
    (void)signal;
    _exit(write(STDOUT_FILENO, "hello\n", strlen("hello\n")) < 0);
}

/* Its first write is in a signal handler. */
static int write_in_handler(void)
{
    must(signal(SIGUSR1, greet) == SIG_ERR ? -1 : 0);
    must(fputs("the program begins\n", stderr));
    return raise(SIGUSR1);
}

int main(int argc, char **argv)
{
    const char *scenario = argc > 1 ? argv[1] : "";

    if (strcmp(scenario, "async") == 0)
        return call_asynchronously();
    if (strcmp(scenario, "stale") == 0)
        return use_stale_spaces();
    if (strcmp(scenario, "threads") == 0)
        return use_files_in_threads();
    return write_in_handler();
}

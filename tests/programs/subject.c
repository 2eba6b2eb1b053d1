/* A user's program for h5prof to watch: subject SCENARIO. It aborts on any failure that it does not expect.
 */
#include <errno.h>
#include <hdf5.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 64, COLUMNS = 4096 };
static float data[ROWS][COLUMNS];

static hid_t must(hid_t result)
{
    if (result < 0)
        abort();
    return result;
}

/* In 16 chunks of 64 KiB, with room in the cache for four. */
static hid_t create(hid_t file, const char *name, int early, int gzip)
{
    hid_t space = must(H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL)),
          creation = must(H5Pcreate(H5P_DATASET_CREATE));
    hid_t access = must(H5Pcreate(H5P_DATASET_ACCESS));
    must(H5Pset_chunk(creation, 2, (hsize_t[]){ROWS, 256}) | H5Pset_obj_track_times(creation, 0) |
         H5Pset_chunk_cache(access, 521, 1 << 18, 0.75));
    if (early)
        must(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY) |
             H5Pset_fill_value(creation, H5T_NATIVE_FLOAT, &(float){1}));
    if (gzip)
        must(H5Pset_deflate(creation, 1));
    hid_t dataset = must(H5Dcreate2(file, name, H5T_NATIVE_FLOAT, space, H5P_DEFAULT, creation, access));
    must(H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    return dataset;
}

/* Moves the selection with an offset, which a profiler must not overlook. */
static void *read_rows(void *dataset)
{
    hid_t space = must(H5Dget_space(*(hid_t *)dataset)),
          memory = must(H5Screate_simple(2, (hsize_t[]){1, COLUMNS / 2}, NULL));
    float row[COLUMNS / 2];
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, 0}, NULL, (hsize_t[]){1, COLUMNS / 2},
                             NULL));
    for (hssize_t i = 0; i < ROWS + ROWS; i++) {
        must(H5Soffset_simple(space, (hssize_t[]){i % ROWS, i / ROWS * (COLUMNS / 2)}));
        must(H5Dread(*(hid_t *)dataset, H5T_NATIVE_FLOAT, memory, space, H5P_DEFAULT, row));
    }
    return NULL;
}

/* Four of them: at once where HDF5 allows that, else in turn. */
static void read_in_threads(hid_t dataset)
{
    pthread_t threads[4];
    hbool_t safe;
    must(H5is_library_threadsafe(&safe));
    for (int i = 0; i < 4; i++) {
        must(-pthread_create(&threads[i], NULL, read_rows, &dataset));
        if (!safe)
            must(-pthread_join(threads[i], NULL));
    }
    for (int i = 0; safe && i < 4; i++)
        must(-pthread_join(threads[i], NULL));
}

static void fail_and_tell(hid_t file, hid_t dataset)
{
    must(H5Eset_auto2(H5E_DEFAULT, (H5E_auto2_t)H5Eprint2, stdout));
    errno = 0;
    hid_t absent = H5Fopen("absent.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    printf("open %d errno %d\n", absent < 0, errno);
    printf("stack %d\n", (int)H5Eget_num(H5E_DEFAULT));
    printf("dataset %d\n", H5Dopen2(file, "absent", H5P_DEFAULT) < 0);
    printf("stack %d\n", (int)H5Eget_num(H5E_DEFAULT));
    printf("read %d\n", H5Dread(dataset, -1, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    printf("stale %d\n", H5Dread(dataset + 99, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    errno = EDOM;
    must(H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    printf("errno %d\n", errno);
}

int main(int argc, char **argv)
{
    const char *scenario = argc > 1 ? argv[1] : "";

    for (int i = 0; i < ROWS * COLUMNS; i++)
        data[i / COLUMNS][i % COLUMNS] = (float)(i % 1009);
    hid_t file = must(H5Fcreate("subject.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hid_t dataset = create(file, "x", !strcmp(scenario, "fill"), !strcmp(scenario, "flush"));
    if (!strcmp(scenario, "exit"))
        return 7; /* with chunks still in the cache */
    if (!strcmp(scenario, "flush")) {
        create(file, "y", 0, 1);
        must(H5Fflush(file, H5F_SCOPE_LOCAL));
    }
    if (!strcmp(scenario, "errors"))
        fail_and_tell(file, dataset);
    if (!strcmp(scenario, "rows") || !strcmp(scenario, "kill"))
        read_rows(&dataset);
    if (!strcmp(scenario, "kill"))
        raise(SIGKILL);
    if (!strcmp(scenario, "threads"))
        read_in_threads(dataset);
    return H5Dclose(dataset) < 0 || H5Fclose(file) < 0;
}

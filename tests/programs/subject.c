/* A user's program for h5prof to watch: subject [exit|fill|flush|errors|time|rows|kill|threads].
 * It aborts on any failure that it does not expect. */
#include <errno.h>
#include <hdf5.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* 16 chunks of 64 KiB, with room in the cache for four. */
enum { ROWS = 64, COLUMNS = 4096, CHUNK_COLUMNS = 256, CACHE_BYTES = 1 << 18, THREADS = 4 };

static float data[ROWS][COLUMNS];
static const char *scenario = "";

static bool is(const char *name)
{
    return !strcmp(scenario, name);
}

static hid_t must(hid_t result)
{
    if (result < 0)
        abort();
    return result;
}

static hid_t create(hid_t file, const char *name)
{
    hid_t space = must(H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL));
    hid_t creation = must(H5Pcreate(H5P_DATASET_CREATE));
    hid_t access = must(H5Pcreate(H5P_DATASET_ACCESS));
    must(H5Pset_chunk(creation, 2, (hsize_t[]){ROWS, CHUNK_COLUMNS}));
    must(H5Pset_obj_track_times(creation, 0));
    must(H5Pset_chunk_cache(access, 521, CACHE_BYTES, 0.75));

    if (is("fill")) {
        must(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
        must(H5Pset_fill_value(creation, H5T_NATIVE_FLOAT, &(float){1}));
    }
    if (is("flush"))
        must(H5Pset_deflate(creation, 1));

    hid_t dataset =
        must(H5Dcreate2(file, name, H5T_NATIVE_FLOAT, space, H5P_DEFAULT, creation, access));
    must(H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    return dataset;
}

/* Moves the selection with an offset, which a profiler must not overlook. */
static void *read_rows(void *dataset)
{
    const hsize_t origin[] = {0, 0}, half_row[] = {1, COLUMNS / 2};
    hid_t space = must(H5Dget_space(*(hid_t *)dataset));
    hid_t memory = must(H5Screate_simple(2, half_row, NULL));
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, origin, NULL, half_row, NULL));

    float row[COLUMNS / 2];
    for (hssize_t i = 0; i < ROWS + ROWS; i++) {
        must(H5Soffset_simple(space, (hssize_t[]){i % ROWS, i / ROWS * (COLUMNS / 2)}));
        must(H5Dread(*(hid_t *)dataset, H5T_NATIVE_FLOAT, memory, space, H5P_DEFAULT, row));
    }
    return NULL;
}

/* At once where HDF5 allows that, else in turn. */
static void read_in_threads(hid_t dataset)
{
    hbool_t safe;
    must(H5is_library_threadsafe(&safe));

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        must(-pthread_create(&threads[i], NULL, read_rows, &dataset));
        if (!safe)
            must(-pthread_join(threads[i], NULL));
    }

    for (int i = 0; safe && i < THREADS; i++)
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
    printf("stale %d\n",
           H5Dread(dataset + 99, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));

    errno = EDOM;
    must(H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    printf("errno %d\n", errno);
}

/* HDF5 prints an error if it is asked for the native form of such a record. */
static void write_field_beside_time(hid_t file)
{
    must(H5Eset_auto2(H5E_DEFAULT, (H5E_auto2_t)H5Eprint2, stdout));

    hid_t record = must(H5Tcreate(H5T_COMPOUND, 2 * sizeof(float)));
    hid_t field = must(H5Tcreate(H5T_COMPOUND, sizeof(float)));
    must(H5Tinsert(record, "value", 0, H5T_NATIVE_FLOAT));
    must(H5Tinsert(record, "time", sizeof(float), H5T_UNIX_D32LE));
    must(H5Tinsert(field, "value", 0, H5T_NATIVE_FLOAT));

    hid_t space = must(H5Screate(H5S_SCALAR));
    hid_t creation = must(H5Pcreate(H5P_DATASET_CREATE));
    must(H5Pset_obj_track_times(creation, 0));
    hid_t dataset = must(H5Dcreate2(file, "y", record, space, H5P_DEFAULT, creation, H5P_DEFAULT));

    must(H5Dwrite(dataset, field, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    must(H5Dclose(dataset));
}

int main(int argc, char **argv)
{
    if (argc > 1)
        scenario = argv[1];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        data[i / COLUMNS][i % COLUMNS] = (float)(i % 1009);

    /* HDF5 2.x would stamp the root group with the time, and two runs' files would differ. */
    hid_t creation = must(H5Pcreate(H5P_FILE_CREATE));
    must(H5Pset_obj_track_times(creation, 0));
    hid_t file = must(H5Fcreate("subject.h5", H5F_ACC_TRUNC, creation, H5P_DEFAULT));
    must(H5Pclose(creation));

    hid_t dataset = create(file, "x");
    if (is("exit"))
        return 7; /* with chunks still in the cache */

    if (is("flush")) {
        create(file, "y");
        must(H5Fflush(file, H5F_SCOPE_LOCAL));
    }
    if (is("errors"))
        fail_and_tell(file, dataset);
    if (is("time"))
        write_field_beside_time(file);
    if (is("rows") || is("kill"))
        read_rows(&dataset);
    if (is("kill"))
        raise(SIGKILL);
    if (is("threads"))
        read_in_threads(dataset);

    return H5Dclose(dataset) < 0 || H5Fclose(file) < 0;
}

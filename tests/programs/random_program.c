/* A user's program that is made up from a seed: random_program SEED [log].
 *
 * It creates, links, unlinks, resizes, reads, writes, flushes, reopens and replaces, in several
 * datasets and processes, and leaves random.h5. Each transfer prints the bytes that it asked for.
 * With `log`, HDF5's own logging driver prints each request and its kind on stderr. */
#include <hdf5.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILE_NAME "random.h5"
#define NEW_FILE_NAME "new.h5"

enum { NAMES = 6, PLACES = 8, MOST_LENGTH = 60, STEPS = 250, CHILD_STEPS = 12, RANK = 2 };

enum { TINY_METADATA_CACHE_BYTES = 16384, LONG_ATTRIBUTE_BYTES = 5000 };

static uint64_t state;
static bool logs;

static hid_t file;
static bool writable;
static hid_t datasets[PLACES]; /* 0 where none is open */
static int32_t values[4 * MOST_LENGTH * MOST_LENGTH];

static hid_t must(hid_t result)
{
    if (result < 0)
        abort();
    return result;
}

static unsigned below(hsize_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((state >> 33) % limit);
}

static const char *some_name(void)
{
    static const char *const names[NAMES] = {"a", "b", "c", "g/d", "g/e", "g/f"};

    return names[below(NAMES)];
}

static bool exists(const char *name)
{
    return must(H5Lexists(file, name, H5P_DEFAULT)) > 0;
}

/* A small cache makes HDF5 evict metadata in the middle of transfers. */
static void shrink_metadata_cache(hid_t access)
{
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    must(H5Pget_mdc_config(access, &config));

    config.set_initial_size = true;
    config.initial_size = config.min_size = config.max_size = TINY_METADATA_CACHE_BYTES;
    must(H5Pset_mdc_config(access, &config));
}

static hid_t access_list(void)
{
    static const size_t cache_bytes[] = {0, 600, 4000, 1 << 20};
    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));

    must(H5Pset_cache(access, 0, 11 + below(2) * 510, cache_bytes[below(4)], 0.75));
    if (below(2))
        must(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
    if (below(2))
        shrink_metadata_cache(access);
    if (logs)
        must(H5Pset_fapl_log(access, NULL, H5FD_LOG_LOC_READ | H5FD_LOG_LOC_WRITE, 0));
    return access;
}

/* With no times in them, two runs' files are alike. */
static hid_t creation_list(hid_t list_class)
{
    hid_t creation = must(H5Pcreate(list_class));

    must(H5Pset_obj_track_times(creation, false));
    return creation;
}

static void create_file(const char *name)
{
    file = must(H5Fcreate(name, H5F_ACC_TRUNC, creation_list(H5P_FILE_CREATE), access_list()));
    writable = true;

    hid_t creation = creation_list(H5P_GROUP_CREATE);
    must(H5Gclose(must(H5Gcreate2(file, "g", H5P_DEFAULT, creation, H5P_DEFAULT))));
}

static void open_file(void)
{
    writable = below(3) > 0;
    file = must(H5Fopen(FILE_NAME, writable ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access_list()));
}

static void close_dataset(hid_t *dataset)
{
    if (*dataset)
        must(below(2) ? H5Dclose(*dataset) : H5Idec_ref(*dataset));
    *dataset = 0;
}

/* The file's id goes first or last. */
static void close_file(void)
{
    bool first = below(2);
    if (first)
        must(H5Fclose(file));

    for (int i = 0; i < PLACES; i++)
        close_dataset(&datasets[i]);
    if (!first)
        must(H5Fclose(file));
}

static void create_dataset(hid_t *dataset)
{
    const hsize_t shape[RANK] = {1 + below(MOST_LENGTH), 1 + below(MOST_LENGTH)};
    const hsize_t unlimited[RANK] = {H5S_UNLIMITED, below(2) ? H5S_UNLIMITED : MOST_LENGTH};
    const hsize_t chunk[RANK] = {2 + below(14), 2 + below(14)};
    bool chunked = below(4) > 0;

    hid_t creation = creation_list(H5P_DATASET_CREATE);
    if (chunked)
        must(H5Pset_chunk(creation, RANK, chunk));
    if (chunked && below(2))
        must(H5Pset_deflate(creation, 1));
    if (below(5) == 0)
        must(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    if (below(3) == 0)
        must(H5Pset_fill_value(creation, H5T_NATIVE_INT32, &(int32_t){7}));

    close_dataset(dataset);
    hid_t space = must(H5Screate_simple(RANK, shape, chunked ? unlimited : NULL));
    const char *name = some_name();
    if (below(2) || exists(name))
        *dataset = must(H5Dcreate_anon(file, H5T_NATIVE_INT32, space, creation, H5P_DEFAULT));
    else
        *dataset = must(
            H5Dcreate2(file, name, H5T_NATIVE_INT32, space, H5P_DEFAULT, creation, H5P_DEFAULT));
}

static void open_dataset(hid_t *dataset)
{
    const char *name = some_name();
    close_dataset(dataset);
    if (!exists(name))
        return;

    if (below(4)) {
        *dataset =
            must(below(2) ? H5Dopen2(file, name, H5P_DEFAULT) : H5Oopen(file, name, H5P_DEFAULT));
        return;
    }

    hobj_ref_t reference;
    must(H5Rcreate(&reference, file, name, H5R_OBJECT, -1));
    *dataset = must(H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &reference));
}

static void select_some(hid_t space)
{
    hsize_t shape[RANK], start[RANK], stride[RANK], count[RANK];
    must(H5Sget_simple_extent_dims(space, shape, NULL));

    for (int i = 0; i < RANK; i++) {
        start[i] = below(shape[i]);
        stride[i] = below(4) ? 1 : 3;
        count[i] = 1 + below((shape[i] - start[i] + stride[i] - 1) / stride[i]);
    }

    if (below(8) == 0)
        must(H5Sselect_elements(space, H5S_SELECT_SET, 1, start));
    else if (below(5))
        must(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, stride, count, NULL));
}

/* Some of the data looks like a node of HDF5's B-trees. */
static void transfer(hid_t dataset, bool writes)
{
    hid_t space = must(H5Dget_space(dataset));
    select_some(space);
    hsize_t elements = (hsize_t)must(H5Sget_select_npoints(space));
    hid_t memory = must(H5Screate_simple(1, &elements, NULL));

    bool mimics = below(3) == 0;
    for (hsize_t i = 0; i < elements; i++)
        values[i] = (int32_t)below(mimics ? 2 : 1000);
    for (hsize_t i = 0; i < elements && mimics; i += 2)
        memcpy(&values[i], "TREE", sizeof *values);

    must(writes ? H5Dwrite(dataset, H5T_NATIVE_INT32, memory, space, H5P_DEFAULT, values)
                : H5Dread(dataset, H5T_NATIVE_INT32, memory, space, H5P_DEFAULT, values));
    must(H5Sclose(memory));
    must(H5Sclose(space));

    hsize_t sum = 0;
    for (hsize_t i = 0; i < elements; i++)
        sum += (hsize_t)values[i];
    printf("%zu bytes, sum %zu\n", (size_t)elements * sizeof *values, (size_t)sum);
}

static void resize(hid_t dataset)
{
    hid_t creation = must(H5Dget_create_plist(dataset));

    if (H5Pget_layout(creation) == H5D_CHUNKED)
        must(H5Dset_extent(dataset, (hsize_t[]){1 + below(MOST_LENGTH), 1 + below(MOST_LENGTH)}));
    must(H5Pclose(creation));
}

/* A string of variable length goes to the global heap, which HDF5 moves as raw data. */
static void add_attribute(hid_t dataset)
{
    static char text[LONG_ATTRIBUTE_BYTES];
    char name[sizeof "4294967295"];
    snprintf(name, sizeof name, "%u", below(UINT32_MAX));

    size_t length = below(sizeof text);
    memset(text, 'x', length);
    text[length] = '\0';

    hid_t type = must(H5Tcopy(H5T_C_S1));
    must(H5Tset_size(type, H5T_VARIABLE));
    hid_t attribute =
        must(H5Acreate2(dataset, name, type, H5Screate(H5S_SCALAR), H5P_DEFAULT, H5P_DEFAULT));
    must(H5Awrite(attribute, type, &(const char *){text}));
    must(H5Aclose(attribute));
}

static void relink(hid_t dataset)
{
    const char *name = some_name();

    if (exists(name))
        must(H5Ldelete(file, name, H5P_DEFAULT));
    else
        must(H5Olink(dataset, file, name, H5P_DEFAULT, H5P_DEFAULT));
}

static void change(hid_t dataset)
{
    switch (below(12)) {
    case 0:
        resize(dataset);
        break;
    case 1:
        must(below(2) ? H5Fflush(file, H5F_SCOPE_LOCAL) : H5Dflush(dataset));
        break;
    case 2:
        add_attribute(dataset);
        break;
    case 3:
    case 4:
        relink(dataset);
        break;
    default:
        transfer(dataset, true);
    }
}

static void use_a_dataset(void)
{
    hid_t *dataset = &datasets[below(PLACES)];

    if (writable && below(*dataset ? 20 : 2) == 0)
        create_dataset(dataset);
    else if (!*dataset || below(12) == 0)
        open_dataset(dataset);
    else if (writable && below(3))
        change(*dataset);
    else
        transfer(*dataset, false);
}

/* The new file has other datasets at the same addresses, and under the same names. */
static void replace_file(void)
{
    close_file();
    create_file(NEW_FILE_NAME);
    for (int i = 0; i < STEPS / 8; i++)
        use_a_dataset();

    close_file();
    must(rename(NEW_FILE_NAME, FILE_NAME));
    open_file();
}

/* It goes on with the ids that it inherits, or opens the file for itself. */
static void run_child(void)
{
    bool inherits = !writable;
    if (!inherits)
        close_file();

    must(fflush(stdout));
    pid_t child = (pid_t)must(fork());
    if (child == 0) {
        if (!inherits)
            open_file();
        for (int i = 0; i < CHILD_STEPS; i++)
            use_a_dataset();
        if (!inherits)
            close_file();
        _exit(fflush(stdout));
    }

    int status;
    if (waitpid(child, &status, 0) != child || status != 0)
        abort();

    state++; /* or it would make the child's choices again */
    if (!inherits)
        open_file();
}

int main(int argc, char **argv)
{
    state = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    logs = argc > 2;
    create_file(FILE_NAME);

    for (int i = 0; i < STEPS; i++) {
        unsigned choice = below(100);

        if (choice == 0) {
            replace_file();
        } else if (choice < 3) {
            close_file();
            open_file();
        } else if (choice < (writable ? 4 : 10)) {
            run_child();
        } else {
            use_a_dataset();
        }
    }

    /* Or else HDF5 stores what is cached as the process exits. */
    if (below(3))
        close_file();
    return 0;
}

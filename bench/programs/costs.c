/* costs FILE DATASET: prints the costs of model/costs.h that bench/costs.py does not measure
 * itself, one to a line, in seconds. The filters are the dataset's. It works in the present folder.
 */
#include "chunk/measure/measure.h"
#include "chunkio/stored.h"
#include "codec/coder.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define PROBE_FILE "probe.h5"
#define SHOW(field) printf(#field " %g\n", costs.field)

/* The counts are such that each run takes a few milliseconds. */
enum { REPEATS = 15, SIDE = 256, VALUES = SIDE * SIDE, STRINGS = 16384, OBJECTS = 256 };

enum { TINY_CHUNK = 32, FEW_ATTRIBUTES = 8, MANY_ATTRIBUTES = 512 };

static double values[VALUES];

static int64_t must(int64_t result)
{
    if (result >= 0)
        return result;

    fprintf(stderr, "costs: %s\n", error_status() ? error_message() : "a call failed");
    exit(1);
}

static double cpu_s(void)
{
    struct timespec now;
    must(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now));
    return (double)now.tv_sec + (double)now.tv_nsec / NS_PER_S;
}

/* So many datasets, of which each is made and written, or opened and read. */
struct datasets {
    int count;
    hid_t type, space, creation, memory_type, memory_space;
    void *data;
    int attributes; /* on each */
};

static void use_attributes(hid_t object, int count, bool makes)
{
    H5_AUTO hid_t scalar = must(H5Screate(H5S_SCALAR));
    hid_t type = H5T_NATIVE_DOUBLE;

    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "attribute%d", i);
        hid_t id = must(makes ? H5Acreate2(object, name, type, scalar, H5P_DEFAULT, H5P_DEFAULT)
                              : H5Aopen(object, name, H5P_DEFAULT));
        must(makes ? H5Awrite(id, type, values) : H5Aread(id, type, values));
        must(H5Aclose(id));
    }
}

static void use_dataset(hid_t file, const char *name, const struct datasets *set, bool makes)
{
    hid_t usual = H5P_DEFAULT;
    hid_t id =
        must(makes ? H5Dcreate2(file, name, set->type, set->space, usual, set->creation, usual)
                   : H5Dopen2(file, name, usual));

    must(makes ? H5Dwrite(id, set->memory_type, set->memory_space, H5S_ALL, usual, set->data)
               : H5Dread(id, set->memory_type, set->memory_space, H5S_ALL, usual, set->data));
    if (!makes && set->data != values)
        for (size_t i = 0; i < STRINGS; i++)
            free(((char **)set->data)[i]);

    if (set->attributes)
        use_attributes(id, set->attributes, makes);
    must(H5Dclose(id));
}

static double pass_s(const struct datasets *set, bool makes)
{
    H5_AUTO hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    must(H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST));
    hid_t file = must(makes ? H5Fcreate(PROBE_FILE, H5F_ACC_EXCL, H5P_DEFAULT, access)
                            : H5Fopen(PROBE_FILE, H5F_ACC_RDONLY, access));

    double begun_s = cpu_s();
    for (int i = 0; i < set->count; i++) {
        char name[32];
        snprintf(name, sizeof name, "dataset%d", i);
        use_dataset(file, name, set, makes);
    }
    must(H5Fclose(file));
    return cpu_s() - begun_s;
}

/* The mean of making and of reading one, each at its quickest. */
static double dataset_s(struct datasets set)
{
    static char *strings[STRINGS];
    static char text[] = "sixteen letters.";
    double making_s = INFINITY;
    double reading_s = INFINITY;

    set.data = must(H5Tis_variable_str(set.type)) ? (void *)strings : values;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        for (size_t i = 0; i < STRINGS; i++)
            strings[i] = text;
        making_s = fmin(making_s, pass_s(&set, true));
        reading_s = fmin(reading_s, pass_s(&set, false));
        must(remove(PROBE_FILE));
    }
    return (making_s + reading_s) / 2 / set.count;
}

static struct datasets one_row(hid_t type, hsize_t elements)
{
    hid_t space = must(H5Screate_simple(1, &elements, NULL));
    return (struct datasets){.count = 1, .type = type, .space = space, .memory_type = type};
}

static hid_t in_chunks(int rank, const hsize_t *chunk)
{
    hid_t creation = must(H5Pcreate(H5P_DATASET_CREATE));
    must(H5Pset_chunk(creation, rank, chunk));
    return creation;
}

/* Each cost is what its case takes beyond a plain one. */
static void time_elements(struct costs *costs)
{
    struct datasets set = one_row(H5T_NATIVE_FLOAT, VALUES);
    double plain_s = dataset_s(set);

    set.creation = in_chunks(1, (hsize_t[]){TINY_CHUNK});
    costs->chunk = (dataset_s(set) - plain_s) * TINY_CHUNK / VALUES;

    set.memory_space = set.space;
    set.space = must(H5Screate_simple(2, (hsize_t[]){SIDE, SIDE}, NULL));
    set.creation = in_chunks(2, (hsize_t[]){SIDE / 2, SIDE / 2});
    costs->mapped_element = (dataset_s(set) - plain_s) / VALUES;

    set = one_row(H5T_IEEE_F32BE, VALUES);
    set.memory_type = H5T_IEEE_F64LE;
    for (size_t i = 0; i < VALUES; i++)
        values[i] = sqrt((double)i); /* HDF5 is quicker with zeros */
    costs->soft_converted_byte = (dataset_s(set) - plain_s) / VALUES / sizeof(float);

    H5_AUTO hid_t string = must(H5Tcopy(H5T_C_S1));
    must(H5Tset_size(string, H5T_VARIABLE));
    costs->heap_item = (dataset_s(one_row(string, STRINGS)) - plain_s) / STRINGS;
}

static void time_objects(struct costs *costs)
{
    struct datasets set = one_row(H5T_NATIVE_FLOAT, TINY_CHUNK);
    set.count = OBJECTS;
    costs->dataset = dataset_s(set);

    set.attributes = FEW_ATTRIBUTES;
    costs->attribute = (dataset_s(set) - costs->dataset) / FEW_ATTRIBUTES;

    set.count = 1;
    set.attributes = MANY_ATTRIBUTES;
    double one_of_many_s = (dataset_s(set) - costs->dataset) / MANY_ATTRIBUTES;
    costs->scanned_attribute = (one_of_many_s - costs->attribute) / MANY_ATTRIBUTES;
}

/* On the dataset's first chunk. */
static void time_boost(struct target *target, struct costs *costs)
{
    const struct layout *layout = &target->dataset.layout;
    size_t bytes = layout_chunk_bytes(layout);
    uint8_t *plain = arena_new(arena_current(), 1, bytes);
    struct buffer buffer = {0};
    uint32_t skipped;
    must(plain ? target_borrow(target) : -1);
    must(stored_fetch(&linked_hdf5, target->dataset_id, layout, (uint64_t[MAX_RANK]){0}, &buffer,
                      &skipped));

    struct coder coder = {0};
    struct span stored = {buffer.bytes, buffer.size};
    costs->boosted_byte = costs->hashed_byte = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double begun_s = cpu_s();
        must(coder_decode_into(&coder, &target->dataset.filters, skipped, stored, plain, bytes));
        double decoded_s = cpu_s();
        volatile XXH128_hash_t hash = XXH3_128bits(stored.bytes, stored.size);
        (void)hash;

        costs->hashed_byte = fmin(costs->hashed_byte, (cpu_s() - decoded_s) / (double)stored.size);
        costs->boosted_byte = fmin(costs->boosted_byte, (decoded_s - begun_s) / (double)bytes);
    }
    coder_free(&coder);
    buffer_free(&buffer);
}

int main(int argc, char **argv)
{
    struct target target = {.scratch_dir = "."};
    struct messages messages = {0};
    struct costs costs;

    must(argc == 3 ? h5_start(NULL) : fail("usage: costs FILE DATASET"));
    must(target_from_file(&target, argv[1], argv[2]));
    must(calibrate_costs(&target, ".", &messages, &costs));
    time_boost(&target, &costs);
    time_elements(&costs);
    time_objects(&costs);
    target_close(&target);

    SHOW(access), SHOW(visit), SHOW(piece), SHOW(copied_byte), SHOW(call), SHOW(moved_byte);
    SHOW(filter_call), SHOW(soft_converted_byte), SHOW(mapped_element), SHOW(heap_item);
    SHOW(chunk), SHOW(dataset), SHOW(attribute), SHOW(scanned_attribute);
    SHOW(boosted_byte), SHOW(hashed_byte);
    printf("hdf5 %s\n", h5_version());
    return fflush(stdout) != 0;
}

#include "made_up_data.h"

#include "base/arena.h"
#include "dataset/create.h"

#include <string.h>

#define BATCH_ELEMENTS 4096

/* Ramp and noise together stay below 128, so they fit every type. */
#define RAMP_STEP_ELEMENTS 64
#define RAMP_LEVELS 96
#define NOISE_LEVELS 32

/* In a type of several bytes, this carries the values into a second one. */
#define WIDE_TYPE_FACTOR 37

static uint64_t value_at(uint64_t index, uint64_t seed)
{
    return index / RAMP_STEP_ELEMENTS % RAMP_LEVELS + mix64(seed + index) % NOISE_LEVELS;
}

static int fill_numbers(hid_t type, uint64_t type_bytes, uint64_t seed, uint64_t count,
                        char *buffer)
{
    uint64_t factor = type_bytes > 1 ? WIDE_TYPE_FACTOR : 1;

    for (uint64_t done = 0; done < count; done += BATCH_ELEMENTS) {
        uint64_t values[BATCH_ELEMENTS];
        for (uint64_t i = 0; i < BATCH_ELEMENTS; i++)
            values[i] = value_at(done + i, seed) * factor;

        if (H5Tconvert(H5T_NATIVE_UINT64, type, BATCH_ELEMENTS, values, NULL, H5P_DEFAULT) < 0)
            return h5_fail("cannot make data");
        memcpy(buffer + done * type_bytes, values,
               min_u64(BATCH_ELEMENTS, count - done) * type_bytes);
    }
    return 0;
}

int made_up_values(const struct dataset *dataset, uint64_t seed, uint64_t elements, void *buffer)
{
    uint64_t element_bytes = dataset->layout.element_bytes;

    if (!datatype_is_number(&dataset->type))
        return fill_numbers(H5T_NATIVE_UINT8, 1, seed, elements * element_bytes, buffer);

    H5_AUTO hid_t type = create_type(&dataset->type);
    if (type < 0)
        return -1;
    return fill_numbers(type, element_bytes, seed, elements, buffer);
}

static hid_t create_file_in_memory(void)
{
    H5_AUTO hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (access < 0 || H5Pset_fapl_core(access, MIB, false) < 0)
        return h5_fail("cannot make a file in memory");

    /* The driver would load a file of this name, but none can exist. */
    hid_t file = H5Fcreate("/dev/null/sample", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    if (file < 0)
        return h5_fail("cannot make a file in memory");
    return file;
}

/* Writes all of a new dataset, and gives the bytes that it then takes. */
static int write_sample(const struct dataset *sample, hid_t id, const void *values, uint64_t *bytes)
{
    H5_AUTO hid_t type = create_type(&sample->type);
    if (type < 0 || H5Dwrite(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
        return h5_fail("cannot filter a chunk");

    *bytes = H5Dget_storage_size(id);
    if (*bytes == 0)
        return h5_fail("cannot filter a chunk");
    return 0;
}

int made_up_chunk_bytes(const struct dataset *dataset, uint64_t seed, const struct shape *chunk,
                        const struct shape *inside, uint64_t *bytes)
{
    ARENA_SCOPE;
    struct dataset sample = *dataset;
    sample.layout.shape = *inside;
    sample.layout.chunk = *chunk;

    H5_AUTO hid_t file = create_file_in_memory();
    if (file < 0)
        return -1;
    H5_AUTO hid_t id = create_dataset(&sample, file, "sample", NULL);
    if (id < 0)
        return -1;

    uint64_t elements = shape_elements(inside);
    void *values = arena_new(arena_current(), elements, sample.layout.element_bytes);
    if (!values || made_up_values(&sample, seed, elements, values))
        return -1;
    return write_sample(&sample, id, values, bytes);
}

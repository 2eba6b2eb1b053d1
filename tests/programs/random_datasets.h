/* Chunked datasets that are made up from a seed, for random_reads.c and random_writes.c. */
#ifndef TESTS_RANDOM_DATASETS_H
#define TESTS_RANDOM_DATASETS_H

#include <hdf5.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum { DATASETS = 12, MOST_RANK = 5, MOST_SLABS = 3, MOST_ELEMENT_BYTES = 24, FILTER_ZSTD = 32015 };

#define FILE_NAME "random.h5"
#define TWINS_FILE_NAME "twins.h5"

enum filtering { UNFILTERED, OUR_FILTERS, OTHER_FILTER };

struct made {
    char name[8], twin_name[8];
    int rank;
    hsize_t shape[MOST_RANK], chunk[MOST_RANK];
    size_t element_bytes;
    enum filtering filtering;
    bool grows[MOST_RANK];
    bool has_storage, is_full;
    bool may_skip_holes; /* a read leaves its buffer as it is there */
    bool is_written;     /* since it was opened or flushed */

    /* Unless there are none: the slabs that its virtual twins have of it. */
    unsigned slabs;
    hsize_t slab_first[MOST_SLABS][MOST_RANK], slab_last[MOST_SLABS][MOST_RANK];
};

static _Thread_local uint64_t state;

/* For a program that writes over them: HDF5 itself keeps a chunk's mask if its size stays the same.
 */
static bool avoids_skipping_chunks;

static hid_t must(hid_t result)
{
    if (result < 0) {
        H5Eprint2(H5E_DEFAULT, stderr);
        abort();
    }
    return result;
}

static unsigned below(hsize_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((state >> 33) % limit);
}

static bool one_in(unsigned count)
{
    return below(count) == 0;
}

static size_t product(const hsize_t *sizes, int rank)
{
    size_t elements = 1;

    for (int i = 0; i < rank; i++)
        elements *= sizes[i];
    return elements;
}

/* Values that compress, for the caller to free. Some are all alike, so that equal chunks occur. */
static uint8_t *some_bytes(size_t count)
{
    unsigned range = one_in(8) ? 1 : one_in(3) ? 256 : 2 + below(200);
    uint8_t *bytes = malloc(count + 1);
    if (!bytes)
        abort();

    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(1 + below(range));
    return bytes;
}

static size_t run_zstd(unsigned flags, size_t count, const unsigned *parameters, size_t bytes,
                       size_t *capacity, void **data)
{
    bool decodes = flags & H5Z_FLAG_REVERSE;
    size_t room = decodes ? ZSTD_getFrameContentSize(*data, bytes) : ZSTD_compressBound(bytes);
    void *out = H5allocate_memory(room, false);
    (void)count, (void)parameters;

    size_t made = decodes ? ZSTD_decompress(out, room, *data, bytes)
                          : ZSTD_compress(out, room, *data, bytes, 1);
    if (!out || ZSTD_isError(made))
        abort();

    H5free_memory(*data);
    *data = out;
    *capacity = room;
    return made;
}

static void register_zstd(void)
{
    must(H5Zregister(&(H5Z_class2_t){.version = H5Z_CLASS_T_VERS,
                                     .id = FILTER_ZSTD,
                                     .encoder_present = 1,
                                     .decoder_present = 1,
                                     .filter = run_zstd}));
}

static hid_t some_type(void)
{
    const hid_t numbers[] = {H5T_STD_U8LE,   H5T_STD_I16LE,  H5T_STD_U16BE,  H5T_STD_I32BE,
                             H5T_IEEE_F32LE, H5T_IEEE_F64LE, H5T_IEEE_F64BE, H5T_STD_B16LE};
    hid_t type;

    switch (below(10)) {
    case 0: /* with padding */
        type = must(H5Tcreate(H5T_COMPOUND, MOST_ELEMENT_BYTES));
        must(H5Tinsert(type, "b", 1, H5T_STD_U16BE));
        must(H5Tinsert(type, "a", 8, H5T_IEEE_F64LE));
        return type;
    case 1:
        type = must(H5Tcopy(H5T_C_S1));
        must(H5Tset_size(type, 1 + below(7)));
        return type;
    case 2:
        return must(H5Tarray_create2(H5T_STD_I16BE, 1, (hsize_t[]){3}));
    default:
        return must(H5Tcopy(numbers[below(sizeof numbers / sizeof *numbers)]));
    }
}

/* In any order, since the format allows any. */
static enum filtering add_filters(hid_t creation, hid_t type)
{
    if (one_in(12) && H5Tget_class(type) == H5T_INTEGER) {
        must(H5Pset_nbit(creation));
        return OTHER_FILTER;
    }

    bool is_added[4] = {false};
    unsigned count = below(5);
    for (unsigned i = 0; i < count; i++) {
        unsigned kind = below(4);
        if (is_added[kind])
            continue;

        is_added[kind] = true;
        if (kind == 0)
            must(H5Pset_shuffle(creation));
        else if (kind == 1)
            must(H5Pset_deflate(creation, below(3)));
        else if (kind == 2)
            must(H5Pset_fletcher32(creation));
        else
            must(H5Pset_filter(creation, FILTER_ZSTD, H5Z_FLAG_OPTIONAL, 0, NULL));
    }
    return count > 0 ? OUR_FILTERS : UNFILTERED;
}

static void set_fill(hid_t creation, hid_t type, struct made *made)
{
    uint8_t *value = some_bytes(MOST_ELEMENT_BYTES);
    unsigned kind = below(6);

    if (kind <= 2)
        must(H5Pset_fill_value(creation, type, value));
    if (kind == 1)
        must(H5Pset_fill_time(creation, H5D_FILL_TIME_ALLOC));
    if (kind == 2)
        must(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    if (kind == 3)
        must(H5Pset_fill_value(creation, type, NULL));
    free(value);

    made->may_skip_holes = kind == 2 || kind == 3;
    made->has_storage = kind == 0 && one_in(3);
    if (made->has_storage)
        must(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
}

static void some_box(const struct made *made, hsize_t *start, hsize_t *size)
{
    for (int i = 0; i < made->rank; i++) {
        size[i] = one_in(3) ? made->shape[i] : one_in(3) ? 1 : 1 + below(made->shape[i]);
        start[i] = below(made->shape[i] - size[i] + 1);
    }
}

static void write_at(hid_t id, hid_t type, const struct made *made, const hsize_t *start,
                     const hsize_t *size)
{
    hid_t space = must(H5Dget_space(id));
    hid_t memory = must(H5Screate_simple(made->rank, size, NULL));
    uint8_t *values = some_bytes(product(size, made->rank) * made->element_bytes);
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, size, NULL));
    must(H5Dwrite(id, type, memory, space, H5P_DEFAULT, values));

    free(values);
    must(H5Sclose(memory));
    must(H5Sclose(space));
}

static void write_box(hid_t id, hid_t type, const struct made *made, bool is_whole)
{
    hsize_t start[MOST_RANK] = {0}, size[MOST_RANK];
    memcpy(size, made->shape, sizeof size);
    if (!is_whole)
        some_box(made, start, size);
    write_at(id, type, made, start, size);
}

/* The first of a twin's slabs, whole. */
static inline void write_slab(hid_t id, hid_t type, const struct made *made)
{
    hsize_t size[MOST_RANK];
    for (int i = 0; i < made->rank; i++)
        size[i] = made->slab_last[0][i] - made->slab_first[0][i] + 1;
    write_at(id, type, made, made->slab_first[0], size);
}

/* A chunk that skipped every filter but a shuffle, under which any bytes are valid. */
static void write_skipping_chunk(hid_t id, hid_t creation, const struct made *made)
{
    uint32_t skipped = 0;
    for (unsigned i = 0; i < (unsigned)must(H5Pget_nfilters(creation)); i++)
        if (H5Pget_filter2(creation, i, NULL, NULL, NULL, 0, NULL, NULL) != H5Z_FILTER_SHUFFLE ||
            one_in(2))
            skipped |= 1U << i;

    hsize_t offset[MOST_RANK];
    for (int i = 0; i < made->rank; i++)
        offset[i] = below(made->shape[i]) / made->chunk[i] * made->chunk[i];

    /* HDF5 keeps a chunk's old mask if its size stays the same. */
    hsize_t stored_bytes = 0;
    size_t bytes = product(made->chunk, made->rank) * made->element_bytes;
    if (H5Dget_chunk_storage_size(id, offset, &stored_bytes) >= 0 && stored_bytes == bytes)
        return;

    uint8_t *values = some_bytes(bytes);
    must(H5Dwrite_chunk(id, H5P_DEFAULT, skipped, offset, bytes, values));
    free(values);
}

static hid_t some_space(struct made *made)
{
    static const unsigned most_length[MOST_RANK] = {60000, 400, 60, 24, 12};
    hsize_t most[MOST_RANK];

    made->rank = 1 + (int)below(MOST_RANK);
    for (int i = 0; i < made->rank; i++) {
        bool grows = made->grows[i] = one_in(4);
        made->shape[i] = one_in(12) ? 1 : 1 + below(most_length[made->rank - 1]);
        made->chunk[i] = 1 + made->shape[i] / (1 + below(made->rank == 1 ? 40 : 6));
        if (!grows && made->chunk[i] > made->shape[i])
            made->chunk[i] = made->shape[i];
        most[i] = grows ? H5S_UNLIMITED : made->shape[i];
    }
    return must(H5Screate_simple(made->rank, made->shape, most));
}

static void make_dataset(hid_t file, bool is_new_format, struct made *made)
{
    hid_t space = some_space(made);
    hid_t type = some_type();
    made->element_bytes = H5Tget_size(type);

    hid_t creation = must(H5Pcreate(H5P_DATASET_CREATE));
    must(H5Pset_chunk(creation, made->rank, made->chunk));
    made->filtering = add_filters(creation, type);
    set_fill(creation, type, made);
    bool has_raw_edges = is_new_format && one_in(4);
    if (has_raw_edges) {
        must(H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));
        memset(made->grows, 0, sizeof made->grows); /* HDF5 itself may fail to resize it */
    }

    hid_t id = must(H5Dcreate2(file, made->name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    for (unsigned writes = below(4); writes > 0; writes--) {
        bool is_whole = one_in(3);
        write_box(id, type, made, is_whole);
        made->is_full |= is_whole;
        made->has_storage = true;
    }

    must(H5Dflush(id));
    if (made->filtering == OUR_FILTERS && made->has_storage && one_in(2) && !avoids_skipping_chunks)
        write_skipping_chunk(id, creation, made);

    must(H5Dclose(id));
    must(H5Pclose(creation));
    must(H5Tclose(type));
    must(H5Sclose(space));
}

/* Slabs along one axis, some of them left out, and each from any place of its source. */
static void map_slabs(hid_t space, hid_t own_creation, hid_t other_creation, struct made *made)
{
    unsigned axis = below((hsize_t)made->rank);
    hid_t source = must(H5Scopy(space));

    for (hsize_t next = 0; next < made->shape[axis] && made->slabs < MOST_SLABS;) {
        hsize_t start[MOST_RANK] = {0}, size[MOST_RANK];
        memcpy(size, made->shape, sizeof size);
        start[axis] = next + (one_in(4) ? below(made->shape[axis] - next) : 0);
        size[axis] -= start[axis];
        size[axis] -= one_in(3) ? 0 : below(size[axis]);
        next = start[axis] + size[axis];

        must(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, size, NULL));
        must(H5Sget_select_bounds(space, made->slab_first[made->slabs],
                                  made->slab_last[made->slabs]));
        made->slabs++;

        start[axis] = below(made->shape[axis] - size[axis] + 1);
        must(H5Sselect_hyperslab(source, H5S_SELECT_SET, start, NULL, size, NULL));
        must(H5Pset_virtual(own_creation, space, ".", made->name, source));
        must(H5Pset_virtual(other_creation, space, FILE_NAME, made->name, source));
    }
    must(H5Sclose(source));
}

static void make_twins(hid_t file, hid_t other_file, struct made *made)
{
    hid_t source = must(H5Dopen2(file, made->name, H5P_DEFAULT));
    hid_t type = must(H5Dget_type(source));
    hid_t space = must(H5Screate_simple(made->rank, made->shape, NULL));
    hid_t creations[] = {must(H5Pcreate(H5P_DATASET_CREATE)), must(H5Pcreate(H5P_DATASET_CREATE))};
    uint8_t *fill = some_bytes(MOST_ELEMENT_BYTES);

    map_slabs(space, creations[0], creations[1], made);
    for (int i = 0; i < 2; i++) {
        must(H5Pset_fill_value(creations[i], type, fill));
        must(H5Dclose(must(H5Dcreate2(i ? other_file : file, made->twin_name, type, space,
                                      H5P_DEFAULT, creations[i], H5P_DEFAULT))));
        must(H5Pclose(creations[i]));
    }

    free(fill);
    must(H5Sclose(space));
    must(H5Tclose(type));
    must(H5Dclose(source));
}

static void make_files(struct made made[static DATASETS])
{
    hid_t creation = must(H5Pcreate(H5P_FILE_CREATE));
    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    bool is_new_format = one_in(2);
    if (one_in(2))
        must(H5Pset_userblock(creation, (hsize_t)512 << below(4)));
    if (is_new_format)
        must(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));

    hid_t file = must(H5Fcreate(FILE_NAME, H5F_ACC_TRUNC, creation, access));
    hid_t other_file = must(H5Fcreate(TWINS_FILE_NAME, H5F_ACC_TRUNC, creation, access));
    for (unsigned i = 0; i < DATASETS; i++) {
        made[i] = (struct made){0};
        (void)snprintf(made[i].twin_name, sizeof made[i].twin_name, "v%u", i);
        (void)snprintf(made[i].name, sizeof made[i].name, "d%u", i);
        make_dataset(file, is_new_format, &made[i]);
        if (!made[i].may_skip_holes && one_in(2))
            make_twins(file, other_file, &made[i]);
    }

    must(H5Fclose(other_file));
    must(H5Fclose(file));
    must(H5Pclose(access));
    must(H5Pclose(creation));
}

#endif

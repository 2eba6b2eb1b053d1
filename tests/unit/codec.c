/* Our filters and value sums, against plain loops and against what HDF5 itself stores. */
#include "unit.h"

#include "base/error.h"
#include "chunkio/stored.h"
#include "codec/coder.h"
#include "codec/library.h"
#include "codec/transpose.h"
#include "codec/value_sum.h"
#include "dataset/create.h"

#include <string.h>

#define MOST_BYTES 4096
#define MOST_ELEMENT_BYTES 17
#define ROWS 9
#define COLUMNS 80 /* a box is summed in one way if it is narrow, and in another if not */

int uncompress(uint8_t *to, unsigned long *room, const uint8_t *from, unsigned long bytes);

#define ZLIB_FUNCTIONS(X) X(uncompress)
CODEC_LIBRARY(zlib, "libz.so.1", ZLIB_FUNCTIONS)

static void fill_with_noise(uint8_t *bytes, size_t size, uint64_t seed)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)mix64(seed * MOST_BYTES + i);
}

static void shuffling_bits_equals_a_plain_loop(void **state)
{
    static uint8_t plain[16 * MOST_BYTES], shuffled[sizeof plain], restored[sizeof plain],
        spare[sizeof plain];
    fill_with_noise(plain, sizeof plain, 1);

    for (size_t width = 1; width <= 9; width++) {
        for (size_t count = 8; count * width <= sizeof plain; count += 8 + count / 16 * 8) {
            size_t size = count * width;
            shuffle_bits(shuffled, (struct span){plain, size}, width, spare);
            unshuffle_bits(restored, (struct span){shuffled, size}, width, spare);

            size_t wrong = 0;
            for (size_t bit = 0; bit < 8 * size; bit++) {
                size_t moved = bit % (8 * width) * count + bit / (8 * width);
                wrong += (plain[bit / 8] >> bit % 8 & 1) != (shuffled[moved / 8] >> moved % 8 & 1);
            }
            assert_int_equal(wrong, 0);
            assert_memory_equal(restored, plain, size);
        }
    }
}

static void shuffling_equals_a_plain_loop(void **state)
{
    uint8_t plain[MOST_BYTES], shuffled[MOST_BYTES], restored[MOST_BYTES];
    fill_with_noise(plain, sizeof plain, 1);

    for (size_t width = 1; width <= MOST_ELEMENT_BYTES; width++) {
        for (size_t size = 1; size < MOST_BYTES; size += 1 + size / 8) {
            size_t count = size / width;
            shuffle_bytes(shuffled, (struct span){plain, size}, width);
            unshuffle_bytes(restored, (struct span){shuffled, size}, width);

            for (size_t i = 0; i < count * width; i++)
                assert_int_equal(shuffled[i % width * count + i / width], plain[i]);
            assert_memory_equal(restored, plain, size);
        }
    }
}

/* Gives the size of what HDF5 stores for one chunk of bytes. */
static size_t stored_by_hdf5(const struct filters *filters, struct span plain, uint8_t *stored)
{
    ARENA_SCOPE;
    hsize_t size = plain.size;
    struct layout layout = {.shape = {1, {size}}, .chunk = {1, {size}}, .element_bytes = 1};
    H5_AUTO hid_t file = create_memory_file();
    H5_AUTO hid_t space = H5Screate_simple(1, &size, NULL);
    H5_AUTO hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    assert_true(H5Pset_chunk(creation, 1, &size) >= 0);
    assert_int_equal(create_set_filters(creation, filters, &layout), 0);

    H5_AUTO hid_t id = H5Dcreate_anon(file, H5T_NATIVE_UINT8, space, creation, H5P_DEFAULT);
    assert_true(H5Dwrite(id, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, plain.bytes) >= 0);
    assert_true(H5Dflush(id) >= 0);

    struct buffer buffer = {0};
    uint32_t skipped;
    assert_int_equal(stored_fetch(&linked_hdf5, id, &layout, (uint64_t[]){0}, &buffer, &skipped),
                     0);

    size_t stored_size = buffer.size;
    memcpy(stored, buffer.bytes, stored_size);
    buffer_free(&buffer);
    return stored_size;
}

static void checksums_equal_hdf5s(void **state)
{
    struct filter checksum = filter_with_defaults(FILTER_FLETCHER32);
    struct filters filters = {.items = &checksum, .count = 1};
    struct coder coder = {0};
    uint8_t plain[MOST_BYTES], stored[2 * MOST_BYTES];

    /* All zeros and all ones are the two forms that a sum of 0 takes. */
    for (size_t size = 1; size < MOST_BYTES; size += 1 + size / 4) {
        for (unsigned kind = 0; kind < 3; kind++) {
            fill_with_noise(plain, size, size);
            if (kind > 0)
                memset(plain, kind == 1 ? 0 : UINT8_MAX, size);

            struct span data = {plain, size};
            size_t stored_size = stored_by_hdf5(&filters, data, stored);
            assert_int_equal(coder_encode(&coder, &filters, &data, &(uint32_t){0}), 0);
            assert_int_equal(data.size, stored_size);
            assert_memory_equal(data.bytes, stored, stored_size);
        }
    }
    coder_free(&coder);
}

static void a_chunk_that_is_cut_or_of_another_size_is_an_error(void **state)
{
    static const int ids[] = {FILTER_GZIP, FILTER_ZSTD, FILTER_FLETCHER32};
    uint8_t plain[MOST_BYTES], stored[2 * MOST_BYTES];
    struct coder coder = {0};
    fill_with_noise(plain, sizeof plain, 2);

    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        struct filter filter = filter_with_defaults(ids[i]);
        struct filters filters = {.items = &filter, .count = 1};
        struct span data = {plain, sizeof plain};
        assert_int_equal(coder_encode(&coder, &filters, &data, &(uint32_t){0}), 0);

        size_t size = data.size;
        data = (struct span){memcpy(stored, data.bytes, size), size};
        assert_int_equal(coder_decode(&coder, &filters, 0, sizeof plain, sizeof plain, &data), 0);
        assert_memory_equal(data.bytes, plain, sizeof plain);

        for (size_t cut = 0; cut < size; cut += 1 + cut / 2) {
            data = (struct span){stored, cut};
            assert_int_equal(coder_decode(&coder, &filters, 0, sizeof plain, sizeof plain, &data),
                             -1);
            error_clear();
        }

        data = (struct span){stored, size};
        assert_int_equal(
            coder_decode(&coder, &filters, 0, sizeof plain + 1, sizeof plain + 1, &data), -1);
        error_clear();
    }
    coder_free(&coder);
}

/* In two boxes, which meet at that column. */
static uint64_t sum_in_two(const uint32_t *values, uint64_t column)
{
    ARENA_SCOPE;
    const struct shape shape = {2, {ROWS, COLUMNS}};
    struct strides strides = strides_of(&shape, sizeof *values);
    struct value_summer summer;
    assert_int_equal(value_summer_make(&summer, &shape, sizeof *values, NULL, arena_current()), 0);

    struct box left = {{0, 0}, {2, {ROWS, column}}};
    struct box right = {{0, column}, {2, {ROWS, COLUMNS - column}}};
    return value_sum(&summer, &left, (const uint8_t *)values, &strides) +
           value_sum(&summer, &right, (const uint8_t *)&values[column], &strides);
}

static void what_a_coder_did_before_changes_no_byte(void **state)
{
    static const unsigned level = 1;
    static const struct filter filters[] = {{FILTER_GZIP, true, 1, &level},
                                            {FILTER_LZF, true, 0, NULL}};
    static uint8_t plain[32 * MOST_BYTES];
    for (size_t i = 0; i < sizeof plain; i++)
        plain[i] = (uint8_t)(mix64(i / 3) % (1 + i / MOST_BYTES));

    for (uint64_t seed = 0; seed < 64; seed++) {
        const struct filters one = {&filters[seed % COUNT_OF(filters)], 1};
        struct coder fresh = {.effort = EFFORT_LEAST}, used = fresh;
        struct span first = {plain, sizeof plain}, second = first;
        uint32_t skipped;

        uint8_t *scratch = buffer_renew(&used.scratch, MIB / 4);
        assert_non_null(scratch);
        for (size_t i = 0; i < MIB / 4; i++)
            scratch[i] = i % 2 ? 0 : (uint8_t)(mix64(seed * MIB + i) % 3);

        assert_int_equal(coder_encode(&fresh, &one, &first, &skipped), 0);
        assert_int_equal(coder_encode(&used, &one, &second, &skipped), 0);
        assert_int_equal(first.size, second.size);
        assert_memory_equal(first.bytes, second.bytes, first.size);
        coder_free(&fresh);
        coder_free(&used);
    }
}

static void a_sum_ignores_the_cuts_but_not_values_or_their_places(void **state)
{
    uint32_t values[ROWS * COLUMNS];
    fill_with_noise((uint8_t *)values, sizeof values, 3);
    uint64_t sum = sum_in_two(values, 1);

    for (uint64_t column = 2; column < COLUMNS; column++)
        assert_int_equal(sum_in_two(values, column), sum);

    for (size_t i = 1; i < COUNT_OF(values); i++) {
        uint32_t changed[ROWS * COLUMNS];
        memcpy(changed, values, sizeof values);
        changed[i] ^= 1U << 31;
        assert_int_not_equal(sum_in_two(changed, 1), sum);

        changed[i] = values[0];
        changed[0] = values[i];
        assert_int_not_equal(sum_in_two(changed, 1), sum);
    }
}

/* Runs of any length, over bytes whose counts fall so steeply that codes must be shortened. */
static void fill_with_runs(uint8_t *bytes, size_t size, uint64_t seed)
{
    uint64_t longest = 1ULL << mix64(seed) % 18;

    for (size_t at = 0; at < size;) {
        uint64_t random = mix64(seed * MIB + at);
        size_t run = min_u64(size - at, random % 7 ? 1 : 1 + (random >> 32) % longest);
        int steep = __builtin_ctzll(mix64(random) | 1ULL << 40);

        memset(bytes + at, seed % 3 ? steep : (int)(random >> 8), run);
        at += run;
    }
}

static void zlib_reads_what_the_encoder_of_runs_writes(void **state)
{
    static uint8_t plain[200 * KIB], read[sizeof plain];
    struct coder coder = {.effort = EFFORT_RUNS};

    for (uint64_t seed = 0; seed < 400; seed++) {
        const unsigned level = 1, width = 1 + (unsigned)(seed % 5);
        const struct filter items[] = {{FILTER_SHUFFLE, true, 1, &width},
                                       {FILTER_GZIP, true, 1, &level}};
        const struct filters filters = {items, COUNT_OF(items)};
        size_t size = seed < 300 ? seed : mix64(seed) % sizeof plain;
        fill_with_runs(plain, size, seed);

        uint32_t skipped;
        struct span shuffled = {plain, size};
        assert_int_equal(coder_encode(&coder, &(struct filters){items, 1}, &shuffled, &skipped), 0);
        static uint8_t expected[sizeof plain];
        memcpy(expected, shuffled.bytes, size);

        struct span stored = {plain, size};
        unsigned long read_bytes = sizeof read;
        assert_int_equal(coder_encode(&coder, &filters, &stored, &skipped), 0);
        assert_true(has_zlib());
        assert_int_equal(loaded_uncompress(read, &read_bytes, stored.bytes, stored.size), 0);
        assert_int_equal(read_bytes, size);
        assert_memory_equal(read, expected, size);
        assert_true(stored.size <= size + size / 100 + 16);
    }
    coder_free(&coder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shuffling_equals_a_plain_loop),
        cmocka_unit_test(shuffling_bits_equals_a_plain_loop),
        cmocka_unit_test(zlib_reads_what_the_encoder_of_runs_writes),
        cmocka_unit_test(checksums_equal_hdf5s),
        cmocka_unit_test(a_chunk_that_is_cut_or_of_another_size_is_an_error),
        cmocka_unit_test(what_a_coder_did_before_changes_no_byte),
        cmocka_unit_test(a_sum_ignores_the_cuts_but_not_values_or_their_places),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

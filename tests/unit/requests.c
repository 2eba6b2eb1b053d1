/* Holds the modelled reads of each kind of chunk index to those that HDF5 makes. */
#include "unit.h"

#include "hdf5/h5.h"
#include "model/index_blocks.h"
#include "space/request_counts.h"
#include "space/requests.h"

#include <stdlib.h>
#include <unistd.h>

#define TOLERANCE 0.1
#define COLUMNS 4
#define MOST_ROWS 5000

static void write_file(const struct dataset *dataset)
{
    static const uint8_t values[MOST_ROWS * COLUMNS];
    hsize_t most[] = {dataset->max_shape.dim[0], dataset->max_shape.dim[1]};

    H5_AUTO hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (dataset->index != INDEX_BTREE1)
        assert_int_equal(h5_use_format_110(access), 0);

    H5_AUTO hid_t file = H5Fcreate(dataset->file, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5_AUTO hid_t space = H5Screate_simple(2, h5_dims(&dataset->layout.shape).dim, most);
    H5_AUTO hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    assert_true(H5Pset_chunk(creation, 2, h5_dims(&dataset->layout.chunk).dim) >= 0);

    H5_AUTO hid_t id =
        H5Dcreate2(file, dataset->name, H5T_STD_U8LE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    assert_true(H5Dwrite(id, H5T_STD_U8LE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
}

static void check_lookups(const struct dataset *dataset, uint64_t stride)
{
    static uint64_t chunks[MOST_ROWS * COLUMNS];
    size_t count = 0;
    for (uint64_t number = 0; number < layout_chunks(&dataset->layout); number += stride)
        chunks[count++] = number;

    struct request_count opening, real, modelled;
    assert_int_equal(requests_to_find(dataset, (struct chunk_list){chunks, count}, &opening, &real),
                     0);
    assert_int_equal(index_blocks_read(dataset, (struct chunk_list){chunks, count}, &modelled), 0);

    assert_true(real.requests > 0);
    assert_near(modelled.requests, real.requests, fmax(1, TOLERANCE * real.requests));
}

static void check_index(enum chunk_index index, unsigned unlimited_axes)
{
    static const uint64_t row_counts[] = {3, 40, 700, MOST_ROWS};
    static const uint64_t strides[] = {1, 97, 1500, 100000};

    char path[] = "requests-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);

    for (size_t i = 0; i < COUNT_OF(row_counts); i++) {
        struct dataset dataset = dataset_plain();
        dataset.file = path;
        dataset.name = "x";
        dataset.layout.shape = (struct shape){.rank = 2, .dim = {row_counts[i], COLUMNS}};
        dataset_set_chunk(&dataset, &(struct shape){.rank = 2, .dim = {1, 1}});
        dataset_set_unlimited(&dataset, unlimited_axes);
        dataset.index = index;

        write_file(&dataset);
        for (size_t n = 0; n < COUNT_OF(strides); n++)
            check_lookups(&dataset, strides[n]);
    }
    assert_int_equal(unlink(path), 0);
}

static void version_1_btrees_agree(void **state)
{
    check_index(INDEX_BTREE1, 0);
}

static void fixed_arrays_agree(void **state)
{
    check_index(INDEX_FIXED_ARRAY, 0);
}

static void extensible_arrays_agree(void **state)
{
    check_index(INDEX_EXTENSIBLE_ARRAY, 1);
}

static void version_2_btrees_agree(void **state)
{
    check_index(INDEX_BTREE2, 2);
}

static void a_page_buffer_drops_the_least_recently_used(void **state)
{
    static const uint64_t pages[] = {1, 2, 1, 3, 1, 2, 3};
    static const bool misses[] = {true, true, false, true, false, true, true};
    struct page_buffer buffer = {0};

    for (size_t i = 0; i < COUNT_OF(pages); i++)
        assert_int_equal(page_buffer_misses(&buffer, 2, pages[i]), misses[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_btrees_agree),
        cmocka_unit_test(fixed_arrays_agree),
        cmocka_unit_test(extensible_arrays_agree),
        cmocka_unit_test(version_2_btrees_agree),
        cmocka_unit_test(a_page_buffer_drops_the_least_recently_used),
    };

    return h5_start(NULL) ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
}

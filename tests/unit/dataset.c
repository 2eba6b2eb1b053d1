/* The inspector, against what each dataset was created with; and a description's other forms. */
#include "unit.h"

#include "codec/codec.h"
#include "dataset/create.h"
#include "dataset/dataset.h"
#include "dataset/inspect.h"
#include "hdf5/h5.h"

#include <string.h>

#define OK(call) assert_true((call) >= 0)
#define PLUGIN_ID 499 /* from the range for testing, so that no plugin has it */
#define HEAP_REFERENCE_BYTES 16

static hid_t file;

static int open_file(void **state)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);

    if (h5_start(NULL) || H5Pset_fapl_core(access, MIB, false) < 0 || h5_use_format_110(access))
        return -1;
    file = H5Fcreate("/dev/null/in-memory", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    return file < 0 ? -1 : h5_close(&access);
}

static int close_file(void **state)
{
    arena_free(arena_current());
    return h5_close(&file);
}

static struct dataset create_and_inspect(hid_t type, hid_t space, hid_t creation, unsigned parts)
{
    H5_AUTO hid_t id = H5Dcreate_anon(file, type, space, creation, H5P_DEFAULT);
    struct dataset dataset = {.name = "kept"};

    OK(id);
    assert_int_equal(inspect_dataset(&linked_hdf5, id, parts, arena_current(), &dataset), 0);
    assert_string_equal(dataset.name, "kept");
    return dataset;
}

static const unsigned plugin_parameters[] = {7, 0, 123456, 9, 1};
static const int16_t fill_value = -999;

static struct dataset elaborate_dataset(void)
{
    H5_AUTO hid_t space = H5Screate_simple(2, (hsize_t[]){10, 20}, (hsize_t[]){H5S_UNLIMITED, 30});
    H5_AUTO hid_t creation = H5Pcreate(H5P_DATASET_CREATE);

    OK(H5Pset_chunk(creation, 2, (hsize_t[]){4, 5}));
    OK(H5Pset_deflate(creation, 7));
    OK(H5Pset_filter(creation, PLUGIN_ID, H5Z_FLAG_OPTIONAL, COUNT_OF(plugin_parameters),
                     plugin_parameters));
    OK(H5Pset_fletcher32(creation));
    OK(H5Pset_fill_value(creation, H5T_NATIVE_INT16, &fill_value));
    return create_and_inspect(H5T_NATIVE_INT16, space, creation, INSPECT_ALL);
}

static void assert_is_elaborate(const struct dataset *dataset)
{
    assert_int_equal(dataset->storage, STORAGE_CHUNKED);
    assert_int_equal(dataset->index, INDEX_EXTENSIBLE_ARRAY);
    assert_string_equal(label_shape(&dataset->layout.shape, "x").text, "10x20");
    assert_string_equal(label_shape(&dataset->layout.chunk, "x").text, "4x5");
    assert_true(dataset_is_unlimited(dataset, 0));
    assert_int_equal(dataset->max_shape.dim[1], 30);
    assert_string_equal(datatype_name(&dataset->type).text, "i16");

    const struct filter *filters = dataset->filters.items;
    assert_string_equal(filters_text(&dataset->filters), "gzip:7+499+fletcher32");
    assert_int_equal(filters[1].parameter_count, COUNT_OF(plugin_parameters));
    assert_memory_equal(filters[1].parameters, plugin_parameters, sizeof plugin_parameters);
    assert_true(filters[1].optional);
    assert_false(filters[2].optional);

    assert_int_equal(dataset->fill.kind, FILL_USER_DEFINED);
    assert_int_equal(dataset->fill.allocation, ALLOCATE_INCREMENTALLY);
    assert_memory_equal(dataset->fill.value, &fill_value, sizeof fill_value);
    assert_true(dataset->layout.fills);
}

static void it_has_filters_maximum_shape_and_fill(void **state)
{
    struct dataset dataset = elaborate_dataset();

    assert_is_elaborate(&dataset);
}

static void a_packed_description_comes_back_whole_or_not_at_all(void **state)
{
    struct dataset dataset = elaborate_dataset();
    struct packer sizer = {0};
    dataset_pack(&sizer, &dataset);

    struct packer packer = {.bytes = arena_new(arena_current(), sizer.size, 1)};
    dataset_pack(&packer, &dataset);
    assert_int_equal(packer.size, sizer.size);

    struct dataset copy;
    struct cursor whole = {.at = packer.bytes, .end = packer.bytes + packer.size};
    assert_int_equal(dataset_unpack(&whole, arena_current(), &copy), 0);
    assert_is_elaborate(&copy);
    assert_int_equal(dataset_signature(&copy), dataset_signature(&dataset));
    assert_ptr_not_equal(copy.filters.items[1].parameters, dataset.filters.items[1].parameters);

    for (size_t size = 0; size < packer.size; size++) {
        struct cursor cut = {.at = packer.bytes, .end = packer.bytes + size};
        assert_int_equal(dataset_unpack(&cut, arena_current(), &copy), -1);
        error_clear();
    }
}

static void assert_list_tells_the_same(hid_t type, hid_t creation)
{
    H5_AUTO hid_t space = H5Screate_simple(1, (hsize_t[]){100}, NULL);
    H5_AUTO hid_t id = H5Dcreate_anon(file, type, space, creation, H5P_DEFAULT);
    struct dataset asked = {0}, told = {0};

    OK(id);
    assert_int_equal(inspect_dataset(&linked_hdf5, id, 0, arena_current(), &asked), 0);
    assert_int_equal(inspect_new_dataset(&linked_hdf5, id, creation, 0, arena_current(), &told), 0);

    assert_int_equal(dataset_signature(&told), dataset_signature(&asked));
    assert_int_equal(told.fill.allocation, asked.fill.allocation);
    assert_int_equal(told.fill.kind, asked.fill.kind);
    assert_int_equal(told.layout.fills, asked.layout.fills);
    assert_true(H5Iis_valid(creation) > 0);
}

static void the_creators_list_tells_what_the_datasets_own_does(void **state)
{
    H5_AUTO hid_t sequence = H5Tvlen_create(H5T_NATIVE_INT16);
    H5_AUTO hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    assert_list_tells_the_same(sequence, creation);

    for (int allocation = H5D_ALLOC_TIME_DEFAULT; allocation <= H5D_ALLOC_TIME_INCR; allocation++) {
        for (int time = H5D_FILL_TIME_ALLOC; time <= H5D_FILL_TIME_IFSET; time++) {
            OK(H5Pset_alloc_time(creation, (H5D_alloc_time_t)allocation));
            OK(H5Pset_fill_time(creation, (H5D_fill_time_t)time));
            assert_list_tells_the_same(H5T_NATIVE_INT16, creation);
        }
    }

    OK(H5Pset_fill_value(creation, H5T_NATIVE_INT16, &fill_value));
    assert_list_tells_the_same(H5T_NATIVE_INT16, creation);

    OK(H5Pset_external(creation, "/dev/null/never-written", 0, H5F_UNLIMITED));
    assert_list_tells_the_same(H5T_NATIVE_INT16, creation);

    /* HDF5 gives shuffle its parameter. */
    H5_AUTO hid_t chunked = H5Pcreate(H5P_DATASET_CREATE);
    OK(H5Pset_chunk(chunked, 1, (hsize_t[]){10}));
    OK(H5Pset_shuffle(chunked));
    assert_list_tells_the_same(H5T_NATIVE_INT16, chunked);
}

static void variable_length_parts_have_their_stored_size(void **state)
{
    H5_AUTO hid_t string = H5Tcopy(H5T_C_S1);
    OK(H5Tset_size(string, H5T_VARIABLE));
    H5_AUTO hid_t three_strings = H5Tarray_create2(string, 1, (hsize_t[]){3});
    H5_AUTO hid_t record = H5Tcreate(H5T_COMPOUND, sizeof(double) + 3 * sizeof(char *));
    OK(H5Tinsert(record, "number", 0, H5T_NATIVE_DOUBLE));
    OK(H5Tinsert(record, "names", sizeof(double), three_strings));

    H5_AUTO hid_t space = H5Screate_simple(1, (hsize_t[]){100}, NULL);
    H5_AUTO hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    OK(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    H5_AUTO hid_t id = H5Dcreate_anon(file, record, space, creation, H5P_DEFAULT);
    struct dataset dataset = {0};
    assert_int_equal(inspect_dataset(&linked_hdf5, id, INSPECT_ALL, arena_current(), &dataset), 0);

    assert_string_equal(datatype_name(&dataset.type).text, "compound");
    assert_true(dataset.type.variable_length);
    assert_int_equal(dataset.layout.element_bytes,
                     sizeof(double) + (size_t)3 * HEAP_REFERENCE_BYTES);
    assert_int_equal(layout_bytes(&dataset.layout), H5Dget_storage_size(id));
}

static void layouts_without_chunks_are_told_apart(void **state)
{
    H5_AUTO hid_t scalar = H5Screate(H5S_SCALAR);
    H5_AUTO hid_t null = H5Screate(H5S_NULL);
    H5_AUTO hid_t row = H5Screate_simple(1, (hsize_t[]){8}, NULL);
    H5_AUTO hid_t compact = H5Pcreate(H5P_DATASET_CREATE);
    H5_AUTO hid_t external = H5Pcreate(H5P_DATASET_CREATE);
    OK(H5Pset_layout(compact, H5D_COMPACT));
    OK(H5Pset_external(external, "never-written", 0, H5F_UNLIMITED));

    const unsigned choices[] = {0, INSPECT_ALL};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        struct dataset one = create_and_inspect(H5T_IEEE_F64BE, scalar, compact, choices[i]);
        assert_int_equal(one.storage, STORAGE_COMPACT);
        assert_int_equal(dataset_elements(&one), 1);
        assert_string_equal(datatype_name(&one.type).text, ">f64");

        struct dataset none = create_and_inspect(H5T_STD_U8BE, null, H5P_DEFAULT, choices[i]);
        assert_int_equal(none.storage, STORAGE_CONTIGUOUS);
        assert_int_equal(dataset_elements(&none), 0);
        assert_string_equal(datatype_name(&none.type).text, "u8");

        struct dataset outside = create_and_inspect(H5T_STD_I32LE, row, external, choices[i]);
        assert_int_equal(outside.storage, STORAGE_EXTERNAL);
    }
}

/* The table gives what HDF5's own setters would have stored. */
static void built_in_codecs_match_hdf5s_setters(void **state)
{
    H5_AUTO hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    OK(H5Pset_deflate(creation, 4));
    OK(H5Pset_shuffle(creation));
    OK(H5Pset_fletcher32(creation));
    if (H5Zfilter_avail(H5Z_FILTER_SZIP) > 0)
        OK(H5Pset_szip(creation, H5_SZIP_NN_OPTION_MASK, 8));

    for (unsigned i = 0; (int)i < H5Pget_nfilters(creation); i++) {
        unsigned parameters[MAX_CODEC_PARAMETERS];
        size_t count = COUNT_OF(parameters);
        unsigned flags;
        int id = H5Pget_filter2(creation, i, &flags, &count, parameters, 0, NULL, NULL);

        struct filter ours = filter_with_defaults(id);
        assert_int_equal(ours.optional, flags == H5Z_FLAG_OPTIONAL);
        assert_int_equal(ours.parameter_count, count);
        assert_memory_equal(ours.parameters, parameters, count * sizeof *parameters);
    }
}

static void names_read_back_as_they_are_written(void **state)
{
    static const char *const codec_names[] = {"gzip",  "shuffle",   "szip", "fletcher32",
                                              "zstd",  "lz4",       "lzf",  "bzip2",
                                              "blosc", "bitshuffle"};
    for (size_t i = 0; i < COUNT_OF(codec_names); i++) {
        struct filter filter = filter_with_defaults(codec_find(codec_names[i])->id);
        struct filters again;
        assert_int_equal(filters_from_text(filter_name(&filter).text, arena_current(), &again), 0);
        assert_int_equal(again.count, 1);
        assert_int_equal(again.items->id, filter.id);
        assert_int_equal(strncmp(filter_name(&filter).text, codec_names[i], strlen(codec_names[i])),
                         0);
    }

    static const char *const pipelines[] = {
        "none",         "shuffle+gzip:9",  "scaleoffset+nbit+65000",
        "blosc:zstd:7", "bitshuffle:zstd", "zstd:-2"};
    for (size_t i = 0; i < COUNT_OF(pipelines); i++) {
        struct filters filters;
        assert_int_equal(filters_from_text(pipelines[i], arena_current(), &filters), 0);
        assert_string_equal(filters_text(&filters), pipelines[i]);
    }

    static const char *const types[] = {"u16", ">i16", "f16", "enum", "string"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct datatype type = datatype_from_name(types[i], 2);
        assert_string_equal(datatype_name(&type).text, types[i]);
    }
}

static void a_made_up_dataset_is_created_as_described(void **state)
{
    struct dataset real = elaborate_dataset();
    struct dataset made;
    real.filters.count = 1; /* the plugin is not installed */
    real.type.big_endian = true;
    assert_int_equal(dataset_imitate(&real, arena_current(), &made), 0);
    dataset_set_unlimited(&made, 2);
    made.layout.fills = false;

    H5_AUTO hid_t id = create_dataset(&made, file, "made", NULL);
    struct dataset found = {0};
    assert_int_equal(inspect_dataset(&linked_hdf5, id, INSPECT_ALL, arena_current(), &found), 0);
    assert_string_equal(datatype_name(&found.type).text, "i16");
    assert_string_equal(filters_text(&found.filters), "gzip:7");
    assert_true(shape_equal(&found.layout.chunk, &real.layout.chunk));
    assert_int_equal(found.index, INDEX_BTREE2);
    assert_int_equal(found.fill.time, FILL_NEVER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_has_filters_maximum_shape_and_fill),
        cmocka_unit_test(a_packed_description_comes_back_whole_or_not_at_all),
        cmocka_unit_test(the_creators_list_tells_what_the_datasets_own_does),
        cmocka_unit_test(variable_length_parts_have_their_stored_size),
        cmocka_unit_test(layouts_without_chunks_are_told_apart),
        cmocka_unit_test(built_in_codecs_match_hdf5s_setters),
        cmocka_unit_test(names_read_back_as_they_are_written),
        cmocka_unit_test(a_made_up_dataset_is_created_as_described),
    };

    return cmocka_run_group_tests(tests, open_file, close_file);
}

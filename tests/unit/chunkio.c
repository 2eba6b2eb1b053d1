/* The chunk engine against H5Dread, on random datasets and selections. */
#include "unit.h"

#include "chunkio/chunk_workers.h"
#include "chunkio/pool.h"
#include "chunkio/selection_read.h"
#include "dataset/create.h"
#include "dataset/input.h"
#include "dataset/inspect.h"
#include "rewrite/store.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define DATASETS 40
#define SELECTIONS 24
#define MOST_AXES 4
#define THREADS 3
#define PATH "chunkio.h5"

static uint64_t draws;

static uint64_t below(uint64_t count)
{
    return mix64(draws++) % count;
}

static void select_slab(hid_t space, const struct shape *shape, H5S_seloper_t how, bool has_gaps)
{
    hsize_t start[MOST_AXES], stride[MOST_AXES], count[MOST_AXES], block[MOST_AXES];

    for (unsigned i = 0; i < shape->rank; i++) {
        start[i] = below(2) ? 0 : below(shape->dim[i]);
        uint64_t left = shape->dim[i] - start[i];
        block[i] = below(2) ? left : 1 + below(left);
        if (has_gaps && below(3))
            block[i] = 1 + below(min_u64(left, 3));
        stride[i] = block[i] + below(6);
        count[i] = has_gaps ? 1 + (left - block[i]) / stride[i] : 1;
    }
    assert_true(H5Sselect_hyperslab(space, how, start, stride, count, block) >= 0);
}

static void select_points(hid_t space, const struct shape *shape)
{
    hsize_t points[50 * MOST_AXES];
    size_t count = 1 + below(50);

    for (size_t i = 0; i < count * shape->rank; i++)
        points[i] = below(shape->dim[i % shape->rank]);
    assert_true(H5Sselect_elements(space, H5S_SELECT_SET, count, points) >= 0);
}

/* A box, strides, a union or points, in turn. */
static void select_any(hid_t space, const struct shape *shape, unsigned turn)
{
    if (turn % 4 == 3) {
        select_points(space, shape);
        return;
    }

    select_slab(space, shape, H5S_SELECT_SET, turn % 4 == 1);
    for (uint64_t more = turn % 4 == 2 ? 1 + below(3) : 0; more > 0; more--)
        select_slab(space, shape, H5S_SELECT_OR, false);
}

/* Gives the list for the caller to free. */
static uint64_t *read_selection(hid_t space, unsigned rank, struct selection *selection)
{
    uint64_t elements = (uint64_t)H5Sget_select_npoints(space);
    bool is_listed = H5Sget_select_type(space) == H5S_SEL_POINTS, is_offset;
    assert_true(selection_read_bounds(&linked_hdf5, space, rank, selection));

    if (!is_listed && H5Sis_regular_hyperslab(space) > 0) {
        assert_true(selection_read_regular(&linked_hdf5, space, selection, &is_offset));
        return NULL;
    }
    return selection_read_list(&linked_hdf5, space, is_listed ? SELECT_POINTS : SELECT_BLOCKS,
                               elements, UINT64_MAX, selection, &is_offset);
}

/* Every other one has holes. */
static void write_dataset(unsigned number)
{
    const struct filter filters[] = {filter_with_defaults(FILTER_SHUFFLE),
                                     filter_with_defaults(FILTER_GZIP)};
    struct dataset dataset = dataset_plain();
    struct layout *layout = &dataset.layout;

    layout->shape.rank = layout->chunk.rank = 1 + (unsigned)below(MOST_AXES);
    for (unsigned i = 0; i < layout->shape.rank; i++) {
        layout->shape.dim[i] = 4 + below(layout->shape.rank < 3 ? 60 : 9);
        layout->chunk.dim[i] = 1 + below(layout->shape.dim[i] / 2);
    }
    layout->element_bytes = 1 + below(9);
    layout->fills = true;
    layout->raw_edges = number % 5 == 4;
    dataset.type = (struct datatype){.type_class = TYPE_UNKNOWN, .bytes = layout->element_bytes};
    dataset_set_filters(&dataset, &(struct filters){filters, number % 3 ? COUNT_OF(filters) : 0});

    uint8_t *values = arena_new(arena_current(), layout_bytes(layout), 1);
    for (size_t i = 0; i < layout_bytes(layout); i++)
        values[i] = (uint8_t)(1 + below(200));

    H5_AUTO hid_t file = H5Fcreate(PATH, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    H5_AUTO hid_t id = create_dataset(&dataset, file, "x", NULL);
    H5_AUTO hid_t type = H5Dget_type(id);
    H5_AUTO hid_t space = H5Dget_space(id);
    if (number % 2)
        select_slab(space, &layout->shape, H5S_SELECT_SET, false);
    assert_true(H5Dwrite(id, type, space, space, H5P_DEFAULT, values) >= 0);
}

static void compare_read(struct chunk_workers *workers, const struct store *store, unsigned turn)
{
    ARENA_SCOPE;
    const struct layout *layout = &store->grid.layout;
    H5_AUTO hid_t space = H5Dget_space(store->id);
    select_any(space, &layout->shape, turn);

    struct selection selection;
    uint64_t *list = read_selection(space, layout->shape.rank, &selection);
    assert_int_equal(selection.elements, H5Sget_select_npoints(space));

    size_t bytes = selection.elements * layout->element_bytes;
    uint8_t *ours = memset(arena_new(arena_current(), bytes, 1), UINT8_MAX, bytes);
    uint8_t *theirs = arena_new(arena_current(), bytes, 1);
    H5_AUTO hid_t packed = h5_space(&(struct shape){1, {selection.elements}});
    assert_true(H5Dread(store->id, store->type, packed, space, H5P_DEFAULT, theirs) >= 0);

    assert_int_equal(chunk_workers_read(workers, store, &selection, ours), 0);
    assert_memory_equal(ours, theirs, bytes);
    free(list);
}

/* Gives whether it had addresses. */
static bool compare_reads(unsigned selections)
{
    H5_AUTO hid_t file = input_open(PATH, NULL);
    H5_AUTO hid_t id = H5Dopen2(file, "x", H5P_DEFAULT);
    struct dataset dataset = {0};
    assert_int_equal(inspect_dataset(&linked_hdf5, id, INSPECT_ALL, arena_current(), &dataset), 0);

    AUTO(store_close) struct store store;
    AUTO(chunk_workers_free) struct chunk_workers workers;
    assert_int_equal(chunk_workers_make(&workers, THREADS, 64, NULL), 0);
    assert_int_equal(store_open(&store, &dataset, id), 0);
    assert_int_equal(store_find_chunks(&store), 0);

    for (unsigned turn = 0; turn < selections; turn++) {
        if (turn == selections / 2)
            assert_int_equal(store_find_addresses(&store, GIB), 0);
        compare_read(&workers, &store, turn);
    }
    return store.addresses;
}

static void any_selection_reads_as_hdf5_does_through_it_and_by_address(void **state)
{
    unsigned addressed = 0;
    assert_int_equal(h5_start(NULL), 0);

    for (unsigned number = 0; number < DATASETS; number++) {
        ARENA_SCOPE;
        write_dataset(number);
        addressed += compare_reads(SELECTIONS);
    }
    assert_true(addressed >= DATASETS / 3);
    assert_int_equal(remove(PATH), 0);
}

static int meet_the_others(void *barrier, const struct task *task)
{
    (void)pthread_barrier_wait(barrier);
    return 0;
}

/* It ends only if all the threads take part. */
static int run_on_all_threads(void)
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, THREADS);

    int result = job_run(&(struct job){THREADS, &barrier, .work = meet_the_others}, THREADS, NULL);
    pthread_barrier_destroy(&barrier);
    return result;
}

static void the_pool_works_on_both_sides_of_a_fork(void **state)
{
    assert_int_equal(run_on_all_threads(), 0);

    pid_t child = fork();
    if (child == 0)
        _exit(run_on_all_threads() ? 1 : 0);

    int status;
    assert_int_equal(run_on_all_threads(), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    pool_rest();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_selection_reads_as_hdf5_does_through_it_and_by_address),
        cmocka_unit_test(the_pool_works_on_both_sides_of_a_fork),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

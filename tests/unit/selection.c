/* The shape that a selection's elements have when packed together. */
#include "unit.h"

#include "chunkio/selection.h"

static void assert_packed_shape(const struct selection *selection, struct shape expected)
{
    struct shape shape = selection_shape(selection);
    assert_true(shape_equal(&shape, &expected));
    assert_true(selection_has_shape(selection, &expected));

    for (unsigned i = 0; i < expected.rank; i++) {
        struct shape longer = expected;
        longer.dim[i]++;
        assert_false(selection_has_shape(selection, &longer));
    }

    struct shape deeper = expected;
    deeper.dim[deeper.rank++] = 1;
    assert_false(selection_has_shape(selection, &deeper));
}

static void a_regular_selection_keeps_its_axes_without_the_gaps(void **state)
{
    struct selection selection = {
        .kind = SELECT_REGULAR,
        .rank = 2,
        .elements = 30,
        .axis = {{.start = 7, .stride = 10, .count = 3, .block = 2},
                 {.start = 1, .stride = 1, .count = 1, .block = 5}},
    };

    assert_packed_shape(&selection, (struct shape){.rank = 2, .dim = {6, 5}});
}

static void points_have_one_axis(void **state)
{
    const uint64_t points[] = {0, 0, 4, 1, 2, 9};
    struct selection selection = {
        .kind = SELECT_POINTS, .rank = 2, .elements = 3, .list = points, .items = 3};

    assert_packed_shape(&selection, (struct shape){.rank = 1, .dim = {3}});
}

static void a_scalar_has_one_axis(void **state)
{
    struct selection selection;
    selection_box(&selection, NULL, &(struct shape){.rank = 0});

    assert_packed_shape(&selection, (struct shape){.rank = 1, .dim = {1}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_regular_selection_keeps_its_axes_without_the_gaps),
        cmocka_unit_test(points_have_one_axis),
        cmocka_unit_test(a_scalar_has_one_axis),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

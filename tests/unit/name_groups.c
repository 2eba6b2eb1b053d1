/* Which names are alike, and what their groups are called. */
#include "base/name_groups.h"
#include "base/text.h"
#include "unit.h"

#define KEYS_UNDER_ONE_PARENT 26

static void assert_labels(const struct named_object *objects, size_t count, const char *expected)
{
    ARENA_SCOPE;
    struct name_groups groups;
    assert_int_equal(name_groups_make(&groups, objects, count), 0);

    const char *labels = "";
    for (size_t i = 0; i < groups.count; i++)
        labels = text_join(labels, " ", name_group_label(&groups, i));
    assert_string_equal(labels, expected);
    name_groups_free(&groups);
}

static void only_the_numbers_that_differ_become_stars(void **state)
{
    const struct named_object objects[] = {
        {.file = "a.h5", .name = "/step9/t2m"},  {.file = "a.h5", .name = "/step10/t2m"},
        {.file = "a.h5", .name = "/step10/rho"}, {.file = "era_1999.nc", .name = "/t2m"},
        {.file = "era_2000.nc", .name = "/t2m"},
    };

    assert_labels(objects, COUNT_OF(objects), "/step*/t2m /step10/rho era_*.nc:/t2m");
}

static void kinds_stay_apart(void **state)
{
    const struct named_object objects[] = {{.name = "/x1", .kind = 1}, {.name = "/x2", .kind = 2}};

    assert_labels(objects, COUNT_OF(objects), "/x1 /x2");
}

static void many_words_under_one_parent_are_keys(void **state)
{
    ARENA_SCOPE;
    struct named_object objects[KEYS_UNDER_ONE_PARENT] = {0};
    for (int i = 0; i < KEYS_UNDER_ONE_PARENT; i++)
        objects[i].name = text_format("/genes/%c/counts", 'a' + i);

    assert_labels(objects, COUNT_OF(objects), "/genes/*/counts");
    assert_labels(objects, 2, "/genes/a/counts /genes/b/counts");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_numbers_that_differ_become_stars),
        cmocka_unit_test(kinds_stay_apart),
        cmocka_unit_test(many_words_under_one_parent_are_keys),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

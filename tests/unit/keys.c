/* The keys of keys.def, and the columns among them. */
#include "report/document/document.h"
#include "unit.h"

#include <string.h>

/* In any letter case, since that is how --fields finds a column. */
static void names_are_unique(void **state)
{
    for (enum key key = KEY_NONE + 1; key < KEY_COUNT; key++) {
        assert_true(strlen(key_name(key)) > 0);

        for (enum key other = key + 1; other < KEY_COUNT; other++)
            assert_int_not_equal(strcasecmp(key_name(key), key_name(other)), 0);
    }
}

static void names_round_trip(void **state)
{
    for (enum key key = KEY_NONE + 1; key < KEY_COUNT; key++)
        assert_int_equal(key_find(key_name(key)), key);

    assert_string_equal(key_name(KEY_read_bytes), "read_bytes");
    assert_int_equal(key_find("read_byte"), KEY_NONE);
    assert_int_equal(key_find("Read_bytes"), KEY_NONE);
    assert_int_equal(key_find(""), KEY_NONE);
}

static void values_round_trip_through_json_text(void **state)
{
    json_auto_t *object = json_object();
    for (enum key key = KEY_NONE + 1; key < KEY_COUNT; key++)
        put_count(object, key, key);

    char *text = json_dumps(object, 0);
    json_auto_t *loaded = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    free(text);

    assert_int_equal(json_object_size(loaded), KEY_COUNT - 1);
    for (enum key key = KEY_NONE + 1; key < KEY_COUNT; key++)
        assert_near(get_real(loaded, key), key, 0);
}

static void columns_are_found_by_key_and_by_name(void **state)
{
    for (const struct column *column = columns; column->name; column++) {
        assert_string_equal(column->name, key_name(column->key));
        assert_ptr_equal(column_of(column->key), column);
        assert_ptr_equal(column_find(column->name), column);
    }

    assert_ptr_equal(column_find("READ_Bytes"), column_of(KEY_read_bytes));
    assert_null(column_of(KEY_summary));
}

static void a_rate_knows_its_interval(void **state)
{
    const struct column *ratio = column_of(KEY_ratio);

    assert_int_equal(ratio->role, ROLE_RATE);
    assert_int_equal(ratio->low, KEY_ratio_low);
    assert_int_equal(ratio->high, KEY_ratio_high);
}

static void a_list_keeps_each_key_once_in_order(void **state)
{
    ARENA_SCOPE;
    struct key_list list = {0};
    assert_null(keys_text(list.keys));

    key_list_add(&list, KEYS(KEY_name, KEY_hits));
    key_list_add(&list, KEYS(KEY_calls, KEY_name));
    assert_string_equal(keys_text(list.keys), "name,hits,calls");
    assert_false(keys_contain(list.keys, KEY_misses));

    /* Even a full one has its end. */
    for (enum key key = KEY_NONE + 1; key < KEY_COUNT; key++)
        key_list_add(&list, KEYS(key));
    assert_int_equal(list.count, KEY_COUNT - 1);
    assert_int_equal(list.keys[list.count], KEY_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_unique),
        cmocka_unit_test(names_round_trip),
        cmocka_unit_test(values_round_trip_through_json_text),
        cmocka_unit_test(columns_are_found_by_key_and_by_name),
        cmocka_unit_test(a_rate_knows_its_interval),
        cmocka_unit_test(a_list_keeps_each_key_once_in_order),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

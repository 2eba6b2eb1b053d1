/* Arenas, maps, and the set of texts. */
#include "unit.h"

#include "base/messages.h"
#include "base/text.h"

#define MANY 20000

static void a_scope_releases_its_text_and_spares_the_outer_one(void **state)
{
    ARENA_SCOPE;
    struct arena *outer = arena_current();
    const char *kept = text_format("%s", "outer");
    const void *latest = outer->latest;

    for (int i = 0; i < 3; i++) {
        ARENA_SCOPE;
        assert_null(arena_current()->latest);
        assert_string_equal(text_format("%s %d", kept, i), label_format("outer %d", i).text);
        if (i == 1)
            break;
    }

    assert_ptr_equal(arena_current(), outer);
    assert_ptr_equal(outer->latest, latest);
    assert_string_equal(kept, "outer");
}

static void names_are_numbered_as_they_come(void **state)
{
    struct names names = {0};
    assert_int_equal(names_find(&names, ""), -1);

    for (int round = 0; round < 2; round++)
        for (int i = 0; i < MANY; i++)
            assert_int_equal(names_add(&names, label_format("/step%d/rho", i).text), i);

    assert_int_equal(names.count, MANY);
    assert_int_equal(names_find(&names, "/step777/rho"), 777);
    assert_int_equal(names_find(&names, "/step777"), -1);
    assert_string_equal(names.texts[777], "/step777/rho");
    names_free(&names);
}

static void a_map_keeps_the_keys_that_are_not_removed(void **state)
{
    struct map map = {0};
    map_remove(&map, 1);

    for (uint64_t key = 0; key < MANY; key++)
        *map_at(&map, key) = key + 1;
    for (uint64_t key = 0; key < 2 * (uint64_t)MANY; key += 2)
        map_remove(&map, key);

    assert_int_equal(map.count, MANY / 2);
    for (uint64_t key = 0; key < MANY; key++)
        assert_int_equal(map_get(&map, key), key % 2 ? key + 1 : 0);
    map_free(&map);
}

static void a_message_is_kept_once(void **state)
{
    struct messages messages = {0};

    messages_warn(&messages, "row %d is noisy", 1);
    messages_warn(&messages, "row %d is noisy", 2);
    messages_warn(&messages, "row %d is noisy", 1);
    messages_note(&messages, "row %d is noisy", 1);

    assert_int_equal(messages.warnings.count, 2);
    assert_string_equal(messages.warnings.texts[1], "row 2 is noisy");
    assert_int_equal(messages.notes.count, 1);
    messages_free(&messages);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scope_releases_its_text_and_spares_the_outer_one),
        cmocka_unit_test(names_are_numbered_as_they_come),
        cmocka_unit_test(a_map_keeps_the_keys_that_are_not_removed),
        cmocka_unit_test(a_message_is_kept_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "unit.h"

#include "model/forecast.h"

static uint64_t draws;

static uint64_t draw(uint64_t below)
{
    return mix64(draws++) % below;
}

static void distinct_elements_match_painting(void **state)
{
    for (int n = 0; n < 500; n++) {
        struct pattern pattern = {
            (enum order)draw(4), .shape = {3, {1 + draw(12), 1 + draw(12), 1 + draw(12)}},
            .window.rank = 3, .limit = draw(2) * draw(30), .partitions = 1 + draw(3)};
        struct pattern_source windows;
        const struct access *access;
        bool painted[12 * 12 * 12] = {false};
        uint64_t requested, distinct;
        for (int i = 0; i < 3; i++)
            pattern.window.dim[i] = 1 + draw(pattern.shape.dim[i]);
        pattern.partition = draw(pattern.partitions);
        pattern_elements(&pattern, &requested, &distinct);
        for (struct source *source = pattern_open(&windows, &pattern);
             source->next(source, &access);) {
            struct shape extent = selection_shape(&access->selection);
            uint64_t at[MAX_RANK] = {0};
            do {
                uint64_t place = 0;
                for (int i = 0; i < 3; i++)
                    place = place * 12 + access->selection.axis[i].start + at[i];
                requested--;
                distinct -= !painted[place];
                painted[place] = true;
            } while (shape_step(&extent, at));
        }
        assert_int_equal(requested, 0);
        assert_int_equal(distinct, 0);
    }
}

/* Near a cliff's edge a sample can fall on the wrong side, so this bounds how often, not whether.
 */
static void samples_come_close_to_the_whole(void **state)
{
    enum { CASES = 200 };

    int close = 0;
    for (int n = 0; n < CASES; n++) {
        static const enum order orders[] = {ORDER_ROWMAJ, ORDER_ROWMAJ, ORDER_COLMAJ, ORDER_RANDOM};
        struct model_setup setup = {{{3, {60, 50, 70}},
                                     {3, {2 + draw(12), 2 + draw(12), 2 + draw(12)}},
                                     4,
                                     .filtered = true,
                                     .fills = true},
                                    .stored.size_ratio = 0.5};
        struct pattern pattern = {orders[draw(4)], (enum operation)draw(2), setup.layout.shape,
                                  .window.rank = 3};
        struct pattern_source windows;
        struct traffic whole, sampled;
        for (int i = 0; i < 3; i++)
            pattern.window.dim[i] = draw(2) ? 1 : draw(3) ? 1 + draw(8) : pattern.shape.dim[i];
        setup.cache = (struct cache){layout_chunk_bytes(&setup.layout) << draw(13), 65521, 0.75};
        assert_int_equal(forecast(&setup, pattern_open(&windows, &pattern), 0, &whole), 0);
        assert_int_equal(
            forecast(&setup, &windows.source, (whole.hits + whole.misses) / 10, &sampled), 0);
        assert_true(sampled.sampled && !whole.sampled);
        assert_near(pattern_visits(&pattern, &setup.layout), whole.hits + whole.misses, 0.5);
        close += fabs(log((double)sampled.moved_bytes / (double)whole.moved_bytes)) < 0.15;
    }
    print_message("%d of %d within 15%%\n", close, CASES);
    assert_true(close >= CASES * 95 / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(distinct_elements_match_painting),
                                       cmocka_unit_test(samples_come_close_to_the_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A sample's size from a few of its chunks, where dark frames compress unlike rare bright ones. */
#include "unit.h"

#include "rewrite/size_tally.h"

#define CHUNKS 100
#define FIRST_BRIGHT 95

#define DARK_WEIGHT 10000
#define DARK_BYTES 4000
#define BRIGHT_WEIGHT 200000
#define BRIGHT_BYTES 190000

static struct chunk_weights weights[CHUNKS];
static const struct sample sample = {.count = CHUNKS, .weights = weights};

static void begin_with_a_dark_chunk(struct size_tally *tally, double bright_counts_as)
{
    for (size_t i = 0; i < CHUNKS; i++)
        weights[i] = (struct chunk_weights){.plain = DARK_WEIGHT, .counts_as = 1};
    for (size_t i = FIRST_BRIGHT; i < CHUNKS; i++)
        weights[i] = (struct chunk_weights){.plain = BRIGHT_WEIGHT, .counts_as = bright_counts_as};

    size_tally_begin(tally, &sample, &(struct filters){0});
    size_tally_add(tally, 0, DARK_BYTES);
}

static void each_kind_speaks_for_itself(void **state)
{
    struct size_tally tally;
    size_t wanted = 0;
    begin_with_a_dark_chunk(&tally, 0.5);

    assert_true(size_tally_wants(&tally, &wanted));
    assert_int_equal(wanted, FIRST_BRIGHT);

    size_tally_add(&tally, wanted, BRIGHT_BYTES);
    assert_false(size_tally_wants(&tally, &wanted));
    assert_near(size_tally_bytes(&tally), 95 * DARK_BYTES + 2.5 * BRIGHT_BYTES, 1);
}

static void a_light_kind_takes_the_nearest_ratio(void **state)
{
    struct size_tally tally;
    size_t wanted = 0;
    begin_with_a_dark_chunk(&tally, 0.05);

    assert_false(size_tally_wants(&tally, &wanted));
    assert_near(size_tally_bytes(&tally), 95 * DARK_BYTES + 0.25 * BRIGHT_WEIGHT * 0.4, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_speaks_for_itself),
        cmocka_unit_test(a_light_kind_takes_the_nearest_ratio),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

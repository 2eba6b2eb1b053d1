/* Holds what is worked out by formula or from a sample to the result of walking every window. */
#include "unit.h"

#include "model/forecast.h"

#define RANK 3
#define ORDERS 4

/* For the patterns whose elements are counted one by one. */
#define SMALL_CASES 500
#define SMALL_EXTENT 12
#define SMALL_LIMIT 30
#define MAX_PARTITIONS 3

/* For the sampled forecasts. */
#define SAMPLED_CASES 200
#define SAMPLED_ONE_IN 10    /* of the visits */
#define CLOSE_LOG_RATIO 0.15 /* a sample is close if it is within about 15% */
#define CLOSE_PERCENT 95     /* of the cases must be */
#define AMPLE_SLOTS 65521    /* a prime above the number of chunks */

/* The next of a fixed series of random numbers. */
static uint64_t draw(uint64_t below)
{
    static uint64_t draws;

    return mix64(draws++) % below;
}

static uint64_t draw_from(uint64_t least, uint64_t most)
{
    return least + draw(most - least + 1);
}

static struct shape draw_shape(uint64_t least, uint64_t most)
{
    struct shape shape = {.rank = RANK};

    for (unsigned i = 0; i < RANK; i++)
        shape.dim[i] = draw_from(least, most);
    return shape;
}

static struct pattern draw_small_pattern(void)
{
    struct pattern pattern = {.order = (enum order)draw(ORDERS), .window.rank = RANK};
    pattern.shape = draw_shape(1, SMALL_EXTENT);

    bool limited = draw(2);
    uint64_t limit = draw(SMALL_LIMIT);
    pattern.limit = limited ? limit : 0;

    pattern.partitions = draw_from(1, MAX_PARTITIONS);
    for (unsigned i = 0; i < RANK; i++)
        pattern.window.dim[i] = draw_from(1, pattern.shape.dim[i]);
    pattern.partition = draw(pattern.partitions);
    return pattern;
}

struct walk {
    bool seen[SMALL_EXTENT][SMALL_EXTENT][SMALL_EXTENT];
    uint64_t requested;
    uint64_t distinct;
};

static void walk_window(struct walk *walk, const struct selection *window)
{
    const struct axis *axis = window->axis;
    struct shape extent = selection_shape(window);
    uint64_t at[MAX_RANK] = {0};

    do {
        bool *seen =
            &walk->seen[axis[0].start + at[0]][axis[1].start + at[1]][axis[2].start + at[2]];

        walk->requested++;
        if (!*seen)
            walk->distinct++;
        *seen = true;
    } while (shape_step(&extent, at));
}

static void element_counts_match_walking(void **state)
{
    for (int n = 0; n < SMALL_CASES; n++) {
        struct pattern pattern = draw_small_pattern();

        struct walk walk = {0};
        struct pattern_source windows;
        struct source *source = pattern_open(&windows, &pattern);
        const struct access *access;
        while (source->next(source, &access))
            walk_window(&walk, &access->selection);

        uint64_t requested;
        uint64_t distinct;
        pattern_elements(&pattern, &requested, &distinct);
        assert_int_equal(requested, walk.requested);
        assert_int_equal(distinct, walk.distinct);
    }
}

/* Half are one element wide, a third a few, and the rest span the axis. */
static uint64_t draw_window_extent(uint64_t dataset_extent)
{
    if (draw(2))
        return 1;
    return draw(3) ? draw_from(1, 8) : dataset_extent;
}

static struct pattern draw_tiling(const struct shape *shape)
{
    static const enum order orders[] = {ORDER_ROWMAJ, ORDER_ROWMAJ, ORDER_COLMAJ, ORDER_RANDOM};
    struct pattern pattern = {.shape = *shape, .window.rank = RANK};

    pattern.order = orders[draw(COUNT_OF(orders))];
    pattern.operation = draw(2) ? OP_WRITE : OP_READ;
    for (unsigned i = 0; i < RANK; i++)
        pattern.window.dim[i] = draw_window_extent(shape->dim[i]);
    return pattern;
}

static struct layout draw_filtered_layout(void)
{
    return (struct layout){
        .shape = {.rank = RANK, .dim = {60, 50, 70}},
        .chunk = draw_shape(2, 13),
        .element_bytes = sizeof(float),
        .filtered = true,
        .fills = true,
    };
}

/* It holds from 1 to 4,096 chunks. */
static struct cache draw_cache(const struct layout *layout)
{
    return (struct cache){
        .bytes = layout_chunk_bytes(layout) << draw_from(0, 12),
        .slots = AMPLE_SLOTS,
        .w0 = USUAL_W0,
    };
}

static bool sample_is_close(const struct model_setup *setup, const struct pattern *pattern)
{
    struct pattern_source windows;
    struct source *source = pattern_open(&windows, pattern);

    struct traffic whole;
    assert_int_equal(forecast(setup, source, 0, &whole), 0);
    assert_false(whole.sampled);

    uint64_t visits = whole.hits + whole.misses;
    assert_near(pattern_visits(pattern, &setup->layout), visits, 0.5);

    struct traffic sampled;
    assert_int_equal(forecast(setup, source, visits / SAMPLED_ONE_IN, &sampled), 0);
    assert_true(sampled.sampled);

    return fabs(log((double)sampled.moved_bytes / (double)whole.moved_bytes)) < CLOSE_LOG_RATIO;
}

/* Near a cliff's edge a sample can fall on the wrong side, so this bounds how often it does. */
static void samples_come_close_to_the_whole(void **state)
{
    int close = 0;

    for (int n = 0; n < SAMPLED_CASES; n++) {
        struct model_setup setup = {.layout = draw_filtered_layout(), .stored.size_ratio = 0.5};
        struct pattern pattern = draw_tiling(&setup.layout.shape);
        setup.cache = draw_cache(&setup.layout);

        if (sample_is_close(&setup, &pattern))
            close++;
    }

    print_message("%d of %d within 15%%\n", close, SAMPLED_CASES);
    assert_true(close >= SAMPLED_CASES * CLOSE_PERCENT / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(element_counts_match_walking),
        cmocka_unit_test(samples_come_close_to_the_whole),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

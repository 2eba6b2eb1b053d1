/* Holds the model to the real library on random layouts, caches and accesses.
 *
 * Usage: model [CONFIGURATIONS [FIRST [KIND]]]
 *
 * Every figure must be exact unless the model marks it as an estimate. With a KIND from `recipes`,
 * each estimate is printed as a line of JSON, and tests/cli/estimates.bats bounds their errors. */
#include "random_configuration.h"

#include "app/scratch.h"
#include "chunk/measure/measure.h"
#include "model/forecast.h"

#include <string.h>

#define SAMPLE_ONE_IN 10 /* visits to chunks */

static const struct recipe recipes[] = {
    {"gzip-trace", GZIPPED, CONTENTS_FULL, ONLY_READS, .sizes_unknown = true},
    {"gzip-rewrite", GZIPPED, CONTENTS_FULL, WITH_WRITES, .source = ANY_SOURCE},
    {"gzip-holes", GZIPPED, CONTENTS_HOLES, WITH_WRITES, .source = ANY_SOURCE},
    {"gzip-empty", GZIPPED, CONTENTS_EMPTY, WITH_WRITES, .source = ANY_SOURCE},
    {"gzip-made-up", GZIPPED, CONTENTS_FULL, WITH_WRITES, SOURCE_WINDOWS, .made_up = true},
    {"gzip-fresh", GZIPPED, CONTENTS_EMPTY, WITH_WRITES, SOURCE_WINDOWS, .made_up = true},
    {"uncached-irregular-reads", UNFILTERED, CONTENTS_FULL, ONLY_READS, SOURCE_SCRIPT,
     .uncached = true, .irregular = true},
    {"uncached-irregular-writes", UNFILTERED, CONTENTS_FULL, WITH_WRITES, SOURCE_SCRIPT,
     .uncached = true, .irregular = true},
    {"uncached-box-writes", UNFILTERED, CONTENTS_FULL, WITH_WRITES, SOURCE_WINDOWS,
     .uncached = true},
    {"shrinking", UNFILTERED, CONTENTS_FULL, WITH_WRITES, SOURCE_SCRIPT, .shrinks = true},
    {"sampled", UNFILTERED, CONTENTS_FULL, .source = SOURCE_WINDOWS, .sampled = true},
    {"sampled-holes", UNFILTERED, CONTENTS_HOLES, .source = SOURCE_WINDOWS, .sampled = true},
    {"sampled-diagonal", UNFILTERED, CONTENTS_FULL, .source = SOURCE_WINDOWS, .sampled = true,
     .diagonal = true},
};

static const struct recipe any_kind;

/* From the command line. */
static uint64_t configurations = 500;
static uint64_t first;
static const struct recipe *recipe = &any_kind;

struct figure {
    const char *name;
    uint64_t real;
    uint64_t modelled;
    unsigned mark; /* the ESTIMATED_ bit that covers it */
};

static int measure(struct configuration *configuration, struct traffic *traffic)
{
    static struct measurement measurement;
    struct target *target = &configuration->target;
    const struct model_setup *setup = &configuration->setup;

    const char *copy = NULL;
    if (configuration->writes) {
        copy = scratch_dataset_create(target, &setup->layout.chunk, configuration->source, NULL);
        if (!copy)
            return -1;
    }

    if (measure_accesses(target, copy, &setup->cache, configuration->source, &measurement))
        return -1;

    *traffic = measurement.traffic;
    return scratch_remove(copy);
}

static int predict(struct configuration *configuration, struct traffic *traffic)
{
    const struct model_setup *setup = &configuration->setup;
    struct source *source = configuration->source;

    if (!recipe->sampled)
        return access_run(source, model_new(setup), traffic);

    uint64_t visits = (uint64_t)pattern_visits(source->pattern, &setup->layout);
    return forecast(setup, source, 1 + visits / SAMPLE_ONE_IN, traffic);
}

static const char *describe(const struct configuration *configuration)
{
    const struct model_setup *setup = &configuration->setup;
    const struct layout *layout = &setup->layout;
    const struct pattern *pattern = configuration->source->pattern;

    const char *accesses = "a script";
    if (pattern)
        accesses = text_format("%s windows of %s", order_names[pattern->order],
                               label_shape(&pattern->window, "x").text);

    return text_format(
        "%s in %s of %zu bytes, %s, cache %zu/%zu/%g, extent %d, fills %d, raw edges %d, %s",
        label_shape(&layout->shape, "x").text, label_shape(&layout->chunk, "x").text,
        layout->element_bytes, filters_text(&configuration->target.dataset.filters),
        cache_capacity(&setup->cache, layout), setup->cache.slots, setup->cache.w0,
        setup->stored.extent, layout->fills, layout->raw_edges, accesses);
}

static void check_figures(const struct configuration *configuration, uint64_t number,
                          const struct traffic *real, const struct traffic *modelled)
{
    const struct figure figures[] = {
        {"read_bytes", real->read_bytes, modelled->read_bytes, ESTIMATED_READ_BYTES},
        {"written_bytes", real->written_bytes, modelled->written_bytes, ESTIMATED_WRITTEN_BYTES},
        {"read_calls", real->read_calls, modelled->read_calls, ESTIMATED_CALLS},
        {"write_calls", real->write_calls, modelled->write_calls, ESTIMATED_CALLS},
    };

    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        const struct figure *figure = &figures[i];
        bool estimated = modelled->estimated & figure->mark;

        if (estimated && recipe->name)
            printf("{\"number\": %zu, \"figure\": \"%s\", \"real\": %zu, \"modelled\": %zu, "
                   "\"of\": \"%s\"}\n",
                   number, figure->name, figure->real, figure->modelled, describe(configuration));
        if (estimated || figure->real == figure->modelled)
            continue;

        print_error("configuration %zu, %s: %s\n", number, figure->name, describe(configuration));
        assert_int_equal(figure->real, figure->modelled);
    }
}

/* Where whole workloads of boxes are modelled from a file, only compressed writes and 2.x's
 * bypassed writes may be estimates. */
static bool may_be_estimated(const struct configuration *configuration)
{
    const struct model_setup *setup = &configuration->setup;

    if (!configuration->source->pattern || recipe->sampled || recipe->sizes_unknown)
        return true;
    return configuration->writes && (setup->layout.filtered || setup->rules.sieve_bytes);
}

/* Returns whether the model claimed every figure to be exact. */
static bool check_one(uint64_t number, const char *path)
{
    static struct configuration configuration;
    struct traffic real = {0};
    struct traffic modelled = {0};
    ARENA_SCOPE;

    draw_configuration(&configuration, recipe, number, path);
    if (measure(&configuration, &real) || predict(&configuration, &modelled))
        print_error("configuration %zu: %s\n", number, error_message());
    assert_int_equal(error_status(), 0);

    check_figures(&configuration, number, &real, &modelled);
    assert_true(!modelled.estimated || may_be_estimated(&configuration));

    target_close(&configuration.target);
    return !modelled.estimated;
}

static void the_model_equals_the_library(void **state)
{
    assert_int_equal(h5_start(NULL), 0);
    assert_int_equal(scratch_start(), 0);
    const char *path = scratch_file(".");
    assert_non_null(path);

    uint64_t exact = 0;
    for (uint64_t number = first; number < first + configurations; number++)
        if (check_one(number, path))
            exact++;

    print_message("%zu configurations agree; %zu with no figure marked as an estimate\n",
                  configurations, exact);
}

static const struct recipe *find_recipe(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        if (strcmp(recipes[i].name, name) == 0)
            return &recipes[i];
    return NULL;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_model_equals_the_library)};

    if (argc > 1)
        configurations = strtoull(argv[1], NULL, 10);
    if (argc > 2)
        first = strtoull(argv[2], NULL, 10);
    if (argc > 3)
        recipe = find_recipe(argv[3]);
    if (!recipe) {
        print_error("there is no kind '%s'\n", argv[3]);
        return 2;
    }

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return scratch_remove_all() || failures ? 1 : 0;
}

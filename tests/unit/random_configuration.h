/* Seeded random datasets, caches and accesses, on which model.c holds the model to the library. */
#ifndef TESTS_RANDOM_CONFIGURATION_H
#define TESTS_RANDOM_CONFIGURATION_H

#include "unit.h"

#include "access/dataspace.h"
#include "access/pattern.h"
#include "chunk/workload/workload.h"
#include "dataset/create.h"
#include "hdf5/h5.h"

#include <stdlib.h>

enum { SCRIPT_STEPS = 60, MOST_AXES = 4, MOST_POINTS = 8 };

/* Narrows the configurations down to one kind. What is left at zero is drawn at random. */
struct recipe {
    const char *name;

    enum { ANY_FILTER, GZIPPED, CHECKSUMMED, UNFILTERED } filter;

    enum { ANY_CONTENTS, CONTENTS_EMPTY, CONTENTS_HOLES, CONTENTS_FULL } contents;

    enum { ANY_OPERATION, ONLY_READS, WITH_WRITES } operation;

    enum { ANY_SOURCE, SOURCE_SCRIPT, SOURCE_WINDOWS } source;

    bool uncached;
    bool irregular;     /* a script has strides and points */
    bool shrinks;       /* a script resizes the dataset down as well as up */
    bool made_up;       /* as by chunk --shape, with no file */
    bool sizes_unknown; /* as in a trace, only the typical stored size of a chunk is known */
    bool sampled;       /* windows cover the dataset, and only some are modelled */
    bool diagonal;      /* those windows overlap, and so have no formula, as a recording has none */
};

/* Accesses of every kind, in no order. */
struct script {
    struct source source;
    size_t next;
    struct access steps[SCRIPT_STEPS];
    uint64_t points[SCRIPT_STEPS][MOST_POINTS * MOST_AXES];
};

struct configuration {
    struct target target;
    struct model_setup setup;
    bool writes;

    struct source *source; /* one of these two */
    struct pattern_source windows;
    struct script script;
};

static uint64_t draws;

static uint64_t draw(uint64_t below)
{
    return mix64(draws++) % below;
}

static bool one_in(uint64_t cases)
{
    return draw(cases) == 0;
}

static bool coin(void)
{
    return draw(2) == 1;
}

/* One of the `count` members of a recipe's enum that follow its ANY. */
static unsigned draw_unless(unsigned chosen, uint64_t count)
{
    unsigned drawn = 1 + (unsigned)draw(count);
    return chosen ? chosen : drawn;
}

/* ---- Accesses */

static void draw_points(struct selection *selection, const struct shape *shape, uint64_t *points)
{
    uint64_t count = 1 + draw(MOST_POINTS);

    for (size_t i = 0; i < count * shape->rank; i++)
        points[i] = draw(shape->dim[i % shape->rank]);

    *selection = (struct selection){
        .kind = SELECT_POINTS,
        .rank = shape->rank,
        .elements = count,
        .list = points,
        .items = count,
    };
}

static struct axis draw_axis(uint64_t length, uint64_t chunk, bool aligned, bool irregular)
{
    uint64_t start = draw(length);
    uint64_t block = 1 + draw(2 * chunk);
    uint64_t stride = block + 1 + draw(chunk);

    if (aligned) {
        start -= start % chunk;
        block = chunk;
    }
    block = min_u64(block, length - start);

    uint64_t count = 1;
    if (irregular && !aligned && coin())
        count += draw((length - start - block) / stride + 1);
    return (struct axis){start, count > 1 ? stride : 1, count, block};
}

/* A box, unless there is room for `points`. */
static void draw_selection(struct selection *selection, const struct layout *layout,
                           uint64_t *points)
{
    const struct shape *shape = &layout->shape;
    bool aligned = one_in(3);

    selection_box(selection, NULL, shape);
    selection->elements = 1;
    for (unsigned i = 0; i < shape->rank; i++) {
        struct axis axis = draw_axis(shape->dim[i], layout->chunk.dim[i], aligned, points != NULL);
        selection->axis[i] = axis;
        selection->elements *= axis.count * axis.block;
    }

    if (points && one_in(5))
        draw_points(selection, shape, points);
}

static enum operation draw_operation(bool writes)
{
    if (one_in(40))
        return OP_CLOSE;
    if (!writes)
        return OP_READ;
    if (one_in(20))
        return OP_FLUSH;
    return coin() ? OP_WRITE : OP_READ;
}

static int rewind_script(struct source *source)
{
    ((struct script *)source)->next = 0;
    return 0;
}

static int next_step(struct source *source, const struct access **access)
{
    struct script *script = (struct script *)source;
    if (script->next == SCRIPT_STEPS)
        return 0;

    *access = &script->steps[script->next++];
    return 1;
}

/* A dataset that only grows does so steadily. One that shrinks jumps about above half its size. */
static void draw_resize(struct access *step, size_t number, const struct shape *largest,
                        bool shrinks, struct shape *present)
{
    for (unsigned i = 0; i < largest->rank; i++) {
        uint64_t most = largest->dim[i];
        present->dim[i] = shrinks ? most - draw(most / 2) : 1 + (most - 1) * number / SCRIPT_STEPS;
    }

    step->operation = OP_RESIZE;
    selection_box(&step->selection, NULL, present);
}

static struct source *draw_script(struct configuration *configuration, const struct recipe *recipe)
{
    const struct model_setup *setup = &configuration->setup;
    struct script *script = &configuration->script;
    struct layout present = setup->layout;

    bool can_grow =
        configuration->writes && setup->stored.extent == STORED_NONE && !present.raw_edges;
    bool grows = can_grow && coin() && !recipe->shrinks;
    bool irregular = one_in(3) || recipe->irregular;

    for (size_t i = 0; i < SCRIPT_STEPS; i++) {
        struct access *step = &script->steps[i];
        *step = (struct access){.operation = draw_operation(configuration->writes)};
        draw_selection(&step->selection, &present, irregular ? script->points[i] : NULL);

        /* A recent selection makes for hits, but a shrink may have put it out of reach. */
        if (i > 3 && !recipe->shrinks && one_in(4))
            step->selection = script->steps[i - 1 - draw(3)].selection;

        bool resizes = grows ? i == 0 || one_in(5) : recipe->shrinks && i > 0 && one_in(15);
        if (resizes)
            draw_resize(step, i, &setup->layout.shape, recipe->shrinks, &present.shape);
    }

    script->source = (struct source){
        .rewind = rewind_script,
        .next = next_step,
        .length = SCRIPT_STEPS,
    };
    return &script->source;
}

static struct pattern draw_pattern(const struct layout *layout, bool writes, uint64_t seed)
{
    struct pattern pattern = {
        .order = (enum order)draw(4),
        .operation = writes ? OP_WRITE : OP_READ,
        .shape = layout->shape,
        .window = layout->chunk,
        .limit = layout_chunk_bytes(layout) > 8 * KIB ? 20 : 300,
        .seed = seed,
    };

    for (unsigned i = 0; i < layout->shape.rank; i++)
        if (!one_in(3))
            pattern.window.dim[i] =
                min_u64(layout->shape.dim[i], 1 + draw(3 * layout->chunk.dim[i]));
    return pattern;
}

/* ---- Datasets */

/* The chunks of a `large` one are larger than HDF5's sieve buffer. */
static void draw_shapes(struct layout *layout, bool large)
{
    static const uint64_t sides[MOST_AXES] = {300, 60, 16, 8};
    static const uint64_t large_sides[MOST_AXES] = {300000, 500, 60, 20};
    uint64_t side = (large ? large_sides : sides)[layout->shape.rank - 1];

    layout->chunk.rank = layout->shape.rank;
    for (unsigned i = 0; i < layout->shape.rank; i++) {
        uint64_t length = side / 2 + draw(side / 2);
        uint64_t part = length / (1 + draw(large ? 2 : 4));

        layout->shape.dim[i] = length;
        layout->chunk.dim[i] = large ? part - draw(3) : 1 + draw(part);
    }
}

/* Many hundreds of chunks on the windows' way, so that a tenth of them is a fair sample. */
static void draw_many_chunks(struct layout *layout, bool diagonal)
{
    layout->shape = diagonal ? (struct shape){1, {1500}} : (struct shape){3, {24, 20, 28}};
    layout->chunk.rank = layout->shape.rank;

    for (unsigned i = 0; i < layout->shape.rank; i++)
        layout->chunk.dim[i] = 1 + draw(4);
}

static hid_t draw_creation(const struct shape *chunk, bool latest, const struct recipe *recipe)
{
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    assert_true(H5Pset_chunk(creation, (int)chunk->rank, h5_dims(chunk).dim) >= 0);

    unsigned filter = draw_unless(recipe->filter, 4); /* the fourth is none too */
    if (filter == GZIPPED)
        assert_true(H5Pset_deflate(creation, 1) >= 0);
    if (filter == CHECKSUMMED)
        assert_true(H5Pset_fletcher32(creation) >= 0);

    if (one_in(5))
        assert_true(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) >= 0);
    if (latest && one_in(3) && !recipe->shrinks)
        assert_true(H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) >= 0);
    return creation;
}

/* All of the dataset, or three boxes of it. Some stretches compress far better than others. */
static void write_contents(hid_t dataset, hid_t type, const struct layout *layout, bool holes)
{
    H5_AUTO hid_t space = h5_space(&layout->shape);
    unsigned char *data = malloc(layout_bytes(layout));
    assert_non_null(data);

    for (uint64_t i = 0; i < layout_bytes(layout); i++)
        data[i] = (unsigned char)(mix64(i) % (1 + i / 97 % 9));

    for (int i = 0; i < (holes ? 3 : 1); i++) {
        struct selection box;
        draw_selection(&box, layout, NULL);
        if (holes)
            assert_int_equal(h5_select(space, &box), 0);
        assert_true(H5Dwrite(dataset, type, space, space, H5P_DEFAULT, data) >= 0);
    }
    free(data);
}

static void draw_target(struct target *target, const struct recipe *recipe, const char *path)
{
    struct dataset spec = dataset_plain();
    spec.layout.shape.rank = 1 + (unsigned)draw(MOST_AXES);
    dataset_set_type(&spec, &(struct datatype){.bytes = (uint64_t)1 << draw(4)});

    bool large = one_in(8);
    unsigned contents = draw_unless(recipe->contents, 4); /* the fourth is full too */
    bool latest = coin();
    if (recipe->sampled)
        draw_many_chunks(&spec.layout, recipe->diagonal);
    else
        draw_shapes(&spec.layout, large);

    H5_AUTO hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (latest)
        assert_int_equal(h5_use_format_110(access), 0);

    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5_AUTO hid_t type = create_type(&spec.type);
    H5_AUTO hid_t space = h5_space(&spec.layout.shape);
    H5_AUTO hid_t creation = draw_creation(&spec.layout.chunk, latest, recipe);
    hid_t dataset = H5Dcreate2(file, "x", type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    assert_true(dataset >= 0);

    if (contents != CONTENTS_EMPTY)
        write_contents(dataset, type, &spec.layout, contents == CONTENTS_HOLES);
    assert_int_equal(h5_close(&dataset), 0);
    assert_int_equal(h5_close(&file), 0);

    *target = (struct target){.scratch_dir = "."};
    assert_int_equal(target_from_file(target, path, "x"), 0);
    if (recipe->made_up) {
        struct dataset imitation = target->imitation;
        target_close(target);
        *target = (struct target){.scratch_dir = "."};
        target_from_made_up(target, &imitation);
    }
    assert_int_equal(stored_chunks_find(target, recipe->made_up && contents == CONTENTS_EMPTY), 0);
}

/* ---- The whole */

static struct cache draw_cache(uint64_t chunk_bytes)
{
    static const uint64_t slots[] = {0, 1, 3, 8, 17, 521, 521, 10007};
    static const double policies[] = {0, 0.25, 0.5, 0.75, 0.99, 1};

    uint64_t chunks = 0;
    if (!one_in(5))
        chunks = draw(coin() ? 6 : 400);

    struct cache cache = {.bytes = chunks * chunk_bytes + draw(chunk_bytes)};
    cache.slots = slots[draw(COUNT_OF(slots))];
    cache.w0 = policies[draw(COUNT_OF(policies))];
    return cache;
}

/* The same number and recipe always give the same one. Its file replaces `path`, and the caller
 * closes its target. */
static void draw_configuration(struct configuration *configuration, const struct recipe *recipe,
                               uint64_t number, const char *path)
{
    const struct layout *layout = &configuration->target.dataset.layout;
    struct model_setup *setup = &configuration->setup;

    draws = number << 20; /* further apart than any one draws */
    draw_target(&configuration->target, recipe, path);
    configuration->writes = draw_unless(recipe->operation, 2) == WITH_WRITES;

    *setup = (struct model_setup){
        .layout = *layout,
        .cache = draw_cache(layout_chunk_bytes(layout)),
        .rules = h5_cache_rules(),
        .stored = configuration->target.stored,
    };
    setup->stored.sizes_unknown = recipe->sizes_unknown;
    if (recipe->uncached)
        setup->cache.bytes = 0;

    struct pattern pattern = draw_pattern(layout, configuration->writes, number);
    if (recipe->sampled) {
        static const enum order tilings[] = {ORDER_ROWMAJ, ORDER_COLMAJ, ORDER_RANDOM};

        pattern.order = recipe->diagonal ? ORDER_DIAG : tilings[draw(COUNT_OF(tilings))];
        pattern.limit = 0;
    }

    if (draw_unless(recipe->source, 2) == SOURCE_WINDOWS)
        configuration->source = pattern_open(&configuration->windows, &pattern);
    else
        configuration->source = draw_script(configuration, recipe);
}

#endif

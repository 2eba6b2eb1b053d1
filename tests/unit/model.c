/* Holds the model to the real library on random layouts, caches and accesses.
 * Usage: model [CONFIGURATIONS [FIRST]] */
#include "unit.h"

#include "../../tools/chunk/measurement.h"
#include "../../tools/chunk/scratch_dataset.h"
#include "../../tools/chunk/stored_chunks.h"
#include "access/dataspace.h"
#include "access/pattern.h"
#include "app/scratch.h"
#include "dataset/create.h"

#include <stdlib.h>

#define STEPS 60

static uint64_t configurations = 500, first, draws;

static uint64_t draw(uint64_t below)
{
    return mix64(draws++) % below;
}

struct script {
    struct source source;
    size_t next;
    struct access steps[STEPS];
    uint64_t lists[STEPS][8 * 4];
};

static int rewind_script(struct source *source)
{
    ((struct script *)source)->next = 0;
    return 0;
}

static int next_step(struct source *source, const struct access **access)
{
    struct script *script = (struct script *)source;
    *access = &script->steps[script->next];
    return script->next++ < STEPS;
}

static void draw_selection(struct selection *selection, const struct layout *layout, uint64_t *list,
                           bool fancy)
{
    const struct shape *shape = &layout->shape;
    bool aligned = !draw(3);
    selection_box(selection, NULL, shape);
    selection->elements = 1;
    for (unsigned i = 0; i < shape->rank; i++) {
        uint64_t chunk = layout->chunk.dim[i], start = draw(shape->dim[i]),
                 block = 1 + draw(2 * chunk), stride = block + 1 + draw(chunk);
        if (aligned) {
            start -= start % chunk;
            block = chunk;
        }
        block = min_u64(block, shape->dim[i] - start);
        uint64_t count = fancy && !aligned && draw(2)
                             ? 1 + draw((shape->dim[i] - start - block) / stride + 1)
                             : 1;
        selection->axis[i] = (struct axis){start, count > 1 ? stride : 1, count, block};
        selection->elements *= count * block;
    }
    if (!fancy || draw(5))
        return;
    *selection = (struct selection){SELECT_POINTS, shape->rank, 1 + draw(8), .list = list};
    selection->items = selection->elements;
    for (size_t i = 0; i < selection->items * shape->rank; i++)
        list[i] = draw(shape->dim[i % shape->rank]);
}

static struct source *draw_script(struct script *script, const struct layout *largest, bool writes,
                                  bool grows)
{
    struct layout present = *largest, *layout = &present;
    bool fancy = !draw(3);
    script->source = (struct source){rewind_script, next_step, STEPS, NULL};
    for (size_t i = 0; i < STEPS; i++) {
        struct access *step = &script->steps[i];
        *step = (struct access){.operation = !draw(40)             ? OP_CLOSE
                                             : writes && !draw(20) ? OP_FLUSH
                                             : writes && draw(2)   ? OP_WRITE
                                                                   : OP_READ};
        draw_selection(&step->selection, layout, script->lists[i], fancy);
        if (i > 3 && !draw(4))
            step->selection = script->steps[i - 1 - draw(3)].selection;
        if (!grows || (i && draw(5)))
            continue;
        for (unsigned n = 0; n < present.shape.rank; n++)
            present.shape.dim[n] = 1 + (largest->shape.dim[n] - 1) * i / STEPS;
        step->operation = OP_RESIZE;
        selection_box(&step->selection, NULL, &present.shape);
    }
    return &script->source;
}

static hid_t draw_creation(const struct dataset *spec, bool latest)
{
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    assert_true(H5Pset_chunk(creation, (int)spec->layout.chunk.rank,
                             h5_dims(&spec->layout.chunk).dim) >= 0);
    uint64_t filter = draw(4);
    assert_true((filter == 0   ? H5Pset_deflate(creation, 1)
                 : filter == 1 ? H5Pset_fletcher32(creation)
                               : 0) >= 0);
    if (!draw(5))
        assert_true(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) >= 0);
    if (latest && !draw(3))
        assert_true(H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) >= 0);
    return creation;
}

/* A file that is full, empty or has holes. One in eight has chunks larger than HDF5's sieve buffer.
 */
static void draw_file(const char *path)
{
    struct dataset spec = dataset_plain();
    spec.layout.shape.rank = 1 + (unsigned)draw(4);
    dataset_set_type(&spec, &(struct datatype){.bytes = (uint64_t)1 << draw(4)});
    H5_AUTO hid_t type = create_type(&spec.type);
    static const uint64_t sides[] = {300, 60, 16, 8}, large_sides[] = {300000, 500, 60, 20};
    uint64_t side = (draw(8) ? sides : large_sides)[spec.layout.shape.rank - 1], fullness = draw(4);
    bool large = side > sides[spec.layout.shape.rank - 1], latest = draw(2);
    struct selection part;
    spec.layout.chunk.rank = spec.layout.shape.rank;
    for (unsigned i = 0; i < spec.layout.shape.rank; i++) {
        spec.layout.shape.dim[i] = side / 2 + draw(side / 2);
        spec.layout.chunk.dim[i] = large ? spec.layout.shape.dim[i] / (1 + draw(2)) - draw(3)
                                         : 1 + draw(spec.layout.shape.dim[i] / (1 + draw(4)));
    }
    struct layout layout = spec.layout;
    H5_AUTO hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = draw_creation(&spec, latest),
                  space = h5_space(&spec.layout.shape);
    if (latest)
        assert_int_equal(h5_use_format_110(access), 0);
    H5_AUTO hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5_AUTO hid_t dataset = H5Dcreate2(file, "x", type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    unsigned char *data = malloc(layout_bytes(&layout));
    for (uint64_t i = 0; i < layout_bytes(&layout); i++)
        data[i] = (unsigned char)(mix64(i) % (1 + i / 97 % 9));
    for (uint64_t i = 0; i < (fullness == 1 ? 3 : fullness > 1); i++) {
        draw_selection(&part, &layout, NULL, false);
        if (fullness == 1)
            assert_int_equal(h5_select(space, &part), 0);
        assert_true(H5Dwrite(dataset, type, space, space, H5P_DEFAULT, data) >= 0);
    }
    free(data);
}

/* Returns whether the model claimed every figure to be exact. */
static bool check_one(uint64_t number, const char *path)
{
    static struct script script;
    static struct measurement real;
    static const double policies[] = {0, 0.25, 0.5, 0.75, 0.99, 1};
    static const uint64_t slots[] = {0, 1, 3, 8, 17, 521, 521, 10007};
    struct target target = {.scratch_dir = "."};
    struct pattern_source windows;
    struct traffic modelled = {0};
    draws = number << 20;
    draw_file(path);
    assert_int_equal(target_from_file(&target, path, "x") || stored_chunks_find(&target, false), 0);
    const struct layout *layout = &target.dataset.layout;
    uint64_t chunk_bytes = layout_chunk_bytes(layout);
    bool writes = draw(2);
    struct model_setup setup = {
        *layout,
        {chunk_bytes * (draw(5) ? draw(draw(2) ? 6 : 400) : 0) + draw(chunk_bytes), slots[draw(8)],
         policies[draw(6)]},
        h5_cache_rules(),
        .stored = target.stored};
    struct pattern pattern = {
        (enum order)draw(4), writes ? OP_WRITE : OP_READ,      layout->shape,
        layout->shape,       chunk_bytes > 8 * KIB ? 20 : 300, .seed = number};
    for (unsigned i = 0; i < layout->shape.rank; i++)
        pattern.window.dim[i] =
            min_u64(layout->shape.dim[i],
                    draw(3) ? 1 + draw(3 * layout->chunk.dim[i]) : layout->chunk.dim[i]);
    struct source *source = draw(2) ? pattern_open(&windows, &pattern)
                                    : draw_script(&script, layout, writes,
                                                  writes && target.stored.extent == STORED_NONE &&
                                                      !layout->raw_edges && draw(2));
    const char *staged = writes ? scratch_dataset_create(&target, &layout->chunk, source, NULL) : NULL;
    if (error_status() || measure_accesses(&target, staged, &setup.cache, source, &real) ||
        access_run(source, model_new(&setup), &modelled))
        print_error("configuration %zu: %s\n", number, error_message());
    assert_int_equal(error_status(), 0);
    const uint64_t figures[][3] = {
        {real.traffic.read_bytes, modelled.read_bytes, ESTIMATED_READ_BYTES},
        {real.traffic.written_bytes, modelled.written_bytes, ESTIMATED_WRITTEN_BYTES},
        {real.traffic.read_calls, modelled.read_calls, ESTIMATED_CALLS},
        {real.traffic.write_calls, modelled.write_calls, ESTIMATED_CALLS}};
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (modelled.estimated & figures[i][2] || figures[i][0] == figures[i][1])
            continue;
        print_error("configuration %zu, figure %zu: %s in %s, %s, cache %zu/%zu/%g, extent %d, "
                    "fills %d, raw "
                    "edges %d, pattern %d\n",
                    number, i, label_shape(&layout->shape, "x").text,
                    label_shape(&layout->chunk, "x").text,
                    filters_text(&target.dataset.filters), cache_capacity(&setup.cache, layout),
                    setup.cache.slots, setup.cache.w0, target.stored.extent, layout->fills,
                    layout->raw_edges, source->pattern != NULL);
        assert_int_equal(figures[i][0], figures[i][1]);
    }
    /* Where windows are boxes, only compressed writes and 2.x's bypassed writes may be estimates.
     */
    if (source->pattern && modelled.estimated)
        assert_true(writes && (layout->filtered || setup.rules.sieve_bytes));
    target_close(&target);
    assert_int_equal(scratch_remove(staged), 0);
    arena_free(arena_current());
    return !modelled.estimated;
}

static void the_model_equals_the_library(void **state)
{
    uint64_t exact = 0;
    assert_int_equal(h5_start(NULL) | scratch_start(), 0);
    const char *path = scratch_file(".");
    for (uint64_t number = first; number < first + configurations; number++)
        exact += check_one(number, path);
    print_message("%zu configurations agree; %zu with no figure marked as an estimate\n",
                  configurations, exact);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_model_equals_the_library)};
    if (argc > 1)
        configurations = strtoull(argv[1], NULL, 10);
    if (argc > 2)
        first = strtoull(argv[2], NULL, 10);
    return cmocka_run_group_tests(tests, NULL, NULL) | scratch_remove_all();
}

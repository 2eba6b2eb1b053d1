/* What the model gives the plots: efficiency against the cache's size, and reads by chunk. */
#include "chunk/advise/internal.h"

#include "base/text.h"

#include <math.h>

#define MAX_STREAM_CURVES 10

/* A workload of few streams is shown beside tiles of 1/2, 1, 3/2 and 2 chunks. */
#define MAX_STREAMS_WITH_CONTEXT 3
#define CONTEXT_CURVES 4

#define VISITS_PER_POINT (VISITS_PER_PREDICTION / 4)

#define RANGE_MARGIN 4  /* about the factor by which the curves pass the sizes of interest */
#define EDGE_DIVISOR 64 /* the point before the cliff lies this part of its size below it */

#define MARK_COUNT 5
#define MAX_POINTS (64 + MARK_COUNT)

#define MAX_MAP_VISITS 20000000

/* A curve has a point at each power of two from `least` to `most`, and at each mark. */
struct cache_sizes {
    uint64_t least;
    uint64_t most;
    uint64_t marks[MARK_COUNT]; /* 0 for none */
};

static struct cache_sizes choose_sizes(const struct model_setup *setup, uint64_t edge_bytes)
{
    uint64_t chunk_bytes = layout_chunk_bytes(&setup->layout);
    uint64_t present_bytes = setup->cache.bytes;
    uint64_t below_edge_bytes = edge_bytes > 0 ? edge_bytes - 1 - edge_bytes / EDGE_DIVISOR : 0;
    struct cache_sizes sizes = {
        .least = 1,
        .most = 1,
        .marks = {max_u64(1, present_bytes), max_u64(1, chunk_bytes - 1), chunk_bytes,
                  below_edge_bytes, edge_bytes},
    };

    uint64_t smallest = present_bytes > 0 ? min_u64(chunk_bytes, present_bytes) : chunk_bytes;
    while (sizes.least * RANGE_MARGIN <= smallest)
        sizes.least *= 2;

    uint64_t largest = max_u64(max_u64(edge_bytes, present_bytes), chunk_bytes);
    largest = min_u64(largest, MAX_SIZE / 2 / RANGE_MARGIN);
    while (sizes.most < largest * RANGE_MARGIN)
        sizes.most *= 2;
    return sizes;
}

static uint64_t next_size(const struct cache_sizes *sizes, uint64_t last)
{
    uint64_t next = sizes->least;
    while (next <= last)
        next *= 2;

    for (size_t i = 0; i < MARK_COUNT; i++)
        if (sizes->marks[i] > last)
            next = min_u64(next, sizes->marks[i]);
    return next;
}

static int model_curve(const struct model_workload *modelled, const struct stream *stream,
                       uint64_t distinct_bytes, const struct cache_sizes *sizes,
                       struct efficiency_curve *curve)
{

    curve->points = arena_new(arena_current(), MAX_POINTS, sizeof *curve->points);
    if (!curve->points)
        return -1;

    struct model_setup setup = modelled->setup;
    setup.cache.bytes = 0;
    while (setup.cache.bytes < sizes->most) {
        setup.cache.bytes = next_size(sizes, setup.cache.bytes);

        struct traffic traffic;
        if (predict_source(&setup, stream->source, VISITS_PER_POINT, &traffic))
            return -1;

        curve->points[curve->point_count] = (struct curve_point){
            .cache_bytes = setup.cache.bytes,
            .efficiency = (double)distinct_bytes / (double)traffic.moved_bytes,
        };
        curve->point_count++;
    }
    return 0;
}

static int add_stream_curves(const struct chunk_workload *workload,
                             const struct model_workload *modelled, const struct cache_sizes *sizes,
                             struct efficiency_curves *curves)
{
    for (size_t i = 0; i < min_u64(workload->stream_count, MAX_STREAM_CURVES); i++) {
        uint64_t distinct_bytes = workload->details[i].distinct_bytes;
        if (distinct_bytes == UNKNOWN)
            break;

        struct efficiency_curve *curve = &curves->items[curves->count];
        curve->name = workload_stream_title(workload, i);
        if (model_curve(modelled, &workload->streams[i], distinct_bytes, sizes, curve))
            return -1;
        curves->count++;
    }
    return 0;
}

/* The curve of a stream like this one, whose windows are so many half chunks along each axis. */
static int add_context_curve(const struct model_workload *modelled, const struct stream *like,
                             unsigned half_chunks, const struct cache_sizes *sizes,
                             struct efficiency_curves *curves)
{
    const struct layout *layout = &modelled->setup.layout;
    struct stream tiles = *like;
    struct pattern_source windows;

    for (unsigned i = 0; i < layout->shape.rank; i++) {
        uint64_t width = max_u64(1, layout->chunk.dim[i] * half_chunks / 2);
        tiles.typical.window.dim[i] = min_u64(layout->shape.dim[i], width);
    }
    tiles.typical.limit = 0;
    tiles.source = pattern_open(&windows, &tiles.typical);

    uint64_t requested_elements;
    uint64_t distinct_elements;
    pattern_elements(&tiles.typical, &requested_elements, &distinct_elements);

    struct efficiency_curve *curve = &curves->items[curves->count];
    curves->count++;
    curve->name = text_format("%g-chunk tiles", half_chunks / 2.0);
    curve->is_context = true;
    return model_curve(modelled, &tiles, distinct_elements * layout->element_bytes, sizes, curve);
}

static int add_context_curves(const struct model_workload *modelled,
                              const struct cache_sizes *sizes, struct efficiency_curves *curves)
{
    if (curves->count == 0 || modelled->stream_count > MAX_STREAMS_WITH_CONTEXT)
        return 0;

    const struct stream *last = &modelled->streams[curves->count - 1];
    struct cache_sizes unmarked = {.least = sizes->least, .most = sizes->most};
    for (unsigned half_chunks = 1; half_chunks <= CONTEXT_CURVES; half_chunks++)
        if (add_context_curve(modelled, last, half_chunks, &unmarked, curves))
            return -1;
    return 0;
}

static double present_efficiency(const struct chunk_workload *workload, const struct tuning *tuning)
{
    uint64_t distinct_bytes = workload->details[0].distinct_bytes;

    if (workload->stream_count > 1 || distinct_bytes == UNKNOWN)
        return NAN;
    return (double)distinct_bytes * workload->streams[0].weight / tuning->present.moved_bytes;
}

int efficiency_curves_model(const struct chunk_workload *workload, const struct tuning *tuning,
                            struct efficiency_curves *curves)
{
    struct model_workload modelled = workload_for_model(workload, &usual_costs);
    const struct layout *layout = &modelled.setup.layout;
    const struct cache *advised = &tuning->cached.setup.cache;
    uint64_t chunk_bytes = layout_chunk_bytes(layout);

    *curves = (struct efficiency_curves){
        .items =
            arena_new(arena_current(), MAX_STREAM_CURVES + CONTEXT_CURVES, sizeof *curves->items),
        .w0 = advised->w0,
        .sampled = tuning->present.sampled,
        .present_bytes = modelled.setup.cache.bytes,
        .present_efficiency = present_efficiency(workload, tuning),
        .edge_bytes = tuning->edge_bytes,
        .bypassed_below_bytes = layout->filtered ? UNKNOWN : chunk_bytes,
    };
    if (!curves->items)
        return -1;

    struct cache_sizes sizes = choose_sizes(&modelled.setup, tuning->edge_bytes);
    uint64_t slots = ample_slots(&modelled, layout, sizes.most / chunk_bytes);
    modelled.setup.cache =
        (struct cache){.slots = max_u64(advised->slots, slots), .w0 = advised->w0};

    if (add_stream_curves(workload, &modelled, &sizes, curves))
        return -1;
    return add_context_curves(&modelled, &sizes, curves);
}

static struct map_side side_of(unsigned axis, uint64_t chunks)
{
    uint64_t cell_chunks = ceil_div(chunks, MAX_MAP_CELLS);

    return (struct map_side){
        .axis = axis,
        .chunks = chunks,
        .cell_chunks = cell_chunks,
        .cells = ceil_div(chunks, cell_chunks),
    };
}

static void choose_sides(struct read_map *map, const struct shape *grid)
{
    if (grid->rank == 1) {
        map->down = side_of(0, 1);
        map->across = side_of(0, grid->dim[0]);
        return;
    }

    unsigned longest = 0;
    unsigned second = 1;
    for (unsigned i = 1; i < grid->rank; i++) {
        if (grid->dim[i] > grid->dim[longest]) {
            second = longest;
            longest = i;
        } else if (grid->dim[i] > grid->dim[second]) {
            second = i;
        }
    }

    unsigned slower = longest < second ? longest : second;
    unsigned faster = longest < second ? second : longest;
    map->down = side_of(slower, grid->dim[slower]);
    map->across = side_of(faster, grid->dim[faster]);
}

/* A cell holds the sum of its reads until divide_by_chunks. */
static void count_reads(void *context, const uint64_t *at, uint64_t calls)
{
    struct read_map *map = context;
    bool has_one_axis = map->down.axis == map->across.axis;
    uint64_t y = has_one_axis ? 0 : at[map->down.axis] / map->down.cell_chunks;
    uint64_t x = at[map->across.axis] / map->across.cell_chunks;

    map->reads_per_chunk[y][x] += (double)calls;
}

static uint64_t chunks_in_cell(const struct map_side *side, uint64_t cell)
{
    return min_u64(side->cell_chunks, side->chunks - cell * side->cell_chunks);
}

static void divide_by_chunks(struct read_map *map, const struct shape *grid)
{
    double depth = (double)shape_elements(grid) / (double)(map->down.chunks * map->across.chunks);

    for (uint64_t y = 0; y < map->down.cells; y++) {
        for (uint64_t x = 0; x < map->across.cells; x++) {
            uint64_t area = chunks_in_cell(&map->down, y) * chunks_in_cell(&map->across, x);
            map->reads_per_chunk[y][x] /= depth * (double)area;
        }
    }
}

int read_map_model(const struct chunk_workload *workload, struct read_map *map)
{
    struct model_setup setup = workload_setup(workload, 0);
    setup.on_read = count_reads;
    setup.context = map;
    setup.visit_limit = MAX_MAP_VISITS;

    struct shape grid = layout_grid(&setup.layout);
    *map = (struct read_map){.name = workload_stream_title(workload, 0)};
    choose_sides(map, &grid);

    struct traffic traffic;
    if (access_run(workload->streams[0].source, model_new(&setup), &traffic))
        return -1;

    map->accesses = traffic.accesses;
    map->sampled = traffic.sampled;
    divide_by_chunks(map, &grid);
    return 0;
}

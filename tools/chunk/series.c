/* The modelled data behind the plots of a study, kept in the report under "series". */
#include "study.h"

#include "advice/best_cache.h"
#include "base/memory.h"

#include <math.h>

#define MAP_CELLS 48 /* along each side */
#define MAP_VISITS 20000000
#define MOST_WINDOWS 10

struct curve {
    struct chunk_workload problem;
    struct stream part;
    double distinct_bytes;
    json_t *points;
};

static int add_point(const struct curve *curve, uint64_t bytes)
{
    struct model_setup setup = curve->problem.setup;
    struct traffic traffic;
    setup.cache.bytes = bytes;
    if (predict_stream(&curve->problem, &setup, 0, &traffic))
        return -1;
    add_pair(curve->points, (double)bytes, curve->distinct_bytes / (double)traffic.moved_bytes);
    return 0;
}

/* Efficiency at each power of two in a range, and at the sizes in `marks`, which ends with 0. */
static int add_curve(struct curve *curve, const uint64_t range[2], const uint64_t *marks)
{
    curve->problem.streams = &curve->part;
    curve->problem.stream_count = 4; /* only the first is used; this shares the visits out */
    for (uint64_t last = 0; last < range[1];) {
        uint64_t bytes = range[0];
        while (bytes <= last)
            bytes *= 2;
        for (const uint64_t *mark = marks; *mark; mark++)
            bytes = *mark > last && *mark < bytes ? *mark : bytes;
        if (add_point(curve, last = bytes))
            return -1;
    }
    return 0;
}

static int add_context(const struct curve *like, const uint64_t range[2], json_t *curves)
{
    const struct layout *layout = &like->problem.setup.layout;
    for (int halves = 1; halves <= 4; halves++) {
        struct curve curve = *like;
        struct pattern_source windows;
        struct pattern *pattern = &curve.part.typical;
        uint64_t requested, distinct;
        for (unsigned i = 0; i < layout->shape.rank; i++)
            pattern->window.dim[i] = min_u64(
                layout->shape.dim[i], max_u64(1, layout->chunk.dim[i] * (uint64_t)halves / 2));
        pattern->limit = 0;
        pattern_elements(pattern, &requested, &distinct);
        json_t *out = add_object(curves);
        put_text(out, KEY_name, label_format("%g-chunk tiles", halves / 2.0).text);
        put_flag(out, KEY_context, true);
        curve.part.source = pattern_open(&windows, pattern);
        curve.distinct_bytes = (double)(distinct * layout->element_bytes);
        curve.points = put_array(out, KEY_points);
        if (add_curve(&curve, range, (const uint64_t[]){0}))
            return -1;
    }
    return 0;
}

static int add_curves(const struct study *study, const struct chunk_workload *problem,
                      const struct cures *diagnosis, json_t *series)
{
    const struct cache *present = &problem->setup.cache, *advised = &diagnosis->cached.setup.cache;
    uint64_t chunk_bytes = layout_chunk_bytes(&problem->setup.layout), edge = diagnosis->edge_bytes,
             range[2] = {1, 1};
    while (range[0] * 4 <= (present->bytes ? min_u64(chunk_bytes, present->bytes) : chunk_bytes))
        range[0] *= 2;
    while (range[1] <
           4 * min_u64(MAX_SIZE / 8, max_u64(max_u64(edge, present->bytes), chunk_bytes)))
        range[1] *= 2;
    const uint64_t marks[] = {max_u64(1, present->bytes),
                              max_u64(1, chunk_bytes - 1),
                              chunk_bytes,
                              edge,
                              edge ? edge - 1 - edge / 64 : 0,
                              0};
    struct curve curve = {.problem = *problem};
    curve.problem.setup.cache =
        (struct cache){0,
                       max_u64(advised->slots, ample_slots(problem, &problem->setup.layout,
                                                           range[1] / chunk_bytes)),
                       advised->w0};
    put_count(series, KEY_present_bytes, present->bytes);
    put_real(series, KEY_present_efficiency,
             study->count == 1 && study->uses->distinct_bytes != UINT64_MAX
                 ? (double)study->uses->distinct_bytes * study->parts->weight /
                       diagnosis->present.moved_bytes
                 : NAN);
    put_count(series, KEY_edge_bytes, edge);
    put_count(series, KEY_bypassed_below_bytes,
              problem->setup.layout.filtered ? UINT64_MAX : chunk_bytes);
    put_real(series, KEY_w0, advised->w0);
    put_flag(series, KEY_sampled, diagnosis->present.sampled);
    for (size_t i = 0;
         i < min_u64(study->count, MOST_WINDOWS) && study->uses[i].distinct_bytes != UINT64_MAX;
         i++) {
        json_t *out = add_object(put_array(series, KEY_curves));
        put_text(out, KEY_name,
                 text_format("%s %s", study->uses[i].name,
                             label_shape(&study->parts[i].typical.window, "x").text));
        curve.part = study->parts[i];
        curve.distinct_bytes = (double)study->uses[i].distinct_bytes;
        curve.points = put_array(out, KEY_points);
        if (add_curve(&curve, range, marks))
            return -1;
    }
    return study->count < 4 && curve.points
               ? add_context(&curve, range, put_array(series, KEY_curves))
               : 0;
}

/* The grid seen along all but its two longest axes, in cells of one or more chunks. */
struct chunk_map {
    unsigned axes[2];
    uint64_t step[2];
    double reads[MAP_CELLS][MAP_CELLS];
};

static void count_reads(void *context, const uint64_t *at, uint64_t calls)
{
    struct chunk_map *map = context;
    map->reads[map->axes[0] == map->axes[1] ? 0 : at[map->axes[0]] / map->step[0]]
              [at[map->axes[1]] / map->step[1]] += (double)calls;
}

static int add_map(const struct chunk_workload *problem, struct chunk_map *map, json_t *out)
{
    struct model_setup setup = problem->setup;
    struct shape grid = layout_grid(&setup.layout);
    struct traffic traffic;
    unsigned longest = 0, second = grid.rank > 1;
    for (unsigned i = 1; i < grid.rank; i++) {
        if (grid.dim[i] > grid.dim[longest]) {
            second = longest;
            longest = i;
        } else if (grid.dim[i] > grid.dim[second])
            second = i;
    }
    map->axes[0] = longest < second ? longest : second;
    map->axes[1] = longest + second - map->axes[0];
    uint64_t extent[2] = {grid.rank > 1 ? grid.dim[map->axes[0]] : 1, grid.dim[map->axes[1]]};
    for (int i = 0; i < 2; i++)
        map->step[i] = ceil_div(extent[i], MAP_CELLS);
    setup.on_read = count_reads;
    setup.context = map;
    setup.visit_limit = MAP_VISITS;
    if (access_run(problem->streams->source, model_new(&setup), &traffic))
        return -1;
    put_count(out, KEY_accesses, traffic.accesses);
    put_flag(out, KEY_sampled, traffic.sampled);
    put_shape(out, KEY_axes, &(struct shape){2, {map->axes[0], map->axes[1]}});
    put_shape(out, KEY_step, &(struct shape){2, {map->step[0], map->step[1]}});
    put_shape(out, KEY_extent, &(struct shape){2, {extent[0], extent[1]}});
    double depth = (double)shape_elements(&grid) / (double)(extent[0] * extent[1]);
    for (uint64_t y = 0; y * map->step[0] < extent[0]; y++)
        for (uint64_t x = 0; x * map->step[1] < extent[1]; x++) {
            double chunks = depth * (double)(min_u64(map->step[0], extent[0] - y * map->step[0]) *
                                             min_u64(map->step[1], extent[1] - x * map->step[1]));
            json_array_append_new(put_array(out, KEY_reads), json_real(map->reads[y][x] / chunks));
        }
    return 0;
}

int study_series(const struct study *study, const struct chunk_workload *problem,
                 const struct cures *diagnosis)
{
    /* Of a trace's datasets the costliest comes first, and has the plots. */
    if (has_value(study->report, KEY_series))
        return 0;
    json_t *series = put_object(study->report, KEY_series);
    struct chunk_map *map = memory_new(1, sizeof *map);
    step_begin("modelling the plots");
    int result = !map || add_curves(study, problem, diagnosis, series) ||
                         add_map(problem, map, put_object(series, KEY_map))
                     ? -1
                     : 0;
    put_text(put_object(series, KEY_map), KEY_name,
             text_format("%s %s", study->uses->name,
                         label_shape(&study->parts->typical.window, "x").text));
    free(map);
    return step_end(result);
}

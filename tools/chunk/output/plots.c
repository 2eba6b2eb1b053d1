#include "chunk/output/internal.h"

#include <math.h>
#include <strings.h>

#define EFFICIENCY_LABEL "Efficiency (bytes accessed / bytes moved)"

/* Shades of blue, with room for their scale on the right. */
#define PALETTE_SETTINGS                                                                           \
    "set palette defined (0 '#f7fbff', 1 '#9ecae1', 2 '#2171b5', 3 '#08306b')\n"                   \
    "set rmargin at screen 0.83\n"                                                                 \
    "unset grid\n"                                                                                 \
    "unset key"

/* The cliff figure. The heights of its labels are shares of the graph's. */
#define CLIFF_HEADROOM 1.5
#define PRESENT_LABEL_HEIGHT 0.55
#define EDGE_LABEL_HEIGHT 0.3

/* The heat figure, by ratios of cache sizes. Over a wider range, cells are too small for text. */
#define MAX_LABELLED_RANGE 5000
#define HEAT_MARGIN 1.45

#define GRID_TICS 10

/* The rows of one pattern and operation, each numbered by the cache that it has. */
struct scale_lines {
    json_t *rows;
    struct names caches; /* such as "25 chunks" */
    ssize_t *cache_of_row;
};

/* Of the points that were drawn. */
struct bounds {
    double least_bytes;
    double most_bytes;
    double top_efficiency;
};

static const struct bounds no_points = {.least_bytes = INFINITY, .top_efficiency = 1};

/* A new array of the rows of that name that have a point to draw, by scale. */
static json_t *scaled_rows(const json_t *report, const char *name)
{
    json_t *rows = json_array();

    EACH (row, report_rows(report)) {
        bool has_point = has_value(row, KEY_scale) && has_value(row, KEY_efficiency);
        if (has_point && strcasecmp(get_text(row, KEY_name), name) == 0)
            add_value(rows, row);
    }

    rows_sort(rows, KEY_scale, ASCENDING);
    return rows;
}

static int number_caches(struct scale_lines *lines, double chunk_bytes)
{
    size_t count = json_array_size(lines->rows);

    lines->cache_of_row = arena_new(arena_current(), count, sizeof *lines->cache_of_row);
    if (!lines->cache_of_row)
        return -1;

    for (size_t i = 0; i < count; i++) {
        double cache_bytes = get_real(json_array_get(lines->rows, i), KEY_cache_bytes);
        struct label cache = label_format("%.0f chunks", floor(cache_bytes / chunk_bytes));

        lines->cache_of_row[i] = names_add(&lines->caches, cache.text);
        if (lines->cache_of_row[i] < 0)
            return -1;
    }
    return 0;
}

static const char *scales_subtitle(const json_t *report, const struct scale_lines *lines)
{
    const json_t *first = json_array_get(lines->rows, 0);
    const char *size =
        lines->caches.count == 1 ? text_format("%s,", lines->caches.texts[0]) : "with";

    return text_format("%s; cache %s %.0f slots, w0 = %g", chunk_subtitle(report), size,
                       get_real(first, KEY_slots), get_real(first, KEY_w0));
}

static void draw_scale_line(const struct scale_lines *lines, size_t cache, struct plot *plot)
{
    const char *title = lines->caches.count > 1 ? lines->caches.texts[cache] : NULL;

    plot_series(plot, title, "using 1:2 with linespoints");
    for (size_t i = 0; i < json_array_size(lines->rows); i++) {
        const json_t *row = json_array_get(lines->rows, i);

        if (lines->cache_of_row[i] == (ssize_t)cache)
            plot_point(plot, "%g %g", get_real(row, KEY_scale), get_real(row, KEY_efficiency));
    }
}

/* Efficiency against the window's size in chunks, with a line for each cache. */
static void plot_scales(const json_t *report, const char *name, const char *title,
                        struct plot *plot)
{
    json_auto_t *rows = scaled_rows(report, name);
    if (json_array_size(rows) == 0)
        return;

    struct scale_lines lines = {.rows = rows};
    if (number_caches(&lines, get_real(report_parameters(report), KEY_chunk_bytes)) == 0) {
        plot_figure(plot, name, title, scales_subtitle(report, &lines), "Window width (chunks)",
                    EFFICIENCY_LABEL);
        plot_set(plot, "set xrange [0:*]\n"
                       "set yrange [0:1.05<*]\n"
                       "set offsets 0, graph 0.03, 0, 0");

        for (size_t cache = 0; cache < min_u64(lines.caches.count, MAX_SERIES); cache++)
            draw_scale_line(&lines, cache, plot);
    }
    names_free(&lines.caches);
}

static double point_bytes(const json_t *point)
{
    return as_real(json_array_get(point, 0));
}

static double point_efficiency(const json_t *point)
{
    return as_real(json_array_get(point, 1));
}

/* False for a figure that is missing, which reads as NaN. */
static bool is_positive(double figure)
{
    return figure > 0;
}

static void include_point(struct bounds *bounds, const json_t *point)
{
    bounds->least_bytes = fmin(bounds->least_bytes, point_bytes(point));
    bounds->most_bytes = fmax(bounds->most_bytes, point_bytes(point));
    bounds->top_efficiency = fmax(bounds->top_efficiency, point_efficiency(point));
}

static void draw_curve(const json_t *curve, struct bounds *bounds, struct plot *plot)
{
    bool begun = false;

    EACH (point, get_value(curve, KEY_points)) {
        if (!is_positive(point_efficiency(point)))
            continue;

        if (!begun)
            plot_series(plot, get_text(curve, KEY_name), "using 1:2 with linespoints");
        begun = true;

        plot_point(plot, "%.0f %g", point_bytes(point), point_efficiency(point));
        include_point(bounds, point);
    }
}

static void shade_bypassed(struct plot *plot, double below_bytes)
{
    plot_set(plot,
             "set object rectangle from graph 0, graph 0 to first %.0f., graph 1 behind "
             "fillcolor rgb '#eeeeee'",
             below_bytes);
    plot_set(plot, "set label 'bypassed: a call for each piece' at graph 0.025, graph 0.03 rotate "
                   "textcolor rgb '#555555'");
}

/* A dashed line at a cache size, with a label beside it. */
static void mark_size(struct plot *plot, double bytes, const char *text, double height,
                      const char *alignment)
{
    if (!is_positive(bytes))
        return;

    plot_set(plot,
             "set arrow from %.0f., graph 0 to %.0f., graph 1 nohead dashtype 2 linewidth 1 "
             "linecolor rgb '#444444'",
             bytes, bytes);
    plot_set(plot, "set label '%s %s' at %.0f., graph %g %s", text, label_bytes(bytes).text, bytes,
             height, alignment);
}

static void mark_settings(const json_t *series, struct plot *plot)
{
    double present_bytes = get_real(series, KEY_present_bytes);
    double present_efficiency = get_real(series, KEY_present_efficiency);

    mark_size(plot, present_bytes, "present", PRESENT_LABEL_HEIGHT, "right offset -0.6,0");
    mark_size(plot, get_real(series, KEY_edge_bytes), "cliff", EDGE_LABEL_HEIGHT,
              "left offset 0.6,0");
    if (!is_positive(present_bytes) || !is_positive(present_efficiency))
        return;

    plot_series(plot, "present setting",
                "using 1:2 with points linetype 2 pointtype 6 pointsize 1.8");
    plot_point(plot, "%.0f %g", present_bytes, present_efficiency);
}

/* Efficiency against the cache's size, with a line for each of the workload's own windows. */
static void plot_cliff(const json_t *report, const json_t *series, struct plot *plot)
{
    const char *title =
        text_format("Efficiency against cache size (modelled%s, w0 = %g, ample slots)",
                    get_flag(series, KEY_sampled) ? ", sampled" : "", get_real(series, KEY_w0));
    plot_figure(plot, "cache", title, chunk_subtitle(report), "Chunk cache size", EFFICIENCY_LABEL);

    struct bounds bounds = no_points;
    EACH (curve, get_value(series, KEY_curves))
        if (!get_flag(curve, KEY_context))
            draw_curve(curve, &bounds, plot);
    if (plot->series == 0)
        return;

    plot_byte_axis(plot, "x", bounds.least_bytes, bounds.most_bytes);
    plot_set(plot, "set logscale y\nset yrange [*<0.1:%g]", CLIFF_HEADROOM * bounds.top_efficiency);

    double bypassed_below_bytes = get_real(series, KEY_bypassed_below_bytes);
    if (bypassed_below_bytes > bounds.least_bytes)
        shade_bypassed(plot, bypassed_below_bytes);
    mark_settings(series, plot);
}

static bool is_power_of_two(double bytes)
{
    return bytes >= 2 && exp2(round(log2(bytes))) == bytes;
}

static void draw_heat_row(const json_t *curve, size_t y, struct bounds *bounds, struct plot *plot)
{
    plot_tic(plot, "y", (double)y, get_text(curve, KEY_name));

    EACH (point, get_value(curve, KEY_points)) {
        if (!is_positive(point_efficiency(point)) || !is_power_of_two(point_bytes(point)))
            continue;

        if (plot->series == 0)
            plot_series(plot, NULL,
                        "using 1:2:($1/1.4):($1*1.4):($2-0.48):($2+0.48):3 with boxxyerror "
                        "linetype 1 linecolor palette");

        plot_point(plot, "%.0f %zu %g", point_bytes(point), y, point_efficiency(point));
        include_point(bounds, point);
    }
}

static const char *heat_x_label(const json_t *series)
{
    if (!has_value(series, KEY_bypassed_below_bytes))
        return "Chunk cache size";
    return text_format("Chunk cache size (bypassed below %s: few bytes, many calls)",
                       label_bytes(get_real(series, KEY_bypassed_below_bytes)).text);
}

/* Efficiency as a colour, by window and cache size. */
static void plot_heat(const json_t *report, const json_t *series, struct plot *plot)
{
    const json_t *curves = get_value(series, KEY_curves);

    plot_figure(plot, "heat", "Efficiency by window and cache size (modelled, ample slots)",
                chunk_subtitle(report), heat_x_label(series), "");
    plot_bars(plot, json_array_size(curves));

    struct bounds bounds = no_points;
    for (size_t y = 0; y < json_array_size(curves); y++)
        draw_heat_row(json_array_get(curves, y), y, &bounds, plot);
    if (plot->series == 0)
        return;

    if (bounds.most_bytes / bounds.least_bytes < MAX_LABELLED_RANGE)
        plot_again(plot, "using 1:2:(sprintf('%.2f', $3)):($3 > 0.45 ? 0xffffff : 0) with labels "
                         "textcolor rgb variable font ',8'");

    plot_byte_axis(plot, "x", bounds.least_bytes, bounds.most_bytes);
    plot_set(plot, PALETTE_SETTINGS);
    plot_set(plot,
             "set style fill solid 1 noborder\n"
             "set cbrange [0:1]\n"
             "set cblabel 'Efficiency'\n"
             "set xrange [%g:%g]\n"
             "set xtics rotate by -30",
             bounds.least_bytes / HEAT_MARGIN, bounds.most_bytes * HEAT_MARGIN);
}

/* One of the read map's figures, for each of its sides. */
struct sides {
    uint64_t down;
    uint64_t across;
};

static struct sides get_sides(const json_t *map, enum key key)
{
    struct shape pair = get_shape(map, key);

    return (struct sides){.down = pair.dim[0], .across = pair.dim[1]};
}

static void begin_grid_figure(const json_t *report, const json_t *map, struct plot *plot)
{
    const char *title = text_format("Reads of each chunk: %s", get_text(map, KEY_name));
    if (get_flag(map, KEY_sampled))
        title = text_format("%s, first %s windows", title,
                            label_count(get_real(map, KEY_accesses)).text);

    struct sides axes = get_sides(map, KEY_axes);
    const char *x_label = text_format("Chunk number along axis %zu", axes.across);
    const char *y_label = "";
    if (axes.down != axes.across)
        y_label = text_format("Chunk number along axis %zu", axes.down);

    plot_figure(plot, "grid", title, chunk_subtitle(report), x_label, y_label);
    plot_set(plot, PALETTE_SETTINGS);
    plot_set(plot, "set cbrange [0:1<*]\n"
                   "set cblabel 'Reads per chunk (mean over other axes)'\n"
                   "set style fill solid 1 border linecolor rgb '#ffffff'");
}

/* The reads of each chunk as a colour, at its place in the grid. */
static void plot_grid(const json_t *report, const json_t *map, struct plot *plot)
{
    const json_t *reads = get_value(map, KEY_reads);
    struct sides step = get_sides(map, KEY_step);
    struct sides extent = get_sides(map, KEY_extent);
    if (json_array_size(reads) == 0 || step.across == 0 || extent.across == 0)
        return;

    begin_grid_figure(report, map, plot);
    plot_set(plot, "set xrange [-0.5:%g]\nset yrange [%g:-0.5]", (double)extent.across - 0.5,
             (double)extent.down - 0.5);
    plot_set(plot, "set xtics %zu\nset ytics %zu", ceil_div(extent.across, GRID_TICS),
             ceil_div(extent.down, GRID_TICS));
    plot_series(plot, NULL,
                "using 1:3:($1-0.5):($2-0.5):($3-0.5):($4-0.5):5 with boxxyerror linetype 1 "
                "linewidth 0.5 fillcolor palette");

    uint64_t cells_across = ceil_div(extent.across, step.across);
    for (size_t i = 0; i < json_array_size(reads); i++) {
        uint64_t x = i % cells_across * step.across;
        uint64_t y = i / cells_across * step.down;

        plot_point(plot, "%zu %zu %zu %zu %g", x, min_u64(x + step.across, extent.across), y,
                   min_u64(y + step.down, extent.down),
                   json_number_value(json_array_get(reads, i)));
    }
}

void chunk_plot(const json_t *report, struct plot *plot)
{
    static const struct {
        const char *name;
        const char *phrase;
    } orders[] = {
        {.name = "rowmaj", .phrase = "row-major tiles"},
        {.name = "colmaj", .phrase = "column-major tiles"},
        {.name = "diag", .phrase = "overlapping windows down the diagonal"},
        {.name = "random", .phrase = "tiles in random order"},
    };

    if (has_text(report_parameters(report), KEY_test, TEST_CODECS)) {
        plot_codecs(report, plot);
        return;
    }

    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        plot_scales(report, text_format("%s-rd", orders[i].name),
                    text_format("Reading %s", orders[i].phrase), plot);
        plot_scales(report, text_format("%s-wr", orders[i].name),
                    text_format("Writing %s", orders[i].phrase), plot);
    }

    const json_t *series = get_value(report, KEY_series);
    if (!series)
        return;

    plot_cliff(report, series, plot);
    plot_heat(report, series, plot);
    plot_grid(report, get_value(series, KEY_map), plot);
}

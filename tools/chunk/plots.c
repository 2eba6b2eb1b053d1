#include "show.h"

#include "report/columns.h"

#include <math.h>
#include <string.h>

#define EFFICIENCY "Efficiency (bytes accessed / bytes moved)"
#define PALETTE                                                                                    \
    "set palette defined (0 '#f7fbff', 1 '#9ecae1', 2 '#2171b5', 3 '#08306b')\nset rmargin at "    \
    "screen "                                                                                      \
    "0.83\nunset grid\nunset key"

/* Efficiency against the window's size in chunks, for one pattern and operation, with a line for
 * each cache.
 */
static void plot_scales(const json_t *report, const char *name, const char *title,
                        struct plot *plot)
{
    json_auto_t *caches = json_object(), *rows = json_copy(report_rows(report));
    const json_t *first = NULL;
    double chunk_bytes = get_real(report_parameters(report), KEY_chunk_bytes);
    const char *label;
    json_t *line;
    rows_sort(rows, KEY_scale, ASCENDING);
    EACH (row, rows) {
        if (strcasecmp(get_text(row, KEY_name), name) != 0 || !has_value(row, KEY_scale) ||
            !has_value(row, KEY_efficiency))
            continue;
        json_array_append(
            put_named_array(
                caches,
                label_format("%.0f chunks", floor(get_real(row, KEY_cache_bytes) / chunk_bytes))
                    .text),
            row);
        first = first ? first : row;
    }
    if (!first)
        return;
    bool several = json_object_size(caches) > 1;
    plot_figure(plot, name, title,
                text_format("%s; cache %s%s%.0f slots, w0 = %g", report_subtitle(report),
                            several ? "" : json_object_iter_key(json_object_iter(caches)),
                            several ? "with " : ", ", get_real(first, KEY_slots),
                            get_real(first, KEY_w0)),
                "Window width (chunks)", EFFICIENCY);
    plot_set(plot, "set xrange [0:*]\nset yrange [0:1.05<*]\nset offsets 0, graph 0.03, 0, 0");
    json_object_foreach (caches, label, line) {
        if (plot->series == MAX_SERIES)
            break;
        plot_series(plot, several ? label : NULL, "using 1:2 with linespoints");
        EACH (row, line)
            plot_point(plot, "%g %g", get_real(row, KEY_scale), get_real(row, KEY_efficiency));
    }
}

static double coordinate(const json_t *point, size_t which)
{
    const json_t *value = json_array_get(point, which);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void mark(struct plot *plot, double bytes, const char *text, double height)
{
    if (!(bytes > 0))
        return;
    plot_set(plot,
             "set arrow from %.0f., graph 0 to %.0f., graph 1 nohead dashtype 2 linewidth 1 "
             "linecolor rgb "
             "'#444444'",
             bytes, bytes);
    plot_set(plot, "set label '%s %s' at %.0f., graph %g %s", text, label_bytes(bytes).text, bytes,
             height, height < 0.5 ? "left offset 0.6,0" : "right offset -0.6,0");
}

static void plot_cliff(const json_t *report, const json_t *series, struct plot *plot)
{
    double least = INFINITY, most = 0, top = 1;
    plot_figure(plot, "cache",
                text_format("Efficiency against cache size (modelled%s, w0 = %g, ample slots)",
                            get_flag(series, KEY_sampled) ? ", sampled" : "",
                            get_real(series, KEY_w0)),
                report_subtitle(report), "Chunk cache size", EFFICIENCY);
    EACH (curve, get_value(series, KEY_curves)) {
        bool drawn = false;
        EACH (point, get_flag(curve, KEY_context) ? NULL : get_value(curve, KEY_points)) {
            if (!(coordinate(point, 1) > 0))
                continue;
            if (!drawn)
                plot_series(plot, get_text(curve, KEY_name), "using 1:2 with linespoints");
            drawn = true;
            top = fmax(top, coordinate(point, 1));
            least = fmin(least, coordinate(point, 0));
            most = fmax(most, coordinate(point, 0));
            plot_point(plot, "%.0f %g", coordinate(point, 0), coordinate(point, 1));
        }
    }
    if (!plot->series)
        return;
    plot_byte_axis(plot, "x", least, most);
    plot_set(plot, "set logscale y\nset yrange [*<0.1:%g]", 1.5 * top);
    if (get_real(series, KEY_bypassed_below_bytes) > least) {
        plot_set(plot,
                 "set object rectangle from graph 0, graph 0 to first %.0f., graph 1 behind "
                 "fillcolor rgb "
                 "'#eeeeee'",
                 get_real(series, KEY_bypassed_below_bytes));
        plot_set(plot,
                 "set label 'bypassed: a call for each piece' at graph 0.025, graph 0.03 rotate "
                 "textcolor rgb '#555555'");
    }
    mark(plot, get_real(series, KEY_present_bytes), "present", 0.55);
    mark(plot, get_real(series, KEY_edge_bytes), "cliff", 0.3);
    if (!(get_real(series, KEY_present_efficiency) > 0 && get_real(series, KEY_present_bytes) > 0))
        return;
    plot_series(plot, "present setting",
                "using 1:2 with points linetype 2 pointtype 6 pointsize 1.8");
    plot_point(plot, "%.0f %g", get_real(series, KEY_present_bytes),
               get_real(series, KEY_present_efficiency));
}

static void plot_heat(const json_t *report, const json_t *series, struct plot *plot)
{
    const json_t *curves = get_value(series, KEY_curves);
    double least = INFINITY, most = 0;
    plot_figure(plot, "heat", "Efficiency by window and cache size (modelled, ample slots)",
                report_subtitle(report),
                has_value(series, KEY_bypassed_below_bytes)
                    ? text_format("Chunk cache size (bypassed below %s: few bytes, many calls)",
                                  label_bytes(get_real(series, KEY_bypassed_below_bytes)).text)
                    : "Chunk cache size",
                "");
    plot_bars(plot, json_array_size(curves));
    for (size_t y = 0; y < json_array_size(curves); y++) {
        const json_t *curve = json_array_get(curves, y);
        plot_tic(plot, "y", (double)y, get_text(curve, KEY_name));
        EACH (point, get_value(curve, KEY_points)) {
            double bytes = coordinate(point, 0), efficiency = coordinate(point, 1);
            if (!(efficiency > 0) || bytes < 2 || exp2(round(log2(bytes))) != bytes)
                continue;
            if (!plot->series)
                plot_series(
                    plot, NULL,
                    "using 1:2:($1/1.4):($1*1.4):($2-0.48):($2+0.48):3 with boxxyerror linetype 1 "
                    "linecolor palette");
            least = fmin(least, bytes);
            most = fmax(most, bytes);
            plot_point(plot, "%.0f %zu %g", bytes, y, efficiency);
        }
    }
    if (!plot->series)
        return;
    if (most / least < 5000)
        plot_again(
            plot,
            "using 1:2:(sprintf('%.2f', $3)):($3 > 0.45 ? 0xffffff : 0) with labels textcolor "
            "rgb variable font ',8'");
    plot_byte_axis(plot, "x", least, most);
    plot_set(plot,
             PALETTE
             "\nset style fill solid 1 noborder\nset cbrange [0:1]\nset cblabel 'Efficiency'\nset "
             "xrange [%g:%g]\nset xtics rotate by -30",
             least / 1.45, most * 1.45);
}

static void plot_grid(const json_t *report, const json_t *map, struct plot *plot)
{
    struct shape axes = get_shape(map, KEY_axes), step = get_shape(map, KEY_step),
                 extent = get_shape(map, KEY_extent);
    const json_t *reads = get_value(map, KEY_reads);
    if (!json_array_size(reads) || !step.dim[1] || !extent.dim[1])
        return;
    plot_figure(
        plot, "grid",
        text_format(
            "Reads of each chunk: %s%s", get_text(map, KEY_name),
            get_flag(map, KEY_sampled)
                ? text_format(", first %s windows", label_count(get_real(map, KEY_accesses)).text)
                : ""),
        report_subtitle(report), label_format("Chunk number along axis %zu", axes.dim[1]).text,
        axes.dim[0] == axes.dim[1] ? ""
                                   : label_format("Chunk number along axis %zu", axes.dim[0]).text);
    plot_set(plot, PALETTE
             "\nset cbrange [0:1<*]\nset cblabel 'Reads per chunk (mean over other axes)'\nset "
             "style fill solid 1 border linecolor rgb '#ffffff'");
    plot_set(plot, "set xrange [-0.5:%g]\nset yrange [%g:-0.5]\nset xtics %zu\nset ytics %zu",
             (double)extent.dim[1] - 0.5, (double)extent.dim[0] - 0.5, ceil_div(extent.dim[1], 10),
             ceil_div(extent.dim[0], 10));
    plot_series(
        plot, NULL,
        "using 1:3:($1-0.5):($2-0.5):($3-0.5):($4-0.5):5 with boxxyerror linetype 1 linewidth 0.5 "
        "fillcolor palette");
    for (size_t i = 0, columns_across = ceil_div(extent.dim[1], step.dim[1]);
         i < json_array_size(reads); i++) {
        uint64_t x = i % columns_across * step.dim[1], y = i / columns_across * step.dim[0];
        plot_point(plot, "%zu %zu %zu %zu %g", x, min_u64(x + step.dim[1], extent.dim[1]), y,
                   min_u64(y + step.dim[0], extent.dim[0]),
                   json_number_value(json_array_get(reads, i)));
    }
}

void chunk_plot(const json_t *report, struct plot *plot)
{
    static const char *const orders[][2] = {{"rowmaj", "row-major tiles"},
                                            {"colmaj", "column-major tiles"},
                                            {"diag", "overlapping windows down the diagonal"},
                                            {"random", "tiles in random order"}};
    const json_t *series = get_value(report, KEY_series);
    for (size_t i = 0; i < 2 * COUNT_OF(orders); i++)
        plot_scales(report, text_format("%s-%s", orders[i / 2][0], i % 2 ? "wr" : "rd"),
                    text_format("%s %s", i % 2 ? "Writing" : "Reading", orders[i / 2][1]), plot);
    if (!series)
        return;
    plot_cliff(report, series, plot);
    plot_heat(report, series, plot);
    plot_grid(report, get_value(series, KEY_map), plot);
}

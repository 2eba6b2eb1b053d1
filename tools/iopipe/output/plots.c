#include "iopipe/output/internal.h"

#include "base/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BYTES_PER_GB 1e9
#define MS_PER_S 1e3
#define US_PER_S 1e6
#define MIN_LATENCY_US 1e-3 /* a logarithmic axis has no zero */
#define MAX_LATENCY_CURVES 8
#define AXIS_MARGIN 1.25 /* a logarithmic axis reaches this factor past its points */

#define HDF5_BARS PLOT_BARS " linetype 2"  /* vermilion */
#define OTHER_BARS PLOT_BARS " linetype 6" /* sky blue */
#define WHISKERS "using 2:1:3:4 with xerrorbars linetype 7 linewidth 1 pointsize 0"

static double gb_per_s(const json_t *row, enum key key)
{
    return get_real(row, key) / BYTES_PER_GB;
}

/* What follows "out " or "in " in the row's name; NULL if it is a row of the other operation. */
static const char *engine_in_name(const json_t *row, bool writing)
{
    const char *prefix = writing ? "out " : "in ";
    const char *name = get_text(row, KEY_name);

    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static const char *bar_label(const json_t *report, const json_t *row)
{
    if (!is_classic_report(report) && has_text(row, KEY_path, io_path_names[IO_PATH_PAGE_CACHE]))
        return text_format("%s (cached)", get_text(row, KEY_name));
    return get_text(row, KEY_name);
}

/* Those of the HDF5 rows, or those of the others. */
static void draw_bars(const json_t *report, const json_t *rows, bool of_hdf5, struct plot *plot)
{
    bool has_series = false;

    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        bool is_hdf5 = strstr(get_text(row, KEY_name), "hdf5") != NULL;
        if (is_hdf5 != of_hdf5)
            continue;

        if (!has_series)
            plot_series(plot, of_hdf5 ? "HDF5" : "without HDF5", of_hdf5 ? HDF5_BARS : OTHER_BARS);
        has_series = true;

        plot_tic(plot, "y", (double)i, bar_label(report, row));
        plot_point(plot, "%zu 0 %g", i, gb_per_s(row, KEY_bytes_per_s));
    }
}

static void draw_whiskers(const json_t *rows, struct plot *plot)
{
    bool has_series = false;

    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!has_value(row, KEY_bytes_per_s_low))
            continue;

        if (!has_series)
            plot_series(plot, NULL, WHISKERS);
        has_series = true;

        plot_point(plot, "%zu %g %g %g", i, gb_per_s(row, KEY_bytes_per_s),
                   gb_per_s(row, KEY_bytes_per_s_low), gb_per_s(row, KEY_bytes_per_s_high));
    }
}

static void plot_bandwidth_by_row(const json_t *report, const json_t *rows, struct plot *plot)
{
    const char *title = is_classic_report(report) ? "HDF5 beside raw memory and POSIX, all cached"
                                                  : "Bandwidth by engine";

    plot_figure(plot, "iopipe-bandwidth", title, caption_of(report),
                "Bandwidth (GB/s); whiskers span 90% of runs", "");
    plot_bars(plot, json_array_size(rows));

    draw_bars(report, rows, false, plot);
    draw_bars(report, rows, true, plot);
    draw_whiskers(rows, plot);
}

/* The rows of one operation, divided into curves along one setting: request size or depth. */
struct curves {
    enum key along;
    json_t *rows;        /* in the order of that setting */
    struct names titles; /* one for each curve */
    ssize_t *of_row;     /* the number of each row's curve, or -1 */
    size_t *lengths;     /* of each curve, in rows */

    /* The range of the setting over the curves that have been drawn. */
    double least;
    double most;
};

/* The row's name, and the setting that stays the same along its curve. */
static const char *curve_title(const json_t *row, bool writing, enum key along)
{
    const char *name = get_text(row, KEY_name);
    if (along == KEY_depth)
        return text_format("%s, %s", name, label_bytes(get_real(row, KEY_request_bytes)).text);

    /* A saved result may have an engine that this build lacks. */
    const struct engine *engine = engine_of_row(engine_in_name(row, writing));
    if (engine && !engine->queued)
        return name;
    return text_format("%s, depth %.0f", name, get_real(row, KEY_depth));
}

/* The arrays go into the current arena. */
static int assign_curves(struct curves *curves, bool writing)
{
    size_t count = json_array_size(curves->rows);

    curves->of_row = arena_new(arena_current(), count, sizeof *curves->of_row);
    curves->lengths = arena_new(arena_current(), count, sizeof *curves->lengths);
    if (!curves->of_row || !curves->lengths)
        return -1;

    for (size_t i = 0; i < count; i++) {
        ARENA_SCOPE;
        const json_t *row = json_array_get(curves->rows, i);

        curves->of_row[i] = -1;
        if (!engine_in_name(row, writing))
            continue;

        ssize_t curve = names_add(&curves->titles, curve_title(row, writing, curves->along));
        if (curve < 0)
            return -1;
        curves->of_row[i] = curve;
        curves->lengths[curve]++;
    }
    return 0;
}

static void draw_curve(struct curves *curves, size_t curve, struct plot *plot)
{
    plot_series(plot, curves->titles.texts[curve], "using 1:2:3:4 with yerrorlines");

    for (size_t i = 0; i < json_array_size(curves->rows); i++) {
        if (curves->of_row[i] != (ssize_t)curve)
            continue;

        const json_t *row = json_array_get(curves->rows, i);
        double setting = get_real(row, curves->along);
        double rate = gb_per_s(row, KEY_bytes_per_s);
        plot_point(plot, "%.0f %g %g %g", setting, rate,
                   fmin(rate, gb_per_s(row, KEY_bytes_per_s_low)),
                   fmax(rate, gb_per_s(row, KEY_bytes_per_s_high)));

        curves->least = fmin(curves->least, setting);
        curves->most = fmax(curves->most, setting);
    }
}

static void draw_curves(struct curves *curves, struct plot *plot)
{
    for (size_t curve = 0; curve < curves->titles.count; curve++)
        if (curves->lengths[curve] > 1 && plot->series < MAX_SERIES)
            draw_curve(curves, curve, plot);

    plot_set(plot, "set yrange [0:*]");
    if (plot->series == 0)
        return;

    if (curves->along == KEY_depth)
        plot_set(plot, "set logscale x 2\nset xrange [%g:%g]", curves->least / AXIS_MARGIN,
                 curves->most * AXIS_MARGIN);
    else
        plot_byte_axis(plot, "x", curves->least, curves->most);
}

static void plot_bandwidth_along(const json_t *report, json_t *rows, bool writing, enum key along,
                                 struct plot *plot)
{
    ARENA_SCOPE;
    bool by_depth = along == KEY_depth;
    const char *name =
        text_format("iopipe-%s-%s", by_depth ? "depth" : "request", writing ? "write" : "read");
    const char *title = text_format("%s bandwidth against %s", writing ? "Write" : "Read",
                                    by_depth ? "queue depth" : "request size");
    plot_figure(plot, name, title, caption_of(report),
                by_depth ? "Queue depth (requests)" : "Request size",
                "Bandwidth (GB/s); bars span 90% of runs");

    json_auto_t *sorted = json_copy(rows);
    rows_sort(sorted, along, ASCENDING);

    struct curves curves = {.along = along, .rows = sorted, .least = INFINITY};
    if (assign_curves(&curves, writing) == 0)
        draw_curves(&curves, plot);
    names_free(&curves.titles);
}

static void draw_percentiles(const json_t *row, const json_t *rows, struct plot *plot)
{
    json_t *percentiles = get_value(row, KEY_percentiles_s);
    if (json_object_size(percentiles) == 0)
        return;

    const char *percent;
    json_t *seconds;
    plot_series(plot, row_title(row, rows), "using 1:2 with linespoints");
    json_object_foreach (percentiles, percent, seconds)
        plot_point(plot, "%g %g", fmax(MIN_LATENCY_US, json_number_value(seconds) * US_PER_S),
                   strtod(percent, NULL));
}

static void plot_latency(const json_t *report, const json_t *rows, bool writing, struct plot *plot)
{
    ARENA_SCOPE;

    plot_figure(plot, writing ? "iopipe-latency-write" : "iopipe-latency-read",
                writing ? "Write latency" : "Read latency", caption_of(report),
                "Latency of a request (\u00b5s)", "Requests at least this fast (%)");
    plot_set(plot, "set logscale x\nset yrange [0:102]");

    size_t count = 0;
    EACH (row, rows)
        if (engine_in_name(row, writing))
            count++;

    /* Of a long sweep, rows at even steps through it. */
    size_t place = 0;
    EACH (row, rows) {
        if (!engine_in_name(row, writing))
            continue;

        if (place * MAX_LATENCY_CURVES >= plot->series * count)
            draw_percentiles(row, rows, plot);
        place++;
    }
}

static void plot_operation(const json_t *report, json_t *rows, bool writing, struct plot *plot)
{
    plot_bandwidth_along(report, rows, writing, KEY_request_bytes, plot);
    plot_bandwidth_along(report, rows, writing, KEY_depth, plot);
    plot_latency(report, rows, writing, plot);
}

/* One bar for each row, of the mean time of a run. HDF5's is in its parts. */
static void plot_time_split(const json_t *report, const json_t *rows, struct plot *plot)
{
    static const struct {
        enum key key;
        const char *title, *style;
    } parts[] = {
        {KEY_io_s, "I/O", OTHER_BARS},
        {KEY_filters_s, "filters (estimated)", HDF5_BARS},
        {KEY_library_s, "the rest of HDF5", PLOT_BARS " linetype 3"},
    };

    plot_figure(plot, "iopipe-time", "The disk or HDF5: the time to read the same stored bytes",
                caption_of(report), "Time of a run (ms)", "");
    plot_bars(plot, json_array_size(rows));

    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        bool has_series = false;

        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            double scale = MS_PER_S / get_real(row, KEY_runs);
            double from_s = 0;
            for (size_t earlier = 0; earlier < part; earlier++)
                from_s += get_real(row, parts[earlier].key);

            bool is_all_io = part == 0 && !has_value(row, KEY_io_s);
            double part_s = get_real(row, is_all_io ? KEY_elapsed_s : parts[part].key);
            if (part == 0)
                plot_tic(plot, "y", (double)i, bar_label(report, row));
            if (!(part_s > 0))
                continue;

            if (!has_series)
                plot_series(plot, parts[part].title, parts[part].style);
            has_series = true;
            plot_point(plot, "%zu %g %g", i, scale * from_s, scale * (from_s + part_s));
        }
    }
}

void iopipe_plot(const json_t *report, struct plot *plot)
{
    /* The null engine's bandwidth is of no bytes, and would flatten the rest. */
    json_auto_t *rows = json_array();
    EACH (row, report_rows(report))
        if (has_value(row, KEY_bytes_per_s) &&
            !has_text(row, KEY_path, io_path_names[IO_PATH_NONE]))
            add_value(rows, row);

    const json_t *parameters = report_parameters(report);
    bool is_sweep = json_array_size(get_value(parameters, KEY_request_bytes)) > 1 ||
                    json_array_size(get_value(parameters, KEY_depth)) > 1;
    if (!is_sweep)
        plot_bandwidth_by_row(report, rows, plot);
    if (!is_sweep && has_text(parameters, KEY_test, TEST_DATASET))
        plot_time_split(report, rows, plot);

    if (is_classic_report(report))
        return;
    plot_operation(report, rows, false, plot);
    plot_operation(report, rows, true, plot);
}

#include "show.h"

#include "report/columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void plot_rows(const json_t *report, const json_t *rows, struct plot *plot)
{
    size_t count = json_array_size(rows);
    plot_figure(plot, "iopipe-bandwidth",
                is_classic(report) ? "HDF5 beside raw memory and POSIX, all cached"
                                   : "Bandwidth by engine",
                workload_phrase(report), "Bandwidth (GB/s); whiskers span 90% of runs", "");
    plot_bars(plot, count);
    for (int hdf5 = 0; hdf5 < 2; hdf5++)
        for (size_t i = 0, drawn = 0; i < count; i++) {
            const json_t *row = json_array_get(rows, i);
            if ((strstr(get_text(row, KEY_name), "hdf5") != NULL) != hdf5)
                continue;
            if (!drawn++)
                plot_series(plot, hdf5 ? "HDF5" : "without HDF5",
                            hdf5 ? PLOT_BARS " linetype 2" : PLOT_BARS " linetype 6");
            plot_tic(plot, "y", (double)i,
                     is_classic(report) || strcmp(get_text(row, KEY_path), "page cache") != 0
                         ? get_text(row, KEY_name)
                         : text_format("%s (cached)", get_text(row, KEY_name)));
            plot_point(plot, "%zu 0 %g", i, get_real(row, KEY_bytes_per_s) / 1e9);
        }
    for (size_t i = 0, drawn = 0; i < count; i++) {
        const json_t *row = json_array_get(rows, i);
        if (!has_value(row, KEY_bytes_per_s_low))
            continue;
        if (!drawn++)
            plot_series(plot, NULL,
                        "using 2:1:3:4 with xerrorbars linetype 7 linewidth 1 pointsize 0");
        plot_point(plot, "%zu %g %g %g", i, get_real(row, KEY_bytes_per_s) / 1e9,
                   get_real(row, KEY_bytes_per_s_low) / 1e9,
                   get_real(row, KEY_bytes_per_s_high) / 1e9);
    }
}

/* The rows that start with `prefix`, gathered under titles that leave out the setting `along`. */
static json_t *curves_of(const json_t *rows, const char *prefix, enum key along)
{
    json_t *curves = json_object();
    json_auto_t *sorted = json_copy((json_t *)rows);
    rows_sort(sorted, along, ASCENDING);
    EACH (row, sorted) {
        const char *title = get_text(row, KEY_name);
        if (strncmp(title, prefix, strlen(prefix)) != 0)
            continue;
        if (along == KEY_depth)
            title =
                text_format("%s, %s", title, label_bytes(get_real(row, KEY_request_bytes)).text);
        else if (!strstr(title, "raw") && !strstr(title, "hdf5") && !strstr(title, "mpiio"))
            title = text_format("%s, depth %.0f", title, get_real(row, KEY_depth));
        json_array_append(put_named_array(curves, title), row);
    }
    return curves;
}

static void plot_sweep(const json_t *report, const json_t *rows, bool writing, enum key along,
                       struct plot *plot)
{
    json_auto_t *curves = curves_of(rows, writing ? "out " : "in ", along);
    bool by_depth = along == KEY_depth;
    double least = INFINITY, most = 0;
    const char *title;
    json_t *curve;
    plot_figure(
        plot,
        text_format("iopipe-%s-%s", by_depth ? "depth" : "request", writing ? "write" : "read"),
        text_format("%s bandwidth against %s", writing ? "Write" : "Read",
                    by_depth ? "queue depth" : "request size"),
        workload_phrase(report), by_depth ? "Queue depth (requests)" : "Request size",
        "Bandwidth (GB/s); bars span 90% of runs");
    json_object_foreach (curves, title, curve) {
        if (json_array_size(curve) < 2 || plot->series == MAX_SERIES)
            continue;
        plot_series(plot, title, "using 1:2:3:4 with yerrorlines");
        EACH (row, curve) {
            double rate = get_real(row, KEY_bytes_per_s);
            least = fmin(least, get_real(row, along));
            most = fmax(most, get_real(row, along));
            plot_point(plot, "%.0f %g %g %g", get_real(row, along), rate / 1e9,
                       fmin(rate, get_real(row, KEY_bytes_per_s_low)) / 1e9,
                       fmax(rate, get_real(row, KEY_bytes_per_s_high)) / 1e9);
        }
    }
    plot_set(plot, "set yrange [0:*]");
    if (plot->series && by_depth)
        plot_set(plot, "set logscale x 2\nset xrange [%g:%g]", least * 0.8, most * 1.25);
    if (plot->series && !by_depth)
        plot_byte_axis(plot, "x", least, most);
}

static void plot_latency(const json_t *report, const json_t *rows, bool writing, struct plot *plot)
{
    const char *prefix = writing ? "out " : "in ", *percent;
    size_t count = 0, seen = 0;
    json_t *seconds;
    plot_figure(plot, writing ? "iopipe-latency-write" : "iopipe-latency-read",
                writing ? "Write latency" : "Read latency", workload_phrase(report),
                "Latency of a request (\u00b5s)", "Requests at least this fast (%)");
    plot_set(plot, "set logscale x\nset yrange [0:102]");
    EACH (row, rows)
        count += !strncmp(get_text(row, KEY_name), prefix, strlen(prefix));
    /* Of a long sweep, rows evenly spread over it. */
    EACH (row, rows) {
        if (strncmp(get_text(row, KEY_name), prefix, strlen(prefix)) != 0 ||
            seen++ * 8 < plot->series * count ||
            !json_object_size(get_value(row, KEY_percentiles_s)))
            continue;
        plot_series(plot, row_title(row, rows), "using 1:2 with linespoints");
        json_object_foreach (get_value(row, KEY_percentiles_s), percent, seconds)
            plot_point(plot, "%g %g", fmax(1e-3, json_number_value(seconds) * 1e6),
                       strtod(percent, NULL));
    }
}

void iopipe_plot(const json_t *report, struct plot *plot)
{
    const json_t *parameters = report_parameters(report);
    json_auto_t *rows = json_array();
    /* The null engine's bandwidth is of no bytes, and would flatten the rest. */
    EACH (row, report_rows(report))
        if (has_value(row, KEY_bytes_per_s) && strcmp(get_text(row, KEY_path), "none") != 0)
            json_array_append(rows, row);
    if (json_array_size(get_value(parameters, KEY_request_bytes)) <= 1 &&
        json_array_size(get_value(parameters, KEY_depth)) <= 1)
        plot_rows(report, rows, plot);
    for (int writing = 0; writing < 2 && !is_classic(report); writing++) {
        plot_sweep(report, rows, writing, KEY_request_bytes, plot);
        plot_sweep(report, rows, writing, KEY_depth, plot);
        plot_latency(report, rows, writing, plot);
    }
}

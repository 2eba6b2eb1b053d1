#include "h5prof/output/internal.h"

#include "report/document/document.h"

#include <math.h>

#define MOST_NAMED_FUNCTIONS 10
#define MOST_COMMAND_BYTES 80

#define INSIDE_HDF5_STYLE PLOT_BARS " linetype 2"
#define OUTSIDE_HDF5_STYLE PLOT_BARS " linetype 8"

static const char *command_line(const json_t *report)
{
    const char *line = "";

    EACH (word, get_value(report_parameters(report), KEY_command))
        line = text_join(line, " ", text_shell(as_text(word)));
    return text_format("%.*s", MOST_COMMAND_BYTES, line);
}

static double seconds_outside_hdf5(const json_t *summary)
{
    double hdf5_s = get_real(summary, KEY_hdf5_s);

    return fmax(0, hdf5_s / get_real(summary, KEY_hdf5_share) - hdf5_s);
}

static void plot_bar(struct plot *plot, size_t place, const char *name, double seconds)
{
    plot_tic(plot, "y", (double)place, name);
    plot_point(plot, "%zu 0 %g", place, seconds);
}

static void plot_parts(const json_t *report, struct plot *plot)
{
    const json_t *time = time_parts_of(get_value(report, KEY_summary));
    if (!time)
        return;
    bool by_clock = has_value(get_value(report, KEY_summary), KEY_elapsed_parts);

    plot_figure(plot, "h5prof-parts", "What the time went to", command_line(report),
                by_clock ? "Elapsed time (s)" : "Time (s), summed over processes and threads", "");
    plot_bars(plot, COUNT_OF(time_part_titles) - !has_value(time, KEY_wrapper_s));

    plot_series(plot, NULL, INSIDE_HDF5_STYLE);
    for (size_t i = 0, place = 0; i < COUNT_OF(time_part_titles); i++) {
        const struct time_part *part = &time_part_titles[i];

        if (part->key == KEY_wrapper_s)
            plot_series(plot, NULL, OUTSIDE_HDF5_STYLE);
        if (has_value(time, part->key))
            plot_bar(plot, place++, part->title, get_real(time, part->key));
    }
}

static void plot_functions(const json_t *report, struct plot *plot)
{
    json_auto_t *rows = json_copy(report_rows(report));
    size_t named = min_u64(MOST_NAMED_FUNCTIONS, json_array_size(rows));

    rows_sort(rows, KEY_self_s, DESCENDING);
    double others_s = 0;
    for (size_t i = named; i < json_array_size(rows); i++)
        others_s += get_real(json_array_get(rows, i), KEY_self_s);
    size_t hdf5_bars = others_s > 0 ? named + 1 : named;

    plot_figure(plot, "h5prof-time", "Where the time went", command_line(report),
                "Self time (s), summed over processes and threads", "");
    plot_bars(plot, hdf5_bars + 1);

    plot_series(plot, NULL, INSIDE_HDF5_STYLE);
    for (size_t i = 0; i < named; i++) {
        const json_t *row = json_array_get(rows, i);
        plot_bar(plot, i, get_text(row, KEY_name), get_real(row, KEY_self_s));
    }
    if (others_s > 0)
        plot_bar(plot, named, "other HDF5 calls", others_s);

    plot_series(plot, NULL, OUTSIDE_HDF5_STYLE);
    plot_bar(plot, hdf5_bars, "the program", seconds_outside_hdf5(get_value(report, KEY_summary)));
}

void h5prof_plot(const json_t *report, struct plot *plot)
{
    if (json_array_size(report_rows(report)) == 0)
        return;

    plot_parts(report, plot);
    plot_functions(report, plot);
}

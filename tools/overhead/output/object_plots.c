#include "overhead/output/internal.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

#define US_PER_S 1e6
#define AXIS_MARGIN 1.3

struct measure {
    enum key key;
    double scale;
    const char *name; /* as a cliff's text has it */
    const char *title, *y_label;
};

static const struct measure measures[] = {
    {KEY_create_each_s, US_PER_S, "create", "Time to create", "Time for each (\u00b5s)"},
    {KEY_open_each_s, US_PER_S, "open", "Time to open and read", "Time for each (\u00b5s)"},
    {KEY_list_each_s, US_PER_S, "list", "Time to list", "Time for each (\u00b5s)"},
    {KEY_bytes_per_object, 1, "size", "File space of", "Bytes for each"},
};

static bool is_of_case(const json_t *row, const struct object_case *what)
{
    return has_text(row, KEY_name, object_kind_names[what->kind]) &&
           has_text(row, KEY_file_format, object_format_names[what->format]) &&
           has_text(row, KEY_nesting, nesting_names[what->nesting]);
}

static void ring(struct plot *plot, double objects, double value)
{
    plot_set(plot, "set label \"\" at %g,%g point pointtype 6 pointsize 3 linecolor \"red\" front",
             objects, value);
}

/* A case that was stopped has no time, so an arrow leads off the top from the one before. */
static void mark_stop(struct plot *plot, const json_t *previous, const json_t *row, unsigned colour)
{
    double objects = get_real(row, KEY_objects);

    plot_set(plot, "set arrow from %g,%g to first %g, graph 0.93 linetype %u dashtype 3 front",
             get_real(previous, KEY_objects), US_PER_S * get_real(previous, KEY_create_each_s),
             objects, colour);
    plot_set(plot, "set label \"off the scale: over %s each\" at first %g, graph 0.96 right front",
             label_seconds(MOST_SECONDS_EACH).text, objects);
}

static void draw_case(const json_t *rows, const struct measure *measure,
                      const struct object_case *what, unsigned colour, struct plot *plot)
{
    ARENA_SCOPE;
    const json_t *previous = NULL;

    EACH (row, rows) {
        if (!is_of_case(row, what))
            continue;

        if (!has_value(row, measure->key)) {
            if (previous && has_value(row, KEY_cliff) && measure->key == KEY_create_each_s)
                mark_stop(plot, previous, row, colour);
            continue;
        }

        if (!previous && plot->series < MAX_SERIES)
            plot_series(plot,
                        what->nesting == FLAT ? text_format("%s, %s", object_kind_names[what->kind],
                                                            object_format_names[what->format])
                                              : NULL,
                        text_format("using 1:2 with linespoints linetype %u dashtype %d", colour,
                                    what->nesting == FLAT ? 1 : 2));
        previous = row;

        double value = measure->scale * get_real(row, measure->key);
        plot_point(plot, "%.0f %g", get_real(row, KEY_objects), value);
        if (strstr(get_text(row, KEY_cliff), measure->name))
            ring(plot, get_real(row, KEY_objects), value);
    }
}

static void set_axes(const json_t *rows, struct plot *plot)
{
    double least = INFINITY, most = 1;

    EACH (row, rows) {
        least = fmin(least, get_real(row, KEY_objects));
        most = fmax(most, get_real(row, KEY_objects));
    }
    plot_set(plot, "set logscale xy\nset xrange [%g:%g]", fmin(least, most) / AXIS_MARGIN,
             most * AXIS_MARGIN);
}

static void plot_measure(const json_t *report, const struct measure *measure, bool of_datasets,
                         struct plot *plot)
{
    ARENA_SCOPE;
    json_auto_t *rows = json_copy(report_rows(report));
    rows_sort(rows, KEY_objects, ASCENDING);

    plot_figure(
        plot, text_format("overhead-%s-%s", of_datasets ? "datasets" : "groups", measure->name),
        text_format("%s %s", measure->title,
                    of_datasets ? "small datasets" : "groups and attributes"),
        text_format("HDF5 %s; solid: in one group; dashed: %d to a group; a ring marks a cliff",
                    get_text(report_environment(report), KEY_hdf5), OBJECTS_PER_GROUP),
        "Objects in the file", measure->y_label);
    set_axes(rows, plot);

    unsigned colour = 0;
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++) {
        if (object_kind_is_dataset(kind) != of_datasets)
            continue;

        for (enum object_format format = 0; format < OBJECT_FORMATS; format++) {
            colour++;
            draw_case(rows, measure, &(struct object_case){kind, format, FLAT}, colour, plot);
            draw_case(rows, measure, &(struct object_case){kind, format, NESTED}, colour, plot);
        }
    }
}

void objects_plot(const json_t *report, struct plot *plot)
{
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        plot_measure(report, &measures[i], false, plot);
        plot_measure(report, &measures[i], true, plot);
    }
}

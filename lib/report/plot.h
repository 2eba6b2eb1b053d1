/* A gnuplot script, and a data file for each of its figures. Failures are recorded, so callers need
 * not check. No text that is passed in has to outlive the call. */
#ifndef REPORT_PLOT_H
#define REPORT_PLOT_H

#include "report/report.h"

#define MAX_SERIES 12 /* in one figure; more could not be told apart */

/* The style for lines of data "BAR FROM TO". */
#define PLOT_BARS "using 3:1:2:3:($1-0.35):($1+0.35) with boxxyerror"

/* Where a plot goes. It has one data file open at a time. */
struct plot_sink {
    FILE *script;
    FILE *(*open_data)(void *context, const char *name); /* NULL with the failure recorded */
    int (*close_data)(void *context);
    void *context;
};

struct plot {
    unsigned figures; /* that have been drawn */
    unsigned series;  /* in the current figure */

    /* private */
    const struct plot_sink *sink;
    FILE *data;
    const char *name;    /* of the current figure */
    const char *command; /* the arguments of its "plot" */
    struct arena arena;  /* of those two */
};

/* The name of a tool's script. */
const char *plot_script_name(const char *tool);

/* The sink must last until plot_finish, which releases the plot's memory. */
void plot_start(struct plot *plot, const struct plot_sink *sink, const char *tool);
void plot_finish(struct plot *plot);

/* Starts the figure x-NAME, which is drawn if it gets a series. The texts may be the user's. */
void plot_figure(struct plot *plot, const char *name, const char *title, const char *subtitle,
                 const char *x_label, const char *y_label);

/* A line of gnuplot for this figure. Users' text must go through plot_quote. */
void plot_set(struct plot *plot, const char *format, ...) PRINTF_LIKE(2);

/* A gnuplot string in which nothing is expanded, in the current arena. */
const char *plot_quote(const char *text);

/* Starts a block of data drawn by `style`, such as "using 1:2 with lines". `title` may be NULL. */
void plot_series(struct plot *plot, const char *title, const char *style);

/* Draws the current block once more. */
void plot_again(struct plot *plot, const char *style);

/* A line of data. */
void plot_point(struct plot *plot, const char *format, ...) PRINTF_LIKE(2);

/* Names a place on the "x" or "y" axis. */
void plot_tic(struct plot *plot, const char *axis, double place, const char *name);

/* Sets the figure up for `count` horizontal bars, numbered from 0 at the top. */
void plot_bars(struct plot *plot, size_t count);

/* Labels a base-2 logarithmic axis, "x" or "y", in KiB, MiB and GiB. */
void plot_byte_axis(struct plot *plot, const char *axis, double least, double most);

#endif

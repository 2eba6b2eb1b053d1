/* A report as people read it: tables, CSV, findings and plots. This stage reads only the document,
 * changes nothing in it, and gives no verdict of its own. */
#ifndef REPORT_SHOW_H
#define REPORT_SHOW_H

#include "report/document/document.h"

/* --- How much of a report its table form shows. */

struct view {
    const enum key *fields; /* the user's choice of columns, or NULL */
    bool is_full;           /* nothing that is alike is folded, and nothing minor is hidden */
};

/* --- Rows as an aligned table. */

#define MAX_TABLE_COLUMNS 80
#define ALL_ROWS 0 /* as the limit of a table */

enum empty_columns { KEEP_EMPTY_COLUMNS, DROP_EMPTY_COLUMNS };

struct table_columns {
    const struct column *at[MAX_TABLE_COLUMNS];
    size_t count;
};

/* The columns of `fields` that some row has. An empty one has nothing but null. */
struct table_columns table_columns(const json_t *rows, const enum key *fields,
                                   enum empty_columns empty);

/* A cell as column_text gives it, with ~ before an estimate. */
const char *table_cell(const json_t *row, const struct column *column);

/* A table of at most `limit` rows, or ALL_ROWS. It has the user's `chosen` fields, or with NULL
 * those of the `usual` ones that are not empty. */
void table_print(const json_t *rows, const enum key *chosen, const enum key *usual, size_t limit,
                 FILE *out);

/* The ranks' rows as one table, if there are any. */
void ranks_print(const json_t *report, const enum key *fields, FILE *out);

/* --- Rows as CSV. */

/* A header, then the rows. Fields that no row has are left out. */
void csv_print(const json_t *rows, const enum key *fields, FILE *out);

/* --- A report's notes and findings as people read them. */

/* A new array of the findings that are not minor, with one for each group. That one has the
 * group's saving. */
json_t *findings_fold(const json_t *report);

/* The same, but only those with a code that the other report lacks. */
json_t *findings_not_in(const json_t *report, const json_t *other);

/* Such as "small-calls in /rho (run.h5)". The text is in the current arena. */
const char *finding_title(const json_t *finding);

/* False if it tells only what a time costs. Its fix is then something to try. */
bool finding_has_cure(const json_t *finding);

/* Its site and its saving or cost as a sentence there; "" if it has neither, or its message tells.
 */
const char *finding_place_and_gain(const json_t *finding, const json_t *report);

/* The notes, then at most so many findings unless the view is full. Where the report has advice,
 * that takes the place of their fixes for caches and chunks. */
void findings_print(const json_t *report, const struct view *view, size_t most, FILE *out);
#define USUAL_FINDINGS_SHOWN 12

/* A sentence about one of a finding's alternatives. */
const char *alternative_title(const json_t *alternative);

/* Lines of code to paste, indented. */
void snippet_print(const char *lines, FILE *out);

/* Such as "in a shell". */
const char *fix_block_title(const struct fix_block *block);

/* For a site or a finding: its nearest callers, with their shares; or "". */
const char *callers_sentence(const json_t *site);

/* --- Where an audited file's bytes are, as du shows it. */

/* A group or a dataset, or some alike ones. Its name is in the current arena. */
struct place {
    const char *name;
    bool is_group;
    unsigned depth; /* among the places; 0 for the outermost */
    size_t members;
    double bytes;
    double start_bytes; /* if all were laid end to end, each within its group */
};

#define MOST_PLACES 14

struct largest_places {
    struct place items[MOST_PLACES];
    size_t count;
};

/* For an entry of "files". Each group comes before what it holds. A result that was saved without
 * its groups has none. */
void largest_places_find(const json_t *report, const json_t *totals, struct largest_places *places);

/* Its name, with how many it stands for. */
const char *place_title(const struct place *place);

/* The entry of "files" that has most bytes. */
const json_t *largest_file(const json_t *report);

/* What h5rewrite --auto would make of the file. The entry must have that. */
const char *shrunk_sentence(const json_t *totals);

/* --- Phrases that several outputs share, in the current arena. */

/* What put_dataset put, safe for a terminal: "8x30 f32 in 4x30 chunks, gzip:4". */
const char *dataset_phrase(const json_t *object);

/* Whether its times are predicted for other storage; and which, such as "storage with 30 ms a
 * request and 100 MB/s". */
bool report_has_storage(const json_t *report);
const char *storage_phrase(const json_t *report);

/* What heads a profile that was predicted for it. */
const char *storage_sentence(const json_t *report);

/* --- A gnuplot script, and a data file for each of its figures. Failures are recorded, so callers
 * need not check. No text that is passed in has to outlive the call. */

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

/* A line of gnuplot for this figure. It is run as it is, so it must hold no user's text. */
void plot_set(struct plot *plot, const char *format, ...) PRINTF_LIKE(2);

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

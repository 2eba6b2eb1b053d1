/* h5gauge-report's command line. */
#ifndef REPORTER_OPTIONS_H
#define REPORTER_OPTIONS_H

#include "app/progress.h"
#include "h5gauge-report/run/run.h"

struct page_options {
    struct suite suite;
    struct program_run program; /* its command is all that follows --, or NULL */
    const char *output;
    bool output_given;
    const char *work_dir;    /* for the plots, on their way into the page */
    const char *results_dir; /* or NULL, to keep none */
    enum verbosity verbosity;

    const char *saved_paths[MAX_SETS];
    size_t saved_count;
    bool compares; /* --compare gave the first of those, which a new run may then follow */

    /* private */
    struct storage_options storage;
    struct given_names names;
};

/* Returns -1 on bad usage, with no message recorded if getopt has printed one. */
int page_options_parse(int argc, char **argv, struct page_options *options);

/* Whether the last set of the page comes from a run. */
bool page_options_measure(const struct page_options *options);

#endif

/* The course that every tool takes: parse, measure or load, then publish. */
#ifndef APP_TOOL_H
#define APP_TOOL_H

#include "app/options.h"
#include "app/program.h"
#include "app/values.h"
#include "report/show/show.h"

struct tool {
    const char *name;
    const char *arguments; /* for --help */
    const char *doc;
    const struct argp_option *options;
    const enum key *fields; /* every column that its rows may have */
    bool wraps_command;     /* options end at the first argument, and results go to stderr */

    /* Takes one option or, with ARGP_KEY_ARG, one argument. ARGP_KEY_END comes last: check them
     * together. */
    int (*parse)(void *state, int key, const char *value, struct options *shared);

    /* Fills the report. Returns -1, or the exit status that the results call for. */
    int (*measure)(void *state, const struct options *shared, json_t *report);

    /* The table form. */
    void (*print)(const json_t *report, const struct view *view, FILE *out);

    void (*plot)(const json_t *report, struct plot *plot);
};

/* For a `measure` that has no results: nothing is then saved, compared, plotted or printed. */
void tool_omit_report(void);

/* Runs the tool and exits with its status. `state` is passed to its functions. */
_Noreturn void tool_main(const struct tool *tool, void *state, int argc, char **argv);

#endif

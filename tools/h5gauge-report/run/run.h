/* Running the other tools, as commands. Each saves its result in a folder, from which a page can be
 * made now or later. */
#ifndef REPORTER_RUN_H
#define REPORTER_RUN_H

#include "app/storage_options.h"
#include "h5gauge-report/results/results.h"

/* --- The runs of the other tools that a page about a program is made from. */

#define STORAGE_OPTIONS (OPTION_STORAGE - OPTION_LATENCY + 1)

struct program_run {
    char **command;
    const char *dir;                            /* for scratch files; NULL if the user named none */
    const char *size;                           /* of the file that measures storage */
    const char *file;                           /* another file to audit, or NULL */
    const char *storage_words[STORAGE_OPTIONS]; /* such as "--latency=30ms"; NULL if not given */
};

/* Profiles the command, audits its files and measures their storage. Each result is saved in
 * `folder` and added to the set, which stays empty if h5prof has said that it has none. A step
 * after the profile that fails costs only a note. `status` becomes the command's. */
int program_run(const struct program_run *run, const char *folder, struct result_set *set,
                int *status);

/* --- The runs of the other tools that a page about a machine is made from. */

struct suite {
    const char *dir;  /* the storage to measure */
    const char *size; /* of the device test's file */
    const char *file; /* a user's file to audit, or NULL */
};

/* Saves each of the suite's results in `folder`. */
int suite_run(const struct suite *suite, const char *folder);

/* Whether it is the suite's result for a made-up dataset, whose findings are only an example. */
bool suite_is_example(const struct saved_result *result);

/* Has the tool that saved a result draw its plots, as SVG files in `folder`. */
int suite_plot(const char *tool, const char *saved_path, const char *folder);

#endif

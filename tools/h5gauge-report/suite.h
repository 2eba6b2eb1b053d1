/* The runs of the other tools that a page about a machine is made from. */
#ifndef REPORTER_SUITE_H
#define REPORTER_SUITE_H

#include "result_set.h"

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

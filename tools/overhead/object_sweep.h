/* --objects: each case at each number of objects, and where its cost for each one jumps. */
#ifndef OVERHEAD_OBJECT_SWEEP_H
#define OVERHEAD_OBJECT_SWEEP_H

#include "app/values.h"
#include "object_trial.h"

struct object_row {
    struct object_trial trial;
    const char *skipped; /* why it has no figures, or NULL */

    /* Its time for each object, over the least at any smaller number; NaN for the first. */
    double growth;
    const char *cliff; /* what has jumped since the previous number, or NULL */
};

/* The rows of one case follow each other, in the order of their numbers of objects. */
struct object_sweep {
    struct object_row *rows;
    size_t count;
    size_t points; /* for each case */
};

/* A single number stands for itself and for its tenths, down to 10. The rows and their texts are in
 * the current arena. */
int object_sweep_run(const struct sweep *numbers, const char *dir, uint64_t seed,
                     struct object_sweep *sweep);

/* The row of a case at one of the points. */
const struct object_row *object_sweep_row(const struct object_sweep *sweep, struct object_case what,
                                          size_t point);

/* To create, open and list. */
double object_row_seconds(const struct object_row *row);

#endif

/* --objects: what many groups, datasets or attributes cost, by trials on scratch files, and the
 * setting that follows from those. */
#ifndef OVERHEAD_OBJECTS_H
#define OVERHEAD_OBJECTS_H

#include "app/values.h"
#include "base/numbers.h"

/* --- What it takes to create, open and list so many objects of one kind. */

#define MAX_OBJECTS 1000000
/* Creating is stopped once it has taken this long, if it has come to this for each object. */
#define LEAST_STOPPED_S 3.0
#define MOST_SECONDS_EACH 1e-3
#define OBJECTS_BETWEEN_CHECKS 100

#define OBJECTS_PER_GROUP 100 /* where they are nested */
#define DATASET_ELEMENTS 16   /* of f64; an attribute has one */

enum object_kind {
    OBJECT_GROUP,
    OBJECT_COMPACT,
    OBJECT_CONTIGUOUS,
    OBJECT_CHUNKED,
    OBJECT_ATTRIBUTE,
    OBJECT_KINDS,
};

enum object_format { FORMAT_OLD, FORMAT_NEW, OBJECT_FORMATS };

enum nesting { FLAT, NESTED, NESTINGS };

enum object_step { STEP_CREATE, STEP_OPEN, STEP_LIST, OBJECT_STEPS };

extern const char *const object_kind_names[OBJECT_KINDS];
extern const char *const object_format_names[OBJECT_FORMATS];
extern const char *const nesting_names[NESTINGS];
extern const char *const object_step_names[OBJECT_STEPS];

struct object_case {
    enum object_kind kind;
    enum object_format format;
    enum nesting nesting;
};

/* From the file's open to its close, with HDF5's caches cold and the page cache warm. */
struct step_cost {
    double seconds;
    uint64_t bytes, requests; /* in both directions */
};

struct object_trial {
    struct object_case what;
    uint64_t objects;

    /* With fewer created than asked for, it was stopped as too slow, and only that step is set. */
    uint64_t created;
    struct step_cost steps[OBJECT_STEPS];
    uint64_t file_bytes;
};

static inline bool object_kind_is_dataset(enum object_kind kind)
{
    return kind != OBJECT_GROUP && kind != OBJECT_ATTRIBUTE;
}

/* Such as "compact dataset, old format, flat", in the current arena. */
const char *object_case_title(const struct object_case *what);

/* Fills in all but `what` and `objects`. Each time is the best of several where they are short. */
int object_trial_run(struct object_trial *trial, const char *dir, uint64_t seed);

/* --- --objects: each case at each number of objects, and where its cost for each one jumps. */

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

/* --- The setting to use for as many objects as a sweep's largest number, by what it measured. */

/* Its texts are in the current arena. */
struct object_advice {
    uint64_t objects;
    enum object_format format;
    enum object_kind dataset_kind;
    enum nesting nesting;

    const char *format_reason, *layout_reason, *nesting_reason;
    const char *fix; /* "" where the defaults are best */
};

struct object_advice object_advise(const struct object_sweep *sweep);

#endif

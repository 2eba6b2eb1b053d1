/* What it takes to create, open and list so many objects of one kind. */
#ifndef OVERHEAD_OBJECT_TRIAL_H
#define OVERHEAD_OBJECT_TRIAL_H

#include "base/numbers.h"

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

#endif

/* Windows moved over a dataset in a fixed order. */
#ifndef ACCESS_PATTERN_H
#define ACCESS_PATTERN_H

#include "access/access.h"

enum order {
    ORDER_ROWMAJ, /* tiles the dataset, last axis fastest, clipping at the edges */
    ORDER_COLMAJ, /* the same windows, first axis fastest */
    ORDER_DIAG,   /* half a window on at each step, until one is clipped */
    ORDER_RANDOM, /* rowmaj's windows, shuffled */
};

/* By enum order, and then NULL. */
extern const char *const order_names[];

struct pattern {
    enum order order;
    enum operation operation;
    struct shape shape;  /* the dataset's */
    struct shape window; /* lies within the shape */
    uint64_t limit;      /* only the first so many windows; 0 for all */
    uint64_t seed;       /* of ORDER_RANDOM */

    /* With more than one partition, the windows are cut into so many consecutive runs, one for each
     * MPI rank, and only this one is taken. */
    uint64_t partition;
    uint64_t partitions;
};

struct pattern_source {
    struct source source;
    struct pattern pattern;
    struct shape grid;     /* windows along each axis */
    uint64_t first;        /* the number of its partition's first window */
    uint64_t next;         /* the number of the next window */
    uint64_t at[MAX_RANK]; /* that window's place in the grid */
    struct access access;
};

/* The source points into itself, so it must not be copied. It needs no freeing. */
struct source *pattern_open(struct pattern_source *source, const struct pattern *pattern);

/* Those of all partitions together. */
uint64_t pattern_windows(const struct pattern *pattern);

/* The elements that its partition's windows select: with those that overlap counted each time, and
 * counted once. */
void pattern_elements(const struct pattern *pattern, uint64_t *requested, uint64_t *distinct);

#endif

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

extern const char *const order_names[];

struct pattern {
    enum order order;
    enum operation operation;
    struct shape shape, window; /* the window lies within the shape */
    uint64_t limit;             /* only the first so many windows; 0 for all */
    uint64_t seed;
    /* With more than one partition, only this one of so many consecutive parts: a rank's. */
    uint64_t partition, partitions;
};

struct pattern_source {
    struct source source;
    struct pattern pattern;
    struct shape grid; /* windows along each axis */
    uint64_t first, next, at[MAX_RANK];
    struct access access;
};

/* The source points into itself, so it must not be copied. It needs no freeing. */
struct source *pattern_open(struct pattern_source *source, const struct pattern *pattern);
uint64_t pattern_windows(const struct pattern *pattern);
/* The elements that the windows select: with those that overlap counted each time, and counted
 * once. */
void pattern_elements(const struct pattern *pattern, uint64_t *requested, uint64_t *distinct);

#endif

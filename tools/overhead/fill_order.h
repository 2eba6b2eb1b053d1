/* The orders in which an experiment writes its chunks. The command line calls one a style. */
#ifndef OVERHEAD_FILL_ORDER_H
#define OVERHEAD_FILL_ORDER_H

#include <stdint.h>

enum fill_order {
    FILL_ORDER_FORWARD,
    FILL_ORDER_REVERSE,
    FILL_ORDER_INWARD,  /* from the two ends in turn, low end first */
    FILL_ORDER_OUTWARD, /* the inward order backwards */
    FILL_ORDER_RANDOM,
    FILL_ORDERS
};

/* Ends with NULL. */
extern const char *const fill_order_names[FILL_ORDERS + 1];

/* The number of the chunk that is written n-th, of so many. Each comes exactly once. */
uint64_t fill_order_chunk(enum fill_order order, uint64_t n, uint64_t chunks, uint64_t seed);

#endif

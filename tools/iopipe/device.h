/* The device test: each engine writes and reads a whole file, at each request size and depth. */
#ifndef IOPIPE_DEVICE_H
#define IOPIPE_DEVICE_H

#include "device_result.h"

/* Its rows point to the workload, which must outlast it. */
struct device_results {
    struct device_result *rows;
    size_t count;

    /* private */
    size_t capacity;
    struct arena arena;
};

/* Collective. The caller frees `results`, even after a failure. */
int device_measure(const struct workload *workload, struct device_results *results,
                   struct messages *messages);

void device_results_free(struct device_results *results);

#endif

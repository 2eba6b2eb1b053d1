/* For the plots: a workload's modelled efficiency against the size of its cache. */
#ifndef CHUNK_EFFICIENCY_CURVES_H
#define CHUNK_EFFICIENCY_CURVES_H

#include "advice/cures.h"
#include "workload.h"

struct curve_point {
    uint64_t cache_bytes;
    double efficiency;
};

struct efficiency_curve {
    const char *name;
    bool is_context; /* not the workload's own window, but a tile to compare it with */
    struct curve_point *points;
    size_t point_count;
};

/* Its arrays and texts lie in the current arena. */
struct efficiency_curves {
    struct efficiency_curve *items;
    size_t count;
    double w0; /* of all the curves, whose slots are ample */
    bool sampled;

    /* The places to mark. */
    uint64_t present_bytes;
    double present_efficiency; /* NaN unless there is just one stream */
    uint64_t edge_bytes;
    uint64_t bypassed_below_bytes; /* UNKNOWN for filtered chunks */
};

int efficiency_curves_model(const struct chunk_workload *workload, const struct cures *cures,
                            struct efficiency_curves *curves);

#endif

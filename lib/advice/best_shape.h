/* The best chunk shape for a workload, found with the model's formulas. */
#ifndef ADVICE_BEST_SHAPE_H
#define ADVICE_BEST_SHAPE_H

#include "model/prediction.h"

#define LEAST_CHUNK_BYTES (8 * KIB) /* smaller ones compress and scan badly */

/* The best chunk shape, with its best cache. It may be the present one. Of those that are nearly as
 * fast, it is the one that least slows the usual accesses of harms.h. */
int best_shape(const struct model_workload *workload, struct prediction *best);

/* The same for contiguous data that is used in that pattern, with HDF5's usual cache. */
int best_shape_for_contiguous(const struct layout *layout, const struct pattern *pattern,
                              struct prediction *best);

#endif

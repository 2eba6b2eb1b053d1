/* The best chunk cache for a workload, found with the model. */
#ifndef ADVICE_BEST_CACHE_H
#define ADVICE_BEST_CACHE_H

#include "model/prediction.h"

/* The smallest cache within the workload's memory that reaches the best result for the layout in
 * `setup`, raised to the workload's least_cache unless none at all is best. Unless NULL,
 * `edge_bytes` gets the exact size at which it reaches that result. */
int best_cache(const struct model_workload *workload, const struct model_setup *setup,
               struct prediction *best, uint64_t *edge_bytes);

/* Slots enough that so many chunks of the layout rarely or never collide. */
uint64_t ample_slots(const struct model_workload *workload, const struct layout *layout,
                     uint64_t capacity);

#endif

/* The misses and traffic of a tiling in closed form, without running the model. */
#ifndef MODEL_FORMULA_H
#define MODEL_FORMULA_H

#include "model/model.h"
#include "model/tiling.h"

enum slot_collisions { COLLISIONS_IGNORED, COLLISIONS_COUNTED };

/* A rough forecast by formula alone, for a cache with no collisions: quick enough to search shapes
 * with. */
struct traffic forecast_roughly(const struct model_setup *setup, const struct pattern *pattern);

/* The share of misses that remain once the cache has kept what it can along the `levels` slowest
 * axes. Where it keeps any, `held` is set to the chunks that this takes. Counting collisions may
 * fail, which gives -1. */
double formula_miss_share(const struct tiling *tiling, unsigned levels,
                          const struct model_setup *setup, enum slot_collisions collisions,
                          double *held);

/* The misses of shuffled windows in a cache of `capacity` chunks, of which they fill `held`. */
double formula_shuffled_misses(const struct tiling *tiling, const struct layout *layout,
                               double capacity, double *held);

/* Sets the hits, misses, calls and bytes that follow from so many misses, for chunks that are moved
 * whole. */
void formula_set_traffic(struct traffic *traffic, const struct tiling *tiling,
                         const struct model_setup *setup, const struct pattern *pattern,
                         double misses);

/* The nearest whole number from 0 to MAX_SIZE. */
uint64_t nearest_count(double count);

#endif

/* The traffic of a whole workload in bounded time: modelled in full where that is quick, and
 * otherwise from a sample. */
#ifndef MODEL_FORECAST_H
#define MODEL_FORECAST_H

#include "access/pattern.h"
#include "model/formula.h"
#include "model/model.h"
#include "model/tiling.h"

/* A sample has at least one window, so the chunks in one must be bounded too. */
#define MAX_WINDOW_CHUNKS ((uint64_t)1 << 30)

#define ALL_VISITS 0

/* Models about `visits` visits to chunks at most, or ALL_VISITS. */
int forecast(const struct model_setup *setup, struct source *source, uint64_t visits,
             struct traffic *traffic);

#endif

/* The traffic of a whole workload in bounded time: modelled in full where that is quick, else from
 * a sample.
 */
#ifndef MODEL_FORECAST_H
#define MODEL_FORECAST_H

#include "access/pattern.h"
#include "model/model.h"

#define MAX_WINDOW_CHUNKS ((uint64_t)1 << 30)

/* Models about `visits` visits to chunks at most, or all of them with 0. */
int forecast(const struct model_setup *setup, struct source *source, uint64_t visits,
             struct traffic *traffic);
/* A rough forecast by formula alone, for a cache with no collisions: quick enough to search shapes
 * with. */
struct traffic forecast_roughly(const struct model_setup *setup, const struct pattern *pattern);
/* About how many visits the pattern makes, and to how many different chunks. */
double pattern_visits(const struct pattern *pattern, const struct layout *layout);
double pattern_chunks(const struct pattern *pattern, const struct layout *layout);

#endif

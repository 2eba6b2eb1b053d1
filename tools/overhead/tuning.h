/* Experiments that vary the split ratios and the index. */
#ifndef OVERHEAD_TUNING_H
#define OVERHEAD_TUNING_H

#include "experiment.h"

/* Finds the split ratios and the index with the least overhead, runs them in full, and adds them to
 * `advice`.
 */
int tuning_advise(const struct experiment *present, json_t *advice);
/* Adds pairs of split ratio and bytes per chunk, for a small dataset. */
int tuning_curve(const struct experiment *like, json_t *curve);

#endif

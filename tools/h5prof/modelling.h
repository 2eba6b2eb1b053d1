/* Running the cache model on what the program was seen to do. */
#ifndef H5PROF_MODELLING_H
#define H5PROF_MODELLING_H

#include "advice/diagnosis.h"
#include "h5prof/merge/merge.h"

bool is_worth_modelling(const struct profiled_dataset *profiled);

/* Whether it has no chunks, and did enough I/O to ask what chunks or sources would explain it. */
bool is_unchunked_and_busy(const struct profiled_dataset *profiled);

/* Whether the model's word can be taken: only where the driver's counts bear it out. */
bool counts_bear_out(const struct profiled_dataset *profiled, double predicted_calls);

/* Gives 1 with a diagnosis, 0 without one, or -1. `copies` is how many caches the program has for
 * this dataset and those that are like it. */
int model_recording(const struct profiled_dataset *profiled, struct recording *recording,
                    uint64_t copies, uint64_t seed, const struct costs *costs,
                    struct diagnosis *diagnosis);

#endif

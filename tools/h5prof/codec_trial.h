/* Timing a dataset's filters against quicker ones, on a sample of its own data. */
#ifndef H5PROF_CODEC_TRIAL_H
#define H5PROF_CODEC_TRIAL_H

#include "advice/evidence.h"

/* Gives 1 with a choice that takes at most half the time for that usage and stores at most a
 * quarter more; 0 if there is none, or the data cannot be read any more; or -1. */
int codec_trial_run(const struct dataset *dataset, const struct usage *usage,
                    struct codec_trial *best);

#endif

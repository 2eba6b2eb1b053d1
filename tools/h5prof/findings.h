/* What the program could do better. This gathers the evidence for lib/advice: what was counted, and
 * what the model makes of the recorded accesses. */
#ifndef H5PROF_FINDINGS_H
#define H5PROF_FINDINGS_H

#include "advice/findings.h"
#include "profile.h"

/* Judges the datasets that took longest first. `trace_path` is the trace of the same profile. */
int findings_from_profile(struct findings *findings, const struct profile *profile,
                          const char *trace_path, uint64_t seed, struct messages *messages);

#endif

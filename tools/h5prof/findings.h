/* What the program could do better. This gathers the evidence for lib/advice: what was counted,
 * what the model makes of the recorded accesses, and what the program's files tell. */
#ifndef H5PROF_FINDINGS_H
#define H5PROF_FINDINGS_H

#include "judge.h"

/* The judge has its first five fields. `trace_path` is the trace of the same profile. */
int findings_from_profile(struct judge *judge, const char *trace_path, struct messages *messages);

#endif

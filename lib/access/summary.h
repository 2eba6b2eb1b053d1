/* What a recording's accesses come to as a whole. Both functions read it again from its start. */
#ifndef ACCESS_SUMMARY_H
#define ACCESS_SUMMARY_H

#include "access/pattern.h"
#include "access/trace.h"

/* Fills `patterns` with at most `most` that the accesses to a dataset of that shape are like, one
 * for each shape of window, costliest first. Returns how many, or -1. */
int source_patterns(struct source *source, const struct shape *shape, uint64_t seed,
                    struct pattern *patterns, size_t most);

enum which_transfers { ALL_TRANSFERS, WRITES_BEFORE_ANY_READ };

/* Counts the elements that those select, each once; UNKNOWN for a dataset of over 2^31. */
int recording_distinct(struct recording *recording, enum which_transfers which, uint64_t *elements);

#endif

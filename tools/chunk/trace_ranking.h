/* Which of a trace's datasets chunk works on, costliest first. */
#ifndef CHUNK_TRACE_RANKING_H
#define CHUNK_TRACE_RANKING_H

#include "access/trace.h"
#include "base/messages.h"

#define MAX_DIAGNOSED_DATASETS 20 /* only the first so many get findings and advice */

struct ranked_recording {
    struct recording *recording;
    double predicted_s;
};

struct trace_ranking {
    struct ranked_recording *items; /* in the current arena */
    size_t count;
    struct cache largest_cache; /* that covers those of all the trace's datasets */
};

/* Ranks the chunked datasets that were read or written; unless `dataset_name` is NULL, only those
 * of that name. Notes say what is left out. */
int trace_rank(struct trace *trace, const char *dataset_name, struct messages *messages,
               struct trace_ranking *ranking);

#endif

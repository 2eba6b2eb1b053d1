/* One dataset and the streams of accesses to it. window_workload.h makes one from the options, and
 * trace_workload.h from a trace. */
#ifndef CHUNK_WORKLOAD_H
#define CHUNK_WORKLOAD_H

#include "access/trace.h"
#include "base/messages.h"
#include "chunk_options.h"
#include "model/prediction.h"
#include "target.h"

/* What chunk knows of a stream, besides what the model needs. */
struct stream_details {
    const char *name;        /* such as "Rowmaj-rd" */
    double scale;            /* NaN unless the window is a multiple of the chunk */
    uint64_t distinct_bytes; /* or UNKNOWN */
    bool writes;
    struct pattern_source windows; /* the stream's source, unless that is a recording */
};

/* Its arrays and texts lie in the arena that was current when it was built. It points into itself,
 * so it must not be copied. */
struct chunk_workload {
    const struct chunk_options *options;
    struct messages *messages; /* the run's notes and warnings */

    struct target target;
    struct cache_rules rules;

    struct stream *streams;
    struct stream_details *details; /* one for each stream */
    size_t stream_count;

    const char **window_names; /* as they were clipped, such as "50x50" or "write:1x400" */
    size_t window_count;
    struct recording *recording; /* for a trace, the one stream's source; otherwise NULL */
};

/* Starts one that has no dataset yet. workload_close is then due, even after a failure. */
void workload_init(struct chunk_workload *workload, const struct chunk_options *options,
                   struct messages *messages);

/* Makes zeroed room for so many streams and their details. */
int workload_reserve(struct chunk_workload *workload, size_t streams);

/* The dataset as the model sees it, with one of the caches that the options give. */
struct model_setup workload_setup(const struct chunk_workload *workload, size_t cache_index);

/* All of it as the model sees it, with the first of those caches. */
struct model_workload workload_for_model(const struct chunk_workload *workload,
                                         const struct costs *costs);

/* Whether a stream can run on the user's own file, and so needs no scratch copy. */
bool workload_reads_in_place(const struct chunk_workload *workload, size_t stream);

/* One dataset of a trace that cannot be replayed does not end the run. If the recorded failure is
 * of that kind, this clears it and gives its message, in the current arena; otherwise NULL. */
const char *workload_excuse_failure(const struct chunk_workload *workload);

/* Such as "Rowmaj-rd 50x50", in the current arena. */
const char *workload_stream_title(const struct chunk_workload *workload, size_t stream);

void workload_close(struct chunk_workload *workload);

#endif

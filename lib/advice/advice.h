/* The best cache and the best chunk shape for a workload, found with the model. */
#ifndef ADVICE_ADVICE_H
#define ADVICE_ADVICE_H

#include "model/forecast.h"

#define DEFAULT_MEMORY (256 * MIB)
#define MAX_OTHER_LIKENESSES 3
#define LEAST_CHUNK_BYTES (8 * KIB) /* smaller ones compress and scan badly */

/* Seconds for each thing that the library does. */
struct costs {
    double access, visit, piece, reach, copied_byte; /* whatever the cache does */
    double call, moved_byte, held_byte;              /* held: memory touched for the first time */
    double filter_call, unfiltered_byte, filtered_byte;
};
/* Those of a usual server with gzip, so that findings do not change from run to run. */
extern const struct costs usual_costs;
/* The time that traffic takes: all of it, and the part that a cache can change. */
double costs_seconds(const struct costs *costs, const struct traffic *traffic,
                     const struct layout *layout);
double costs_io_seconds(const struct costs *costs, const struct traffic *traffic,
                        const struct layout *layout);

/* One way in which the dataset is used, from a cold cache. */
struct stream {
    struct source *source;
    struct pattern typical; /* the source's pattern, or the one that a recording is most like */
    double weight;
    /* The lesser patterns in a recording, which a new chunk shape must serve too. */
    struct pattern others[MAX_OTHER_LIKENESSES];
    size_t other_count;
};

struct chunk_workload {
    struct model_setup setup; /* as things are */
    const struct stream *parts;
    size_t part_count;
    uint64_t memory_bytes;
    const struct costs *costs;
};

/* A layout and a cache, and what the parts come to with them, by weight. */
struct prediction {
    struct model_setup setup;
    double seconds, io_seconds, calls, moved_bytes, requested_bytes, collisions, filter_passes;
    uint64_t peak_entries;
    bool sampled;
};

int predict_stream(const struct chunk_workload *problem, const struct model_setup *setup,
                   size_t part, struct traffic *traffic);
int predict_workload(const struct chunk_workload *problem, const struct model_setup *setup,
                     struct prediction *outcome);

/* Slots enough that chunks of the layout rarely or never collide. */
uint64_t ample_slots(const struct chunk_workload *problem, const struct layout *layout,
                     uint64_t capacity);
/* The smallest cache within the memory that reaches the best result for the layout in `setup`.
 * `edge_bytes` is the exact size at which it does. */
int advise_cache(const struct chunk_workload *problem, const struct model_setup *setup,
                 struct prediction *best, uint64_t *edge_bytes);
/* The best chunk shape, with its best cache. It may be the present one. */
int advise_shape(const struct chunk_workload *problem, struct prediction *best);
/* The time for one window on a cold cache. */
double window_seconds(const struct chunk_workload *problem, const struct model_setup *setup,
                      const struct pattern *pattern);

#endif

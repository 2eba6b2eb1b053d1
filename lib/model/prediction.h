/* All the ways in which one dataset is used, and what they come to with a layout and a cache. */
#ifndef MODEL_PREDICTION_H
#define MODEL_PREDICTION_H

#include "model/costs.h"
#include "model/forecast.h"

#define DEFAULT_MEMORY (256 * MIB)
#define MAX_LESSER_PATTERNS 3
#define VISITS_PER_PREDICTION 600000 /* to chunks, which take the model about 10 ms */

/* One way in which the dataset is used, from a cold cache. */
struct stream {
    struct source *source;
    struct pattern typical; /* the source's pattern, or the one that a recording is most like */
    double weight;

    /* A recording's other patterns, which a new chunk shape must serve too. */
    struct pattern lesser[MAX_LESSER_PATTERNS];
    size_t lesser_count;
};

struct model_workload {
    struct model_setup setup; /* as things are */
    const struct stream *streams;
    size_t stream_count;
    uint64_t memory_bytes; /* the most that a cache may take */
    const struct costs *costs;

    /* Limits on advice. */
    struct cache least_cache; /* that its readers may have already; within the memory, no less */
    bool keeps_chunks;        /* something depends on their shape */
};

/* The sums over the streams, by weight. */
struct prediction {
    struct model_setup setup;
    double seconds;
    double io_seconds;      /* the part that a cache can change */
    double storage_seconds; /* of that, waiting for the storage */
    double calls, moved_bytes, requested_bytes;
    double collisions, filter_passes;
    uint64_t peak_entries;
    bool sampled;
};

/* A forecast of about so many visits, with all that costs_seconds needs. */
int predict_source(const struct model_setup *setup, struct source *source, uint64_t visits,
                   struct traffic *traffic);

/* One stream's traffic with another setup. The streams share VISITS_PER_PREDICTION. */
int predict_stream(const struct model_workload *workload, const struct model_setup *setup,
                   size_t stream, struct traffic *traffic);

/* All of them. `setup` must not lie within `prediction`. */
int predict_workload(const struct model_workload *workload, const struct model_setup *setup,
                     struct prediction *prediction);

/* The most memory that the cache takes. */
static inline uint64_t prediction_peak_bytes(const struct prediction *prediction)
{
    return capped_product(prediction->peak_entries, layout_chunk_bytes(&prediction->setup.layout));
}

#endif

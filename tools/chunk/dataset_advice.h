/* --advise: a dataset's present and advised settings, and what each does for each stream. */
#ifndef CHUNK_DATASET_ADVICE_H
#define CHUNK_DATASET_ADVICE_H

#include "advice/cures.h"
#include "advice/rewrites.h"
#include "real_data.h"
#include "workload.h"

enum setting_kind { SETTING_PRESENT, SETTING_CACHE, SETTING_RECHUNK, SETTING_KINDS };

extern const char *const setting_names[SETTING_KINDS];

struct stream_prediction {
    const char *name;
    const struct shape *window;
    uint64_t read_calls;
    uint64_t write_calls;
    bool sampled;
    double predicted_s;
    double lone_window_s; /* for one window anywhere, from a cold cache */

    /* On a given storage, and NaN without one. The times then include all of these. */
    double requests, metadata_requests;
    bool lacks_heap; /* and so they are too few */
};

struct setting {
    const struct prediction *prediction; /* its chunks and cache, and the sums over the streams */
    struct paging paging;
    double predicted_s; /* summed over the streams, by weight */
    struct stream_prediction *streams;
    size_t stream_count;

    const char *fix; /* its plan in words; NULL for the present setting */
    size_t rewrite;  /* whose command goes before that, or NO_REWRITE */
};

struct dataset_advice {
    const struct dataset *dataset;
    bool cache_is_good;  /* as it is */
    uint64_t edge_bytes; /* the exact size at which the advised cache reaches its result */

    /* By enum setting_kind. SETTING_RECHUNK is counted only if it is worth a rewrite, and may
     * have new pages alone. */
    struct setting settings[SETTING_KINDS];
    size_t setting_count;
    const char *why_not_rechunked; /* otherwise: sentences that say what was assumed */

    /* Of SETTING_RECHUNK. */
    struct rechunk_price price;
    const struct harms *harms;
    bool keeps_chunks;
};

/* The advice points to the workload and the cures, and into the current arena. New chunks or pages
 * for a file are added to the rewrites. */
int dataset_advise(struct chunk_workload *workload, const struct costs *costs,
                   const struct cures *cures, struct rewrites *rewrites,
                   struct dataset_advice *advice);

#endif

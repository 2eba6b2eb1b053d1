/* What the best cache and the best chunk shape would do for a workload, and which is worth it. */
#ifndef ADVICE_CURES_H
#define ADVICE_CURES_H

#include "advice/harms.h"
#include "advice/plan.h"

struct cures {
    struct prediction present;   /* as things are */
    struct prediction cached;    /* with the best cache */
    struct prediction rechunked; /* with the best chunk shape, and its best cache */
    uint64_t edge_bytes;         /* the exact size at which the best cache reaches its result */
    struct harms harms;          /* of that chunk shape */
};

int cures_search(const struct model_workload *workload, struct cures *cures);

/* Whether the present cache keeps within its limit and the memory, and no other does much better.
 */
bool cures_cache_is_good(const struct cures *cures, uint64_t memory_bytes);

/* Whether the best chunk shape gains enough over the best cache to rewrite the file for. */
bool cures_rechunk_pays(const struct cures *cures);

#endif

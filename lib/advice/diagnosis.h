/* What the model says is wrong with a workload, found by trying the cures on it. All the model's
 * runs happen here, so that the rules only read the result. */
#ifndef ADVICE_DIAGNOSIS_H
#define ADVICE_DIAGNOSIS_H

#include "access/trace.h"
#include "advice/cures.h"

/* What a program does between its accesses that no cache survives. */
enum interruption { INTERRUPTED_NEVER, INTERRUPTED_BY_CLOSES, INTERRUPTED_BY_FLUSHES };

struct diagnosis {
    struct cures cures;
    uint64_t memory_bytes;

    /* If there is one, it is the whole diagnosis: the cache and the chunks are not judged. */
    enum interruption interruption;
    struct prediction uninterrupted; /* once mended, and with the best cache then */
    uint64_t flushes, closes;

    /* Whether the best cache is much better than the present one. If so, and the present one holds
     * a chunk, `uncollided` is that one with ample slots. */
    bool cache_helps;
    struct prediction uncollided;

    /* Whether the best shape is much better than any cache. */
    bool shape_helps;

    /* A larger cache was ruled out, since it would have to hold all of the dataset. */
    bool needs_whole_dataset;
};

/* `cures` are those of the workload. The cache and the chunks are judged by usual_costs, on the
 * workload's storage. `recording` is the workload's one source, or NULL for patterns; after an
 * interruption is found, it stays mended. */
int diagnose(const struct model_workload *workload, const struct cures *cures,
             struct recording *recording, struct diagnosis *diagnosis);

/* After that, for a dataset of which there are so many copies or alike ones, each with a cache.
 * If it is read at random, a cache that holds all of it is no cure: the real set is larger than the
 * one that was tried. New chunks then take the place of the diagnosis, if they help. */
int diagnose_without_large_cache(const struct model_workload *workload, uint64_t copies,
                                 struct recording *recording, struct diagnosis *diagnosis);

/* Of so many flushes, a mended program keeps one in this many. */
uint64_t flush_interval_for(uint64_t flushes);

/* The same for the closes of a writer that reopens its file, and gathers the steps between them. */
uint64_t close_interval_for(uint64_t closes, double requested_bytes);

/* Whether `cured` cuts the cost of calls, bytes and filters by the factor, and by enough to matter.
 */
bool is_much_better(const struct prediction *present, const struct prediction *cured,
                    double factor);

/* The best that the present chunks do. Turning the cache off hides the bytes of a mismatch but not
 * its cause, so that does not count. */
const struct prediction *best_with_present_chunks(const struct diagnosis *diagnosis);

#endif

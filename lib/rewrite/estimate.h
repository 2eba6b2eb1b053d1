/* What a dataset's rewrite would come to, from a sample of its data. */
#ifndef REWRITE_ESTIMATE_H
#define REWRITE_ESTIMATE_H

#include "rewrite/filter_trial.h"
#include "rewrite/schedule.h"
#include "space/heap.h"

#define USUAL_SAMPLE_BYTES (64 * MIB)

struct rewrite_estimate {
    uint64_t stored_bytes, chunks;
    double write_s, check_s;
    uint64_t memory_bytes, scratch_bytes;
};

/* `source` must have its chunks, and be one of which a sample is possible. `after` is the same
 * dataset with its new layout. The time that this takes goes with `sample_bytes`. */
int estimate_rewrite(const struct store *source, const struct dataset *after,
                     const struct resources *resources, uint64_t sample_bytes,
                     struct rewrite_estimate *estimate);

/* The same from a sample in the new chunks, and a trial of the new filters on it. */
int estimate_from_trial(const struct sample *sample, const struct dataset *after,
                        const struct resources *resources, const struct filter_trial *trial,
                        struct rewrite_estimate *estimate);

/* The time to copy so many objects and attributes, or to compare them. */
double estimate_objects_s(uint64_t objects, uint64_t attributes);

/* The time to copy so many stored bytes and chunks as they are, or to compare them. */
double estimate_copy_s(uint64_t stored_bytes, uint64_t chunks);

/* The same for variable-length values. */
double estimate_heap_s(const struct heap_footprint *heap);

#endif

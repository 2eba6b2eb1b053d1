/* Findings about a file as it is stored, with no program to go by: wasted space, which the gate
 * judges by its share of the bytes, and warnings of what will be slow. */
#ifndef ADVICE_AUDIT_AUDIT_H
#define ADVICE_AUDIT_AUDIT_H

#include "advice/wording/wording.h"
#include "shrink/shrink.h"

/* What datasets waste, each too little for a finding of its own. */
struct small_waste {
    uint64_t count, bytes;
    const struct dataset *example; /* from the group that wastes most */
    struct alike largest_group;
};

enum waste { WASTE_PADDING, WASTE_INDEX, WASTES };

/* What a dataset adds to each, if it has no finding about its size. */
uint64_t small_waste_bytes(enum waste waste, const struct dataset *dataset,
                           const struct footprint *footprint);

/* What would save that. It may change nothing. */
struct plan small_waste_plan(enum waste waste, const struct dataset *dataset);

/* The datasets that take longer to open than to read. */
struct stored_small_datasets {
    uint64_t count, bytes;
    bool of_one_shape;
    const struct dataset *example; /* from the largest group */
    struct alike largest_group;
};

bool dataset_is_small(const struct dataset *dataset);

/* What is known of one dataset, or else of a whole file. */
struct stored {
    const struct dataset *dataset; /* for a file: one with only its file and framework */

    const struct footprint *footprint;
    struct cache default_cache; /* HDF5's own */

    /* Of a file. All but the first may be NULL. */
    const struct file_footprint *file_footprint;
    const struct small_waste *small_wastes; /* one for each enum waste */
    const struct stored_small_datasets *small_datasets;
    const struct largest_objects *largest;
    const struct storage_profile *storage;
    const struct paging_gain *paging; /* of a listing on that storage */
};

/* Adds its findings. */
int audit_stored(struct findings *findings, const struct stored *stored);

/* What a sample of a file's values has shown. */
struct sampled_file {
    const struct dataset *whole;
    uint64_t file_bytes, sampled_bytes;
    double bytes_after, rewrite_s; /* under h5rewrite --auto */
    struct shrink_forecast forecast;
    struct wide_types wide_types;
};

/* Of a file's bytes, the least that a narrower type is worth looking for in. */
double least_wide_bytes(uint64_t file_bytes);

/* Adds its findings. */
int audit_values(struct findings *findings, const struct sampled_file *sampled);

#endif

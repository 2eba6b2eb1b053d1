/* What the files of this stage share. */
#ifndef OVERHEAD_AUDIT_INTERNAL_H
#define OVERHEAD_AUDIT_INTERNAL_H

#include "advice/audit/audit.h"
#include "base/name_groups.h"
#include "contents/inventory.h"
#include "hdf5/h5.h"
#include "overhead/audit/audit.h"
#include "space/footprint.h"
#include "space/heap.h"

/* --- What is too little in each of a file's datasets for a finding, summed over the file. */

/* Some datasets, each with a weight. */
struct weighted_datasets {
    struct named_object *objects;
    uint64_t *weights;
    size_t count, object_capacity, weight_capacity;
};

/* A zeroed one is empty. */
struct small_dataset_sums {
    struct stored_small_datasets datasets;
    struct small_waste wastes[WASTES];

    /* private */
    struct weighted_datasets members, wasteful[WASTES];
    struct dataset dataset_example, waste_examples[WASTES];
    struct arena arena;
};

/* `has_own_saving` is whether a finding about it alone saves space. */
int small_dataset_sums_add(struct small_dataset_sums *small, const struct dataset *dataset,
                           const struct footprint *footprint, bool has_own_saving);

/* Once all are added: finds the largest group of each kind, and an example from it in the file that
 * `whole` describes. */
int small_dataset_sums_finish(struct small_dataset_sums *small, hid_t file,
                              const struct dataset *whole);

/* If one of the findings from `first` on is about their summed waste, plans each one's rewrite. */
int small_dataset_sums_plan(const struct small_dataset_sums *small, hid_t file,
                            const struct dataset *whole, struct findings *findings, size_t first);

void small_dataset_sums_free(struct small_dataset_sums *small);

/* --- The variable-length values of a file's attributes. */

/* The addresses of the objects that have attributes, the shallowest first. A zeroed one is empty.
 */
struct attribute_owners {
    uint64_t *addresses;
    size_t count, capacity;
};

/* Adds their values to `heap`: those of the first thousand, and of about as many of the rest. */
int attribute_owners_measure(const struct attribute_owners *owners, hid_t file,
                             struct heap_footprint *heap);

/* --- All of a file's variable-length values, read one by one. A sample can miss a few very long
 * ones, which would then pass for free space. */

/* What cannot be read sets `is_unknown`, and is no failure. */
int whole_heap_measure(const struct inventory *inventory, struct heap_footprint *heap);

#endif

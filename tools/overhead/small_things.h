/* What is too little in each of a file's datasets for a finding, summed over the file. */
#ifndef OVERHEAD_SMALL_THINGS_H
#define OVERHEAD_SMALL_THINGS_H

#include "advice/findings.h"
#include "base/name_groups.h"
#include "hdf5/h5.h"

/* Some datasets, each with a weight. */
struct tally {
    struct named_object *objects;
    uint64_t *weights;
    size_t count, object_capacity, weight_capacity;
};

/* A zeroed one is empty. */
struct small_things {
    struct small_datasets datasets;
    struct small_waste wastes[WASTES];

    /* private */
    struct tally dataset_tally, waste_tallies[WASTES];
    struct dataset dataset_example, waste_examples[WASTES];
    struct arena arena;
};

/* `has_own_saving` is whether a finding about it alone saves space. */
int small_things_add(struct small_things *small, const struct dataset *dataset,
                     const struct footprint *footprint, bool has_own_saving);

/* Once all are added: finds the largest group of each kind, and an example from it in the file that
 * `whole` describes. */
int small_things_finish(struct small_things *small, hid_t file, const struct dataset *whole);

/* If one of the findings from `first` on is about their summed waste, plans each one's rewrite. */
int small_things_plan(const struct small_things *small, hid_t file, const struct dataset *whole,
                      struct findings *findings, size_t first);

void small_things_free(struct small_things *small);

#endif

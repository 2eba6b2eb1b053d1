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
#include "space/request_counts.h"

/* --- What is too little in each of a file's datasets for a finding, summed over the file. */

/* Some datasets, each with a weight. */
struct weighted_datasets {
    struct named_object *objects;
    uint64_t *weights;
    struct packed_dataset *descriptions;
    size_t count, object_capacity, weight_capacity, description_capacity;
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
int small_dataset_sums_finish(struct small_dataset_sums *small, const struct dataset *whole);

/* If one of the findings from `first` on is about their summed waste, plans each one's rewrite. */
int small_dataset_sums_plan(const struct small_dataset_sums *small, const struct dataset *whole,
                            struct findings *findings, size_t first);

void small_dataset_sums_free(struct small_dataset_sums *small);

/* --- The variable-length values of a file's attributes. */

/* The addresses of the objects whose attributes may have some, the shallowest first. A zeroed one
 * is empty. */
struct attribute_owners {
    uint64_t *addresses;
    size_t count, capacity;
    bool has_heap;
};

/* To open an object again takes longer than to look at a few attributes now. So that is done until
 * one is found to have such values, after which a sample will do. */
int attribute_owners_add(struct attribute_owners *owners, hid_t id, const struct object_size *size);

/* Adds their values to `heap`: those of the first thousand, and of about as many of the rest. */
int attribute_owners_measure(const struct attribute_owners *owners, hid_t file,
                             struct heap_footprint *heap);

/* --- All of a file's variable-length values, read one by one. A sample can miss a few very long
 * ones, which would then pass for free space. */

/* What cannot be read sets `is_unknown`, and is no failure. */
int whole_heap_measure(const struct inventory *inventory, struct heap_footprint *heap);

/* --- The bytes under each group. */

/* A zeroed one is empty. */
struct group_sizes {
    struct names paths;
    struct audited_group *items;
    size_t *parents;
    size_t capacity, parent_capacity, latest_parent;
};

/* A group must come before what it holds. `own` has the object's name, and only its own bytes. */
int group_sizes_add(struct group_sizes *groups, const struct audited_group *own, bool is_group);

/* Once all are added: gives each group, with all that is under it, to the sink. Where samples
 * found more than the file's heap can have, all shrink alike. */
void group_sizes_finish(struct group_sizes *groups, uint64_t heap_bytes,
                        const struct audit_sink *sink);

void group_sizes_free(struct group_sizes *groups);

/* --- One file's audit. */
struct audit {
    struct walk walk; /* first, so that a visit can get from it to the rest */
    const struct audit_sink *sink;
    struct findings *findings;
    struct audited_file *file;
    const struct audit_settings *settings;
    enum framework framework;
    unsigned netcdf_version;
    struct cache default_cache;
    uint64_t page_bytes; /* 0 unless the file is paged */
    bool has_references; /* in a dataset */
    bool misses_references;
    bool is_unlinked; /* the object that is being audited */

    struct heap_budget heap_budget;
    struct attribute_owners attribute_owners;
    struct small_dataset_sums small;
    struct group_sizes groups;
    struct shrink_plan shrinking;
    uint64_t attributes;
    struct largest_objects largest;
    struct listing_count requests;
    struct arena arena; /* of its names */
};

/* Once the file is walked: sets how many bytes nothing accounts for, and what they may be. */
int remainder_find(struct audit *audit, hid_t file_id);

/* After that: samples its values, and adds the findings about them. */
int values_audit(struct audit *audit, hid_t file_id, const struct dataset *whole);

#endif

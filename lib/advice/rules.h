/* What the rules share. A rule reads the evidence and does no I/O. If it finds its fault, it fills
 * in the finding, with text from the current arena, and returns true. */
#ifndef ADVICE_RULES_H
#define ADVICE_RULES_H

#include "advice/findings.h"

#define RULE(code, function, sources)                                                              \
    bool function(const struct evidence *evidence, struct finding *finding);
#include "advice/rules.def"
#undef RULE

/* The files or datasets that a fix keeps open: well within a process's usual 1,024 descriptors. */
#define MOST_KEPT_OPEN 256

/* For a rule that has a footprint: whether the dataset has data, in chunks in the file. */
static inline bool has_stored_chunks(const struct evidence *evidence)
{
    return evidence->footprint->chunks > 0 && dataset_elements(evidence->dataset) > 0;
}

/* Whether the counts alone show flush-per-write. The model then has nothing to add. */
bool flushes_too_often(const struct usage *usage);

/* Whether fill-overwritten may be found, so that the evidence should have `written_elements`. */
bool filling_matters(const struct usage *usage);

/* Whether the evidence should have `if_chunked`. */
bool windows_cut_across_rows(const struct dataset *dataset, const struct usage *usage);

/* Whether the counts allow small-calls, whatever their time. */
bool calls_are_small(const struct usage *usage, const struct call_site *site);

/* Whether filter-bound may be found, so that the evidence should have a trial. */
bool filters_matter(const struct run *run, const struct group_usage *group);

/* The part of filter-bound that only h5boost has a cure for. */
bool decoding_can_be_boosted(const struct evidence *evidence, struct finding *finding);

/* Whether old-format may be found, so that the evidence should have the file's crowding. */
bool attributes_are_slow(const struct run *run, const struct file_usage *usage);

/* The part of many-objects that is about a file's `searches`. */
bool searches_cost_time(const struct evidence *evidence, struct finding *finding);

/* The part of read-again that is about a file's groups and attributes. */
bool objects_are_used_again(const struct evidence *evidence, struct finding *finding);

/* Whether a dataset is one of small_datasets. An audit gives no usage. */
bool dataset_is_small(const struct dataset *dataset, const struct usage *usage);

/* What a dataset adds to each small_waste, if it has no finding about its size. */
uint64_t small_waste_bytes(enum waste waste, const struct dataset *dataset,
                           const struct footprint *footprint);

/* What would save that. It may change nothing. */
struct plan small_waste_plan(enum waste waste, const struct dataset *dataset);

#endif

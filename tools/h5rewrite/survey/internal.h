/* The steps of a survey, in their order. */
#ifndef H5REWRITE_SURVEY_INTERNAL_H
#define H5REWRITE_SURVEY_INTERNAL_H

#include "h5rewrite/survey/survey.h"

#include "h5rewrite/check/check.h"

/* Which datasets a --dataset, or a plan's entry, is for. */

bool request_has_globs(const struct rewrite_request *request);

/* Gives each surveyed dataset its rules. */
int match_rules(struct survey *survey);

/* From a dataset's rules to its new layout.
 *
 * A change that cannot be made is refused if the user gave that dataset's very name. Under a glob
 * or a plan it is skipped, with a note. */

/* The skipped datasets of a file, by the reason. A zeroed one is empty. */
struct skipped_changes {
    struct names reasons;
    struct skipped_datasets *datasets;
    size_t capacity;
};

/* Sets `surveyed->after`, if anything is to change. It starts from what --auto has set there. */
int decide_change(struct survey *survey, struct surveyed_dataset *surveyed,
                  const struct dataset *dataset, hid_t id, struct skipped_changes *skipped);

/* Under --auto, only a plan's rules are orders. */
static inline bool is_in_plan(const struct survey *survey, const struct surveyed_dataset *surveyed)
{
    return survey->options->plan && (surveyed->layout_rule || surveyed->filter_rule);
}

/* Sets `surveyed->after` to a copy of that. */
int keep_change(struct survey *survey, struct surveyed_dataset *surveyed,
                const struct dataset *after);

/* Makes the notes, and frees it. */
void skipped_changes_finish(struct skipped_changes *skipped, const struct survey *survey);

/* Or, under --auto, from the plan of lib/shrink. */

/* Once the copy's layout is chosen. */
void auto_start(struct survey *survey);

/* For each linked dataset, in their order. */
int auto_add(struct survey *survey, struct dataset *dataset, hid_t id);

/* Once the rules are matched: samples the values. */
int auto_probe(struct survey *survey);

/* Sets its reason, and `surveyed->after` if anything is to change. */
int auto_decide(struct survey *survey, struct surveyed_dataset *surveyed);

/* What would stop a rewrite half-way, found before it starts. */

/* Of one file. */
struct space_needs {
    uint64_t least_output_bytes; /* leaving out what is still to be compressed */
    uint64_t scratch_bytes;
};

/* Once its change and transfer are decided. Sets its stored bytes, and adds to the needs. */
int check_feasible(struct survey *survey, struct surveyed_dataset *surveyed,
                   const struct dataset *dataset, hid_t id, struct space_needs *needs);

int check_space(const struct survey *survey, const struct space_needs *needs);

/* The quicker ways for small datasets: see enum haste. */

bool is_small_and_plain(const struct object *object, const struct dataset *dataset);

/* For a linked dataset, once its stored bytes are known. */
int choose_haste(const struct survey *survey, struct surveyed_dataset *surveyed,
                 const struct dataset *dataset, hid_t id);

/* Takes those choices back, unless there are many. */
void hasten_only_many(struct survey *survey);

/* The other files that an input names: what its copy calls them, and whether that will do. */

/* These add the leads that the copy will have: those of the input's links, and those of a virtual
 * dataset or one in external storage. */
int survey_links(struct survey *survey, struct leads *leads);
int survey_sources(struct survey *survey, const struct surveyed_dataset *surveyed,
                   const struct dataset *dataset, hid_t id, struct leads *leads);

#endif

/* From a dataset's rules to its new layout.
 *
 * A change that cannot be made is refused if the user gave that dataset's very name. Under a glob
 * or a plan it is skipped, with a note. */
#ifndef H5REWRITE_CHANGES_H
#define H5REWRITE_CHANGES_H

#include "survey.h"

/* The skipped datasets of a file, by the reason. A zeroed one is empty. */
struct skipped_changes {
    struct names reasons;
    struct skipped_datasets *datasets;
    size_t capacity;
};

/* Sets `surveyed->after`, if anything is to change. */
int decide_change(struct survey *survey, struct surveyed_dataset *surveyed,
                  const struct dataset *dataset, hid_t id, struct skipped_changes *skipped);

/* Makes the notes, and frees it. */
void skipped_changes_finish(struct skipped_changes *skipped, const struct survey *survey);

#endif

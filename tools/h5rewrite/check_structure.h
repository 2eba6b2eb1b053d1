/* Comparing all of two files but their datasets' values. Each of these fails, saying what differs.
 * What they find further on goes into the comparison: objects to its pairs, and names to its leads.
 */
#ifndef H5REWRITE_CHECK_STRUCTURE_H
#define H5REWRITE_CHECK_STRUCTURE_H

#include "dataset_pair.h"

int check_file_layout(const struct survey *survey, hid_t copy);

/* Sets their kind. With `wholly`, it compares their links, comment and attributes too. */
int check_object(struct comparison *comparison, struct object_pair objects, bool wholly,
                 H5I_type_t *type);

int check_type_and_shape(struct comparison *comparison, const struct dataset_pair *pair);
int check_fill(struct comparison *comparison, const struct dataset_pair *pair);

/* Of two virtual datasets, or two in external storage. Others have none. */
int check_sources(struct comparison *comparison, const struct dataset_pair *pair);

/* Those three, and that a surveyed dataset's copy has the layout that was asked for. */
int check_description(struct comparison *comparison, const struct dataset_pair *pair);

#endif

/* The other files that an input names: they are never written, and its copy must find them too. */
#ifndef H5REWRITE_OTHER_FILES_H
#define H5REWRITE_OTHER_FILES_H

#include "survey.h"

int check_external_links(const struct survey *survey);

/* Of a virtual dataset, or of one in external storage. `stays` is whether the copy will refer to
 * them as well. */
int check_dataset_sources(const struct survey *survey, const struct dataset *dataset, hid_t id,
                          bool stays);

#endif

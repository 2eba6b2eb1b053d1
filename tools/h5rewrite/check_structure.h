/* The check of all but the data: links, attributes and each dataset's description. Each function
 * fails at a difference, and says what it is. */
#ifndef H5REWRITE_CHECK_STRUCTURE_H
#define H5REWRITE_CHECK_STRUCTURE_H

#include "dataset_pair.h"
#include "elements.h"

int check_file_layout(const struct survey *survey, hid_t copy);

/* An object's links, comment and attributes, and a committed type itself. */
int check_object(const struct inventory_pair *files, size_t object);

int check_description(const struct inventory_pair *files, const struct dataset_pair *pair);

#endif

/* An object's attributes: copying them, and comparing them with the copy's. */
#ifndef H5REWRITE_ATTRIBUTES_H
#define H5REWRITE_ATTRIBUTES_H

#include "elements.h"

/* Once every object has been created. */
int attributes_copy(struct copy *copy, size_t object);

/* Fails, saying what differs. */
int attributes_compare(struct comparison *comparison, hid_t original, hid_t copied);

/* Whether two types are equal, and can be paired if they are committed: 1, 0 or -1. */
int types_equal(struct comparison *comparison, hid_t original, hid_t copied);

#endif

/* One lasting copy of each list of filters, so that equal lists have equal addresses. */
#ifndef H5BOOST_PRELOAD_FILTER_LISTS_H
#define H5BOOST_PRELOAD_FILTER_LISTS_H

#include "dataset/filter.h"

/* It takes the lock. NULL if there is no room for another. */
const struct filters *filter_list_of(const struct filters *filters);

#endif

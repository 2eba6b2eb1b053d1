/* Lists of filters as users type them. */
#ifndef APP_FILTER_VALUES_H
#define APP_FILTER_VALUES_H

#include "codec/filter.h"

#define MAX_OPTION_FILTERS 8

/* As FILTER_HELP says. The filters go into the current arena; a usage error names `option`. */
int parse_filters(const char *option, const char *list, struct filters *filters);

#endif

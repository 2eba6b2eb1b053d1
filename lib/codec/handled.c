/* Apart from coder.c, so that asking needs no codec's library. */
#include "codec/coder.h"

#define MOST_GZIP_LEVEL 9

static bool has_filter(const struct filter *filter)
{
    switch (filter->id) {
    case FILTER_GZIP:
        return filter->parameter_count == 1 && filter->parameters[0] <= MOST_GZIP_LEVEL;
    case FILTER_SHUFFLE:
        return filter->parameter_count == 1 && filter->parameters[0] > 0;
    case FILTER_FLETCHER32:
    case FILTER_ZSTD:
        return true;
    default:
        return false;
    }
}

bool coder_handles(const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++)
        if (!has_filter(&filters->items[i]))
            return false;
    return true;
}

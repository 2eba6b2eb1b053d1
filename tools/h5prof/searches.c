#include "searches.h"

#include <string.h>

/* By the starts of their names, which take in each version of a function. */
static const struct {
    const char *start;
    enum search kind;
} searching_functions[] = {
    {"H5Lget_name_by_idx", SEARCH_LINK},
    {"H5Lget_info_by_idx", SEARCH_LINK},
    {"H5Gget_objname_by_idx", SEARCH_LINK},
    {"H5Gget_objtype_by_idx", SEARCH_LINK},
    {"H5Oget_info_by_idx", SEARCH_LINK},
    {"H5Oopen_by_idx", SEARCH_LINK},
    {"H5Aopen_by_idx", SEARCH_ATTRIBUTE},
    {"H5Aopen_idx", SEARCH_ATTRIBUTE},
    {"H5Aget_name_by_idx", SEARCH_ATTRIBUTE},
    {"H5Iget_name", SEARCH_NAME},
    {"H5Rget_name", SEARCH_NAME},
    {"H5Rget_obj_name", SEARCH_NAME},
    {"H5Gget_num_objs", SEARCH_COUNT},
    {"H5Gget_info", SEARCH_COUNT},
};

static bool searches_so(enum function function, enum search kind)
{
    for (size_t i = 0; i < COUNT_OF(searching_functions); i++) {
        const char *start = searching_functions[i].start;
        if (searching_functions[i].kind == kind &&
            strncmp(function_names[function], start, strlen(start)) == 0)
            return true;
    }
    return false;
}

static struct searches sum_of_kind(const struct profile *profile, enum search kind)
{
    struct searches sum = {.kind = kind};
    uint64_t longest_ns = 0;

    for (enum function function = 0; function < FUNCTION_COUNT; function++) {
        const struct function_times *times = &profile->functions[function];
        if (times->ns.count == 0 || !searches_so(function, kind))
            continue;

        sum.calls += times->ns.count;
        sum.ns += times->self_ns;
        if (times->self_ns >= longest_ns) {
            longest_ns = times->self_ns;
            sum.function = function_names[function];
        }
    }
    return sum;
}

struct searches searches_of(const struct profile *profile)
{
    struct searches longest = {0};

    for (enum search kind = SEARCH_LINK; kind <= SEARCH_COUNT; kind++) {
        struct searches sum = sum_of_kind(profile, kind);
        if (sum.ns > longest.ns)
            longest = sum;
    }
    return longest;
}

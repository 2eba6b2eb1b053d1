#include "filter_lists.h"

#include "lock.h"

#define MAX_LISTS 1024

static struct filters lists[MAX_LISTS];
static size_t list_count;
static struct arena arena;

static const struct filters *find_or_add(const struct filters *filters)
{
    for (size_t i = 0; i < list_count; i++)
        if (filters_equal(&lists[i], filters))
            return &lists[i];

    if (list_count == MAX_LISTS || filters_copy(filters, &arena, &lists[list_count]))
        return NULL;
    return &lists[list_count++];
}

const struct filters *filter_list_of(const struct filters *filters)
{
    lock_take();
    const struct filters *list = find_or_add(filters);
    lock_release();
    return list;
}

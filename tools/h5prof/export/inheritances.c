#include "h5prof/export/internal.h"

#include <stdlib.h>

struct inheritance {
    size_t parent; /* among the profile's processes */
    uint64_t records_at_fork;
    uint32_t dataset;

    struct record_run run;
};

static int in_order_of_forks(const void *left, const void *right)
{
    const struct inheritance *a = left;
    const struct inheritance *b = right;

    if (a->parent != b->parent)
        return a->parent < b->parent ? -1 : 1;
    if (a->records_at_fork != b->records_at_fork)
        return a->records_at_fork < b->records_at_fork ? -1 : 1;
    return (a->dataset > b->dataset) - (a->dataset < b->dataset);
}

static struct inheritance inheritance_of(const struct process *child, uint32_t dataset)
{
    return (struct inheritance){
        .parent = child->parent,
        .records_at_fork = child->forked_at.records,
        .dataset = dataset,
    };
}

/* Only counts them if `items` is NULL. */
static size_t collect(const struct profile *profile, struct inheritance *items)
{
    size_t count = 0;

    for (size_t i = 0; i < profile->process_count; i++) {
        const struct process *child = &profile->processes[i];

        for (size_t entry = 0; entry < child->entry_count; entry++) {
            if (!child->entries[entry].inherited)
                continue;
            if (items)
                items[count] = inheritance_of(child, child->entries[entry].dataset);
            count++;
        }
    }
    return count;
}

int inheritances_list(struct inheritances *list, const struct profile *profile)
{
    list->count = collect(profile, NULL);
    list->items = arena_new(arena_current(), list->count, sizeof *list->items);
    if (!list->items)
        return -1;

    (void)collect(profile, list->items);
    qsort(list->items, list->count, sizeof *list->items, in_order_of_forks);
    return 0;
}

void inheritances_pass(struct inheritances *list, size_t process, uint64_t records,
                       const struct record_run *sessions)
{
    for (; list->next < list->count; list->next++) {
        struct inheritance *next = &list->items[list->next];
        if (next->parent > process || (next->parent == process && next->records_at_fork > records))
            return;

        /* An earlier process's is left over if its records were cut short. */
        if (next->parent == process)
            next->run = sessions[next->dataset];
    }
}

struct record_run inheritances_find(const struct inheritances *list, const struct process *child,
                                    uint32_t dataset)
{
    struct inheritance wanted = inheritance_of(child, dataset);
    const struct inheritance *found =
        bsearch(&wanted, list->items, list->count, sizeof *list->items, in_order_of_forks);

    return found ? found->run : (struct record_run){0};
}

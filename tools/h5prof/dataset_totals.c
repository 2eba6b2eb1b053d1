#include "dataset_totals.h"

#include "base/memory.h"

/* The number of its file and name among those that have come so far, or -1. */
static ssize_t number_name(struct names *names, const struct dataset *dataset)
{
    ARENA_SCOPE;
    const char *file = *dataset->path ? dataset->path : dataset->file;

    return names_add(names, text_format("%s\n%s", file, dataset->name));
}

/* Gives each of the profile's datasets its place among the totals, and starts each total with the
 * one that took longest. */
static int find_longest(struct dataset_totals *totals, const struct profile *profile,
                        struct names *names, size_t *places)
{
    for (size_t i = 0; i < profile->dataset_count; i++) {
        const struct profiled_dataset *profiled = &profile->datasets[i];
        ssize_t place = number_name(names, &profiled->dataset);
        if (place < 0)
            return -1;

        struct dataset_total *total = &totals->items[place];
        if (!total->sum || profiled->usage.ns > total->sum->usage.ns)
            total->sum = profiled;
        total->place = (size_t)place;
        places[i] = (size_t)place;
    }

    totals->count = names->count;
    return 0;
}

/* Most datasets have one cache, and need no copy. */
static int add_others(struct dataset_totals *totals, const struct profile *profile,
                      const size_t *places)
{
    for (size_t i = 0; i < profile->dataset_count; i++) {
        struct dataset_total *total = &totals->items[places[i]];
        if (total->sum == &profile->datasets[i])
            continue;

        if (!total->merged) {
            total->merged = arena_new(&totals->arena, 1, sizeof *total->merged);
            if (!total->merged)
                return -1;
            *total->merged = *total->sum;
        }
        profiled_dataset_merge(total->merged, &profile->datasets[i]);
    }

    for (size_t i = 0; i < totals->count; i++)
        if (totals->items[i].merged)
            totals->items[i].sum = totals->items[i].merged;
    return 0;
}

static int by_time(const void *left, const void *right)
{
    const struct dataset_total *a = left;
    const struct dataset_total *b = right;

    if (a->sum->usage.ns != b->sum->usage.ns)
        return a->sum->usage.ns > b->sum->usage.ns ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

static uint64_t raw_bytes(const struct file_io *io)
{
    return io->read_bytes + io->written_bytes;
}

static uint64_t unassigned_bytes(const struct profile *profile)
{
    uint64_t assigned = 0;
    for (size_t i = 0; i < profile->dataset_count; i++)
        assigned += raw_bytes(&profile->datasets[i].usage.io);

    /* In a process that was cut short, the datasets can be ahead of the totals. */
    uint64_t all = raw_bytes(&profile->io);
    return all - min_u64(all, assigned);
}

int dataset_totals_make(struct dataset_totals *totals, const struct profile *profile)
{
    ARENA_SCOPE;
    size_t *places = arena_new(arena_current(), profile->dataset_count, sizeof *places);
    totals->items = arena_new(&totals->arena, profile->dataset_count, sizeof *totals->items);
    if (!places || !totals->items)
        return -1;

    struct names names = {0};
    int result = find_longest(totals, profile, &names, places);
    names_free(&names);
    if (result || add_others(totals, profile, places))
        return -1;

    qsort(totals->items, totals->count, sizeof *totals->items, by_time);
    totals->unassigned_bytes = unassigned_bytes(profile);
    return 0;
}

void dataset_totals_free(struct dataset_totals *totals)
{
    arena_free(&totals->arena);
    *totals = (struct dataset_totals){0};
}

#include "h5prof/merge/merge.h"

#include "base/memory.h"

static uint64_t total_key(const struct profiled_dataset *profiled)
{
    ARENA_SCOPE;
    uint64_t key = hash_text(profiled_file_key(&profiled->file), profiled_dataset_name(profiled));

    return mix64(key) + profiled->signature;
}

/* `places` has, for each total_key, its total's index plus one. */
static int add_dataset(struct dataset_totals *totals, struct map *places, uint32_t index)
{
    const struct profiled_dataset *datasets = totals->profile->datasets;
    uint64_t *place = map_at(places, total_key(&datasets[index]));
    if (!place)
        return -1;
    if (*place == 0)
        *place = ++totals->count;

    struct dataset_total *total = &totals->items[*place - 1];
    uint64_t ns = time_parts_ns(&datasets[index].usage.time);
    if (!total->longest || ns > time_parts_ns(&datasets[total->longest - 1].usage.time))
        total->longest = index + 1;

    total->ns += ns;
    totals->next[index] = total->first;
    total->first = index + 1;
    return 0;
}

static int by_time(const void *left, const void *right)
{
    const struct dataset_total *a = left;
    const struct dataset_total *b = right;

    if (a->ns != b->ns)
        return a->ns > b->ns ? -1 : 1;
    return a->longest < b->longest ? -1 : 1;
}

static uint64_t raw_bytes(const struct file_io *io)
{
    return io->read_bytes + io->written_bytes;
}

static uint64_t unassigned_bytes(const struct profile *profile)
{
    uint64_t assigned = profile->drivers.heap_bytes;
    for (size_t i = 0; i < profile->dataset_count; i++)
        assigned += raw_bytes(&profile->datasets[i].usage.io);

    /* In a process that was cut short, the datasets can be ahead of the totals. */
    uint64_t all = raw_bytes(&profile->drivers.io);
    return all - min_u64(all, assigned);
}

int dataset_totals_make(struct dataset_totals *totals, const struct profile *profile)
{
    totals->profile = profile;
    totals->items = memory_new(profile->dataset_count, sizeof *totals->items);
    totals->next = memory_new(profile->dataset_count, sizeof *totals->next);
    if (!totals->items || !totals->next)
        return -1;

    struct map places = {0};
    int result = 0;
    for (uint32_t i = 0; i < profile->dataset_count && result == 0; i++)
        result = add_dataset(totals, &places, i);
    map_free(&places);

    qsort(totals->items, totals->count, sizeof *totals->items, by_time);
    totals->unassigned_bytes = unassigned_bytes(profile);
    return result;
}

int dataset_totals_get(const struct dataset_totals *totals, size_t which,
                       struct profiled_dataset *sum, struct dataset_details *details)
{
    const struct dataset_total *total = &totals->items[which];
    const struct profiled_dataset *datasets = totals->profile->datasets;

    *sum = datasets[total->longest - 1];
    if (profiled_dataset_details(sum, details))
        return -1;

    for (uint32_t number = total->first; number > 0; number = totals->next[number - 1]) {
        if (number == total->longest)
            continue;

        ARENA_SCOPE;
        struct dataset_details others;
        if (profiled_dataset_details(&datasets[number - 1], &others))
            return -1;
        profiled_dataset_merge(sum, details, &datasets[number - 1], &others);
    }
    return 0;
}

struct dataset_time dataset_totals_time(const struct dataset_totals *totals, size_t which)
{
    struct dataset_time sum = {0};

    for (uint32_t number = totals->items[which].first; number; number = totals->next[number - 1]) {
        const struct dataset_time *time = &totals->profile->dataset_times[number - 1];
        elapsed_parts_add(&sum.elapsed, &time->elapsed);
        if (!sum.place || time->place_ns > sum.place_ns)
            sum = (struct dataset_time){sum.elapsed, time->place, time->place_ns};
    }
    return sum;
}

void dataset_totals_free(struct dataset_totals *totals)
{
    free(totals->items);
    free(totals->next);
    *totals = (struct dataset_totals){0};
}

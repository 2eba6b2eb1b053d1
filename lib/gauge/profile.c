#include "gauge/gauge.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    struct gauge_region region;
    char *name;
    unsigned open; /* how many frames on the stack are this region's */
};

struct frame {
    size_t entry;
    uint64_t begun_ns, inner_ns;
};

struct gauge_profile {
    uint64_t (*now_ns)(void);
    struct entry *entries;
    size_t *table; /* 2 * capacity cells, hashed by name: an entry's index plus one, or 0 */
    size_t count, capacity;
    size_t depth, lost; /* lost: open regions whose gauge_enter failed */
    struct frame stack[GAUGE_MAX_DEPTH];
};

struct gauge_profile *gauge_profile_new(void)
{
    struct gauge_profile *profile = calloc(1, sizeof *profile);
    if (profile)
        profile->now_ns = gauge_tic;
    return profile;
}

void gauge_profile_free(struct gauge_profile *profile)
{
    if (!profile)
        return;
    for (size_t i = 0; i < profile->count; i++)
        free(profile->entries[i].name);
    free(profile->entries);
    free(profile->table);
    free(profile);
}

void gauge_profile_set_clock(struct gauge_profile *profile, uint64_t (*now_ns)(void))
{
    profile->now_ns = now_ns;
}

static size_t *cell_for(const struct gauge_profile *profile, const char *name)
{
    size_t at = 0;
    for (const char *c = name; *c; c++)
        at = at * 131 + (unsigned char)*c;
    for (at *= 0x9e3779b1U;; at++) {
        size_t *cell = &profile->table[at & (2 * profile->capacity - 1)];
        if (!*cell || !strcmp(profile->entries[*cell - 1].name, name))
            return cell;
    }
}

static int grow(struct gauge_profile *profile)
{
    size_t capacity = profile->capacity ? 2 * profile->capacity : 16;
    struct entry *entries = realloc(profile->entries, capacity * sizeof *entries);
    if (!entries)
        return -1;
    profile->entries = entries;
    size_t *table = calloc(2 * capacity, sizeof *table);
    if (!table)
        return -1;
    free(profile->table);
    profile->table = table;
    profile->capacity = capacity;
    for (size_t i = 0; i < profile->count; i++)
        *cell_for(profile, entries[i].name) = i + 1;
    return 0;
}

/* The entry's index plus one, or 0 when memory runs out. */
static size_t find_or_add(struct gauge_profile *profile, const char *name)
{
    if (profile->count == profile->capacity && grow(profile))
        return 0;
    size_t *cell = cell_for(profile, name);
    if (!*cell) {
        char *copy = strdup(name);
        if (!copy)
            return 0;
        profile->entries[profile->count] = (struct entry){.region.name = copy, .name = copy};
        *cell = ++profile->count;
    }
    return *cell;
}

int gauge_enter(struct gauge_profile *profile, const char *name)
{
    size_t found =
        profile->lost || profile->depth == GAUGE_MAX_DEPTH ? 0 : find_or_add(profile, name);
    if (!found) {
        errno = profile->depth == GAUGE_MAX_DEPTH ? EOVERFLOW : ENOMEM;
        profile->lost++;
        return -1;
    }
    profile->entries[found - 1].open++;
    profile->stack[profile->depth++] =
        (struct frame){.entry = found - 1, .begun_ns = profile->now_ns()};
    return 0;
}

int gauge_leave(struct gauge_profile *profile)
{
    if (profile->lost) {
        profile->lost--;
        return 0;
    }
    if (!profile->depth) {
        errno = EINVAL;
        return -1;
    }
    const struct frame *frame = &profile->stack[--profile->depth];
    uint64_t ns = profile->now_ns() - frame->begun_ns;
    struct entry *entry = &profile->entries[frame->entry];
    gauge_stats_add(&entry->region.ns, (double)ns);
    entry->region.self_ns += ns - frame->inner_ns;
    if (--entry->open == 0)
        entry->region.total_ns += ns;
    if (profile->depth)
        profile->stack[profile->depth - 1].inner_ns += ns;
    return 0;
}

const struct gauge_region *gauge_profile_region(const struct gauge_profile *profile, size_t index)
{
    return index < profile->count ? &profile->entries[index].region : NULL;
}

static int by_total(const void *left, const void *right)
{
    const struct gauge_region *a = left, *b = right;
    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    return strcmp(a->name, b->name);
}

int gauge_profile_report(const struct gauge_profile *profile, FILE *out)
{
    struct gauge_region *sorted = calloc(profile->count + 1, sizeof *sorted);
    if (!sorted)
        return -1;
    for (size_t i = 0; i < profile->count; i++)
        sorted[i] = profile->entries[i].region;
    qsort(sorted, profile->count, sizeof *sorted, by_total);
    int written = fprintf(out, "%10s %14s %14s  %s\n", "Calls", "Total (s)", "Self (s)", "Region");
    for (size_t i = 0; i < profile->count && written >= 0; i++)
        written = fprintf(out, "%10" PRIu64 " %14.9f %14.9f  %s\n", sorted[i].ns.count,
                          (double)sorted[i].total_ns / 1e9, (double)sorted[i].self_ns / 1e9,
                          sorted[i].name);
    free(sorted);
    return written < 0 ? -1 : 0;
}

/* Named regions that nest, with the total and self time of each. */
#include "gauge/gauge.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NS_PER_S 1e9

#define FIRST_CAPACITY 16
#define CELLS_PER_ENTRY 2 /* half of the table stays free, so that a search is short */
#define NO_ENTRY SIZE_MAX

#define HASH_BASE 131               /* a prime above ASCII */
#define HASH_MULTIPLIER 0x9e3779b1U /* a prime near 2^32 over the golden ratio */

struct region_entry {
    struct gauge_region region;
    char *name;    /* region.name, to be freed */
    unsigned open; /* how many frames on the stack are this region's */
};

/* A region that has been entered and not yet left. */
struct frame {
    size_t entry;
    uint64_t begun_ns;
    uint64_t inner_ns; /* spent in the regions inside it */
};

struct gauge_profile {
    uint64_t (*now_ns)(void);

    struct region_entry *entries; /* in order of first entry */
    size_t *table;                /* hashed by name: an entry's index plus one, or 0 */
    size_t count;
    size_t capacity; /* a power of two, or 0 */

    size_t depth;
    size_t lost; /* open regions whose gauge_enter failed */
    struct frame stack[GAUGE_MAX_DEPTH];
};

struct gauge_profile *gauge_profile_new(void)
{
    struct gauge_profile *profile = calloc(1, sizeof *profile);
    if (!profile)
        return NULL;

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

static size_t hash_name(const char *name)
{
    size_t hash = 0;

    for (; *name; name++)
        hash = hash * HASH_BASE + (unsigned char)*name;
    return hash * HASH_MULTIPLIER;
}

/* The cell that has the name, or else the free one where it would go. */
static size_t *cell_for(const struct gauge_profile *profile, const char *name)
{
    for (size_t at = hash_name(name);; at++) {
        size_t *cell = &profile->table[at & (CELLS_PER_ENTRY * profile->capacity - 1)];
        if (!*cell || strcmp(profile->entries[*cell - 1].name, name) == 0)
            return cell;
    }
}

static int grow(struct gauge_profile *profile)
{
    size_t capacity = profile->capacity ? 2 * profile->capacity : FIRST_CAPACITY;

    struct region_entry *entries = realloc(profile->entries, capacity * sizeof *entries);
    if (!entries)
        return -1;
    profile->entries = entries;

    size_t *table = calloc(CELLS_PER_ENTRY * capacity, sizeof *table);
    if (!table)
        return -1;
    free(profile->table);
    profile->table = table;
    profile->capacity = capacity;

    for (size_t i = 0; i < profile->count; i++)
        *cell_for(profile, entries[i].name) = i + 1;
    return 0;
}

/* The entry's index, or NO_ENTRY when memory runs out. */
static size_t find_or_add(struct gauge_profile *profile, const char *name)
{
    if (profile->count == profile->capacity && grow(profile))
        return NO_ENTRY;

    size_t *cell = cell_for(profile, name);
    if (*cell)
        return *cell - 1;

    char *copy = strdup(name);
    if (!copy)
        return NO_ENTRY;

    size_t index = profile->count++;
    profile->entries[index] = (struct region_entry){.region.name = copy, .name = copy};
    *cell = index + 1;
    return index;
}

/* Counts a region that could not be opened, so that its gauge_leave closes no other. */
static int lose_region(struct gauge_profile *profile, int cause)
{
    profile->lost++;
    errno = cause;
    return -1;
}

int gauge_enter(struct gauge_profile *profile, const char *name)
{
    if (profile->depth == GAUGE_MAX_DEPTH)
        return lose_region(profile, EOVERFLOW);
    if (profile->lost)
        return lose_region(profile, ENOMEM); /* it is inside one for which memory ran out */

    size_t entry = find_or_add(profile, name);
    if (entry == NO_ENTRY)
        return lose_region(profile, ENOMEM);

    profile->entries[entry].open++;
    struct frame *frame = &profile->stack[profile->depth++];
    *frame = (struct frame){.entry = entry, .begun_ns = profile->now_ns()};
    return 0;
}

int gauge_leave(struct gauge_profile *profile)
{
    if (profile->lost) {
        profile->lost--;
        return 0;
    }
    if (profile->depth == 0) {
        errno = EINVAL;
        return -1;
    }

    profile->depth--;
    const struct frame *frame = &profile->stack[profile->depth];
    uint64_t ns = profile->now_ns() - frame->begun_ns;

    struct region_entry *entry = &profile->entries[frame->entry];
    gauge_stats_add(&entry->region.ns, (double)ns);
    entry->region.self_ns += ns - frame->inner_ns;

    /* In a recursion, the outermost call holds the time of all. */
    entry->open--;
    if (entry->open == 0)
        entry->region.total_ns += ns;

    if (profile->depth > 0)
        profile->stack[profile->depth - 1].inner_ns += ns;
    return 0;
}

const struct gauge_region *gauge_profile_region(const struct gauge_profile *profile, size_t index)
{
    return index < profile->count ? &profile->entries[index].region : NULL;
}

static int by_largest_total(const void *left, const void *right)
{
    const struct gauge_region *a = left;
    const struct gauge_region *b = right;

    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    return strcmp(a->name, b->name);
}

static int print_regions(const struct gauge_region *regions, size_t count, FILE *out)
{
    if (fprintf(out, "%10s %14s %14s  %s\n", "Calls", "Total (s)", "Self (s)", "Region") < 0)
        return -1;

    for (size_t i = 0; i < count; i++) {
        const struct gauge_region *region = &regions[i];
        double total_s = (double)region->total_ns / NS_PER_S;
        double self_s = (double)region->self_ns / NS_PER_S;

        if (fprintf(out, "%10" PRIu64 " %14.9f %14.9f  %s\n", region->ns.count, total_s, self_s,
                    region->name) < 0)
            return -1;
    }
    return 0;
}

int gauge_profile_report(const struct gauge_profile *profile, FILE *out)
{
    /* One to spare: for none at all, calloc may give NULL. */
    struct gauge_region *sorted = calloc(profile->count + 1, sizeof *sorted);
    if (!sorted)
        return -1;

    for (size_t i = 0; i < profile->count; i++)
        sorted[i] = profile->entries[i].region;
    qsort(sorted, profile->count, sizeof *sorted, by_largest_total);

    int result = print_regions(sorted, profile->count, out);
    free(sorted);
    return result;
}

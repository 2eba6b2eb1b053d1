/* One process's buckets, owners and stretches, in its own seconds. */
#include "h5prof/merge/internal.h"

#include "base/memory.h"

static int append_bucket(struct profile *profile, const struct bucket *bucket)
{
    if (memory_reserve(&profile->buckets, &profile->bucket_capacity, profile->bucket_count + 1,
                       sizeof *bucket))
        return -1;

    profile->buckets[profile->bucket_count++] = *bucket;
    return 0;
}

int profile_add_outside(struct profile *profile, struct outside_bucket outside)
{
    if (outside.seconds * NS_PER_S < 1)
        return 0;
    if (memory_reserve(&profile->outside, &profile->outside_capacity, profile->outside_count + 1,
                       sizeof outside))
        return -1;

    profile->outside[profile->outside_count++] = outside;
    return 0;
}

static uint32_t file_index(const struct profile *profile, const struct ledger *ledger,
                           ledger_link link)
{
    const struct ledger_file *file = ledger_whole_item(ledger, link, sizeof *file);
    if (!file)
        return NO_INDEX;

    struct profiled_file names = ledger_file_names(file);
    return (uint32_t)file_totals_find(&profile->files, &names);
}

static int add_bucket(struct profile *profile, const struct process *process,
                      const struct ledger *ledger, const struct ledger_bucket *recorded)
{
    const struct bucket_key *key = &recorded->key;
    const struct bucket_cost *cost = &recorded->cost;
    if (cost->count == 0 && bucket_cost_ns(cost) == 0 && file_io_calls(&cost->io) == 0)
        return 0;

    const struct ledger_entry *entry = ledger_whole_item(ledger, key->entry, sizeof *entry);
    const struct ledger_site *site = ledger_whole_item(ledger, key->site, sizeof *site);
    bool has_dataset = entry && entry->number < process->entry_count;

    struct bucket bucket = {
        .site = call_sites_index(&profile->sites, key->site),
        .dataset = has_dataset ? process->entries[entry->number].dataset : NO_INDEX,
        .file = file_index(profile, ledger, entry ? entry->file : key->file),
        .operation = key->operation,
        .paths = key->paths,
        .function = key->function,
        .interface = site ? site->interface : INTERFACE_UNKNOWN,
        .lowest = site ? site->lowest : INTERFACE_UNKNOWN,
        .count = cost->count,
        .requested_bytes = cost->requested_bytes,
        .io = cost->io,
        .reread_bytes = cost->reread_bytes,
    };
    for (size_t kind = 0; kind < COST_WRAPPER; kind++)
        bucket.seconds[kind] = seconds_of(cost->ns[kind]);
    bucket.seconds[COST_WRAPPER] = seconds_of(cost->gap_ns + 1); /* until add_owners */
    return append_bucket(profile, &bucket);
}

static struct ledger_bucket unpack_bucket(struct cursor *cursor, ledger_link entry)
{
    union bucket_numbers numbers;
    uint64_t present = take_number(cursor, UINT64_MAX);
    for (size_t i = 0; i < BUCKET_NUMBERS; i++)
        numbers.all[i] = present >> i & 1 ? take_number(cursor, UINT64_MAX) : 0;

    return (struct ledger_bucket){.key = {.site = (ledger_link)numbers.site,
                                          .entry = entry,
                                          .operation = (uint8_t)numbers.operation,
                                          .paths = (uint8_t)numbers.paths,
                                          .function = (uint16_t)numbers.function},
                                  .cost = numbers.cost};
}

static int add_packed_buckets(struct profile *profile, const struct process *process,
                              const struct ledger *ledger, const struct ledger_entry *entry)
{
    const uint8_t *end = (const uint8_t *)ledger + ledger->used_bytes;
    const struct packed_buckets *packed =
        ledger_whole_item(ledger, entry->packed_buckets, sizeof *packed);

    for (; packed; packed = ledger_whole_item(ledger, packed->next, sizeof *packed)) {
        struct cursor cursor = {.at = packed->bytes, .end = end};
        for (unsigned i = 0; i < packed->count; i++) {
            struct ledger_bucket each = unpack_bucket(&cursor, ledger_link_to(ledger, entry));
            if (!cursor.bad && add_bucket(profile, process, ledger, &each))
                return -1;
        }
    }
    return 0;
}

/* Calls that led up to nothing are in the process's total alone. */
static int add_buckets(struct profile *profile, const struct process *process,
                       const struct ledger *ledger)
{
    size_t first = profile->bucket_count;
    if (memory_reserve(&profile->buckets, &profile->bucket_capacity,
                       profile->bucket_count + ledger->bucket_count + 1, sizeof *profile->buckets))
        return -1;

    const struct ledger_bucket *each =
        ledger_whole_item(ledger, ledger->latest_bucket, sizeof *each);
    for (; each; each = ledger_whole_item(ledger, each->next, sizeof *each))
        if (add_bucket(profile, process, ledger, each))
            return -1;

    const struct ledger_entry *entry = ledger_next_entry(ledger, NULL);
    for (; entry; entry = ledger_next_entry(ledger, entry))
        if (add_packed_buckets(profile, process, ledger, entry))
            return -1;

    double left_s = seconds_of(ledger->busy_ns + ledger->stray_ns);
    for (size_t i = first; i < profile->bucket_count; i++)
        left_s -= bucket_hdf5_seconds(&profile->buckets[i]);

    struct bucket rest = {.site = NO_INDEX,
                          .dataset = NO_INDEX,
                          .file = NO_INDEX,
                          .operation = OPERATION_OTHER,
                          .function = NO_FUNCTION,
                          .seconds[COST_LIBRARY] = left_s};
    return left_s * NS_PER_S >= 1 ? append_bucket(profile, &rest) : 0;
}

/* What a line's buckets have to divide, and the sum of the gaps by which they do. */
struct line_wrapper {
    double seconds, gaps_s;
};

static int add_owner(struct profile *profile, const struct ledger_owner *owner,
                     struct line_wrapper *lines)
{
    uint32_t site = call_sites_index(&profile->sites, owner->site);
    const char *package = *owner->package ? arena_text(&profile->arena, owner->package) : NULL;
    if (owner->owner != OWNER_WRAPPER || site == NO_INDEX || lines[site].gaps_s <= 0)
        return profile_add_outside(
            profile, (struct outside_bucket){owner->owner, site, package, seconds_of(owner->ns)});

    struct site_total *total = &profile->sites.items[site];
    lines[site].seconds += seconds_of(owner->ns);
    if (package && owner->ns > total->wrapper_ns) {
        total->wrapper = package;
        total->wrapper_ns = owner->ns;
    }
    return 0;
}

/* A wrapper's time at a line goes to the line's buckets, by the gaps before their calls. */
static int add_owners(struct profile *profile, const struct ledger *ledger, size_t first_bucket)
{
    ARENA_SCOPE;
    struct line_wrapper *lines =
        arena_new(arena_current(), profile->sites.count + 1, sizeof *lines);
    if (!lines)
        return -1;

    for (size_t i = first_bucket; i < profile->bucket_count; i++)
        if (profile->buckets[i].site != NO_INDEX)
            lines[profile->buckets[i].site].gaps_s += profile->buckets[i].seconds[COST_WRAPPER];

    const struct ledger_owner *each = ledger_whole_item(ledger, ledger->latest_owner, sizeof *each);
    for (; each; each = ledger_whole_item(ledger, each->next, sizeof *each))
        if (add_owner(profile, each, lines))
            return -1;

    for (size_t i = first_bucket; i < profile->bucket_count; i++) {
        struct bucket *bucket = &profile->buckets[i];
        const struct line_wrapper *line = bucket->site == NO_INDEX ? NULL : &lines[bucket->site];
        bucket->seconds[COST_WRAPPER] *= line ? line->seconds / line->gaps_s : 0;
    }
    return 0;
}

/* In the order of time. A process that was cut short has calls after its last stretch. */
static int add_stretches(struct profile *profile, struct process *process,
                         const struct ledger *ledger)
{
    const struct ledger_stretch *latest =
        ledger_whole_item(ledger, ledger->latest_stretch, sizeof *latest);
    size_t count = 0;
    for (const struct ledger_stretch *each = latest; each;
         each = ledger_whole_item(ledger, each->next, sizeof *each))
        count++;

    process->stretches = arena_new(&profile->arena, count + 1, sizeof *process->stretches);
    if (!process->stretches)
        return -1;
    process->stretch_count = count + 1;
    process->lead_ns = ledger->lead_ns;

    uint64_t rest_ns = ledger->lead_ns + ledger->last_ns - ledger->first_ns;
    struct ledger_stretch *last = &process->stretches[count];
    for (const struct ledger_stretch *each = latest; each;
         each = ledger_whole_item(ledger, each->next, sizeof *each)) {
        process->stretches[--count] = *each;
        rest_ns -= min_u64(rest_ns, each->ns);
    }

    last->ns = last->work_ns =
        max_u64(rest_ns, ledger->busy_ns + ledger->stray_ns - ledger->stretched_hdf5_ns);
    return 0;
}

static double work_of(const struct process *process)
{
    uint64_t ns = 0;

    for (size_t i = 0; i < process->stretch_count; i++)
        ns += process->stretches[i].work_ns;
    return seconds_of(ns);
}

int process_buckets_add(struct profile *profile, struct process *process,
                        const struct ledger *ledger)
{
    size_t first = profile->bucket_count, first_outside = profile->outside_count;
    if (add_buckets(profile, process, ledger) || add_owners(profile, ledger, first) ||
        add_stretches(profile, process, ledger))
        return -1;

    struct outside_bucket rest = {
        .owner = OWNER_UNKNOWN, .site = NO_INDEX, .seconds = work_of(process)};
    for (size_t i = first; i < profile->bucket_count; i++)
        rest.seconds -= bucket_seconds(&profile->buckets[i]);
    for (size_t i = first_outside; i < profile->outside_count; i++)
        rest.seconds -= profile->outside[i].seconds;

    int result = profile_add_outside(profile, rest);
    process->bucket_end = profile->bucket_count;
    process->outside_end = profile->outside_count;
    return result;
}

/* The profile's buckets, summed by subject. */
#include "h5prof/evidence/internal.h"

#include "base/memory.h"

#include <string.h>

struct summing {
    struct gathering *gathering;
    struct map sites, buckets; /* from a key to an index plus one */
    struct evidence_site *site_items;
    struct bucket *bucket_items;
    size_t site_capacity, bucket_capacity;
};

/* One line may use several interfaces, and is then a site for each. */
static uint32_t site_of(struct summing *summing, const struct bucket *bucket)
{
    if (bucket->site == NO_INDEX)
        return NO_INDEX;

    uint64_t key =
        ((uint64_t)bucket->site * INTERFACES + bucket->interface) * INTERFACES + bucket->lowest;
    uint64_t *number = map_at(&summing->sites, mix64(key));
    if (!number || memory_reserve(&summing->site_items, &summing->site_capacity,
                                  summing->sites.count, sizeof *summing->site_items))
        return NO_INDEX;

    const struct site_total *total = &summing->gathering->profile->sites.items[bucket->site];
    *number = *number ? *number : summing->sites.count;
    struct evidence_site *site = &summing->site_items[*number - 1];
    *site = (struct evidence_site){total->site, total->wrapper, fmax(0, site_growth(total))};
    site->site.interface = bucket->interface;
    site->site.lowest = bucket->lowest;
    return (uint32_t)(*number - 1);
}

static void add_to_sum(struct bucket *sum, const struct bucket *bucket)
{
    double all_s = bucket_seconds(sum) + bucket_seconds(bucket);
    if (all_s > 0)
        sum->processes += (bucket->processes - sum->processes) * bucket_seconds(bucket) / all_s;

    sum->count += bucket->count;
    sum->requested_bytes += bucket->requested_bytes;
    sum->reread_bytes += bucket->reread_bytes;
    file_io_add(&sum->io, &bucket->io);
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
        sum->seconds[kind] += bucket->seconds[kind];
}

static int add_bucket(struct summing *summing, struct bucket bucket)
{
    const struct gathering *gathering = summing->gathering;
    bucket.site = site_of(summing, &bucket);
    if (bucket.file != NO_INDEX)
        bucket.file = gathering->subject_of_file[bucket.file];
    if (bucket.dataset != NO_INDEX) {
        bucket.dataset = gathering->subject_of_dataset[bucket.dataset];
        bucket.file = gathering->evidence.subjects[bucket.dataset].files;
    }

    const uint32_t parts[] = {bucket.site,      bucket.dataset, bucket.file,
                              bucket.operation, bucket.paths,   bucket.function};
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = mix64(key + parts[i] + 1);

    uint64_t *number = map_at(&summing->buckets, key);
    if (!number || memory_reserve(&summing->bucket_items, &summing->bucket_capacity,
                                  summing->buckets.count, sizeof bucket))
        return -1;

    if (*number)
        add_to_sum(&summing->bucket_items[*number - 1], &bucket);
    else
        summing->bucket_items[(*number = summing->buckets.count) - 1] = bucket;
    return error_status() ? -1 : 0;
}

static void *kept_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_new(arena, count, size);

    return copy && count ? memcpy(copy, items, count * size) : copy;
}

/* A Fortran function that only jumps into C leaves no frame, so its line looks like one of C. Other
 * lines of the same source tell. */
static void mark_fortran(struct evidence_site *sites, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *place = sites[i].site.place;
        enum interface interface = sites[i].site.interface;
        if (!place || (interface != INTERFACE_FORTRAN && interface != INTERFACE_NETCDF_FORTRAN))
            continue;

        size_t length = strcspn(place, ":") + 1;
        for (size_t j = 0; j < count; j++) {
            struct call_site *other = &sites[j].site;
            if (!other->place || strncmp(other->place, place, length) != 0)
                continue;
            if (other->interface == INTERFACE_C)
                other->interface = INTERFACE_FORTRAN;
            if (other->interface == INTERFACE_NETCDF_C)
                other->interface = INTERFACE_NETCDF_FORTRAN;
        }
    }
}

/* A subject's own site is where it is read or written most; for files, where they are used most. */
static void give_sites(struct evidence *evidence)
{
    for (struct subject *subject = evidence->subjects;
         subject < evidence->subjects + evidence->subject_count; subject++) {
        struct bucket sum =
            subject_sum(subject, subject->kind == SUBJECT_FILES ? ON_ALL : ON_TRANSFERS);
        if (sum.site == NO_INDEX)
            sum = subject_sum(subject, ON_ALL);
        subject->program.site = bucket_site(evidence, &sum);
    }
}

/* Each goes to the first site of its line, whatever the interface. */
static int add_open_ids(struct gathering *gathering)
{
    const struct call_sites *sites = &gathering->profile->sites;
    struct evidence *evidence = &gathering->evidence;
    struct open_ids *all =
        kept_copy(gathering->arena, sites->open_ids, sites->open_ids_count, sizeof *all);
    if (!all)
        return -1;

    for (struct open_ids *ids = all; ids < all + sites->open_ids_count; ids++) {
        const char *place = ids->site == NO_INDEX ? NULL : sites->items[ids->site].site.place;
        ids->site = NO_INDEX;
        for (size_t i = evidence->site_count; i-- > 0;)
            ids->site = evidence->sites[i].site.place == place ? (uint32_t)i : ids->site;
    }

    evidence->open_ids = all;
    evidence->open_ids_count = sites->open_ids_count;
    evidence->resident_bytes = sites->resident_bytes;
    return 0;
}

int buckets_add(struct gathering *gathering)
{
    const struct profile *profile = gathering->profile;
    struct evidence *evidence = &gathering->evidence;
    struct summing summing = {.gathering = gathering};
    int result = 0;

    for (size_t i = 0; i < profile->bucket_count && result == 0; i++)
        result = add_bucket(&summing, profile->buckets[i]);
    /* A line that only makes identifiers has no bucket. */
    for (size_t i = 0; i < profile->sites.open_ids_count; i++) {
        uint32_t site = profile->sites.open_ids[i].site;
        struct call_site seen =
            site == NO_INDEX ? (struct call_site){0} : profile->sites.items[site].site;
        (void)site_of(&summing, &(struct bucket){.site = site,
                                                 .interface = (uint8_t)seen.interface,
                                                 .lowest = (uint8_t)seen.lowest});
    }

    for (size_t i = 0; i < profile->outside_count; i++)
        if (profile->outside[i].owner == OWNER_UNKNOWN)
            evidence->unsampled_s += profile->outside[i].seconds;

    if (result == 0) {
        mark_fortran(summing.site_items, summing.sites.count);
        evidence->site_count = summing.sites.count;
        evidence->bucket_count = summing.buckets.count;
        evidence->sites = kept_copy(gathering->arena, summing.site_items, evidence->site_count,
                                    sizeof *evidence->sites);
        evidence->buckets = kept_copy(gathering->arena, summing.bucket_items,
                                      evidence->bucket_count, sizeof *evidence->buckets);
    }

    map_free(&summing.sites);
    map_free(&summing.buckets);
    free(summing.site_items);
    free(summing.bucket_items);
    if (result || !evidence->sites || !evidence->buckets)
        return -1;

    evidence_link(evidence);
    give_sites(evidence);
    return add_open_ids(gathering);
}

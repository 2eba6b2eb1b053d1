#include "base/bits.h"
#include "base/memory.h"
#include "base/text.h"
#include "h5prof/merge/internal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_EARLY_CALLS 16
#define EARLY_STRETCHES 3

/* The early pace is the best of the stretches between the oldest marks, so that one stall does not
 * decide. Of the first calls, which start things up, nothing is made. */
static void add_growth(struct site_total *total, const struct site_growth *growth)
{
    unsigned latest = 0;
    while (growth->calls >> latest > 1)
        latest++;

    uint64_t early_calls = (UINT64_C(1) << latest) >> (GROWTH_MARKS - 1);
    if (early_calls < LEAST_EARLY_CALLS)
        return;

    double call_ns = INFINITY;
    for (unsigned i = 0; i < EARLY_STRETCHES; i++) {
        uint64_t ns = growth->marks_ns[(latest + i + 2) % GROWTH_MARKS] -
                      growth->marks_ns[(latest + i + 1) % GROWTH_MARKS];
        call_ns = fmin(call_ns, (double)ns / (double)(early_calls << i));
    }
    total->judged_ns += (double)(growth->ns - growth->marks_ns[(latest + 1) % GROWTH_MARKS]);
    total->unslowed_ns += call_ns * (double)(growth->calls - early_calls);
}

static void add_to_total(struct site_total *total, const struct ledger_site *site)
{
    total->calls += site->calls;
    total->ns += site->ns;
    total->sampled |= site->sampled;
    if (site->interface > total->site.interface) {
        total->site.interface = site->interface;
        total->site.lowest = site->lowest;
    }
    total->site.under_dask |= site->under_dask;
    total->site.opens_for_each_call |= site->opens_for_each_call;
    add_growth(total, &site->growth);
}

static struct own_frames frames_of(struct call_sites *sites, const struct ledger_site *site)
{
    struct own_frames own = {0};
    if (!site->in_python && !interface_is_tool(site->interface))
        return source_lines_find(&sites->lines, site->text);

    for (const char *at = site->text; own.count < COUNT_OF(own.places); at++) {
        int length = (int)strcspn(at, CALLED_BY);
        own.places[own.count++] = text_format("%.*s", length, at);
        if (!*(at += length))
            break;
    }
    return own;
}

/* Adds it if need be. Gives its index, or -1. */
static ssize_t site_at(struct call_sites *sites, const char *place)
{
    if (memory_reserve(&sites->items, &sites->capacity, sites->count + 1, sizeof *sites->items))
        return -1;

    ssize_t index = names_add(&sites->places, place);
    sites->count = sites->places.count;
    if (index >= 0)
        sites->items[index].site.place = sites->places.texts[index];
    return index;
}

static int add_caller(struct call_sites *sites, struct site_caller caller)
{
    uint64_t *number = map_at(&sites->caller_numbers,
                              mix64(mix64(mix64(caller.site) + caller.caller) + caller.depth));
    if (!number)
        return -1;
    if (*number) {
        sites->callers[*number - 1].ns += caller.ns;
        return 0;
    }

    *number = sites->caller_count + 1;
    return ARRAY_APPEND(sites->callers, sites->caller_count, sites->caller_capacity, caller);
}

/* A comprehension or a lambda has a frame of its own, on its caller's line. */
static int add_callers(struct call_sites *sites, const struct own_frames *own, uint32_t site,
                       uint64_t ns)
{
    uint32_t depth = 0;

    for (size_t i = 1; i < own->count; i++) {
        if (strcmp(own->places[i], own->places[i - 1]) == 0)
            continue;

        ssize_t caller = site_at(sites, own->places[i]);
        if (caller < 0 ||
            add_caller(sites, (struct site_caller){site, ++depth, (uint32_t)caller, ns}))
            return -1;
    }
    return 0;
}

static int add_site(struct call_sites *sites, const struct ledger_site *site, ledger_link link)
{
    ARENA_SCOPE;
    struct own_frames own = frames_of(sites, site);
    ssize_t index = site_at(sites, own.places[0]);
    ssize_t object = own.object ? names_find(&sites->lines.paths, own.object) : -1;
    uint64_t *number = index < 0 ? NULL : map_at(&sites->numbers, link);
    if (!number)
        return -1;

    *number = (uint64_t)index + 1;
    if (object >= 0)
        sites->items[index].object = sites->lines.paths.texts[object];
    add_to_total(&sites->items[index], site);
    return add_callers(sites, &own, (uint32_t)index, site->ns);
}

static int add_open_ids(struct call_sites *sites, struct open_ids added)
{
    for (struct open_ids *ids = sites->open_ids;
         ids && ids < sites->open_ids + sites->open_ids_count; ids++)
        if (ids->site == added.site && ids->function == added.function && ids->kind == added.kind) {
            ids->count += added.count;
            return 0;
        }
    return ARRAY_APPEND(sites->open_ids, sites->open_ids_count, sites->open_ids_capacity, added);
}

int call_sites_add(struct call_sites *sites, const struct ledger *ledger)
{
    map_free(&sites->numbers);

    for (ledger_link link = ledger->latest_site;;) {
        const struct ledger_site *site = ledger_whole_item(ledger, link, sizeof *site);
        if (!site)
            break;
        if (add_site(sites, site, link))
            return -1;
        link = site->next;
    }

    sites->resident_bytes += ledger->resident_bytes;
    const struct ledger_open_ids *ids =
        ledger_whole_item(ledger, ledger->latest_open_ids, sizeof *ids);
    for (; ids; ids = ledger_whole_item(ledger, ids->next, sizeof *ids))
        if (ids->count > 0 &&
            add_open_ids(sites, (struct open_ids){call_sites_index(sites, ids->site), ids->function,
                                                  ids->kind, ids->count}))
            return -1;
    return 0;
}

uint32_t call_sites_index(const struct call_sites *sites, ledger_link in_ledger)
{
    return (uint32_t)(map_get(&sites->numbers, in_ledger) - 1);
}

void call_sites_free(struct call_sites *sites)
{
    free(sites->items);
    free(sites->callers);
    free(sites->open_ids);
    names_free(&sites->places);
    source_lines_free(&sites->lines);
    map_free(&sites->numbers);
    map_free(&sites->caller_numbers);
    *sites = (struct call_sites){0};
}

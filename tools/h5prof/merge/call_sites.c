#include "h5prof/merge/internal.h"

#include "base/memory.h"

static void add_to_total(struct site_total *total, const struct ledger_site *site)
{
    if (site->ns > total->longest_ns && site->interface < INTERFACES && site->lowest < INTERFACES) {
        total->longest_ns = site->ns;
        total->site.interface = site->interface;
        total->site.lowest = site->lowest;
    }

    total->calls += site->calls;
    total->ns += site->ns;
    total->sampled |= site->sampled;
    total->site.under_dask |= site->under_dask;
    total->site.opens_for_each_call |= site->opens_for_each_call;
}

/* One line may use several interfaces, as one that copies from h5py to netCDF does. So a vote's
 * number tells the interfaces as well as the place, each as a digit in base INTERFACES. */
static uint64_t number_for_votes(size_t index, const struct ledger_site *site)
{
    bool is_known = site->interface < INTERFACES && site->lowest < INTERFACES;
    uint64_t interfaces = is_known ? (uint64_t)site->interface * INTERFACES + site->lowest : 0;

    return (index + 1) * INTERFACES * INTERFACES + interfaces;
}

static int add_site(struct call_sites *sites, const struct ledger_site *site, ledger_link link)
{
    ARENA_SCOPE;
    const char *place = site->in_python ? site->text : source_lines_find(&sites->lines, site->text);
    if (memory_reserve(&sites->items, &sites->capacity, sites->count + 1, sizeof *sites->items))
        return -1;

    ssize_t index = names_add(&sites->places, place);
    uint64_t *number = index < 0 ? NULL : map_at(&sites->numbers, link);
    if (!number)
        return -1;

    *number = number_for_votes((size_t)index, site);
    sites->count = sites->places.count;
    sites->items[index].site.place = sites->places.texts[index];
    add_to_total(&sites->items[index], site);
    return 0;
}

int call_sites_add(struct call_sites *sites, const struct ledger *ledger)
{
    map_free(&sites->numbers);

    for (ledger_link link = ledger->latest_site;;) {
        const struct ledger_site *site = ledger_whole_item(ledger, link, sizeof *site);
        if (!site)
            return 0;
        if (add_site(sites, site, link))
            return -1;
        link = site->next;
    }
}

uint32_t call_sites_index(const struct call_sites *sites, ledger_link in_ledger)
{
    return (uint32_t)(map_get(&sites->numbers, in_ledger) / INTERFACES / INTERFACES - 1);
}

struct site_vote call_sites_vote(const struct call_sites *sites, struct site_vote in_ledger)
{
    in_ledger.site = (ledger_link)map_get(&sites->numbers, in_ledger.site);
    return in_ledger;
}

struct call_site call_sites_winner(const struct call_sites *sites, struct site_vote vote)
{
    if (!vote.site)
        return (struct call_site){0};

    struct call_site winner = sites->items[vote.site / INTERFACES / INTERFACES - 1].site;
    winner.interface = (enum interface)(vote.site / INTERFACES % INTERFACES);
    winner.lowest = (enum interface)(vote.site % INTERFACES);
    return winner;
}

void call_sites_free(struct call_sites *sites)
{
    free(sites->items);
    names_free(&sites->places);
    source_lines_free(&sites->lines);
    map_free(&sites->numbers);
    *sites = (struct call_sites){0};
}

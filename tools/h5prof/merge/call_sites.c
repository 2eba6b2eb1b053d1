#include "h5prof/merge/internal.h"

#include "base/memory.h"

static void add_to_total(struct site_total *total, const struct ledger_site *site)
{
    total->calls += site->calls;
    total->ns += site->ns;
    total->sampled |= site->sampled;
    total->site.under_dask |= site->under_dask;
    total->site.opens_for_each_call |= site->opens_for_each_call;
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

    *number = (uint64_t)index + 1;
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
    return (uint32_t)(map_get(&sites->numbers, in_ledger) - 1);
}

void call_sites_free(struct call_sites *sites)
{
    free(sites->items);
    names_free(&sites->places);
    source_lines_free(&sites->lines);
    map_free(&sites->numbers);
    *sites = (struct call_sites){0};
}

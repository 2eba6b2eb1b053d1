/* The places from which the command called HDF5, summed over its processes. */
#ifndef H5PROF_CALL_SITES_H
#define H5PROF_CALL_SITES_H

#include "ledger.h"
#include "source_lines.h"

/* What some buckets have of the elapsed time. */
struct clock_time {
    double seconds, wrapper_s; /* the first includes the second */
};

static inline void clock_time_add(struct clock_time *sum, struct clock_time time)
{
    sum->seconds += time.seconds;
    sum->wrapper_s += time.wrapper_s;
}

struct site_total {
    struct call_site site; /* with the interfaces that took longest */
    const char *wrapper;   /* the package that has most of its COST_WRAPPER; or NULL */
    struct clock_time clock;
    uint64_t calls, ns;
    bool sampled; /* as in struct ledger_site */

    /* private */
    uint64_t longest_ns, wrapper_ns;
};

/* A zeroed one is empty. Outside a ledger, a vote's site is a number that stands for one of these.
 */
struct call_sites {
    struct site_total *items;
    size_t count;

    /* private */
    size_t capacity;
    struct names places;
    struct source_lines lines;
    struct map numbers; /* from a link in the latest ledger to its number */
};

int call_sites_add(struct call_sites *sites, const struct ledger *ledger);

/* The index of a site of the ledger that was added last; or NO_INDEX. */
uint32_t call_sites_index(const struct call_sites *sites, ledger_link in_ledger);

/* A vote from the ledger that was added last, as one among these sites. */
struct site_vote call_sites_vote(const struct call_sites *sites, struct site_vote in_ledger);

/* All 0 if nothing was voted for. */
struct call_site call_sites_winner(const struct call_sites *sites, struct site_vote vote);

static inline void site_vote_merge(struct site_vote *into, struct site_vote from)
{
    if (!into->site)
        *into = from;
    else if (from.site)
        site_vote_add(into, from.site, (uint64_t)from.lead_ns);
}

void call_sites_free(struct call_sites *sites);

#endif

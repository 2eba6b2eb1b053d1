#include "h5prof/preload/sites/internal.h"

#include "base/bits.h"
#include "base/map.h"
#include "base/memory.h"
#include "h5prof/preload/record/record.h"

#include <string.h>

/* How long a look holds for calls of one kind; and for the quick calls of a wrapper, which are too
 * many to tell apart. */
#define SAMPLE_LIFE_NS 4000000
#define COMMON_SAMPLE_LIFE_NS 500000

/* A caller in the program itself seldom has a second site. While it keeps to one, a look holds
 * twice as long as the last, up to so many times over. */
#define MOST_DOUBLINGS 4

#define LONG_CALL_NS 200000

/* Fixes change the line that creates a dataset, and such lines often follow each other. */
#define EXACT_CREATIONS 64

/* Looking may take one part in so many of the time, and may be this far ahead of that. */
#define TIME_DIVISOR 50
#define MOST_AHEAD_NS 100000000

struct caller {
    struct site_sample sample;
    bool is_shared;     /* it is in a wrapper, through which many places call */
    unsigned doublings; /* of its sample's life */
};

/* The ledger's lock guards these. They start empty in a child of fork. */
static struct {
    unsigned generation;
    struct map links; /* from the hash of a site to its link */

    struct map caller_numbers; /* from a return address to its index plus one */
    struct caller *callers;
    size_t capacity;

    const void *latest_address; /* that was found; or NULL */
    size_t latest_index;

    struct site_sample common; /* the latest of any kind */
    uint64_t paid_until_ns;    /* when the looks so far will have been within their share */
} known;

static bool has_seen_wrapper;

static void follow_ledger(const struct ledger *ledger)
{
    map_free(&known.links);
    map_free(&known.caller_numbers);
    known.latest_address = NULL;
    known.common = (struct site_sample){0};
    known.paid_until_ns = 0;
    known.generation = ledger->generation;
}

/* NULL until it has been seen. */
static struct caller *find_caller(const void *address)
{
    if (address != known.latest_address) {
        uint64_t number = map_get(&known.caller_numbers, (uintptr_t)address);
        if (!number)
            return NULL;

        known.latest_address = address;
        known.latest_index = number - 1;
    }
    return &known.callers[known.latest_index];
}

static struct caller *add_caller(const void *address, bool is_shared)
{
    struct caller *caller = find_caller(address);
    if (caller)
        return caller;

    size_t count = known.caller_numbers.count;
    if (memory_reserve(&known.callers, &known.capacity, count + 1, sizeof *known.callers))
        return NULL;

    uint64_t *number = map_at(&known.caller_numbers, (uintptr_t)address);
    if (!number)
        return NULL;

    *number = count + 1;
    known.callers[count] = (struct caller){.is_shared = is_shared};
    return &known.callers[count];
}

static struct site_sample *sample_for(struct caller *caller, const struct call *call)
{
    if (!caller->is_shared)
        return &caller->sample;
    if (call->dataset && call_moves_elements(call))
        return call->kind == CALL_READ ? &call->dataset->read_site : &call->dataset->write_site;
    return call->kind == CALL_TIMED ? &known.common : &caller->sample;
}

static bool has_site(const struct ledger *ledger, const struct site_sample *sample)
{
    return sample->site.generation == ledger->generation;
}

static bool is_due(const struct ledger *ledger, const struct site_sample *sample,
                   const struct call *call)
{
    uint64_t now_ns = ledger->last_ns;
    bool has_doubled = (sample->calls & (sample->calls - 1)) == 0;
    bool is_early_creation = call->kind == CALL_CREATE && sample->calls <= EXACT_CREATIONS;
    if (now_ns < sample->due_ns && !has_doubled && !is_early_creation && call->ns < LONG_CALL_NS)
        return false;

    /* A very long call is worth it even so. */
    return known.paid_until_ns < now_ns + MOST_AHEAD_NS || call->ns > SAMPLE_LIFE_NS;
}

static ledger_link add_site(struct ledger **ledger, const struct stack *stack)
{
    uint64_t *link = map_at(&known.links, stack->hash);
    if (!link || *link)
        return link ? (ledger_link)*link : 0;

    ledger_link added =
        recorder_allocate(ledger, sizeof(struct ledger_site) + strlen(stack->text) + 1);
    if (!added)
        return 0;

    struct ledger_site *site = ledger_item(*ledger, added);
    site->interface = (uint8_t)stack->site.interface;
    site->lowest = (uint8_t)stack->site.lowest;
    site->under_dask = stack->site.under_dask;
    site->opens_for_each_call = stack->site.opens_for_each_call;
    site->in_python = stack->in_python;
    site->sampled = stack->caller_is_shared;
    stpcpy(site->text, stack->text);

    site->next = (*ledger)->latest_site;
    (*ledger)->latest_site = added;
    *link = added;
    return added;
}

/* Not inlined, so that most calls do not pay for its frame. */
__attribute__((noinline)) static struct caller *
look_at_stack(struct ledger **ledger, const struct call *call, bool holds_hdf5s_lock)
{
    ARENA_SCOPE;
    uint64_t begun_ns = storage_clock_now_ns();
    recorder_unlock();

    struct stack stack;
    bool was_seen = stack_read(call->caller, holds_hdf5s_lock, &stack);

    *ledger = recorder_lock(); /* which cannot fail, since there was one */
    uint64_t now_ns = storage_clock_now_ns();
    uint64_t cost_ns = min_u64(now_ns - begun_ns, MOST_AHEAD_NS / TIME_DIVISOR);

    /* A first look at a caller is free: they are few, and the next looks must correct them. */
    if (find_caller(call->caller))
        known.paid_until_ns = max_u64(known.paid_until_ns, begun_ns) + TIME_DIVISOR * cost_ns;

    struct caller *caller = add_caller(call->caller, stack.caller_is_shared);
    has_seen_wrapper |= stack.caller_is_shared && call->kind != CALL_TIMED;
    if (!caller || !was_seen)
        return caller;

    struct entry_place site = {.link = add_site(ledger, &stack)};
    site.generation = (*ledger)->generation;

    if (caller->is_shared || caller->sample.site.link != site.link)
        caller->doublings = 0;
    else if (caller->doublings < MOST_DOUBLINGS)
        caller->doublings++;

    struct site_sample *sample = sample_for(caller, call);
    caller->sample.site = sample->site = known.common.site = site;
    sample->due_ns = now_ns + ((uint64_t)SAMPLE_LIFE_NS << caller->doublings);
    known.common.due_ns = now_ns + COMMON_SAMPLE_LIFE_NS;
    return caller;
}

ledger_link sites_python_line(struct ledger **ledger, const char *place)
{
    if (known.generation != (*ledger)->generation)
        follow_ledger(*ledger);

    return add_site(ledger,
                    &(struct stack){.text = place, .hash = hash_text(0, place), .in_python = true});
}

bool sites_have_wrapper(void)
{
    return has_seen_wrapper;
}

/* Quick calls, and those on identifiers as such, add time but do not count: so more of them for
 * each of the others is growth. */
static void count_growth(struct site_growth *growth, const struct call *call)
{
    growth->ns += call->share_ns + call->untimed_ns;
    if ((call->kind == CALL_TIMED && call->topic >= TOPIC_SELECTING) ||
        function_names[call->function][strlen("H5")] == 'I')
        return;

    growth->calls++;
    if ((growth->calls & (growth->calls - 1)) == 0)
        growth->marks_ns[lowest_set_bit(growth->calls) % GROWTH_MARKS] = growth->ns;
}

ledger_link sites_count(struct ledger **ledger, const struct call *call, bool holds_hdf5s_lock,
                        bool *is_sure)
{
    if (known.generation != (*ledger)->generation)
        follow_ledger(*ledger);

    struct caller *caller = find_caller(call->caller);
    bool looks = !caller || is_due(*ledger, sample_for(caller, call), call);
    *is_sure = looks || !caller->is_shared;
    if (looks)
        caller = look_at_stack(ledger, call, holds_hdf5s_lock);
    if (!caller)
        return 0;

    struct site_sample *sample = sample_for(caller, call);
    sample->calls++;
    if (!has_site(*ledger, sample))
        sample->site = has_site(*ledger, &caller->sample) ? caller->sample.site : known.common.site;

    ledger_link link = has_site(*ledger, sample) ? sample->site.link : 0;
    struct ledger_site *site = ledger_item(*ledger, link);
    if (site) {
        site->sampled |= call->untimed_calls > 0;
        site->calls += 1 + call->untimed_calls;
        site->ns += call->share_ns + call->untimed_ns;
        count_growth(&site->growth, call);
    }
    return link;
}

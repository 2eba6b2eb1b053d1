/* In the counted h5prof's library, every call seems long enough to be looked into: its line is
 * found and not sampled, and its selection is examined. */
#include "h5prof/preload/datasets/datasets.h"
#include "h5prof/preload/sites/sites.h"
#include "wrap.h"

#define LONG_NS 1000000000

WRAP(sites_count);

ledger_link counted_sites_count(struct ledger **ledger, const struct call *call,
                                bool holds_hdf5s_lock, bool *is_sure)
{
    struct call long_call = *call;

    if (call->kind != CALL_TIMED || call->topic < TOPIC_SELECTING)
        long_call.ns = LONG_NS;
    return real_sites_count(ledger, &long_call, holds_hdf5s_lock, is_sure);
}

WRAP(transfer_count);

void counted_transfer_count(struct call *call, const struct arguments *arguments,
                            struct label *selection_text)
{
    uint64_t selecting_ns = call->selecting_ns;

    call->selecting_ns = LONG_NS;
    real_transfer_count(call, arguments, selection_text);
    call->selecting_ns = selecting_ns;
}

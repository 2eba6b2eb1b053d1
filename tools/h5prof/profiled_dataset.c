#include "profiled_dataset.h"

#include "dataset/packed.h"

int profiled_dataset_unpack(const struct ledger_entry *entry, struct arena *arena,
                            struct profiled_dataset *profiled)
{
    if (dataset_unpack(entry->description, entry->description_bytes, arena, &profiled->dataset))
        return -1;

    profiled->dataset.layout.shape = entry->shape;
    profiled->conditions = entry->conditions;
    profiled->usage = entry->usage;
    return 0;
}

void profiled_dataset_merge(struct profiled_dataset *into, const struct profiled_dataset *from)
{
    usage_merge(&into->usage, &from->usage);
    into->conditions.partial |= from->conditions.partial;
    into->conditions.inspected &= from->conditions.inspected;

    struct shape *shape = &into->dataset.layout.shape;
    const struct shape *other = &from->dataset.layout.shape;
    for (unsigned i = 0; i < min_u64(shape->rank, other->rank); i++)
        shape->dim[i] = max_u64(shape->dim[i], other->dim[i]);
}

/* What the shapes' counts are shares of. They come from a sample of the calls: where all that it
 * saw are kept, they make the whole; otherwise some calls had other shapes. */
static uint64_t calls_in_all(const struct usage *sorted)
{
    uint64_t counted = 0;
    for (size_t i = 0; i < SELECTION_SHAPES_KEPT; i++)
        counted += sorted->selections[i].calls;

    bool all_are_kept = sorted->selections[SELECTION_SHAPES_KEPT - 1].calls == 0;
    return all_are_kept ? counted : max_u64(counted, usage_transfers(sorted));
}

size_t profiled_dataset_selections(const struct profiled_dataset *profiled,
                                   struct selection_share commonest[static COMMONEST_SELECTIONS])
{
    struct usage sorted = profiled->usage;
    usage_sort_selections(&sorted);
    double all_calls = (double)calls_in_all(&sorted);

    for (size_t i = 0; i < COMMONEST_SELECTIONS; i++) {
        const struct selection_count *selection = &sorted.selections[i];
        if (selection->calls == 0)
            return i;

        commonest[i].shape = selection->shape;
        commonest[i].irregular = selection->irregular;
        commonest[i].share = (double)selection->calls / all_calls;
    }
    return COMMONEST_SELECTIONS;
}

#include "h5prof/merge/merge.h"

#include "base/memory.h"
#include "dataset/dataset.h"

const char *profiled_dataset_name(const struct profiled_dataset *profiled)
{
    if (profiled->name)
        return profiled->name;
    if (profiled->conditions.created)
        return "(anonymous)";
    return text_format("(unnamed, at address %zu)", profiled->address);
}

int profiled_dataset_details(const struct profiled_dataset *profiled,
                             struct dataset_details *details)
{
    struct dataset *dataset = &details->dataset;
    struct cursor packed = {.at = profiled->packed,
                            .end = profiled->packed + profiled->packed_bytes};
    if (dataset_unpack(&packed, arena_current(), dataset))
        return -1;
    selection_counts_unpack(&packed, &details->selections);

    dataset->file = profiled->file.name;
    dataset->path = profiled->file.path;
    dataset->name = profiled_dataset_name(profiled);
    dataset->framework = profiled->framework;
    dataset->has_index = profiled->has_index;
    return 0;
}

static void pack_details(struct packer *packer, const struct dataset_details *details)
{
    dataset_pack(packer, &details->dataset);
    selection_counts_pack(packer, &details->selections);
}

int profiled_dataset_keep_details(struct profiled_dataset *profiled,
                                  const struct dataset_details *details)
{
    struct packer sizer = {0};
    pack_details(&sizer, details);

    struct packer packer = {.bytes = memory_new(sizer.size, 1)};
    if (!packer.bytes)
        return -1;
    pack_details(&packer, details);

    free(profiled->packed);
    profiled->packed = packer.bytes;
    profiled->packed_bytes = packer.size;
    return 0;
}

void profiled_dataset_merge(struct profiled_dataset *into, struct dataset_details *into_details,
                            const struct profiled_dataset *from,
                            const struct dataset_details *from_details)
{
    usage_merge(&into->usage, &from->usage);
    into->conditions.partial |= from->conditions.partial;
    into->conditions.inspected &= from->conditions.inspected;
    into->conditions.unwatched |= from->conditions.unwatched;
    into->conditions.page_buffered |= from->conditions.page_buffered;
    into->conditions.by_system_calls |= from->conditions.by_system_calls;

    struct shape *shape = &into_details->dataset.layout.shape;
    const struct shape *other = &from_details->dataset.layout.shape;
    for (unsigned i = 0; i < min_u64(shape->rank, other->rank); i++)
        shape->dim[i] = max_u64(shape->dim[i], other->dim[i]);

    for (size_t i = 0; i < from_details->selections.count; i++)
        selection_counts_add(&into_details->selections, &from_details->selections.items[i]);
}

void profiled_dataset_free(struct profiled_dataset *profiled)
{
    free(profiled->packed);
    profiled->packed = NULL;
}

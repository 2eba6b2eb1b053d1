/* The bytes under each group of a file. */
#include "overhead/audit/internal.h"

#include "base/memory.h"

#include <math.h>

/* A group that could not be read has no entry, and what it holds goes to the root. */
static size_t parent_of(struct group_sizes *groups, const char *path)
{
    ssize_t parent = names_find_parent(&groups->paths, path, &groups->latest_parent);

    return parent < 0 ? 0 : (size_t)parent;
}

static void add_to(struct audited_group *sum, const struct audited_group *part)
{
    sum->bytes += part->bytes;
    sum->stored_bytes += part->stored_bytes;
    sum->heap_bytes = min_u64(MAX_SIZE, sum->heap_bytes + part->heap_bytes);
    sum->datasets += part->datasets;
}

int group_sizes_add(struct group_sizes *groups, const struct audited_group *own, bool is_group)
{
    size_t count = groups->paths.count;
    if (!is_group) {
        if (count > 0)
            add_to(&groups->items[parent_of(groups, own->name)], own);
        return 0;
    }

    if (memory_reserve(&groups->items, &groups->capacity, count + 1, sizeof *groups->items) ||
        memory_reserve(&groups->parents, &groups->parent_capacity, count + 1, sizeof(size_t)))
        return -1;

    groups->parents[count] = parent_of(groups, own->name);
    groups->items[count] = *own;
    return names_add(&groups->paths, own->name) < 0 ? -1 : 0;
}

void group_sizes_finish(struct group_sizes *groups, uint64_t heap_bytes,
                        const struct audit_sink *sink)
{
    for (size_t i = groups->paths.count; i-- > 1;)
        add_to(&groups->items[groups->parents[i]], &groups->items[i]);

    for (size_t i = 0; i < groups->paths.count; i++) {
        struct audited_group *group = &groups->items[i];
        double heap_share = fmin(1, (double)heap_bytes / (double)groups->items[0].heap_bytes);

        group->name = groups->paths.texts[i];
        group->bytes += (uint64_t)(heap_share * (double)group->heap_bytes);
        sink->add_group(sink->context, group);
    }
}

void group_sizes_free(struct group_sizes *groups)
{
    names_free(&groups->paths);
    free(groups->items);
    free(groups->parents);
}

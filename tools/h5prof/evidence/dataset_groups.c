#include "h5prof/evidence/evidence.h"

#include "base/memory.h"

static int describe(struct profiled_dataset *profiled, struct named_object *object)
{
    ARENA_SCOPE;
    struct dataset_details details;
    if (profiled_dataset_details(profiled, &details))
        return -1;

    const struct dataset *dataset = &details.dataset;
    profiled->bytes = layout_bytes(&dataset->layout);

    uint64_t kind = mix64(mix64(dataset->storage) + dataset->layout.shape.rank);
    kind = hash_text(kind, datatype_name(&dataset->type).text);
    kind = hash_text(kind + profiled->conditions.inspected, filters_text(&dataset->filters));
    *object = (struct named_object){.file = profiled->file.name,
                                    .name = profiled->name ? profiled->name : "(unnamed)",
                                    .kind = kind};
    return 0;
}

static void add_usage(struct dataset_group *group, const struct profiled_dataset *profiled)
{
    usage_merge(&group->usage, &profiled->usage);
    group->unwatched |= profiled->conditions.unwatched;
}

/* The totals come longest first. */
static void add_member(struct dataset_groups *groups, const struct profile *profile, size_t index)
{
    const struct profiled_dataset *profiled = &profile->datasets[index];
    struct dataset_group *group = &groups->items[profiled->group];

    if (group->members++ == 0)
        group->leader = index;
}

static int by_time(const void *left, const void *right)
{
    const struct dataset_group *a = *(const struct dataset_group *const *)left;
    const struct dataset_group *b = *(const struct dataset_group *const *)right;
    uint64_t a_ns = time_parts_ns(&a->usage.time);
    uint64_t b_ns = time_parts_ns(&b->usage.time);

    if (a_ns != b_ns)
        return a_ns > b_ns ? -1 : 1;
    return a < b ? -1 : 1;
}

static int sum_up(struct dataset_groups *groups, struct profile *profile,
                  const struct dataset_totals *totals)
{
    size_t count = groups->names.count;
    groups->items = memory_new(count, sizeof *groups->items);
    groups->by_time = memory_new(count, sizeof(struct dataset_group *));
    if (!groups->items || !groups->by_time)
        return -1;

    for (size_t i = 0; i < count; i++) {
        groups->items[i] =
            (struct dataset_group){.number = i, .leader = groups->names.items[i].first};
        groups->by_time[i] = &groups->items[i];
    }
    for (size_t i = 0; i < profile->dataset_count; i++) {
        profile->datasets[i].group = groups->names.group_of[i];
        add_usage(&groups->items[groups->names.group_of[i]], &profile->datasets[i]);
    }
    for (size_t i = 0; i < totals->count; i++)
        add_member(groups, profile, totals->items[i].longest - 1);

    for (size_t i = 0; i < count; i++) {
        ARENA_SCOPE;
        if (groups->items[i].members > 1)
            groups->items[i].label =
                arena_text(&profile->arena, name_group_label(&groups->names, i));
    }

    groups->count = count;
    qsort(groups->by_time, count, sizeof(struct dataset_group *), by_time);
    return 0;
}

int dataset_groups_make(struct dataset_groups *groups, struct profile *profile,
                        const struct dataset_totals *totals)
{
    groups->objects = memory_new(profile->dataset_count, sizeof *groups->objects);
    if (!groups->objects)
        return -1;

    for (size_t i = 0; i < profile->dataset_count; i++)
        if (describe(&profile->datasets[i], &groups->objects[i]))
            return -1;

    if (name_groups_make(&groups->names, groups->objects, profile->dataset_count))
        return -1;
    return sum_up(groups, profile, totals);
}

void dataset_groups_free(struct dataset_groups *groups)
{
    name_groups_free(&groups->names);
    free(groups->items);
    free(groups->by_time);
    free(groups->objects);
    *groups = (struct dataset_groups){0};
}

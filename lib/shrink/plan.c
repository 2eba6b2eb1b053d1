/* The plan's members, and their groups. */
#include "shrink/internal.h"

#include "base/memory.h"
#include "base/paths.h"

#include <ctype.h>

/* From this size on, datasets are alike only if their names differ in no more than numbers. */
#define LEAST_NAMED_BYTES (256 * KIB)

static uint64_t kind_of(const struct dataset *dataset)
{
    const uint64_t traits[] = {datatype_hash(&dataset->type), dataset->type.bytes, dataset->storage,
                               dataset->layout.shape.rank};
    uint64_t kind = 0;

    for (size_t i = 0; i < COUNT_OF(traits); i++)
        kind = mix64(kind) + traits[i];
    for (size_t i = 0; i < dataset->filters.count; i++)
        kind = mix64(kind) + (uint64_t)dataset->filters.items[i].id;
    return kind;
}

static uint64_t held_bytes_of(const struct dataset *dataset, const struct footprint *footprint)
{
    const struct layout *layout = &dataset->layout;

    if (dataset->storage != STORAGE_CHUNKED)
        return footprint->stored_bytes;
    return min_u64(layout_bytes(layout),
                   capped_product(footprint->chunks, layout_chunk_bytes(layout)));
}

int shrink_add(struct shrink_plan *plan, const struct dataset *dataset, uint64_t address,
               const struct footprint *footprint)
{
    size_t needed = plan->count + 1;
    if (memory_reserve(&plan->members, &plan->member_capacity, needed, sizeof *plan->members) ||
        memory_reserve(&plan->names, &plan->name_capacity, needed, sizeof *plan->names))
        return -1;

    struct shrink_member *member = &plan->members[plan->count];
    *member = (struct shrink_member){
        .address = address,
        .chunks = footprint->chunks,
        .stored_bytes = footprint->stored_bytes,
        .index_bytes = footprint->index_bytes,
        .held_bytes = held_bytes_of(dataset, footprint),
        .has_index = dataset->has_index,
        .is_number = datatype_is_plain_number(&dataset->type),
        .fate = barrier_of(dataset, footprint),
        .kind = kind_of(dataset),
    };
    if (member->fate < FIRST_BARRIER && member->chunks > 0 && plan->most_chunk_bytes > 0 &&
        layout_chunk_bytes(&dataset->layout) > plan->most_chunk_bytes)
        member->fate = BARRIER_MEMORY;
    if (member->fate == FILTERS_NOT_TRIED && is_not_worth_index(plan, member, dataset))
        member->fate = FILTERS_NOT_WORTH_INDEX;

    plan->names[plan->count++].name = arena_text(&plan->arena, dataset->name);
    return dataset_keep(dataset, &plan->arena, &member->description);
}

void shrink_ask(struct shrink_plan *plan, size_t member, const struct filters *filters)
{
    struct shrink_member *own = &plan->members[member];

    own->asked = filters;
    own->kind = mix64(own->kind) + (uintptr_t)filters;
    if (filters->count == 0 && own->fate < FIRST_BARRIER)
        own->fate = FILTERS_NOT_WANTED;
}

int member_describe(const struct shrink_plan *plan, size_t member, struct dataset *dataset)
{
    const struct shrink_member *own = &plan->members[member];

    *dataset = (struct dataset){.name = plan->names[member].name,
                                .framework = plan->framework,
                                .has_index = own->has_index};
    return dataset_recall(own->description, arena_current(), dataset);
}

static uint64_t hash_without_digits(uint64_t hash, const char *text)
{
    for (; *text; text++)
        if (!isdigit((unsigned char)*text))
            hash = mix64(hash) + (unsigned char)*text;
    return hash;
}

/* By address, since tools list a file's objects in different orders and must draw the same. */
static int by_group(const void *left, const void *right, void *context)
{
    const struct shrink_plan *plan = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

    if (plan->groups.group_of[a] != plan->groups.group_of[b])
        return plan->groups.group_of[a] < plan->groups.group_of[b] ? -1 : 1;
    return compare_u64(&plan->members[a].address, &plan->members[b].address);
}

int members_group(struct shrink_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        const struct shrink_member *member = &plan->members[i];
        struct named_object *object = &plan->names[i];

        object->kind = mix64(member->kind) + member->fate;
        if (member->held_bytes >= LEAST_NAMED_BYTES)
            object->kind = hash_without_digits(object->kind, path_name(object->name));
    }
    if (name_groups_make(&plan->groups, plan->names, plan->count))
        return -1;

    plan->order = arena_new(&plan->arena, plan->count, sizeof *plan->order);
    plan->group_starts = arena_new(&plan->arena, plan->groups.count + 1, sizeof(uint32_t));
    if (!plan->order || !plan->group_starts)
        return -1;

    for (size_t i = 0; i < plan->count; i++)
        plan->order[i] = (uint32_t)i;
    qsort_r(plan->order, plan->count, sizeof *plan->order, by_group, plan);
    for (size_t i = 0; i < plan->groups.count; i++)
        plan->group_starts[i + 1] = plan->group_starts[i] + (uint32_t)plan->groups.items[i].members;
    return 0;
}

struct member_list members_of(const struct shrink_plan *plan, size_t group)
{
    const uint32_t *items = plan->order + plan->group_starts[group];
    struct member_list list = {items, plan->groups.items[group].members, .largest = items[0]};

    for (size_t i = 0; i < list.count; i++) {
        const struct shrink_member *member = &plan->members[items[i]];
        list.held_bytes = min_u64(MAX_SIZE, list.held_bytes + member->held_bytes);
        list.stored_bytes += member->stored_bytes;
        if (member->held_bytes > plan->members[list.largest].held_bytes)
            list.largest = items[i];
    }
    return list;
}

static int by_weight(const void *left, const void *right, void *context)
{
    const double *weights = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

    if (weights[a] != weights[b])
        return weights[a] > weights[b] ? -1 : 1;
    return a < b ? -1 : 1;
}

const uint32_t *groups_by_weight(const struct shrink_plan *plan, const double *weights)
{
    uint32_t *order = arena_new(arena_current(), plan->groups.count, sizeof *order);
    if (!order)
        return NULL;

    for (size_t i = 0; i < plan->groups.count; i++)
        order[i] = (uint32_t)i;
    qsort_r(order, plan->groups.count, sizeof *order, by_weight, (void *)weights);
    return order;
}

int group_describe(struct shrink_plan *plan, size_t group, const struct dataset *example,
                   struct shrink_group *described)
{
    described->example = *example;
    described->example.fill.value = NULL;
    described->members = plan->groups.items[group].members;
    described->label = arena_text(&plan->arena, name_group_label(&plan->groups, group));
    return filters_copy(&example->filters, &plan->arena, &described->example.filters);
}

void shrink_plan_free(struct shrink_plan *plan)
{
    free(plan->members);
    free(plan->names);
    name_groups_free(&plan->groups);
    arena_free(&plan->arena);
}

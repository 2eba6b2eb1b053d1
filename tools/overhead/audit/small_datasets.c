#include "overhead/audit/internal.h"

#include "base/memory.h"

#include <string.h>

static int add_weighted(struct weighted_datasets *list, const struct named_object *object,
                        uint64_t weight, struct packed_dataset description)
{
    size_t needed = list->count + 1;
    if (memory_reserve(&list->objects, &list->object_capacity, needed, sizeof *list->objects) ||
        memory_reserve(&list->weights, &list->weight_capacity, needed, sizeof *list->weights) ||
        memory_reserve(&list->descriptions, &list->description_capacity, needed,
                       sizeof description))
        return -1;

    list->objects[list->count] = *object;
    list->descriptions[list->count] = description;
    list->weights[list->count++] = weight;
    return 0;
}

int small_dataset_sums_add(struct small_dataset_sums *small, const struct dataset *dataset,
                           const struct footprint *footprint, bool has_own_saving)
{
    struct named_object object = {
        .name = arena_text(&small->arena, dataset->name),
        .kind = mix64(datatype_hash(&dataset->type)) + dataset->layout.shape.rank,
    };

    struct packed_dataset description;
    if (dataset_keep(dataset, &small->arena, &description))
        return -1;

    for (enum waste which = 0; which < WASTES && !has_own_saving; which++) {
        uint64_t bytes = small_waste_bytes(which, dataset, footprint);
        if (bytes == 0)
            continue;

        small->wastes[which].count++;
        small->wastes[which].bytes += bytes;
        if (add_weighted(&small->wasteful[which], &object, bytes, description))
            return -1;
    }

    if (!dataset_is_small(dataset))
        return 0;

    uint64_t bytes = layout_bytes(&dataset->layout);
    small->datasets.count++;
    small->datasets.bytes += bytes;
    return add_weighted(&small->members, &object, bytes + 1, description);
}

struct heaviest_group {
    size_t example;
    struct alike alike;
    bool weigh_the_same;
};

static int weigh_groups(const struct weighted_datasets *list, const struct name_groups *groups,
                        struct arena *arena, struct heaviest_group *heaviest)
{
    ARENA_SCOPE;
    uint64_t *sums = arena_new(arena_current(), groups->count, sizeof *sums);
    if (!sums)
        return -1;

    size_t most = 0;
    for (size_t i = 0; i < list->count; i++) {
        sums[groups->group_of[i]] += list->weights[i];
        if (sums[groups->group_of[i]] > sums[most])
            most = groups->group_of[i];
    }

    const struct name_group *group = &groups->items[most];
    heaviest->example = group->first;
    heaviest->weigh_the_same = sums[most] == group->members * list->weights[group->first];
    if (group->members > 1)
        heaviest->alike = (struct alike){.label = arena_text(arena, name_group_label(groups, most)),
                                         .members = group->members};
    return 0;
}

/* `dataset` has its file already. */
static int describe(const struct weighted_datasets *list, size_t index, struct arena *arena,
                    struct dataset *dataset)
{
    dataset->name = list->objects[index].name;
    return dataset_recall(list->descriptions[index], arena, dataset);
}

static int find_heaviest(const struct weighted_datasets *list, struct arena *arena,
                         struct dataset *example, struct heaviest_group *heaviest)
{
    *heaviest = (struct heaviest_group){0};
    if (list->count == 0)
        return 0;

    AUTO(name_groups_free) struct name_groups groups;
    if (name_groups_make(&groups, list->objects, list->count) ||
        weigh_groups(list, &groups, arena, heaviest))
        return -1;
    return describe(list, heaviest->example, arena, example);
}

int small_dataset_sums_finish(struct small_dataset_sums *small, const struct dataset *whole)
{
    struct heaviest_group heaviest;

    for (enum waste which = 0; which < WASTES; which++) {
        struct dataset *example = &small->waste_examples[which];
        *example = *whole;
        if (find_heaviest(&small->wasteful[which], &small->arena, example, &heaviest))
            return -1;

        small->wastes[which].example = example;
        small->wastes[which].largest_group = heaviest.alike;
    }

    small->dataset_example = *whole;
    if (find_heaviest(&small->members, &small->arena, &small->dataset_example, &heaviest))
        return -1;

    small->datasets.example = &small->dataset_example;
    small->datasets.largest_group = heaviest.alike;
    small->datasets.of_one_shape = heaviest.weigh_the_same;
    return 0;
}

static int plan_dataset(enum waste which, const struct weighted_datasets *list, size_t index,
                        struct dataset dataset, struct findings *findings, struct finding *finding)
{
    ARENA_SCOPE;
    if (describe(list, index, arena_current(), &dataset))
        return -1;

    struct plan plan = small_waste_plan(which, &dataset);
    if (fix_rewrites(&plan, &dataset, &(struct program){0}))
        finding->rewrite = rewrites_add(&findings->rewrites, &plan, &dataset, NULL);
    return error_status() ? -1 : 0;
}

int small_dataset_sums_plan(const struct small_dataset_sums *small, const struct dataset *whole,
                            struct findings *findings, size_t first)
{
    static const char *const codes[WASTES] = {
        [WASTE_PADDING] = "edge-padding", [WASTE_INDEX] = "tiny-chunks"};

    for (enum waste which = 0; which < WASTES; which++) {
        const struct weighted_datasets *list = &small->wasteful[which];
        size_t found = first;
        while (found < findings->count && strcmp(findings->items[found].code, codes[which]) != 0)
            found++;

        for (size_t i = 0; i < list->count && found < findings->count; i++)
            if (plan_dataset(which, list, i, *whole, findings, &findings->items[found]))
                return -1;
    }
    return 0;
}

static void free_weighted(struct weighted_datasets *list)
{
    free(list->objects);
    free(list->weights);
    free(list->descriptions);
}

void small_dataset_sums_free(struct small_dataset_sums *small)
{
    free_weighted(&small->members);
    for (enum waste which = 0; which < WASTES; which++)
        free_weighted(&small->wasteful[which]);

    arena_free(&small->arena);
}

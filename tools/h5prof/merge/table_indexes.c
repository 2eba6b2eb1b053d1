#include "h5prof/merge/merge.h"

#include "base/memory.h"

#define LEAST_INDEX_UPDATES 20

/* What was done with all the arrays of each table's index. */
struct index_sums {
    struct map places; /* from a table's key to the index of its sum, plus one */
    struct usage *items;
    size_t capacity;
};

static uint64_t key_of(const struct profiled_dataset *profiled, const char *table_name)
{
    return hash_text(profiled_file_key(&profiled->file), table_name);
}

static int add_if_index(struct index_sums *sums, const struct profiled_dataset *array)
{
    ARENA_SCOPE;
    const char *table_name = pytables_indexed_table(array->name);
    if (!table_name)
        return 0;

    uint64_t *place = map_at(&sums->places, key_of(array, table_name));
    if (!place ||
        memory_reserve(&sums->items, &sums->capacity, sums->places.count, sizeof *sums->items))
        return -1;

    if (*place == 0)
        *place = sums->places.count;
    usage_merge(&sums->items[*place - 1], &array->usage);
    return 0;
}

static void mark_if_table(const struct index_sums *sums, struct profiled_dataset *table)
{
    uint64_t place = table->name ? map_get(&sums->places, key_of(table, table->name)) : 0;
    const struct usage *sum = place ? &sums->items[place - 1] : NULL;
    if (!sum)
        return;

    table->has_index = true;
    table->updates_index = table->usage.writes >= LEAST_INDEX_UPDATES &&
                           sum->writes >= table->usage.writes &&
                           sum->flushes >= table->usage.flushes;
}

int table_indexes_mark(struct profile *profile)
{
    struct index_sums sums = {0};
    int result = 0;

    for (size_t i = 0; i < profile->dataset_count && result == 0; i++)
        result = add_if_index(&sums, &profile->datasets[i]);
    for (size_t i = 0; i < profile->dataset_count && result == 0; i++)
        mark_if_table(&sums, &profile->datasets[i]);

    map_free(&sums.places);
    free(sums.items);
    return result;
}

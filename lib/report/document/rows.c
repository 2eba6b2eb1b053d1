/* Rearranging the rows of a report. */
#include "report/document/document.h"

#include "base/memory.h"
#include "base/name_groups.h"

#include <math.h>
#include <string.h>

/* Rows that differ in one of these are not alike. */
static const enum key *const kind_keys = KEYS(KEY_layout, KEY_type, KEY_filter, KEY_window,
                                              KEY_cache_bytes, KEY_error, KEY_skipped, KEY_reason);

static const enum key *const amount_keys = KEYS(
    KEY_calls, KEY_opens, KEY_elapsed_s, KEY_requested_bytes, KEY_distinct_bytes, KEY_read_bytes,
    KEY_written_bytes, KEY_read_calls, KEY_write_calls, KEY_metadata_bytes, KEY_hits, KEY_misses,
    KEY_capacity_evictions, KEY_collision_evictions, KEY_chunks, KEY_possible_chunks,
    KEY_logical_bytes, KEY_stored_bytes, KEY_index_bytes, KEY_padding_bytes, KEY_heap_bytes,
    KEY_overhead_bytes, KEY_stored_bytes_before, KEY_predicted_s);

static enum key dataset_key(const json_t *row)
{
    return has_value(row, KEY_dataset) ? KEY_dataset : KEY_name;
}

static struct named_object object_of(const json_t *row)
{
    ARENA_SCOPE;
    uint64_t kind = dataset_key(row) == KEY_name ? 0 : hash_text(0, get_text(row, KEY_name));

    for (const enum key *key = kind_keys; *key; key++)
        kind = hash_text(mix64(kind), column_text(UNIT_TEXT, get_value(row, *key)));

    return (struct named_object){
        .file = get_text(row, KEY_file), .name = get_text(row, dataset_key(row)), .kind = kind};
}

static double moved_bytes(const json_t *row)
{
    return fmax(0, get_real(row, KEY_read_bytes)) + fmax(0, get_real(row, KEY_written_bytes));
}

/* Each weight is the denominator of that row's ratio. */
static void add_ratio(json_t *sum, double sum_weight, const json_t *row, double weight,
                      enum key key)
{
    double numerator = (sum_weight > 0 ? sum_weight * get_real(sum, key) : 0) +
                       (weight > 0 ? weight * get_real(row, key) : 0);

    put_real(sum, key, numerator / (sum_weight + weight));
}

static void add_row(json_t *sum, const json_t *row, const enum key *keys)
{
    add_ratio(sum, get_real(sum, KEY_stored_bytes), row, get_real(row, KEY_stored_bytes),
              KEY_compression_ratio);
    add_ratio(sum, moved_bytes(sum), row, moved_bytes(row), KEY_efficiency);
    if (has_value(row, KEY_estimated))
        put_value(sum, KEY_estimated, get_value(row, KEY_estimated));

    for (const enum key *key = keys; *key; key++) {
        json_t *summed = get_value(sum, *key);
        if (!summed || json_is_null(summed))
            continue;

        if (keys_contain(amount_keys, *key))
            put_real(sum, *key, as_real(summed) + get_real(row, *key));
        else if (!json_equal(summed, get_value(row, *key)))
            put_null(sum, *key);
    }
}

/* The columns that are summed or must be equal, of those that the groups' first rows have. The list
 * ends with KEY_NONE. */
static void list_merged_keys(const json_t *rows, const struct name_groups *groups,
                             enum key keys[static KEY_COUNT])
{
    const enum key *apart = KEYS(KEY_compression_ratio, KEY_efficiency, KEY_estimated);
    size_t count = 0;

    for (const struct column *column = columns; column->name; column++) {
        bool is_there = false;
        for (size_t i = 0; i < groups->count && !is_there; i++)
            is_there = groups->items[i].members > 1 &&
                       has_value(json_array_get(rows, groups->items[i].first), column->key);

        if (is_there && !keys_contain(apart, column->key))
            keys[count++] = column->key;
    }
    keys[count] = KEY_NONE;
}

static void name_row(json_t *sum, const json_t *first, const struct name_groups *groups,
                     size_t which)
{
    ARENA_SCOPE;
    struct group_pattern pattern = name_group_pattern(groups, which);

    put_text(sum, dataset_key(first), pattern.name);
    put_text(sum, KEY_file, *pattern.file ? pattern.file : NULL);
    put_count(sum, KEY_members, groups->items[which].members);
}

static void fold(json_t *folded, const json_t *rows, const struct name_groups *groups)
{
    enum key keys[KEY_COUNT];
    list_merged_keys(rows, groups, keys);

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const struct name_group *group = &groups->items[groups->group_of[i]];

        if (group->first != i)
            add_row(json_array_get(folded, groups->group_of[i]), row, keys);
        else if (json_array_append_new(folded, json_copy(row)))
            error_out_of_memory();
    }

    for (size_t i = 0; i < groups->count; i++)
        if (groups->items[i].members > 1)
            name_row(json_array_get(folded, i), json_array_get(rows, groups->items[i].first),
                     groups, i);
}

json_t *rows_fold(const json_t *rows)
{
    ARENA_SCOPE;
    size_t count = json_array_size(rows);
    json_t *folded = json_array();
    struct named_object *objects = arena_new(arena_current(), count, sizeof *objects);
    if (!objects)
        return folded;

    for (size_t i = 0; i < count; i++)
        objects[i] = object_of(json_array_get(rows, i));

    struct name_groups groups;
    if (name_groups_make(&groups, objects, count) == 0)
        fold(folded, rows, &groups);
    name_groups_free(&groups);
    return folded;
}

struct sort_entry {
    json_t *row;
    const json_t *value; /* NULL if the row has none */
    size_t position;     /* before sorting */
};

/* False sorts as 0 and true as 1. */
static double sort_number(const json_t *value)
{
    return json_is_true(value) ? 1 : json_number_value(value);
}

static int compare_numbers(double a, double b)
{
    if (a == b)
        return 0;
    return a < b ? -1 : 1;
}

static int compare_values(const json_t *a, const json_t *b)
{
    if (json_is_string(a))
        return strcmp(as_text(a), as_text(b));

    /* Shapes go by their first axis that differs. */
    for (size_t i = 0; i < json_array_size(a); i++) {
        int order = compare_numbers(json_number_value(json_array_get(a, i)),
                                    json_number_value(json_array_get(b, i)));
        if (order != 0)
            return order;
    }

    return compare_numbers(sort_number(a), sort_number(b));
}

static int compare_entries(const void *left, const void *right, void *context)
{
    const struct sort_entry *a = left;
    const struct sort_entry *b = right;
    const enum sort_direction *direction = context;

    if (a->value && b->value) {
        int order = *direction == ASCENDING ? compare_values(a->value, b->value)
                                            : compare_values(b->value, a->value);
        if (order != 0)
            return order;
    } else if (a->value || b->value) {
        return a->value ? -1 : 1;
    }

    return a->position < b->position ? -1 : 1;
}

void rows_sort(json_t *rows, enum key key, enum sort_direction direction)
{
    size_t count = json_array_size(rows);
    struct sort_entry *entries = memory_new(count, sizeof *entries);
    if (!entries)
        return;

    /* Each row is held here, since the array lets go of it when its place is taken. */
    for (size_t i = 0; i < count; i++) {
        json_t *row = json_incref(json_array_get(rows, i));
        const json_t *value = get_value(row, key);

        entries[i] = (struct sort_entry){
            .row = row,
            .value = json_is_null(value) ? NULL : value,
            .position = i,
        };
    }

    qsort_r(entries, count, sizeof *entries, compare_entries, &direction);

    for (size_t i = 0; i < count; i++)
        json_array_set_new(rows, i, entries[i].row);
    free(entries);
}

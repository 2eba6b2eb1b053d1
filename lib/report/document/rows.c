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

/* A row's values by their keys. Rows mostly have the same keys in the same order, so to go through
 * one beside the last is far quicker than to look each key up. A zeroed one has seen no row. */
struct row_values {
    const json_t *at[KEY_COUNT];
    enum key keys[KEY_COUNT];
    size_t count;
};

static void row_values_read(struct row_values *values, const json_t *row)
{
    size_t count = 0;
    for (size_t i = 0; i < values->count; i++)
        values->at[values->keys[i]] = NULL;

    for (void *member = json_object_iter((json_t *)row); member && count < KEY_COUNT;
         member = json_object_iter_next((json_t *)row, member)) {
        const char *name = json_object_iter_key(member);
        enum key *key = &values->keys[count++];
        if (*key == KEY_NONE || strcmp(key_name(*key), name) != 0)
            *key = key_find(name);
        values->at[*key] = json_object_iter_value(member);
    }
    values->count = count;
}

static uint64_t hash_value(uint64_t hash, const json_t *value)
{
    if (!value || json_is_string(value) || json_is_null(value))
        return hash_text(mix64(hash), as_text(value));

    ARENA_SCOPE;
    return hash_text(mix64(hash), column_text(UNIT_TEXT, value));
}

static struct named_object object_of(const struct row_values *row)
{
    bool names_dataset = json_is_string(row->at[KEY_dataset]);
    uint64_t kind = names_dataset ? hash_text(0, as_text(row->at[KEY_name])) : 0;

    for (const enum key *key = kind_keys; *key; key++)
        kind = hash_value(kind, row->at[*key]);

    return (struct named_object){.file = as_text(row->at[KEY_file]),
                                 .name = as_text(row->at[names_dataset ? KEY_dataset : KEY_name]),
                                 .kind = kind};
}

static double moved_bytes(const struct row_values *row)
{
    return fmax(0, as_real(row->at[KEY_read_bytes])) + fmax(0, as_real(row->at[KEY_written_bytes]));
}

/* The rows of one group. */
struct alike_rows {
    const json_t *const *items;
    size_t count;
};

/* Each row's weight is the denominator of its ratio. */
struct mean_ratio {
    double numerator, denominator;
};

static void add_ratio(struct mean_ratio *mean, const json_t *ratio, double weight)
{
    mean->numerator += weight > 0 ? weight * as_real(ratio) : 0;
    mean->denominator += weight;
}

static void put_ratio(json_t *sum, enum key key, struct mean_ratio mean)
{
    if (get_value(sum, key))
        put_real(sum, key, mean.numerator / mean.denominator);
}

/* An amount is summed. Anything else must be equal, or is null. Either is then NaN. */
struct merged_column {
    enum key key;
    bool is_amount;
    const json_t *first;
    double amount;
};

static void merge_value(struct merged_column *column, const json_t *value)
{
    if (column->is_amount)
        column->amount += as_real(value);
    else if (!isnan(column->amount) && !json_equal(column->first, value))
        column->amount = NAN;
}

/* Gives their number. */
static size_t list_merged(const json_t *sum, struct merged_column merged[static KEY_COUNT])
{
    const enum key *apart = KEYS(KEY_compression_ratio, KEY_efficiency, KEY_estimated);
    size_t count = 0;

    for (const struct column *column = columns; column->name; column++)
        if (has_value(sum, column->key) && !keys_contain(apart, column->key))
            merged[count++] =
                (struct merged_column){column->key, keys_contain(amount_keys, column->key),
                                       get_value(sum, column->key), 0};
    return count;
}

/* `sum` is a copy of the first. */
static void merge_rows(json_t *sum, struct alike_rows rows, struct row_values *row)
{
    struct merged_column merged[KEY_COUNT];
    size_t count = list_merged(sum, merged);
    struct mean_ratio compression = {0}, efficiency = {0};

    for (size_t each = 0; each < rows.count; each++) {
        row_values_read(row, rows.items[each]);
        for (size_t i = 0; i < count; i++)
            merge_value(&merged[i], row->at[merged[i].key]);

        add_ratio(&compression, row->at[KEY_compression_ratio], as_real(row->at[KEY_stored_bytes]));
        add_ratio(&efficiency, row->at[KEY_efficiency], moved_bytes(row));
        if (json_is_string(row->at[KEY_estimated]))
            put_text(sum, KEY_estimated, as_text(row->at[KEY_estimated]));
    }

    for (size_t i = 0; i < count; i++)
        if (merged[i].is_amount || isnan(merged[i].amount))
            put_real(sum, merged[i].key, merged[i].amount);
    put_ratio(sum, KEY_compression_ratio, compression);
    put_ratio(sum, KEY_efficiency, efficiency);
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
    const json_t **sorted = arena_new(arena_current(), json_array_size(rows), sizeof(json_t *));
    size_t *ends = arena_new(arena_current(), groups->count, sizeof *ends);
    if (!sorted || !ends)
        return;

    for (size_t i = 1; i < groups->count; i++)
        ends[i] = ends[i - 1] + groups->items[i - 1].members;
    for (size_t i = 0; i < json_array_size(rows); i++)
        sorted[ends[groups->group_of[i]]++] = json_array_get(rows, i);

    struct row_values values = {0};
    for (size_t i = 0; i < groups->count; i++) {
        struct alike_rows alike = {sorted + ends[i] - groups->items[i].members,
                                   groups->items[i].members};
        json_t *sum = json_copy(json_array_get(rows, groups->items[i].first));
        if (json_array_append_new(folded, sum)) {
            error_out_of_memory();
        } else if (alike.count > 1) {
            merge_rows(sum, alike, &values);
            name_row(sum, alike.items[0], groups, i);
        }
    }
}

json_t *rows_fold(const json_t *rows)
{
    ARENA_SCOPE;
    size_t count = json_array_size(rows);
    json_t *folded = json_array();
    struct named_object *objects = arena_new(arena_current(), count, sizeof *objects);
    if (!objects)
        return folded;

    struct row_values values = {0};
    for (size_t i = 0; i < count; i++) {
        row_values_read(&values, json_array_get(rows, i));
        objects[i] = object_of(&values);
    }

    struct name_groups groups;
    if (name_groups_make(&groups, objects, count) == 0)
        fold(folded, rows, &groups);
    name_groups_free(&groups);
    return folded;
}

struct sort_entry {
    json_t *row;
    const json_t *value; /* NULL if the row has none */
    double number;       /* of a value that is no text or shape; else NaN */
    size_t position;     /* before sorting */
};

/* False sorts as 0 and true as 1. */
static double sort_number(const json_t *value)
{
    if (json_is_string(value) || json_is_array(value))
        return NAN;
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
    return 0;
}

static int compare_sorted(const struct sort_entry *a, const struct sort_entry *b)
{
    return isnan(a->number) ? compare_values(a->value, b->value)
                            : compare_numbers(a->number, b->number);
}

static int compare_entries(const void *left, const void *right, void *context)
{
    const struct sort_entry *a = left;
    const struct sort_entry *b = right;
    const enum sort_direction *direction = context;

    if (a->value && b->value) {
        int order = *direction == ASCENDING ? compare_sorted(a, b) : compare_sorted(b, a);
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
            .number = sort_number(value),
            .position = i,
        };
    }

    qsort_r(entries, count, sizeof *entries, compare_entries, &direction);

    for (size_t i = 0; i < count; i++)
        json_array_set_new(rows, i, entries[i].row);
    free(entries);
}

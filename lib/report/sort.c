#include "report/sort.h"

#include "base/memory.h"

#include <string.h>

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

/* The keys and columns of keys.def: their names, roles and values as text. */
#include "report/document/document.h"

#include <string.h>

#define MAX_ITEMS_SHOWN 256 /* of an array in one cell */
#define ROWS_SAMPLED 257    /* to see whether a setting varies */

static const char *const names[KEY_COUNT] = {
    [KEY_NONE] = "",
#define KEY(name) [KEY_##name] = #name,
#define COLUMN(name, ...) [KEY_##name] = #name,
#define RATE_COLUMN(name, ...) [KEY_##name] = #name,
#include "report/keys.def"
};

const char *key_name(enum key key)
{
    return names[key];
}

enum key key_find(const char *name)
{
    for (enum key key = KEY_NONE + 1; key < KEY_COUNT; key++)
        if (strcmp(names[key], name) == 0)
            return key;

    return KEY_NONE;
}

bool keys_contain(const enum key *keys, enum key key)
{
    for (; *keys; keys++)
        if (*keys == key)
            return true;

    return false;
}

const char *keys_text(const enum key *keys)
{
    if (!*keys)
        return NULL;

    const char *text = "";
    for (; *keys; keys++)
        text = text_join(text, ",", names[*keys]);
    return text;
}

void key_list_add(struct key_list *list, const enum key *keys)
{
    for (; *keys; keys++)
        if (!keys_contain(list->keys, *keys))
            list->keys[list->count++] = *keys;
}

const struct column columns[] = {
#define KEY(name)
#define COLUMN(id, text, column_unit, column_role)                                                 \
    {.key = KEY_##id, .name = #id, .heading = (text), .unit = (column_unit), .role = (column_role)},
#define RATE_COLUMN(id, text, column_unit)                                                         \
    {.key = KEY_##id,                                                                              \
     .name = #id,                                                                                  \
     .heading = (text),                                                                            \
     .unit = (column_unit),                                                                        \
     .role = ROLE_RATE,                                                                            \
     .low = KEY_##id##_low,                                                                        \
     .high = KEY_##id##_high},
#include "report/keys.def"
    {0},
};

const struct column *column_of(enum key key)
{
    for (const struct column *column = columns; column->name; column++)
        if (column->key == key)
            return column;

    return NULL;
}

const struct column *column_find(const char *name)
{
    for (const struct column *column = columns; column->name; column++)
        if (strcasecmp(column->name, name) == 0)
            return column;

    return NULL;
}

bool column_identifies_row(const struct column *column)
{
    return column->role == ROLE_KEY || column->role == ROLE_SETTING;
}

bool column_is_number(const struct column *column)
{
    return column->unit != UNIT_TEXT && column->unit != UNIT_SHAPE && column->unit != UNIT_FLAG;
}

bool column_is_tally(const struct column *column)
{
    return column->role == ROLE_EXACT || column->role == ROLE_STEADY;
}

static struct label number_label(enum unit unit, double number)
{
    switch (unit) {
    case UNIT_COUNT:
        return label_count(number);
    case UNIT_BYTES:
        return label_bytes(number);
    case UNIT_SECONDS:
        return label_seconds(number);
    case UNIT_RATE:
        return label_rate(number);
    case UNIT_FACTOR:
        return label_factor(number);
    case UNIT_PERCENT:
        return label_format("%.1f%%", 100 * number);
    case UNIT_NUMBER:
        /* From a million on, %g would turn to an exponent. */
        return label_format(number >= 1e6 ? "%.0f" : "%.6g", number);
    default:
        return label_format("%.15g", number);
    }
}

static const char *scalar_text(enum unit unit, const json_t *value)
{
    if (json_is_string(value))
        return text_safe(json_string_value(value));
    if (json_is_boolean(value))
        return json_is_true(value) ? "yes" : "no";
    if (json_is_number(value))
        return arena_text(arena_current(), number_label(unit, json_number_value(value)).text);

    return "-";
}

const char *column_text(enum unit unit, const json_t *value)
{
    if (!json_is_array(value))
        return scalar_text(unit, value);

    const char *separator = unit == UNIT_SHAPE ? "x" : " ";
    const char *text = "";
    for (size_t i = 0; i < min_u64(json_array_size(value), MAX_ITEMS_SHOWN); i++)
        text = text_join(text, separator, scalar_text(UNIT_TEXT, json_array_get(value, i)));
    return text;
}

void row_add_counts(json_t *sum, const json_t *row)
{
    for (const struct column *column = columns; column->name; column++)
        if (column->role == ROLE_EXACT && has_value(sum, column->key))
            put_real(sum, column->key, get_real(sum, column->key) + get_real(row, column->key));
}

static bool has_other_value(const json_t *row, enum key key, const json_t *value)
{
    return has_value(row, key) && !json_equal(value, get_value(row, key));
}

/* Settings change from row to row or from block to block, so the first rows and the last tell. */
static bool setting_varies(const json_t *rows, enum key key, const json_t *value)
{
    size_t count = json_array_size(rows);

    for (size_t i = 0; i < min_u64(count, ROWS_SAMPLED); i++)
        if (has_other_value(json_array_get(rows, i), key, value))
            return true;

    return count > ROWS_SAMPLED && has_other_value(json_array_get(rows, count - 1), key, value);
}

const char *row_title(const json_t *row, const json_t *rows)
{
    const char *title = text_safe(get_text(row, KEY_name));

    for (const struct column *column = columns; column->name; column++) {
        if (column->key == KEY_name || !column_identifies_row(column))
            continue;

        const json_t *value = get_value(row, column->key);
        if (!has_value(row, column->key) || !setting_varies(rows, column->key, value))
            continue;

        /* The value shows its unit, so "cache_bytes" reads as "cache". */
        int first_word = (int)strcspn(column->name, "_");
        title = text_format("%s, %.*s %s", title, first_word, column->name,
                            column_text(column->unit, value));
    }
    return title;
}

#include "report/columns.h"

#include <string.h>

const struct column columns[] = {
#define KEY(name)
#define COLUMN(name, heading, unit, role)                                                          \
    {KEY_##name, #name, heading, unit, role, KEY_NONE, KEY_NONE},
#define RATE_COLUMN(name, heading, unit)                                                           \
    {KEY_##name, #name, heading, unit, ROLE_RATE, KEY_##name##_low, KEY_##name##_high},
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
        if (!strcasecmp(column->name, name))
            return column;
    return NULL;
}

bool column_listed(const char *name, const char *list)
{
    size_t length = strlen(name);
    for (const char *at = list; length && (at = strstr(at, name)); at++)
        if ((at == list || at[-1] == ',') && (!at[length] || at[length] == ','))
            return true;
    return false;
}

bool column_identifies_row(const struct column *column)
{
    return column->role == ROLE_KEY || column->role == ROLE_SETTING;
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
    return json_is_number(value)
               ? text_format("%s", number_label(unit, json_number_value(value)).text)
               : "-";
}

const char *column_text(enum unit unit, const json_t *value)
{
    const char *text = "";
    if (!json_is_array(value))
        return scalar_text(unit, value);
    for (size_t i = 0; i < min_u64(json_array_size(value), 256); i++)
        text = text_join(text, unit == UNIT_SHAPE ? "x" : " ",
                         scalar_text(UNIT_TEXT, json_array_get(value, i)));
    return text;
}

const char *row_title(const json_t *row, const json_t *rows)
{
    const char *title = text_safe(get_text(row, KEY_name));
    for (const struct column *column = columns + 1; column->name; column++) {
        const json_t *value = get_value(row, column->key);
        if (!column_identifies_row(column) || !has_value(row, column->key))
            continue;
        bool varies = false;
        /* Settings change from row to row or from block to block: both ends and a few rows tell. */
        for (size_t i = 0, count = json_array_size(rows); !varies && i < count;
             i += i < 256 || i + 2 > count ? 1 : count - 1 - i)
            varies = has_value(json_array_get(rows, i), column->key) &&
                     !json_equal(value, get_value(json_array_get(rows, i), column->key));
        if (varies)
            title = text_format("%s, %.*s %s", title, (int)strcspn(column->name, "_"), column->name,
                                column_text(column->unit, value));
    }
    return title;
}

#include "app/values.h"

#include "app/quantity.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TIMES_SIGN "\u00d7"
#define MAX_DURATION_S 60
#define MAX_SHAPE_BYTES 1024
#define RANGE_END_TOLERANCE 1e-12 /* relative: 0.1:0.3:0.1 must reach 0.3 */

/* FROM:TO:STEP, or FROM:TO:xFACTOR. */
struct range {
    struct sweep_value from;
    struct sweep_value to;
    struct sweep_value step;
    bool multiplies;
};

int parse_size(const char *option, const char *text, uint64_t least, uint64_t *bytes)
{
    if (read_size(text, bytes) && *bytes >= least)
        return 0;

    return fail_usage("%s: '%s' is not a size from %s to 1 EiB; for example %s", option, text,
                      label_bytes((double)least).text,
                      least <= 4 * KIB ? "4096, 64k or 1.5MiB" : "500M or 1.5GiB");
}

int parse_count(const char *option, const char *text, uint64_t least, uint64_t most,
                uint64_t *count)
{
    if (read_size(text, count) && *count >= least && *count <= most)
        return 0;

    uint64_t example = min_u64(most, least + 9);
    return fail_usage("%s: '%s' is not a whole number from %" PRIu64 " to %" PRIu64
                      "; for example %" PRIu64,
                      option, text, least, most, example);
}

int parse_real(const char *option, const char *text, double least, double most, double *real)
{
    if (read_real(text, real) && *real >= least && *real <= most)
        return 0;

    return fail_usage("%s: '%s' is not a number from %g to %g; for example 0.5", option, text,
                      least, most);
}

int parse_duration(const char *option, const char *text, double *seconds)
{
    struct quantity quantity;
    bool is_read = read_quantity(text, &quantity);
    if (is_read && !*quantity.unit && quantity.number >= 1)
        return fail_usage("%s: '%s' needs a unit; for example 30ms", option, text);

    long double unit_s = 0;
    if (is_read)
        unit_s = *quantity.unit ? time_unit(quantity.unit) : 1;
    if (unit_s == 0 || quantity.number * unit_s > MAX_DURATION_S)
        return fail_usage("%s: '%s' is not a time of up to %d s; for example 30ms or 500us", option,
                          text, MAX_DURATION_S);

    *seconds = (double)(quantity.number * unit_s);
    return 0;
}

int parse_rate(const char *option, const char *text, double *bytes_per_s)
{
    struct quantity quantity = {0};
    bool is_read = read_quantity(text, &quantity);

    const char *unit = quantity.unit;
    if (strcasestr(unit, "bps") ||
        (isupper((unsigned char)unit[0]) && unit[1] == 'b' && unit[2] == '/'))
        return fail_usage("%s: '%s' may be bits or bytes; for example write 100MB/s or 800Mbit/s",
                          option, text);

    long double rate = is_read ? quantity.number * rate_unit(quantity.unit) : 0;
    if (rate < KIB || rate > MAX_SIZE)
        return fail_usage("%s: '%s' is not a rate of 1 KiB a second or more; for example 100MB or "
                          "10Gbit/s",
                          option, text);

    *bytes_per_s = (double)rate;
    return 0;
}

/* Copies a shape, trimmed and with the multiplication sign as x. False if it is too long. */
static bool copy_shape(const char *text, char copy[static MAX_SHAPE_BYTES])
{
    size_t length = 0;

    for (text += strspn(text, SPACES); *text; length++) {
        if (length + 1 == MAX_SHAPE_BYTES)
            return false;

        if (strncmp(text, TIMES_SIGN, strlen(TIMES_SIGN)) == 0) {
            copy[length] = 'x';
            text += strlen(TIMES_SIGN);
        } else {
            copy[length] = *text++;
        }
    }

    while (length > 0 && isspace((unsigned char)copy[length - 1]))
        length--;
    copy[length] = '\0';
    return true;
}

/* Python prints a shape as (8, 30), (8,) or [8, 30]. */
static const char *strip_brackets(char *text)
{
    size_t length = strlen(text);
    if (length <= strlen("()"))
        return text;

    char *last = &text[length - 1];
    bool in_brackets = (*text == '(' && *last == ')') || (*text == '[' && *last == ']');
    if (!in_brackets)
        return text;

    if (last[-1] == ',')
        last--;
    *last = '\0';
    return text + 1;
}

static int fail_not_shape(const char *option, const char *text, bool window)
{
    return fail_usage("%s: '%s' is not a shape of whole numbers above zero; for example %s", option,
                      text, window ? "1x30x717 or 1,:,:" : "8x30x717");
}

int parse_shape(const char *option, const char *text, bool window, struct shape *shape)
{
    char copy[MAX_SHAPE_BYTES];
    shape->rank = 0;
    if (!copy_shape(text, copy))
        return fail_not_shape(option, text, window);

    /* In 1,000x1,000 the commas group digits; reading four axes would be wrong. */
    const char *axes = strip_brackets(copy);
    if (strchr(axes, ',') && strpbrk(axes, "xX"))
        return fail_not_shape(option, text, window);

    uint64_t elements = 1;
    while (axes) {
        if (shape->rank == MAX_RANK)
            return fail_usage("%s: '%s' has more than %d axes", option, text, MAX_RANK);

        char axis[MAX_ITEM];
        next_item(&axes, "xX,", axis);
        if (window && strcmp(axis, ":") == 0) {
            shape->dim[shape->rank++] = WHOLE_AXIS;
            continue;
        }
        if (!*axis || *axis == '0' || strspn(axis, DIGITS) < strlen(axis))
            return fail_not_shape(option, text, window);

        uint64_t extent = strtoull(axis, NULL, 10);
        shape->dim[shape->rank++] = extent;
        elements = capped_product(elements, extent);
    }

    if (elements > MAX_SIZE)
        return fail_usage("%s: '%s' is too large, over 2^60 elements; for example 8x30x717", option,
                          text);
    return 0;
}

static bool read_chunk_count(const char *text, struct sweep_value *value)
{
    struct quantity quantity;
    if (!read_quantity(text, &quantity))
        return false;
    if (!is_word(quantity.unit, "chunks") && !is_word(quantity.unit, "chunk"))
        return false;
    if (!is_whole(quantity.number) || quantity.number > MAX_SIZE)
        return false;

    *value = (struct sweep_value){.number = (double)quantity.number, .in_chunks = true};
    return true;
}

static bool read_value(const char *text, enum value_kind kind, struct sweep_value *value)
{
    *value = (struct sweep_value){0};

    /* A leading zero marks the digit groups of 2,560,000, which is no list. */
    if (text[0] == '0' && isdigit((unsigned char)text[1]))
        return false;

    if (kind == VALUE_REAL)
        return read_real(text, &value->number) && value->number > 0;
    if (kind == VALUE_CACHE && read_chunk_count(text, value))
        return true;

    uint64_t whole;
    if (!read_size(text, &whole))
        return false;

    value->number = (double)whole;
    return whole > 0 || kind == VALUE_CACHE;
}

static bool read_range(const char *text, enum value_kind kind, struct range *range)
{
    char item[MAX_ITEM];

    next_item(&text, ":", item);
    if (!text || !read_value(item, kind, &range->from))
        return false;

    next_item(&text, ":", item);
    if (!text || !read_value(item, kind, &range->to))
        return false;

    next_item(&text, ":", item);
    if (text)
        return false;

    range->multiplies = *item == 'x' || *item == 'X';
    if (range->multiplies)
        return read_value(item + 1, VALUE_REAL, &range->step);
    return read_value(item, kind, &range->step);
}

static bool range_is_valid(const struct range *range)
{
    if (range->from.in_chunks != range->to.in_chunks)
        return false;
    if (range->step.in_chunks && !range->to.in_chunks)
        return false;
    if (range->from.number > range->to.number)
        return false;

    if (range->multiplies)
        return range->step.number > 1 && range->from.number > 0;
    return range->step.number > 0;
}

/* False if the sweep is full. */
static bool sweep_add(struct sweep *sweep, struct sweep_value value)
{
    for (size_t i = 0; i < sweep->count; i++) {
        const struct sweep_value *known = &sweep->values[i];
        if (known->number == value.number && known->in_chunks == value.in_chunks)
            return true;
    }
    if (sweep->count == MAX_SWEEP)
        return false;

    sweep->values[sweep->count++] = value;
    return true;
}

/* The number that the user would have typed: 0.3, and not 0.30000000000000004. */
static double round_for_kind(double number, enum value_kind kind)
{
    return kind == VALUE_REAL ? strtod(label_format("%.12g", number).text, NULL) : round(number);
}

static bool sweep_add_range(struct sweep *sweep, const struct range *range, enum value_kind kind)
{
    for (int i = 0; i <= MAX_SWEEP; i++) {
        double number = range->multiplies ? range->from.number * pow(range->step.number, i)
                                          : range->from.number + range->step.number * i;
        if (number > range->to.number * (1 + RANGE_END_TOLERANCE))
            return true;

        struct sweep_value value = {
            .number = round_for_kind(number, kind),
            .in_chunks = range->to.in_chunks,
        };
        if (!sweep_add(sweep, value))
            return false;
    }
    return false;
}

static bool sweep_add_item(struct sweep *sweep, const char *item, enum value_kind kind)
{
    if (!strchr(item, ':')) {
        struct sweep_value value;
        return read_value(item, kind, &value) && sweep_add(sweep, value);
    }

    struct range range;
    if (!read_range(item, kind, &range) || !range_is_valid(&range))
        return false;
    return sweep_add_range(sweep, &range, kind);
}

int parse_sweep(const char *option, const char *text, enum value_kind kind, struct sweep *sweep)
{
    static const char *const examples[] = {
        [VALUE_SIZE] = "64k, 4k,1M or 4k:4M:x2",
        [VALUE_COUNT] = "32, 1,8 or 1:64:x2",
        [VALUE_REAL] = "1.5, 1,2 or 0.5:5:0.5",
        [VALUE_CACHE] = "4MiB, 25chunks, 1M,4M or 1M:64M:x2",
    };

    sweep->count = 0;
    for (const char *list = text; list;) {
        char item[MAX_ITEM];
        next_item(&list, ",", item);

        if (!sweep_add_item(sweep, item, kind))
            return fail_usage(
                "%s: '%s' is not a valid value, list or range (of at most %d); for example %s",
                option, text, MAX_SWEEP, examples[kind]);
    }
    return 0;
}

int parse_choice(const char *option, const char *text, const char *const *names, unsigned *index)
{
    int found = find_name(text, names);
    if (found >= 0) {
        *index = (unsigned)found;
        return 0;
    }

    const char *valid = "";
    for (; *names; names++)
        valid = text_join(valid, ", ", *names);
    return fail_usage("%s: '%s' is not one of %s", option, text, valid);
}

int parse_choices(const char *option, const char *text, const char *const *names, unsigned *bits)
{
    *bits = 0;
    while (text) {
        char item[MAX_ITEM];
        next_item(&text, ",", item);

        if (is_word(item, "all")) {
            for (unsigned i = 0; names[i]; i++)
                *bits |= 1U << i;
            continue;
        }

        unsigned index;
        if (parse_choice(option, item, names, &index))
            return -1;
        *bits |= 1U << index;
    }
    return 0;
}

const char *chosen_names(unsigned bits, const char *const *names)
{
    const char *list = "";

    for (unsigned i = 0; names[i]; i++)
        if (bits & (1U << i))
            list = text_join(list, ",", names[i]);
    return list;
}

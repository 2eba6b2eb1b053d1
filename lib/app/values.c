#include "app/values.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* Reads a decimal number with no sign, and leaves the rest, trimmed, in `unit`. */
static bool read_number(const char *text, long double *number, char unit[static MAX_ITEM])
{
    text += strspn(text, SPACES);
    char *end;
    *number = strtold(text, &end);
    size_t length = (size_t)(end - text);
    const char *rest = end;
    next_item(&rest, "", unit);
    return length && strchr(DIGITS ".", *text) && strspn(text, DIGITS ".eE+-") >= length &&
           strlen(end) < MAX_ITEM && *number < 1e30L;
}

/* What a unit multiplies by, or 0 if it is none. */
static long double unit_factor(const char *unit)
{
    static const char prefixes[] = "kmgtp";
    if (!*unit || !strcasecmp(unit, "b") || !strcasecmp(unit, "bytes"))
        return 1;
    const char *prefix = strchr(prefixes, tolower((unsigned char)*unit));
    bool decimal = !strcasecmp(unit + 1, "b");
    if (!prefix || (unit[1] && !decimal && strcasecmp(unit + 1, "ib") != 0))
        return 0;
    return powl(decimal ? 1000 : 1024, (long double)(prefix - prefixes + 1));
}

static bool read_size(const char *text, uint64_t *bytes)
{
    long double number;
    char unit[MAX_ITEM];
    if (!read_number(text, &number, unit))
        return false;
    long double factor = unit_factor(unit);
    if (factor == 0 || (factor == 1 && number != floorl(number)) || number * factor > MAX_SIZE)
        return false;
    *bytes = (uint64_t)roundl(number * factor);
    return true;
}

static bool read_real(const char *text, double *real)
{
    long double number;
    char unit[MAX_ITEM];
    if (!read_number(text, &number, unit) || *unit)
        return false;
    *real = strtod(text, NULL);
    return true;
}

int parse_size(const char *option, const char *text, uint64_t least, uint64_t *bytes)
{
    if (read_size(text, bytes) && *bytes >= least)
        return 0;
    return fail_usage("%s: '%s' is not a size from %s to 1 EiB; for example 4096, 64k or 1.5MiB",
                      option, text, label_bytes((double)least).text);
}

int parse_count(const char *option, const char *text, uint64_t least, uint64_t most,
                uint64_t *count)
{
    if (read_size(text, count) && *count >= least && *count <= most)
        return 0;
    return fail_usage("%s: '%s' is not a whole number from %" PRIu64 " to %" PRIu64
                      "; for example %" PRIu64,
                      option, text, least, most, min_u64(most, least + 9));
}

int parse_real(const char *option, const char *text, double least, double most, double *real)
{
    if (read_real(text, real) && *real >= least && *real <= most)
        return 0;
    return fail_usage("%s: '%s' is not a number from %g to %g; for example 0.5", option, text,
                      least, most);
}

/* Copies a shape without its brackets or a 1-tuple's comma, and with the multiplication sign as x.
 */
static bool bare_shape(const char *text, char *bare, size_t size)
{
    size_t length = 0;
    for (text += strspn(text, SPACES); *text && length + 1 < size; text++) {
        bool sign = !strncmp(text, "\u00d7", 2);
        bare[length++] = (char)(sign ? 'x' : *text);
        text += sign;
    }
    while (length && isspace((unsigned char)bare[length - 1]))
        length--;
    if (length > 2 && ((bare[0] == '(' && bare[length - 1] == ')') ||
                       (bare[0] == '[' && bare[length - 1] == ']'))) {
        bare[0] = ' ';
        length -= bare[length - 2] == ',' ? 2 : 1;
    }
    bare[length] = '\0';
    return !*text;
}

int parse_shape(const char *option, const char *text, bool window, struct shape *shape)
{
    char bare[1024], item[MAX_ITEM];
    uint64_t elements = 1;
    bool valid = bare_shape(text, bare, sizeof bare);
    /* In 1,000x1,000 the commas group digits; reading four axes would be wrong. */
    valid = valid && !(strchr(bare, ',') && strpbrk(bare, "xX"));
    shape->rank = 0;
    for (const char *list = bare; valid && list;) {
        next_item(&list, "xX,", item);
        if (shape->rank == MAX_RANK)
            return fail_usage("%s: '%s' has more than %d axes", option, text, MAX_RANK);
        uint64_t *dim = &shape->dim[shape->rank++];
        if (window && !strcmp(item, ":")) {
            *dim = WHOLE_AXIS;
            continue;
        }
        valid = *item && *item != '0' && !item[strspn(item, DIGITS)];
        *dim = strtoull(item, NULL, 10);
        elements = capped_product(elements, *dim);
    }
    if (!valid)
        return fail_usage("%s: '%s' is not a shape of whole numbers above zero; for example %s",
                          option, text, window ? "1x30x717 or 1,:,:" : "8x30x717");
    if (elements > MAX_SIZE)
        return fail_usage("%s: '%s' is too large, over 2^60 elements; for example 8x30x717", option,
                          text);
    return 0;
}

static bool read_value(const char *text, enum value_kind kind, struct sweep_value *value)
{
    long double number;
    char unit[MAX_ITEM];
    uint64_t whole;
    *value = (struct sweep_value){0};
    /* A leading zero marks the digit groups of 2,560,000, which is no list. */
    if (text[0] == '0' && isdigit((unsigned char)text[1]))
        return false;
    if (kind == VALUE_REAL)
        return read_real(text, &value->number) && value->number > 0;
    if (kind == VALUE_CACHE && read_number(text, &number, unit) &&
        (!strcasecmp(unit, "chunks") || !strcasecmp(unit, "chunk"))) {
        *value = (struct sweep_value){(double)number, true};
        return number == floorl(number) && number <= MAX_SIZE;
    }
    if (!read_size(text, &whole))
        return false;
    value->number = (double)whole;
    return whole > 0 || kind == VALUE_CACHE;
}

static bool add_value(struct sweep *sweep, struct sweep_value value)
{
    for (size_t i = 0; i < sweep->count; i++)
        if (sweep->values[i].number == value.number &&
            sweep->values[i].in_chunks == value.in_chunks)
            return true;
    if (sweep->count == MAX_SWEEP)
        return false;
    sweep->values[sweep->count++] = value;
    return true;
}

static bool add_range(struct sweep *sweep, const char *text, enum value_kind kind)
{
    char parts[3][MAX_ITEM];
    struct sweep_value from, to, step = {0};
    for (int i = 0; i < 3; i++) {
        if (!text)
            return false;
        next_item(&text, ":", parts[i]);
    }
    bool multiply = tolower((unsigned char)parts[2][0]) == 'x';
    if (text || !read_value(parts[0], kind, &from) || !read_value(parts[1], kind, &to) ||
        !read_value(parts[2] + multiply, multiply ? VALUE_REAL : kind, &step))
        return false;
    if (from.in_chunks != to.in_chunks || (step.in_chunks && !to.in_chunks) ||
        from.number > to.number ||
        (multiply ? step.number <= 1 || from.number == 0 : step.number == 0))
        return false;
    for (int i = 0; i <= MAX_SWEEP; i++) {
        double number =
            multiply ? from.number * pow(step.number, i) : from.number + step.number * i;
        if (number > to.number * (1 + 1e-12))
            return true;
        number =
            kind == VALUE_REAL ? strtod(label_format("%.12g", number).text, NULL) : round(number);
        if (!add_value(sweep, (struct sweep_value){number, to.in_chunks}))
            return false;
    }
    return false;
}

int parse_sweep(const char *option, const char *text, enum value_kind kind, struct sweep *sweep)
{
    static const char *const examples[] = {[VALUE_SIZE] = "64k, 4k,1M or 4k:4M:x2",
                                           [VALUE_COUNT] = "32, 1,8 or 1:64:x2",
                                           [VALUE_REAL] = "1.5, 1,2 or 0.5:5:0.5",
                                           [VALUE_CACHE] = "4MiB, 25chunks, 1M,4M or 1M:64M:x2"};
    char item[MAX_ITEM];
    sweep->count = 0;
    for (const char *list = text; list;) {
        struct sweep_value value;
        next_item(&list, ",", item);
        if (strchr(item, ':') ? !add_range(sweep, item, kind)
                              : !read_value(item, kind, &value) || !add_value(sweep, value))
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
    char item[MAX_ITEM];
    *bits = 0;
    while (text) {
        unsigned index = 0;
        next_item(&text, ",", item);
        if (!strcasecmp(item, "all")) {
            for (; names[index]; index++)
                *bits |= 1U << index;
        } else if (parse_choice(option, item, names, &index)) {
            return -1;
        } else {
            *bits |= 1U << index;
        }
    }
    return 0;
}

const char *chosen_names(unsigned bits, const char *const *names)
{
    const char *list = "";
    for (unsigned i = 0; names[i]; i++)
        if ((bits >> i) & 1)
            list = text_join(list, ",", names[i]);
    return list;
}

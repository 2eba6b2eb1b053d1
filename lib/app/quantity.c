#include "app/quantity.h"

#include "base/text.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NUMBER 1e30L

bool read_quantity(const char *text, struct quantity *quantity)
{
    text += strspn(text, SPACES);
    char *end;
    quantity->number = strtold(text, &end);
    if (end == text || quantity->number >= MAX_NUMBER || strlen(end) >= MAX_ITEM)
        return false;

    /* strtold also takes a sign, hexadecimal, inf and nan. */
    if (!strchr(DIGITS ".", *text) || text + strspn(text, DIGITS ".eE+-") < end)
        return false;

    const char *rest = end;
    next_item(&rest, "", quantity->unit);
    return true;
}

bool is_word(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

bool is_whole(long double number)
{
    return number == floorl(number);
}

/* What a unit multiplies by, or 0 if it is none. */
static long double unit_factor(const char *unit)
{
    static const char prefixes[] = "kmgtp";

    if (!*unit || is_word(unit, "b") || is_word(unit, "bytes"))
        return 1;

    const char *prefix = strchr(prefixes, tolower((unsigned char)*unit));
    if (!prefix)
        return 0;

    long double power = (long double)(prefix - prefixes + 1);
    const char *ending = unit + 1;
    if (!*ending || is_word(ending, "ib"))
        return powl(KIB, power);
    return is_word(ending, "b") ? powl(1000, power) : 0;
}

bool read_size(const char *text, uint64_t *bytes)
{
    struct quantity quantity;
    if (!read_quantity(text, &quantity))
        return false;

    long double factor = unit_factor(quantity.unit);
    if (factor == 0 || quantity.number * factor > MAX_SIZE)
        return false;
    if (factor == 1 && !is_whole(quantity.number))
        return false;

    *bytes = (uint64_t)roundl(quantity.number * factor);
    return true;
}

bool read_real(const char *text, double *real)
{
    struct quantity quantity;
    if (!read_quantity(text, &quantity) || *quantity.unit)
        return false;

    *real = strtod(text, NULL); /* from the long double it would be rounded twice */
    return true;
}

long double time_unit(const char *unit)
{
    static const struct {
        const char *name;
        long double seconds;
    } units[] = {
        {"ns", 1e-9L}, {"us", 1e-6L},   {"\u00b5s", 1e-6L}, {"\u03bcs", 1e-6L}, {"usec", 1e-6L},
        {"ms", 1e-3L}, {"msec", 1e-3L}, {"s", 1},           {"sec", 1},
    };

    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (is_word(unit, units[i].name))
            return units[i].seconds;
    return 0;
}

/* Takes the ending off if it is there. */
static bool cut_ending(char *text, const char *ending)
{
    size_t length = strlen(text);
    if (length < strlen(ending) || !is_word(text + length - strlen(ending), ending))
        return false;

    text[length - strlen(ending)] = '\0';
    return true;
}

long double rate_unit(char unit[static MAX_ITEM])
{
    if (!cut_ending(unit, "/s"))
        (void)cut_ending(unit, "/sec");
    if (!cut_ending(unit, "bit") && !cut_ending(unit, "bits"))
        return unit_factor(unit);

    return unit_factor(text_format("%sb", unit)) / CHAR_BIT;
}

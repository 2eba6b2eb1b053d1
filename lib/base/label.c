#include "base/label.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define DIGITS_PER_GROUP 3

/* From one unit to the next. */
#define BINARY_STEP 1024
#define DECIMAL_STEP 1000

/* Above the first a factor is shown as a count, and below the second with two digits. */
#define LARGE_FACTOR 1000
#define SMALL_FACTOR 0.1

struct label label_format(const char *format, ...)
{
    struct label label;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

struct label label_count(double count)
{
    struct label digits = label_format("%.0f", fabs(count));
    size_t length = strlen(digits.text);

    struct label label = {.text = ""};
    char *end = label.text;
    if (count < 0)
        *end++ = '-';

    for (size_t i = 0; i < length; i++) {
        if (i > 0 && (length - i) % DIGITS_PER_GROUP == 0)
            *end++ = ',';
        *end++ = digits.text[i];
    }
    return label;
}

/* The decimals that give three significant digits, once the value is rounded. */
static int decimals(double value)
{
    if (fabs(value) >= 99.95)
        return 0;
    if (fabs(value) >= 9.995)
        return 1;
    return 2;
}

/* `units` are each `step` times the one before, and end with NULL. */
static struct label in_largest_unit(double value, double step, const char *const *units)
{
    size_t unit = 0;
    while (fabs(value) >= step && units[unit + 1]) {
        value /= step;
        unit++;
    }

    bool whole = unit == 0 || (step == BINARY_STEP && value == floor(value));
    return label_format("%.*f %s", whole ? 0 : decimals(value), value, units[unit]);
}

struct label label_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL};

    return in_largest_unit(bytes, BINARY_STEP, units);
}

struct label label_seconds(double seconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};

    return in_largest_unit(seconds * NS_PER_S, DECIMAL_STEP, units);
}

struct label label_rate(double bytes_per_s)
{
    static const char *const units[] = {"B/s", "kB/s", "MB/s", "GB/s", "TB/s", "PB/s", NULL};

    return in_largest_unit(bytes_per_s, DECIMAL_STEP, units);
}

struct label label_factor(double factor)
{
    if (fabs(factor) >= LARGE_FACTOR)
        return label_count(factor);
    if (fabs(factor) < SMALL_FACTOR && factor != 0)
        return label_format("%.2g", factor);
    return label_format("%.*f", decimals(factor), factor);
}

struct label label_shape(const struct shape *shape, const char *separator)
{
    struct label label = {.text = ""};

    for (unsigned i = 0; i < shape->rank; i++) {
        size_t used = strlen(label.text);
        snprintf(label.text + used, sizeof label.text - used, "%s%" PRIu64, i > 0 ? separator : "",
                 shape->dim[i]);
    }
    return label;
}

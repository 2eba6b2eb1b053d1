#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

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
    struct label digits = label_format("%.0f", fabs(count)), label = {"-"};
    size_t length = strlen(digits.text), used = count < 0;
    for (size_t i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            label.text[used++] = ',';
        label.text[used++] = digits.text[i];
    }
    return label;
}

/* The decimals that give three significant digits. */
static int decimals(double value)
{
    return fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
}

static struct label scaled(double value, double step, const char *const *units)
{
    size_t unit = 0;
    for (; fabs(value) >= step && units[unit + 1]; unit++)
        value /= step;
    bool whole = unit == 0 || (step == 1024 && value == floor(value));
    return label_format("%.*f %s", whole ? 0 : decimals(value), value, units[unit]);
}

struct label label_bytes(double bytes)
{
    return scaled(bytes, 1024,
                  (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL});
}

struct label label_rate(double bytes_per_s)
{
    return scaled(bytes_per_s, 1000,
                  (const char *const[]){"B/s", "kB/s", "MB/s", "GB/s", "TB/s", "PB/s", NULL});
}

struct label label_seconds(double seconds)
{
    return scaled(seconds * 1e9, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

struct label label_factor(double factor)
{
    if (fabs(factor) >= 1000)
        return label_count(factor);
    return fabs(factor) < 0.1 && factor != 0 ? label_format("%.2g", factor)
                                             : label_format("%.*f", decimals(factor), factor);
}

struct label label_shape(const struct shape *shape, const char *separator)
{
    struct label label = {""};
    for (unsigned i = 0; i < shape->rank; i++) {
        size_t used = strlen(label.text);
        snprintf(label.text + used, sizeof label.text - used, "%s%" PRIu64, i ? separator : "",
                 shape->dim[i]);
    }
    return label;
}

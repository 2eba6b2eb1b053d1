/* Figures as people read them. */
#ifndef BASE_LABEL_H
#define BASE_LABEL_H

#include "base/error.h"
#include "base/numbers.h"

/* Room for the longest shape: for each axis, 20 digits and a separator. */
#define LABEL_BYTES (MAX_RANK * 21)

/* Short text by value: use it within one expression, as in puts(label_bytes(n).text). */
struct label {
    char text[LABEL_BYTES];
};

/* What does not fit is cut off. */
struct label label_format(const char *format, ...) PRINTF_LIKE(1);

/* 64,402 */
struct label label_count(double count);

/* 2.44 MiB */
struct label label_bytes(double bytes);

/* 12.5 ms */
struct label label_seconds(double seconds);

/* 1.25 GB/s */
struct label label_rate(double bytes_per_s);

/* 0.012, 1.25, 12.5 or 1,250 */
struct label label_factor(double factor);

/* 8x30x717, if the separator is "x" */
struct label label_shape(const struct shape *shape, const char *separator);

#endif

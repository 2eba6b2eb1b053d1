/* Figures as people read them, and users' text made safe for where it is going. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/arena.h"
#include "base/error.h"
#include "base/numbers.h"

#include <stdarg.h>
#include <stdio.h>

/* Short text by value: use it within one expression, as in puts(label_bytes(n).text). */
struct label {
    char text[MAX_RANK * 21];
};
struct label label_format(const char *format, ...) PRINTF_LIKE(1);
struct label label_count(double count);     /* 64,402 */
struct label label_bytes(double bytes);     /* 2.44 MiB */
struct label label_seconds(double seconds); /* 12.5 ms */
struct label label_rate(double bytes_per_s);
struct label label_factor(double factor); /* 1.25, 12.5 or 1,250 */
struct label label_shape(const struct shape *shape, const char *separator);

/* The rest return text that lives in the current arena, or "" after recording a failed allocation.
 */
const char *text_format(const char *format, ...) PRINTF_LIKE(1);
const char *text_vformat(const char *format, va_list arguments);
/* `list`, then `separator` unless the list is empty, then `item`. */
const char *text_join(const char *list, const char *separator, const char *item);
/* Valid UTF-8: other bytes become \xNN. */
const char *text_valid(const char *bytes);
/* As text_valid, and control characters too, for a terminal. */
const char *text_safe(const char *bytes);
/* One word for bash. */
const char *text_shell(const char *bytes);
/* A string literal for C or Python. */
const char *text_literal(const char *bytes);

/* Writes text_safe(bytes) without allocating. */
void text_put_safe(const char *bytes, FILE *out);
/* The terminal columns that safe text takes. */
size_t text_width(const char *safe);
/* Writes `text` safely after `first`, folded at spaces, with later lines indented to match. */
void text_put_folded(const char *first, const char *text, FILE *out);

#endif

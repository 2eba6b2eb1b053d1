/* Text that is built in passing, and users' text made safe for where it is going.
 *
 * What is returned lives in the current arena, or is the argument itself where that needs no
 * change. After a failed allocation, which is recorded, it is "". */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/arena.h"
#include "base/error.h"
#include "base/label.h"

#include <stdarg.h>
#include <stdio.h>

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

/* A command for bash. `words` ends with NULL. */
const char *text_shell_words(char *const *words);

/* A string literal for C or Python. */
const char *text_literal(const char *bytes);

/* Writes text_safe(bytes) without allocating. */
void text_put_safe(const char *bytes, FILE *out);

/* The terminal columns that safe text takes. */
size_t text_width(const char *safe);

/* Writes `text` safely after `first`, folded at spaces, with later lines indented to match. */
void text_put_folded(const char *first, const char *text, FILE *out);

#endif

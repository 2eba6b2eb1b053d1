/* Numbers with their units, as users type them. Nothing here records a failure; values.h does. */
#ifndef APP_QUANTITY_H
#define APP_QUANTITY_H

#include "base/list.h"
#include "base/numbers.h"

#define DIGITS "0123456789"

/* A number as typed, such as "1.5 MiB". */
struct quantity {
    long double number;
    char unit[MAX_ITEM]; /* all that follows it, trimmed */
};

/* Each gives whether the text is one. */
bool read_quantity(const char *text, struct quantity *quantity);
bool read_size(const char *text, uint64_t *bytes);
bool read_real(const char *text, double *real);

/* A unit in seconds, or in bytes a second; 0 if it is none. The second may shorten its text. */
long double time_unit(const char *unit);
long double rate_unit(char unit[static MAX_ITEM]);

/* In any letter case. */
bool is_word(const char *text, const char *word);

bool is_whole(long double number);

#endif

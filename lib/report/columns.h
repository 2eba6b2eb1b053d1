/* What a column of keys.def is, and how its values read. */
#ifndef REPORT_COLUMNS_H
#define REPORT_COLUMNS_H

#include "report/report.h"

enum unit {
    UNIT_TEXT,
    UNIT_SHAPE,
    UNIT_FLAG,
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_SECONDS,
    UNIT_RATE,    /* bytes per second */
    UNIT_FACTOR,  /* shown to three digits */
    UNIT_PERCENT, /* stored as a fraction of 1 */
    UNIT_NUMBER,
};

/* What --compare makes of a column. */
enum role {
    ROLE_SHOWN,    /* nothing */
    ROLE_KEY,      /* a setting that identifies the row */
    ROLE_SETTING,  /* as a key, but it may follow the library's default */
    ROLE_EXACT,    /* a count that repeats exactly; lower is better */
    ROLE_STEADY,   /* a count that follows the lengths of names a little; lower is better */
    ROLE_RATE,     /* timed, with an interval; higher is better */
    ROLE_DURATION, /* timed once; lower is better */
};

struct column {
    enum key key;
    const char *name;
    const char *heading;
    enum unit unit;
    enum role role;
    enum key low; /* with ROLE_RATE, the ends of the interval */
    enum key high;
};

/* Ends with a NULL name. */
extern const struct column columns[];

/* NULL if the key is not a column. */
const struct column *column_of(enum key key);

/* In any letter case; NULL if there is none. */
const struct column *column_find(const char *name);

bool column_identifies_row(const struct column *column);
bool column_is_number(const struct column *column);

/* Whether --compare judges it as a count of bytes or calls. */
bool column_is_tally(const struct column *column);

/* A value as people read it, safe for a terminal; "-" where it does not exist. The text lasts while
 * both the value and the current arena do. */
const char *column_text(enum unit unit, const json_t *value);

/* Adds each of a row's exact counts to that of `sum`. One that either lacks is then null. */
void row_add_counts(json_t *sum, const json_t *row);

/* The row's name and the settings that tell it from the other rows. It lasts as long. */
const char *row_title(const json_t *row, const json_t *rows);

#endif

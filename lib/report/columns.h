/* Each column of every tool, declared once. Tables, CSV, --fields, --sort and --compare follow from
 * it. */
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
    UNIT_RATE,
    UNIT_FACTOR,
    UNIT_PERCENT,
    UNIT_NUMBER
};

enum role {
    ROLE_SHOWN,
    ROLE_KEY,      /* a setting that identifies the row */
    ROLE_SETTING,  /* as a key, but it may follow the library's default */
    ROLE_EXACT,    /* a count that repeats exactly; lower is better */
    ROLE_RATE,     /* timed, with an interval in NAME_low and NAME_high; higher is better */
    ROLE_DURATION, /* timed once; lower is better */
};

struct column {
    enum key key;
    const char *name;
    const char *heading;
    enum unit unit;
    enum role role;
    enum key low; /* the ends of the interval, with ROLE_RATE */
    enum key high;
};

/* Ends with a NULL name. */
extern const struct column columns[];

/* NULL if the key is not a column. */
const struct column *column_of(enum key key);
/* In any letter case; NULL if there is none. */
const struct column *column_find(const char *name);
bool column_listed(const char *name, const char *list);
bool column_identifies_row(const struct column *column);
/* A value as people read it, safe for a terminal; "-" where it does not exist. */
const char *column_text(enum unit unit, const json_t *value);
/* The row's name and the settings that tell it from the other rows. */
const char *row_title(const json_t *row, const json_t *rows);

#endif

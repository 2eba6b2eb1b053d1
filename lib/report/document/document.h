/* The result of a run, held as the JSON document that --save writes. Every output is made from it
 * alone, so a saved result shows as the run did. This stage builds, reads, saves and loads it, and
 * judges nothing. Functions that add to it record a failed allocation and accept NULL, so callers
 * need not check. */
#ifndef REPORT_DOCUMENT_H
#define REPORT_DOCUMENT_H

#include "base/messages.h"
#include "base/numbers.h"
#include "base/text.h"
#include "base/timing.h"

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct dataset;
struct findings;
struct rank_records;
struct rewrites;

/* --- The keys of a result's JSON as constants, and lists of them. keys.def declares each. */

/* A string in the place of a key must not compile. Most compilers would only warn. */
#pragma GCC diagnostic error "-Wint-conversion"

/* After KEY_ comes the name as JSON spells it. */
enum key {
    KEY_NONE, /* ends a list */

#define KEY(name) KEY_##name,
#define COLUMN(name, ...) KEY_##name,
#define RATE_COLUMN(name, ...) KEY_##name,
#include "report/keys.def"
    KEY_COUNT
};

/* A list, which lasts to the end of the enclosing block: KEYS(KEY_name, KEY_calls). */
#define KEYS(...) ((const enum key[]){__VA_ARGS__, KEY_NONE})

/* A list that is put together at run time. A zeroed one is empty. */
struct key_list {
    enum key keys[KEY_COUNT]; /* ends with KEY_NONE */
    size_t count;
};

const char *key_name(enum key key);

/* The key of exactly that name, or KEY_NONE. */
enum key key_find(const char *name);

bool keys_contain(const enum key *keys, enum key key);

/* The names joined by commas, in the current arena; NULL for an empty list. */
const char *keys_text(const enum key *keys);

/* Appends those of `keys` that the list does not have yet. */
void key_list_add(struct key_list *list, const enum key *keys);

/* --- What a column of keys.def is, and how its values read. */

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

/* --- Typed access to the fields of a report.
 *
 * Every function accepts NULL for the object or array, and a failed allocation is recorded, so
 * callers need not check. What is put or added belongs to its container, as does what is got. */

/* The keys that put_timing fills, for use within KEYS. */
#define TIMED_KEYS                                                                                 \
    KEY_calls, KEY_user_s, KEY_system_s, KEY_elapsed_s, KEY_min_s, KEY_mean_s, KEY_median_s,       \
        KEY_p99_s, KEY_max_s, KEY_stddev_s, KEY_rsd

/* Loops over a JSON array, which may be NULL. */
#define EACH(item, array)                                                                          \
    for (struct {                                                                                  \
             const json_t *all;                                                                    \
             size_t at;                                                                            \
         } item##_in = {(array), 0};                                                               \
         item##_in.all; item##_in.all = NULL)                                                      \
        for (json_t * (item); ((item) = json_array_get(item##_in.all, item##_in.at));              \
             item##_in.at++)

/* The object or array under `key`, created if it is not there. */
json_t *put_object(json_t *object, enum key key);
json_t *put_array(json_t *object, enum key key);

/* These put null for an UNKNOWN count, a real that is not finite, a NULL text, and a shape that is
 * NULL or of rank 0. */
void put_count(json_t *object, enum key key, uint64_t count);
void put_real(json_t *object, enum key key, double real);
void put_text(json_t *object, enum key key, const char *text);
void put_shape(json_t *object, enum key key, const struct shape *shape);
void put_flag(json_t *object, enum key key, bool flag);
void put_null(json_t *object, enum key key);

/* Shares a value that something else holds too. Puts nothing for NULL. */
void put_value(json_t *object, enum key key, json_t *value);

/* calls, min_s, mean_s, max_s, stddev_s and rsd, from durations in nanoseconds. */
void put_stats(json_t *row, const struct gauge_stats *ns);

/* All of TIMED_KEYS. */
void put_timing(json_t *row, const struct timing *timing);

/* Puts shape, chunk, type and filter. */
void put_dataset(json_t *object, const struct dataset *dataset);

/* For the few objects whose keys are data, such as the percents of "percentiles_s". */
json_t *put_named_array(json_t *object, const char *name);
void put_named_real(json_t *object, const char *name, double real);

/* As the put functions, at the end of an array. */
json_t *add_object(json_t *array);
void add_count(json_t *array, uint64_t count);
void add_real(json_t *array, double real);
void add_text(json_t *array, const char *text);
void add_value(json_t *array, json_t *value);

/* Adds the array [x, y]. */
void add_pair(json_t *array, double x, double y);

/* Whether the key is there with a value other than null. */
bool has_value(const json_t *object, enum key key);

/* NULL if the key is not there. */
json_t *get_value(const json_t *object, enum key key);

/* What is missing or of another type reads as NaN, "", false or rank 0. */
double get_real(const json_t *object, enum key key);
const char *get_text(const json_t *object, enum key key);
bool get_flag(const json_t *object, enum key key);
struct shape get_shape(const json_t *object, enum key key);
double as_real(const json_t *value);
const char *as_text(const json_t *value);

/* Whether get_text would give exactly `text`. */
bool has_text(const json_t *object, enum key key, const char *text);

/* The first of the rows of which that holds, or NULL. */
json_t *rows_find(const json_t *rows, enum key key, const char *text);

/* --- The document as a whole. */

#define REPORT_SCHEMA 1

/* The values of the parameter "test", which says what kind of rows a report has. */
#define TEST_CLASSIC "classic"
#define TEST_WORKLOAD "workload"     /* iopipe on the device */
#define TEST_DATASET "dataset"       /* iopipe --file */
#define TEST_OBJECTS "objects"       /* overhead --objects */
#define TEST_WINDOWS "windows"       /* chunk */
#define TEST_TRACE "trace"           /* chunk --trace */
#define TEST_LISTING "listing"       /* overhead: a line for each chunk of one fill order */
#define TEST_EXPERIMENT "experiment" /* overhead */
#define TEST_AUDIT "audit"           /* overhead --file */
#define TEST_CODECS "codecs"         /* chunk --codecs */
#define TEST_REWRITE "rewrite"       /* h5rewrite */

/* Makes Jansson record its failed allocations. Call it once, before any other use of JSON. */
void report_start(void);

/* After that, for the text that json_dumps gives. */
void json_memory_free(void *memory);

/* A report with the environment filled in, or NULL. `dir` is on the file system to be named. The
 * caller owns the report; it owns all that is added. */
json_t *report_new(const char *tool, const char *dir);

json_t *report_rows(const json_t *report);
json_t *report_parameters(const json_t *report);
json_t *report_environment(const json_t *report);

json_t *report_add_row(json_t *report, const char *name);

/* A warning goes to stderr; a note is part of the results. Each is kept once. */
void report_warn(json_t *report, const char *message);
void report_note(json_t *report, const char *message);

bool report_warns_of_noise(const json_t *report);

/* Copies the notes and warnings that arose while measuring. */
void report_add_messages(json_t *report, const struct messages *messages);

/* Gives every row the same fields, in the order of `fields`, with null for the figures that it
 * lacks. */
void report_complete(json_t *report, const enum key *fields);

/* --- Ordering rows by one of their fields. */

enum sort_direction { ASCENDING, DESCENDING };

/* The order is stable, and rows without the figure come last. Accepts NULL. */
void rows_sort(json_t *rows, enum key key, enum sort_direction direction);

/* --- Rows about datasets that are alike, folded into one. */

/* A new array, in the order of each group's first row. A folded row has patterns for names, its
 * "members", and the sums of their amounts. Of their other figures it has those that all share. */
json_t *rows_fold(const json_t *rows);

/* --- Each rank's figures for a row of results. */

/* Adds ranks, slowest_rank and imbalance to `row`, and a row for each rank under the report's
 * "ranks". That repeats the settings which `row` has by then, and has the rank's figures under
 * `figure_keys`. Without records it does nothing. */
void ranks_add(json_t *report, json_t *row, const struct rank_records *ranks,
               const enum key *figure_keys);

/* The row that ranks_add last made for this rank. */
json_t *ranks_latest_row(const json_t *report, size_t rank);

/* --- Findings in a report. */

/* The keys that a tool's findings have besides code, dataset, message and fix. */
enum {
    FINDINGS_WITH_FILE = 1,
    FINDINGS_WITH_SAVED_BYTES = 2,
    FINDINGS_WITH_SAVED_TIME = 4,
    FINDINGS_WITH_SITE = 8,
};

/* A fix is runs of lines, for the program and for a shell by turns. This takes the next run, into
 * the current arena; or gives false at the end. */
struct fix_block {
    const char *lines;
    bool is_for_shell;
};

bool fix_next_block(const char **fix, struct fix_block *block);

/* In place of any that it has. */
void report_put_plan(json_t *report, const struct rewrites *rewrites);

/* With their plan. */
void report_add_findings(json_t *report, const struct findings *findings, unsigned optional_keys);

/* --- The parts of a profile's time, as its "elapsed_parts" objects have them. A "time" object
 * has no wrappers, and is summed over threads and processes. */

static const struct time_part {
    enum key key;
    const char *title;
} time_part_titles[] = {
    {KEY_io_s, "file I/O"},          {KEY_filters_s, "filters"},  {KEY_metadata_s, "metadata"},
    {KEY_library_s, "rest of HDF5"}, {KEY_wrapper_s, "wrappers"}, {KEY_program_s, "the program"},
};

/* The parts of a summary or a group that are for showing. Up to 1.1.0 there is only "time". */
static inline json_t *time_parts_of(const json_t *object)
{
    return get_value(object, has_value(object, KEY_elapsed_parts) ? KEY_elapsed_parts : KEY_time);
}

/* Of a profile's site; and of its dataset or group. */
static inline enum key site_time_key(const json_t *site)
{
    return has_value(site, KEY_elapsed_s) ? KEY_elapsed_s : KEY_total_s;
}

static inline enum key dataset_time_key(const json_t *dataset)
{
    return has_value(dataset, KEY_clock_s) ? KEY_clock_s : KEY_elapsed_s;
}

/* Calls overlap enough to explain when their own times add up to so much more than the whole. */
#define NOTED_OVERLAP 1.05

/* The values of a profile's "limit". The code is both the program and HDF5's work on its calls. */
#define LIMIT_DISK "disk"
#define LIMIT_CODEC "codec"
#define LIMIT_METADATA "metadata"
#define LIMIT_CODE "code"

/* --- Rows that are kept as their JSON text, which takes a fifth of the memory. A report's
 * "datasets" may hold such rows, since there can be a million. saved_print writes them as any
 * other. */

/* Adds a copy of the row. */
void packed_rows_add(json_t *rows, const json_t *row);

/* A new array of the same rows, in which at least so many of the first are objects. */
json_t *packed_rows_open(const json_t *rows, size_t count);

/* --- Reports as JSON text: what --save and --format json write, and --load reads. */

/* With `fields`, rows keep only those and the settings that identify them. Returns -1 with errno
 * set, and records nothing. */
int saved_print(const json_t *report, const enum key *fields, FILE *out);

/* A checked report that the caller owns, or NULL. `tool` is the one that must have saved it; NULL
 * for any. */
json_t *saved_read(const char *path, const char *tool);

/* Its two steps, for a document that need not be a result. */
json_t *saved_parse(const char *path);
int saved_check(const json_t *report, const char *path, const char *tool);

#endif

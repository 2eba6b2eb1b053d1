/* Typed access to the fields of a report.
 *
 * Every function accepts NULL for the object or array, and a failed allocation is recorded, so
 * callers need not check. What is put or added belongs to its container, as does what is got. */
#ifndef REPORT_FIELDS_H
#define REPORT_FIELDS_H

#include "base/numbers.h"
#include "base/timing.h"
#include "report/keys.h"

#include <jansson.h>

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

#endif

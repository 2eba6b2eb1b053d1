/* The result of a run, held as the JSON document that --save writes. Every output is made from it
 * alone. Functions that add to it record a failed allocation and accept NULL, so callers need not
 * check. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "app/values.h"
#include "base/text.h"
#include "gauge/gauge.h"

#include <jansson.h>

#define REPORT_SCHEMA 1
#define TIMED_FIELDS                                                                               \
    "calls,user_s,system_s,elapsed_s,min_s,mean_s,median_s,p99_s,max_s,stddev_s,rsd"

/* Loops over a JSON array, which may be NULL. */
#define EACH(item, array)                                                                          \
    for (struct {                                                                                  \
             const json_t *all;                                                                    \
             size_t at;                                                                            \
         } item##_in = {(array), 0};                                                               \
         item##_in.all; item##_in.all = NULL)                                                      \
        for (json_t * (item); ((item) = json_array_get(item##_in.all, item##_in.at));              \
             item##_in.at++)

void report_start(void);
/* A report with the environment filled in, or NULL. The caller owns it; it owns all that is added.
 */
json_t *report_new(const char *tool, const char *dir);
json_t *report_rows(const json_t *report);
json_t *report_parameters(const json_t *report);
json_t *report_environment(const json_t *report);
json_t *report_add_row(json_t *report, const char *name);
/* `dataset` may be NULL. `fix` has one thing to paste on each line. */
json_t *report_add_finding(json_t *report, const char *code, const char *dataset,
                           const char *message, const char *fix);
/* A warning goes to stderr; a note is part of the results. Each is kept once. */
void report_warn(json_t *report, const char *message);
void report_note(json_t *report, const char *message);
/* Gives every row the same fields, in the order of `fields`, with null for the figures that it
 * lacks. */
void report_complete(json_t *report, const char *fields);
/* `sort` is + or - and a field. The order is stable, and rows without the figure come last. */
void rows_sort(json_t *rows, const char *sort);

/* The object or array under `key`, created if it is not there. */
json_t *put_object(json_t *object, const char *key);
json_t *put_array(json_t *object, const char *key);
json_t *add_object(json_t *array);
void add_pair(json_t *array, double x, double y);
void put_count(json_t *object, const char *key, uint64_t count);
void put_real(json_t *object, const char *key, double real);      /* null unless finite */
void put_text(json_t *object, const char *key, const char *text); /* null for NULL */
void put_flag(json_t *object, const char *key, bool flag);
void put_shape(json_t *object, const char *key, const struct shape *shape);
void put_sweep(json_t *object, const char *key, const struct sweep *sweep); /* of whole numbers */
/* min_s, mean_s, max_s, stddev_s, rsd and calls, from durations in nanoseconds. */
void put_stats(json_t *row, const struct gauge_stats *ns);
/* All of TIMED_FIELDS. */
void put_timing(json_t *row, const struct gauge_timer *timer, const struct gauge_samples *samples);

/* What is missing or of another type reads as NaN, "", false or rank 0. */
double get_real(const json_t *object, const char *key);
const char *get_text(const json_t *object, const char *key);
const char *as_text(const json_t *value);
bool get_flag(const json_t *object, const char *key);
struct shape get_shape(const json_t *object, const char *key);
bool has_value(const json_t *object, const char *key);

#endif

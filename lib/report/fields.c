/* Typed access to the fields of a report. */
#include "report/report.h"

#include <math.h>

json_t *put_object(json_t *object, const char *key)
{
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *put_array(json_t *object, const char *key)
{
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

json_t *add_object(json_t *array)
{
    json_t *object = json_object();
    return json_array_append_new(array, object) ? NULL : object;
}

static json_t *number(double real)
{
    return isfinite(real) ? json_real(real) : json_null();
}

void add_pair(json_t *array, double x, double y)
{
    json_array_append_new(array, json_pack("[oo]", number(x), number(y)));
}

void put_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new_nocheck(object, key,
                                count > INT64_MAX ? json_null() : json_integer((json_int_t)count));
}

void put_real(json_t *object, const char *key, double real)
{
    json_object_set_new_nocheck(object, key, number(real));
}

void put_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new_nocheck(object, key, text ? json_string(text_valid(text)) : json_null());
}

void put_flag(json_t *object, const char *key, bool flag)
{
    json_object_set_new_nocheck(object, key, json_boolean(flag));
}

void put_shape(json_t *object, const char *key, const struct shape *shape)
{
    json_t *array = shape && shape->rank ? json_array() : json_null();
    for (unsigned i = 0; shape && i < shape->rank; i++)
        json_array_append_new(array, json_integer((json_int_t)shape->dim[i]));
    json_object_set_new_nocheck(object, key, array);
}

void put_sweep(json_t *object, const char *key, const struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->count; i++)
        json_array_append_new(put_array(object, key),
                              json_integer((json_int_t)sweep->values[i].number));
}

void put_stats(json_t *row, const struct gauge_stats *ns)
{
    double second = ns->count ? 1e9 : NAN;
    put_count(row, "calls", ns->count);
    put_real(row, "min_s", ns->min / second);
    put_real(row, "mean_s", ns->mean / second);
    put_real(row, "max_s", ns->max / second);
    put_real(row, "stddev_s", gauge_stats_stddev(ns) / second);
    put_real(row, "rsd", gauge_stats_stddev(ns) / ns->mean);
}

void put_timing(json_t *row, const struct gauge_timer *timer, const struct gauge_samples *samples)
{
    put_real(row, "user_s", timer->user_s);
    put_real(row, "system_s", timer->system_s);
    put_real(row, "elapsed_s", timer->elapsed_s);
    put_stats(row, &samples->ns);
    put_real(row, "median_s", gauge_samples_percentile(samples, 50) / 1e9);
    put_real(row, "p99_s", gauge_samples_percentile(samples, 99) / 1e9);
}

double get_real(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *as_text(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

const char *get_text(const json_t *object, const char *key)
{
    return as_text(json_object_get(object, key));
}

bool get_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

struct shape get_shape(const json_t *object, const char *key)
{
    struct shape shape = {0};
    EACH (dim, json_object_get(object, key))
        if (shape.rank < MAX_RANK)
            shape.dim[shape.rank++] =
                (uint64_t)fmin(fmax(json_number_value(dim), 0), (double)MAX_SIZE);
    return shape;
}

bool has_value(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

#include "report/document/document.h"

#include "dataset/dataset.h"

#include <math.h>
#include <string.h>

static json_t *new_count(uint64_t count)
{
    return count > INT64_MAX ? json_null() : json_integer((json_int_t)count);
}

static json_t *new_real(double real)
{
    return isfinite(real) ? json_real(real) : json_null();
}

static json_t *new_text(const char *text)
{
    ARENA_SCOPE;
    return text ? json_string(text_valid(text)) : json_null();
}

/* Takes over the value. */
static void put_new(json_t *object, enum key key, json_t *value)
{
    json_object_set_new_nocheck(object, key_name(key), value);
}

json_t *put_object(json_t *object, enum key key)
{
    if (!json_is_object(get_value(object, key)))
        put_new(object, key, json_object());
    return get_value(object, key);
}

json_t *put_array(json_t *object, enum key key)
{
    return put_named_array(object, key_name(key));
}

void put_count(json_t *object, enum key key, uint64_t count)
{
    put_new(object, key, new_count(count));
}

void put_real(json_t *object, enum key key, double real)
{
    put_new(object, key, new_real(real));
}

void put_text(json_t *object, enum key key, const char *text)
{
    put_new(object, key, new_text(text));
}

void put_shape(json_t *object, enum key key, const struct shape *shape)
{
    if (!shape || shape->rank == 0) {
        put_null(object, key);
        return;
    }

    json_t *dims = json_array();
    for (unsigned i = 0; i < shape->rank; i++)
        json_array_append_new(dims, json_integer((json_int_t)shape->dim[i]));
    put_new(object, key, dims);
}

void put_flag(json_t *object, enum key key, bool flag)
{
    put_new(object, key, json_boolean(flag));
}

void put_null(json_t *object, enum key key)
{
    put_new(object, key, json_null());
}

void put_value(json_t *object, enum key key, json_t *value)
{
    put_new(object, key, json_incref(value));
}

void put_stats(json_t *row, const struct gauge_stats *ns)
{
    double ns_per_s = ns->count ? NS_PER_S : NAN; /* without a call, each figure is null */
    double stddev_ns = gauge_stats_stddev(ns);

    put_count(row, KEY_calls, ns->count);
    put_real(row, KEY_min_s, ns->min / ns_per_s);
    put_real(row, KEY_mean_s, ns->mean / ns_per_s);
    put_real(row, KEY_max_s, ns->max / ns_per_s);
    put_real(row, KEY_stddev_s, stddev_ns / ns_per_s);
    put_real(row, KEY_rsd, stddev_ns / ns->mean);
}

void put_timing(json_t *row, const struct timing *timing)
{
    put_real(row, KEY_user_s, timing->timer.user_s);
    put_real(row, KEY_system_s, timing->timer.system_s);
    put_real(row, KEY_elapsed_s, timing->timer.elapsed_s);

    put_stats(row, &timing->call_ns);
    put_real(row, KEY_median_s, timing->median_s);
    put_real(row, KEY_p99_s, timing->p99_s);
}

json_t *put_named_array(json_t *object, const char *name)
{
    json_t *array = json_object_get(object, name);
    if (json_is_array(array))
        return array;

    array = json_array();
    return json_object_set_new(object, name, array) ? NULL : array;
}

void put_named_real(json_t *object, const char *name, double real)
{
    json_object_set_new(object, name, new_real(real));
}

json_t *add_object(json_t *array)
{
    json_t *object = json_object();
    return json_array_append_new(array, object) ? NULL : object;
}

void add_count(json_t *array, uint64_t count)
{
    json_array_append_new(array, new_count(count));
}

void add_real(json_t *array, double real)
{
    json_array_append_new(array, new_real(real));
}

void add_text(json_t *array, const char *text)
{
    json_array_append_new(array, new_text(text));
}

void add_value(json_t *array, json_t *value)
{
    json_array_append(array, value);
}

void add_pair(json_t *array, double x, double y)
{
    json_t *pair = json_array();
    add_real(pair, x);
    add_real(pair, y);
    json_array_append_new(array, pair);
}

bool has_value(const json_t *object, enum key key)
{
    const json_t *value = get_value(object, key);
    return value && !json_is_null(value);
}

json_t *get_value(const json_t *object, enum key key)
{
    return json_object_get(object, key_name(key));
}

double get_real(const json_t *object, enum key key)
{
    return as_real(get_value(object, key));
}

const char *get_text(const json_t *object, enum key key)
{
    return as_text(get_value(object, key));
}

bool get_flag(const json_t *object, enum key key)
{
    const json_t *value = get_value(object, key);
    return json_is_true(value);
}

struct shape get_shape(const json_t *object, enum key key)
{
    struct shape shape = {0};

    EACH (dim, get_value(object, key)) {
        if (shape.rank == MAX_RANK)
            break;

        double extent = fmin(fmax(json_number_value(dim), 0), (double)MAX_SIZE);
        shape.dim[shape.rank++] = (uint64_t)extent;
    }
    return shape;
}

double as_real(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *as_text(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

bool has_text(const json_t *object, enum key key, const char *text)
{
    return strcmp(get_text(object, key), text) == 0;
}

json_t *rows_find(const json_t *rows, enum key key, const char *text)
{
    EACH (row, rows)
        if (has_text(row, key, text))
            return row;
    return NULL;
}

void put_dataset(json_t *object, const struct dataset *dataset)
{
    ARENA_SCOPE;

    put_shape(object, KEY_shape, &dataset->layout.shape);
    put_shape(object, KEY_chunk, &dataset->layout.chunk);
    put_text(object, KEY_type, datatype_name(&dataset->type).text);
    put_text(object, KEY_filter, filters_text(&dataset->filters));
}

#include "h5prof/output/internal.h"

#include <math.h>

const struct file_io unknown_io = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};

void put_seconds(json_t *object, enum key key, uint64_t ns)
{
    put_real(object, key, (double)ns / NS_PER_S);
}

void put_raw_io(json_t *object, const struct file_io *io)
{
    put_count(object, KEY_read_bytes, io->read_bytes);
    put_count(object, KEY_written_bytes, io->written_bytes);
    put_count(object, KEY_read_calls, io->read_calls);
    put_count(object, KEY_write_calls, io->write_calls);
}

void put_cache(json_t *object, const struct cache *cache)
{
    put_count(object, KEY_cache_bytes, cache->bytes);
    put_count(object, KEY_slots, cache->slots);
    put_real(object, KEY_w0, cache->w0);
}

json_t *put_time(json_t *object, const struct time_parts *time, bool filters_are_estimated)
{
    json_t *parts = put_object(object, KEY_time);

    put_seconds(parts, KEY_io_s, time->io_ns);
    put_seconds(parts, KEY_filters_s, time->filters_ns);
    put_seconds(parts, KEY_metadata_s, time->metadata_ns);
    put_seconds(parts, KEY_library_s, time->library_ns);
    if (filters_are_estimated)
        put_text(parts, KEY_estimated,
                 keys_text(KEYS(KEY_filters_s, KEY_metadata_s, KEY_library_s)));
    return parts;
}

/* Null, and not 0, where it could not be sampled. */
static void put_wrapper_time(json_t *object, double seconds, const struct profile *profile)
{
    put_real(object, KEY_wrapper_s, seconds == 0 && profile->lacks_samples ? NAN : seconds);
}

json_t *put_elapsed_parts(json_t *object, const struct elapsed_parts *parts,
                          const struct profile *profile, bool filters_are_estimated)
{
    json_t *time = put_object(object, KEY_elapsed_parts);

    put_real(time, KEY_io_s, parts->seconds[COST_IO]);
    put_real(time, KEY_filters_s, parts->seconds[COST_FILTERS]);
    put_real(time, KEY_metadata_s, parts->metadata_s);
    put_real(time, KEY_library_s, parts->seconds[COST_LIBRARY]);
    put_wrapper_time(time, parts->seconds[COST_WRAPPER], profile);
    if (filters_are_estimated)
        put_text(time, KEY_estimated,
                 keys_text(KEYS(KEY_filters_s, KEY_metadata_s, KEY_library_s)));
    return time;
}

void put_clock_time(json_t *row, enum key key, const struct elapsed_parts *parts,
                    const struct profile *profile)
{
    double seconds = parts->metadata_s;
    for (size_t kind = 0; kind < COST_KINDS; kind++)
        seconds += parts->seconds[kind];

    put_real(row, key, seconds);
    put_wrapper_time(row, parts->seconds[COST_WRAPPER], profile);
}

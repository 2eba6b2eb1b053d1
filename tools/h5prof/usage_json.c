#include "usage_json.h"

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

/* The figures that a profile's summary, processes and datasets have in common. */
#ifndef H5PROF_USAGE_JSON_H
#define H5PROF_USAGE_JSON_H

#include "access/usage.h"
#include "dataset/layout.h"
#include "report/document/document.h"

/* What stands for I/O that could not be seen. */
extern const struct file_io unknown_io;

void put_seconds(json_t *object, enum key key, uint64_t ns);
void put_raw_io(json_t *object, const struct file_io *io);
void put_cache(json_t *object, const struct cache *cache);

/* Puts the object "time", and gives it. */
json_t *put_time(json_t *object, const struct time_parts *time, bool filters_are_estimated);

#endif

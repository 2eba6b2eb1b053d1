/* The results of --objects in a report. */
#ifndef OVERHEAD_OBJECTS_JSON_H
#define OVERHEAD_OBJECTS_JSON_H

#include "object_advice.h"
#include "report/document/document.h"

/* The columns that only these rows have, for use within KEYS. */
#define OBJECT_KEYS                                                                                \
    KEY_file_format, KEY_nesting, KEY_objects, KEY_create_s, KEY_open_s, KEY_list_s,               \
        KEY_create_each_s, KEY_open_each_s, KEY_list_each_s, KEY_bytes_per_object,                 \
        KEY_create_bytes, KEY_open_bytes, KEY_list_bytes, KEY_create_requests, KEY_open_requests,  \
        KEY_list_requests, KEY_time_growth, KEY_cliff

void report_put_objects(json_t *report, const struct object_sweep *sweep,
                        const struct object_advice *advice, uint64_t seed);

#endif

/* Opening a trace: the accesses that h5prof recorded, as a recording for each dataset. */
#ifndef ACCESS_TRACE_H
#define ACCESS_TRACE_H

#include "access/recording.h"

/* The part of a trace to read. */
struct trace_part {
    const struct map *datasets; /* the set of their numbers */
    uint64_t most_bytes;        /* of records after the last dataset's: it counts as cut there */
};

struct trace {
    struct recording *recordings; /* in the order of their numbers */
    size_t count;
    bool cut; /* it ends early, and was read up to there */

    /* private */
    struct trace_bytes bytes;

    enum { BYTES_BORROWED, BYTES_MAPPED, BYTES_ALLOCATED } ownership;
    const struct trace_part *part; /* only while it is being opened */
    unsigned format;
    uint64_t dataset_count; /* with those that are left out */
    uint64_t datasets_end;  /* the offset of the latest one's record */
    size_t capacity;
    struct arena arena;
};

/* Checks and indexes a trace in a file or a pipe; all of it if `part` is NULL. trace_close is due
 * even after a failure; the trace must not move until then. */
int trace_open(struct trace *trace, const char *path, const struct trace_part *part);

/* The same for bytes in memory, which must outlive it. */
int trace_parse(struct trace *trace, const char *name, const uint8_t *bytes, size_t size);

/* The recording of the dataset with that number, or NULL. */
struct recording *trace_find(const struct trace *trace, uint64_t number);

void trace_close(struct trace *trace);

#endif

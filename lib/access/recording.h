/* The accesses that a trace has for one dataset, as a source. trace.h makes them. */
#ifndef ACCESS_RECORDING_H
#define ACCESS_RECORDING_H

#include "access/pattern.h"
#include "access/trace_fields.h"
#include "base/map.h"

/* The bytes of a trace, which all its recordings read. Only one may do so at a time. */
struct trace_bytes {
    const char *path;
    const uint8_t *start;
    size_t size;
    struct decoded_access decoded;
};

/* A place among a recording's records. */
struct record_walk {
    struct cursor gaps;
    uint64_t offset; /* in the trace, of the latest record that was read */
    struct shape extent;
};

#define NO_CLOSES UINT64_MAX

struct recording {
    struct source source;
    uint64_t number; /* in the trace */

    /* At the largest extent that it reaches. A trace has no maximum shape, fill value or index, and
     * of a filter's parameters only its level. */
    struct dataset dataset;
    struct trace_conditions conditions;

    /* Some record of it is whole but passes a limit or makes no sense. It then yields nothing. */
    bool unusable;

    bool reads, writes, resizes;
    uint64_t flushes, closes;
    uint64_t visits;  /* to chunks, at most */
    struct map holes; /* the set of chunks that were read but are not in the file */

    /* Set these to have the source mend the program: keep only one of so many closes within each
     * process, which may be NO_CLOSES, or of so many flushes. With 0 all are kept. */
    uint64_t close_interval, flush_interval;

    /* private, to trace.c too */
    struct trace_bytes *bytes;
    uint8_t *gaps; /* from each of its records to the next, as numbers */
    size_t gap_bytes, gap_capacity;
    uint64_t records;
    struct map writers; /* the set of processes that write, numbered from 0 */

    struct record_walk walk;
    uint64_t process, closes_passed, flushes_passed;

    uint64_t inheritances, longest_inheritance; /* in records */
    struct parent_walks *parent;                /* NULL until a process inherits */
    uint64_t parent_records_left;
};

/* Starts one that has no record yet. */
void recording_init(struct recording *recording, struct trace_bytes *bytes, uint64_t number);

/* Adds the record whose body starts at that offset, which must be the greatest so far. */
int recording_add_record(struct recording *recording, uint64_t offset);

/* Whether so many processes inherit from so long a run that each gets only the end of that. */
bool recording_shortens_inheritance(const struct recording *recording);

void recording_free(struct recording *recording);

#endif

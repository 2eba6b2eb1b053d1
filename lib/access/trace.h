/* Reading a trace: the accesses that h5prof recorded, as a source for each dataset. */
#ifndef ACCESS_TRACE_H
#define ACCESS_TRACE_H

#include "access/pattern.h"
#include "access/record.h"
#include "access/trace_fields.h"
#include "base/map.h"

/* The accesses to one dataset. */
struct recording {
    struct source source;

    /* At the largest extent that it reaches. A trace has no maximum shape, fill value or index, and
     * of a filter's parameters only its level. */
    struct dataset dataset;
    struct trace_conditions conditions;

    bool reads, writes, resizes;
    uint64_t closes, flushes;
    uint64_t visits;  /* to chunks, at most */
    struct map holes; /* the set of chunks that were read but are not in the file */

    /* Set these to have the source leave the closes or the flushes out. */
    bool skips_closes, skips_flushes;

    /* private */
    struct trace *trace;
    uint8_t *gaps; /* from each of its records to the next, as numbers */
    size_t gap_bytes, gap_capacity;
    uint64_t last_offset; /* of the latest record that was indexed */
    uint64_t offset;      /* of the latest that the source gave */
    struct cursor next_gap;
    struct shape extent;
};

struct trace {
    struct recording *recordings;
    size_t count;
    bool cut; /* it ends early, and was read up to there */

    /* private */
    const char *path;
    const uint8_t *bytes;
    size_t size;
    bool mapped;
    size_t capacity;
    struct arena arena;
    struct decoded_access decoded; /* shared: only one recording is read at a time */
};

/* Checks the trace, as if cut after `most_bytes`. trace_close is due even after a failure; the
 * trace must not move until then. */
int trace_open(struct trace *trace, const char *path, uint64_t most_bytes);

/* The same for bytes in memory, which must outlive it. */
int trace_parse(struct trace *trace, const char *name, const uint8_t *bytes, size_t size);

void trace_close(struct trace *trace);

#endif

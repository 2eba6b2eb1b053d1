/* Recorded accesses in a file: writing them, and reading them back as sources. */
#ifndef ACCESS_TRACE_H
#define ACCESS_TRACE_H

#include "access/pattern.h"
#include "access/record.h"
#include "base/map.h"

#include <stdio.h>

#define MAX_TRACED_DATASETS MIB
#define MAX_TRACED_TEXT 4096

/* What a trace says of a dataset. */
struct traced {
    const char *file; /* as the program named it */
    const char *path; /* absolute */
    const char *name, *type, *filter;
    unsigned hdf5_major, flags; /* enum dataset_flag */
    struct layout layout;       /* once read, at the largest extent that it reaches */
    struct cache cache;
    double share; /* a typical chunk's stored size over its full size */
};

/* A failed write shows in ferror(out). Datasets are numbered from 0 in the order in which they are
 * put. */
void trace_put_start(FILE *out);
void trace_put_dataset(FILE *out, uint64_t number, const struct traced *dataset);
/* `fields` are those of a record after its type and dataset. */
void trace_put_record(FILE *out, unsigned type, uint64_t dataset, const uint8_t *fields,
                      size_t bytes);
void trace_put_end(FILE *out);

/* The accesses to one dataset. */
struct recording {
    struct source source;
    struct traced dataset;
    bool reads, writes, resizes;
    bool stays_open, unflushed; /* set these to leave the closes or the flushes out */
    uint64_t closes, flushes, visits;
    struct map holes; /* the set of chunks that were read but are not in the file */
    /* private */
    struct trace *trace;
    uint8_t *gaps; /* from each of its records to the next, as numbers */
    size_t gap_bytes, gap_capacity;
    uint64_t last, offset;
    struct shape extent;
    struct cursor next;
};

struct trace {
    struct recording *recordings;
    size_t count;
    bool cut; /* it ends early, and was read up to there */
    /* private */
    const char *path;
    const uint8_t *bytes;
    size_t size, capacity, list_capacity;
    bool mapped;
    uint64_t *list;
    struct access access; /* shared: only one recording is read at a time */
};

/* Checks the trace, as if cut after `most_bytes`. trace_close is due even after a failure; the
 * trace must not move until then. */
int trace_open(struct trace *trace, const char *path, uint64_t most_bytes);
int trace_parse(struct trace *trace, const char *name, const uint8_t *bytes, size_t size);
void trace_close(struct trace *trace);

/* The patterns that a recording is most like: its commonest windows, at most `most`. Returns how
 * many, or -1.
 */
int recording_patterns(struct recording *recording, uint64_t seed, struct pattern *patterns,
                       size_t most);
/* The elements that it selects, counting each once; UINT64_MAX for a dataset of over 2^31. */
int recording_distinct(struct recording *recording, uint64_t *elements);
/* For struct stored_chunks: whether the chunk is no hole. */
int recording_has_chunk(void *recording, const uint64_t *at, uint64_t *bytes);

#endif

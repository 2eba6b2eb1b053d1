/* A workload is a sequence of accesses to one dataset: a source yields them and a consumer takes
 * them. */
#ifndef ACCESS_ACCESS_H
#define ACCESS_ACCESS_H

#include "dataset/chunk_cache.h"

enum selection_kind { SELECT_REGULAR, SELECT_BLOCKS, SELECT_POINTS };

struct selection {
    enum selection_kind kind;
    unsigned rank;
    uint64_t elements;
    /* The coordinates of each point, or of the first and then the last corner of each block. */
    const uint64_t *list;
    size_t items;

    /* A regular hyperslab. Blocks that adjoin are given as one. */
    struct axis {
        uint64_t start, stride, count, block;
    } axis[MAX_RANK];
};

/* An OP_RESIZE that comes first, or straight after OP_CLOSE, gives the extent at which the dataset
 * is opened.
 */
enum operation { OP_READ, OP_WRITE, OP_FLUSH, OP_CLOSE, OP_RESIZE };

/* Whether it reads or writes elements. */
static inline bool operation_transfers(enum operation operation)
{
    return operation == OP_READ || operation == OP_WRITE;
}

struct access {
    enum operation operation;      /* after OP_CLOSE, the next access opens the dataset again */
    uint64_t memory_element_bytes; /* 0 unless the type is converted */
    bool scattered;                /* the memory selection has gaps */
    struct selection selection;    /* for OP_RESIZE, all of the new extent */
};

struct pattern;

/* Implementations embed this as their first member. */
struct source {
    int (*rewind)(struct source *source);
    /* 1 with an access that is valid until the next call, 0 at the end, or -1. */
    int (*next)(struct source *source, const struct access **access);
    uint64_t length;               /* how many reads and writes it yields */
    const struct pattern *pattern; /* NULL for a recording */
};

/* What reached the file as raw data. The model fills the second group too. */
struct traffic {
    uint64_t read_bytes, written_bytes, read_calls, write_calls;
    uint64_t hits, misses, capacity_evictions, collision_evictions;
    uint64_t accesses, requested_bytes;
    uint64_t metadata_bytes; /* from the library only */
    uint64_t pieces;         /* contiguous pieces copied to or from the cache, where asked for */
    uint64_t piece_reach;    /* the sum of their reaches */
    uint64_t bypasses;       /* visits to a chunk that went round the cache */
    uint64_t peak_entries;   /* each has a slot to itself */
    uint64_t filter_reads, filter_writes; /* chunks that went through the filters */
    uint64_t moved_bytes; /* read and written, with filtered chunks at their full size */
    unsigned estimated;   /* ESTIMATED_ bits */
    bool sampled;
};

enum {
    ESTIMATED_READ_BYTES = 1,
    ESTIMATED_WRITTEN_BYTES = 2,
    ESTIMATED_CALLS = 4,
    ESTIMATED_ALL = 7
};

/* Implementations embed this as their first member. */
struct consumer {
    /* 0 to go on, 1 when it has had enough, or -1. */
    int (*take)(struct consumer *consumer, const struct access *access);
    /* Closes the dataset, gives the totals and frees the consumer. */
    int (*finish)(struct consumer *consumer, struct traffic *traffic);
};

/* Selects a box. `start` may be NULL for the origin. */
void selection_box(struct selection *selection, const uint64_t *start, const struct shape *extent);
/* The shape of the selected elements, packed together: one axis unless the selection is regular. */
struct shape selection_shape(const struct selection *selection);
/* One point or block of a listed selection, as a box. */
void selection_item(const struct selection *selection, size_t item, struct selection *box);
/* The smallest box around a selection that is not empty. */
void selection_bounds(const struct selection *selection, uint64_t *start, struct shape *extent);
/* How many of the selected indices on an axis are below `index`, and the first at or above it
 * (UINT64_MAX if there is none). */
uint64_t axis_below(const struct axis *axis, uint64_t index);
uint64_t axis_from(const struct axis *axis, uint64_t index);

/* Feeds a source to a consumer, from the start, and finishes the consumer, which may be NULL after
 * a failure.
 */
int access_run(struct source *source, struct consumer *consumer, struct traffic *traffic);

#endif

/* A workload is a sequence of accesses to one dataset: a source yields them and a consumer takes
 * them. */
#ifndef ACCESS_ACCESS_H
#define ACCESS_ACCESS_H

#include "chunkio/selection.h"
#include "dataset/layout.h"

/* Traces store these numbers. */
enum operation {
    OP_READ,
    OP_WRITE,
    OP_FLUSH,
    OP_CLOSE, /* the next access opens the dataset again */
    /* If it comes first, or straight after OP_CLOSE, it gives the extent at which the dataset is
     * opened. */
    OP_RESIZE,
};

/* Whether it reads or writes elements. */
static inline bool operation_transfers(enum operation operation)
{
    return operation == OP_READ || operation == OP_WRITE;
}

struct access {
    enum operation operation;
    uint64_t memory_element_bytes; /* 0 unless the type is converted */
    bool scattered;                /* the memory selection has gaps */

    /* The process that it was forked from made it. It warms the cache, and is not counted. */
    bool inherited;
    bool by_others; /* of a resize: this process only found the dataset at that extent */

    struct selection selection; /* for OP_RESIZE, all of the new extent */
};

/* Whether it is one of the reads and writes that a source's length counts. */
static inline bool access_is_counted(const struct access *access)
{
    return operation_transfers(access->operation) && !access->inherited;
}

/* The figures of a struct traffic that are not exact. */
enum {
    ESTIMATED_READ_BYTES = 1,
    ESTIMATED_WRITTEN_BYTES = 2,
    ESTIMATED_CALLS = 4,
    ESTIMATED_ALL = ESTIMATED_READ_BYTES | ESTIMATED_WRITTEN_BYTES | ESTIMATED_CALLS,
};

/* What a workload came to. */
struct traffic {
    /* What reached the file as raw data. */
    uint64_t read_bytes;
    uint64_t written_bytes;
    uint64_t read_calls;
    uint64_t write_calls;

    /* From the model only. Each visit to a chunk is a hit or a miss. */
    uint64_t hits;
    uint64_t misses;
    uint64_t capacity_evictions;
    uint64_t collision_evictions;

    /* The reads and writes that were asked for. */
    uint64_t accesses;
    uint64_t requested_bytes;

    /* From the library only. */
    uint64_t metadata_bytes;

    /* The rest is from the model only. */
    uint64_t pieces;        /* contiguous pieces copied to or from the cache, where asked for */
    uint64_t piece_reach;   /* the sum of their reaches: see model/bypass.h */
    uint64_t bypasses;      /* visits to a chunk that went round the cache */
    uint64_t peak_entries;  /* each has a slot to itself */
    uint64_t filter_reads;  /* chunks that were decoded */
    uint64_t filter_writes; /* chunks that were encoded */
    uint64_t moved_bytes;   /* read and written, with filtered chunks at their full size */
    unsigned estimated;     /* ESTIMATED_ bits */
    bool sampled;           /* only some of the accesses were modelled */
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

/* Implementations embed this as their first member. */
struct consumer {
    /* 0 to go on, 1 when it has had enough, or -1. */
    int (*take)(struct consumer *consumer, const struct access *access);

    /* Closes the dataset, gives the totals and frees the consumer. */
    int (*finish)(struct consumer *consumer, struct traffic *traffic);
};

/* Feeds a source to a consumer from the start, and finishes the consumer even after a failure. A
 * NULL consumer is one that could not be made, and gives -1. */
int access_run(struct source *source, struct consumer *consumer, struct traffic *traffic);

#endif

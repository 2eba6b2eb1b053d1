/* The encoding of a trace's records, which doc/formats.md describes. The preloaded profiler uses it
 * too. */
#ifndef ACCESS_RECORD_H
#define ACCESS_RECORD_H

#include "access/access.h"
#include "base/leb128.h"

#define TRACE_MAGIC "H5GTRACE"
#define TRACE_FORMAT 2 /* the one that is written; all before it are read too */

#define MAX_TRACED_DATASETS MIB
#define MAX_LISTED_NUMBERS (4 * MIB) /* coordinates in one selection */
#define MAX_RECORD_BYTES (64 * MIB)
#define MILLION 1000000 /* fractions are stored in millionths */

/* The first field of a read or write: the selection's kind, whether memory has gaps, and above
 * those the bytes of an element in memory. */
#define RECORD_SCATTERED_SHIFT 2
#define RECORD_ELEMENT_BYTES_SHIFT 3

/* The first five are enum operation. */
enum record_type {
    RECORD_DATASET = OP_RESIZE + 1,
    RECORD_HOLES,
    RECORD_END,

    /* From format 2 on. */
    RECORD_EXIT,    /* a process has done with the dataset */
    RECORD_INHERIT, /* a process starts with its parent's cache */

    RECORD_CALL, /* only between a profiled process and h5prof */
};

enum dataset_flag {
    DATASET_FILTERED = 1,
    DATASET_RAW_EDGES = 2,
    DATASET_FILLS = 4,
    DATASET_FRESH = 8,     /* it had no chunk when the accesses began */
    DATASET_VARIABLE = 16, /* its type has parts of variable length */
    DATASET_PARTIAL = 32,  /* some accesses are missing, or stand as their bounding boxes */
    DATASET_NETCDF = 64,
    DATASET_REOPENED = 128, /* its closes are more than the ends of processes */
    DATASET_PYTABLES = 256,
    DATASET_PANDAS = 512,
    DATASET_DIRECT_CHUNKS = 1024,
    DATASET_UPDATES_INDEX = 2048,
    DATASET_HAS_INDEX = 4096,
    DATASET_REOPENS_FILE = 8192,
};

/* The most that record_put_access can take. */
size_t record_access_bytes(const struct access *access);

/* Writes the type, dataset and fields of a read's or a write's record. Returns the end. */
uint8_t *record_put_access(uint8_t *at, uint64_t dataset, const struct access *access);

/* Carries the check value on over more bytes. It starts as 1. */
uint16_t record_check(uint16_t check, const uint8_t *body, size_t bytes);

#endif

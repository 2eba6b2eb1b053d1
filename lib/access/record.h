/* The encoding of a trace's records, which doc/formats.md describes. The preloaded profiler uses it
 * too. */
#ifndef ACCESS_RECORD_H
#define ACCESS_RECORD_H

#include "access/access.h"

#define TRACE_MAGIC "H5GTRACE"
#define TRACE_FORMAT 1

#define MAX_TRACED_DATASETS MIB
#define MAX_LISTED_NUMBERS (4 * MIB) /* coordinates in one selection */
#define MAX_RECORD_BYTES (64 * MIB)
#define MILLION 1000000 /* fractions are stored in millionths */

/* A number is unsigned LEB128: seven bits to a byte, lowest first, and a top bit that says that
 * more follow. */
#define NUMBER_DIGIT_BITS 7
#define NUMBER_DIGIT_MASK 0x7f
#define NUMBER_CONTINUES 0x80
#define MAX_NUMBER_BYTES 10

/* The first field of a read or write: the selection's kind, whether memory has gaps, and above
 * those the bytes of an element in memory. */
#define RECORD_SCATTERED_SHIFT 2
#define RECORD_ELEMENT_BYTES_SHIFT 3

/* The first five are enum operation. */
enum record_type { RECORD_DATASET = OP_RESIZE + 1, RECORD_HOLES, RECORD_END, RECORD_CALL };

enum dataset_flag {
    DATASET_FILTERED = 1,
    DATASET_RAW_EDGES = 2,
    DATASET_FILLS = 4,
    DATASET_FRESH = 8,     /* it had no chunk when the accesses began */
    DATASET_VARIABLE = 16, /* its type has parts of variable length */
    DATASET_PARTIAL = 32,  /* some accesses are missing, or stand as their bounding boxes */
    DATASET_NETCDF = 64,
    DATASET_REOPENED = 128, /* its closes are more than the ends of processes */
};

/* Writes at most MAX_NUMBER_BYTES. Returns the end. */
static inline uint8_t *put_number(uint8_t *at, uint64_t number)
{
    for (; number >= NUMBER_CONTINUES; number >>= NUMBER_DIGIT_BITS)
        *at++ = (uint8_t)(number | NUMBER_CONTINUES);
    *at++ = (uint8_t)number;
    return at;
}

/* The bytes that are still to be read. */
struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool bad;
};

/* Reading past the end, or a number past `most`, gives 0 and sets `bad`. */
static inline uint64_t take_number(struct cursor *cursor, uint64_t most)
{
    uint64_t number = 0;

    for (unsigned shift = 0; cursor->at < cursor->end && shift < 64; shift += NUMBER_DIGIT_BITS) {
        uint8_t byte = *cursor->at++;

        number |= (uint64_t)(byte & NUMBER_DIGIT_MASK) << shift;
        if (byte >= NUMBER_CONTINUES)
            continue;
        if (number > most)
            break;
        return number;
    }

    cursor->bad = true;
    return 0;
}

/* The most that record_put_access can take. */
size_t record_access_bytes(const struct access *access);

/* Writes a record's type, dataset and fields. Returns the end. */
uint8_t *record_put_access(uint8_t *at, uint64_t dataset, const struct access *access);

/* Carries the check value on over more bytes. It starts as 1. */
uint16_t record_check(uint16_t check, const uint8_t *body, size_t bytes);

#endif

/* The data that iopipe writes. Each 4 KiB block of a request starts with its offset in the file and
 * the seed of its other bytes, so that it can be checked wherever it came from. */
#ifndef IOPIPE_STAMP_H
#define IOPIPE_STAMP_H

#include "workload.h"

/* Fills a request's buffer with seeded data: random, or half random if the dataset is filtered. */
void stamp_fill(const struct workload *workload, char *buffer, size_t bytes, uint64_t which);
/* Marks a filled buffer as bound for `offset` in the given generation of the file: one store a
 * block. */
void stamp_apply(char *buffer, size_t bytes, uint64_t offset, uint64_t generation);
/* Fails, naming the first bad offset, unless the buffer is what was stamped for `offset`. */
int stamp_check(const struct workload *workload, const char *buffer, size_t bytes, uint64_t offset,
                uint64_t generation);

#endif

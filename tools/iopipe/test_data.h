/* The data that iopipe writes. Each 4 KiB block of a request starts with its offset in the file and
 * the seed of its other bytes, so that it can be checked wherever it came from. */
#ifndef IOPIPE_TEST_DATA_H
#define IOPIPE_TEST_DATA_H

#include "workload.h"

/* Fills a buffer with seeded data: random, or half random if the dataset is filtered. Buffers of
 * different numbers get different data. */
void test_data_fill(const struct workload *workload, char *buffer, size_t bytes,
                    uint64_t buffer_number);

/* Marks a filled buffer as bound for `offset` in this generation of the file: one store a block. */
void test_data_mark(char *buffer, size_t bytes, uint64_t offset, uint64_t generation);

/* Fails, naming the first bad offset, unless the buffer is what was marked for `offset`. */
int test_data_verify(const struct workload *workload, const char *buffer, size_t bytes,
                     uint64_t offset, uint64_t generation);

#endif

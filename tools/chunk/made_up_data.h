/* Values for a dataset that has no file: a slow ramp with noise, which compresses about as
 * measurements do. */
#ifndef CHUNK_MADE_UP_DATA_H
#define CHUNK_MADE_UP_DATA_H

#include "dataset/dataset.h"

/* Fills a buffer with so many elements of the dataset's type. Fewer are the first of more. */
int made_up_values(const struct dataset *dataset, uint64_t seed, uint64_t elements, void *buffer);

/* The size, after the dataset's filters, of one chunk that has such values in the part `inside` the
 * dataset's edges. No file is touched. */
int made_up_chunk_bytes(const struct dataset *dataset, uint64_t seed, const struct shape *chunk,
                        const struct shape *inside, uint64_t *bytes);

#endif

/* A dataset's description as one run of bytes, to hand to another process of the same build. */
#ifndef DATASET_PACKED_H
#define DATASET_PACKED_H

#include "dataset/dataset.h"

/* Writes it to `bytes`, unless that is NULL, and returns how many it takes. */
size_t dataset_pack(const struct dataset *dataset, void *bytes);

/* Reads it back, with its texts, filters and fill value in the arena. Fails if the bytes run out.
 */
int dataset_unpack(const void *bytes, size_t size, struct arena *arena, struct dataset *dataset);

#endif

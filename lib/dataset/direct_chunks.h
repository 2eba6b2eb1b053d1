/* A dataset's chunks as they are stored. A place is in chunks. */
#ifndef DATASET_DIRECT_CHUNKS_H
#define DATASET_DIRECT_CHUNKS_H

#include "base/buffer.h"
#include "dataset/dataset.h"
#include "hdf5/objects.h"

/* Whether h5_read_chunk gets just as many bytes as it makes room for. `chunks` is how many are
 * stored. If not, only h5_each_chunk tells their sizes. */
bool h5_knows_chunk_sizes(hid_t id, const struct dataset *dataset, uint64_t chunks);

/* Adds a stored chunk's bytes to the buffer. `skipped` gets a bit for each filter that it did not
 * go through. */
int h5_read_chunk(hid_t id, const struct layout *layout, const uint64_t *at, struct buffer *into,
                  uint32_t *skipped);

int h5_write_chunk(hid_t id, const struct dataset *dataset, const uint64_t *at, struct span stored,
                   uint32_t skipped);

/* Whether HDF5 gives the right places when it lists or numbers the chunks. The dataset must have
 * been inspected with INSPECT_INDEX. */
bool h5_lists_chunks_rightly(const struct dataset *dataset);

/* The stored size of a chunk, 0 if it has none. This flushes it from the dataset's cache. */
int h5_stored_bytes(hid_t dataset, const struct layout *layout, const uint64_t *at,
                    uint64_t *bytes);

#endif

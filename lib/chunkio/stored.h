/* A dataset's chunks as they are stored, through HDF5. A place is in chunks. */
#ifndef CHUNKIO_STORED_H
#define CHUNKIO_STORED_H

#include "base/buffer.h"
#include "dataset/dataset.h"
#include "hdf5/calls.h"

/* No filter makes more of a chunk than this. A larger size is damage. */
static inline uint64_t most_stored_bytes(const struct layout *layout)
{
    return 2 * layout_chunk_bytes(layout) + MIB;
}

/* Sets a chunk's stored size, and flushes it from the dataset's cache. Gives 1; 0 if the index has
 * no such chunk; or -1. The size is 0 then, and also where there is no index yet. */
int stored_look_up(const struct hdf5_calls *calls, hid_t id, const struct layout *layout,
                   const uint64_t *at, uint64_t *bytes);

/* H5Dread_chunk. `skipped` gets a bit for each filter that the chunk did not go through. Only from
 * 2.0 on does HDF5 heed the room in `size`, and set the chunk's own. */
int stored_read(const struct hdf5_calls *calls, hid_t id, const struct layout *layout,
                const uint64_t *at, void *into, size_t *size, uint32_t *skipped);

/* Both: adds a chunk that must be there to the buffer. */
int stored_fetch(const struct hdf5_calls *calls, hid_t id, const struct layout *layout,
                 const uint64_t *at, struct buffer *into, uint32_t *skipped);

/* Whether that gets just as many bytes as it makes room for. `chunks` is how many are stored. If
 * not, only a list of the chunks tells their sizes. */
bool stored_sizes_are_known(const struct hdf5_calls *calls, hid_t id, const struct dataset *dataset,
                            uint64_t chunks);

int stored_put(const struct hdf5_calls *calls, hid_t id, const struct dataset *dataset,
               const uint64_t *at, struct span stored, uint32_t skipped);

/* Whether HDF5 gives the right places when it lists or numbers the chunks. The dataset must have
 * been inspected with INSPECT_INDEX. */
bool h5_lists_chunks_rightly(const struct dataset *dataset);

#endif

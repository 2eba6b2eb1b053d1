/* Runs accesses through the real HDF5, timing them and counting at the file driver. */
#ifndef CHUNK_MEASUREMENT_H
#define CHUNK_MEASUREMENT_H

#include "gauge/gauge.h"
#include "target.h"

struct measurement {
    struct traffic traffic;
    struct gauge_timer timer;     /* the accesses and the dataset's close */
    struct gauge_samples samples; /* each H5Dread and H5Dwrite */
};

/* The memory that one call takes, with so large a buffer, if it touches so many chunks. */
uint64_t transfer_memory_bytes(const struct layout *layout, uint64_t buffer_bytes, uint64_t chunks);

/* Collective. Measures a file from scratch_dataset_create, or with NULL the user's own, read-only.
 * HDF5's caches start cold. */
int measure_accesses(struct target *target, const char *scratch_path, const struct cache *cache,
                     struct source *source, struct measurement *measurement);

#endif

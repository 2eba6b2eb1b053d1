/* Runs accesses through the real library, counting at the file driver. */
#ifndef CHUNK_LIBRARY_H
#define CHUNK_LIBRARY_H

#include "target.h"

struct measurement {
    struct traffic traffic;

    struct gauge_timer timer;     /* the accesses and the dataset's close */
    struct gauge_samples samples; /* each H5Dread and H5Dwrite */
};

/* Measures the scratch file `staged`, or with NULL the user's own, read-only. The caches start
 * cold. */
int library_run(struct target *target, const char *staged, const struct cache *cache,
                struct source *source, struct measurement *measurement);

#endif

/* The dataset that chunk works on: the user's own, or one that options or a trace describe. */
#ifndef CHUNK_TARGET_H
#define CHUNK_TARGET_H

#include "advice/fix.h"
#include "base/map.h"
#include "hdf5/h5.h"
#include "model/model.h"

/* Start with a zeroed one that has scratch_dir and seed, and end with target_close. Its texts and
 * filters lie in the arena that was current when it was opened. */
struct target {
    const char *scratch_dir;
    uint64_t seed; /* of made-up values */

    struct dataset dataset;   /* what it is */
    struct dataset imitation; /* the nearest that made-up data can come to it */
    bool is_file;             /* its values are read from dataset.file, not made up */
    struct program program;
    struct default_cache default_cache; /* what it gets unless the options give another */
    bool is_being_written;              /* by a SWMR writer */

    struct stored_chunks stored; /* set by stored_chunks_find */
    struct map filtered_sizes;   /* of made-up chunks, by the axes on which they are partial */

    /* The user's, open between target_borrow and target_release. */
    hid_t file_id;
    hid_t dataset_id;
};

/* With a name that is NULL or wrong, the error lists the file's datasets. */
int target_from_file(struct target *target, const char *path, const char *name);

void target_from_made_up(struct target *target, const struct dataset *dataset);

/* These set its default cache: that of its framework or of this HDF5, or else the one given. */
int target_use_default_cache(struct target *target);
void target_use_cache(struct target *target, const struct cache *cache);

/* A sentence on why the chunk cache does not apply to it, or NULL if it does. */
const char *target_why_uncached(const struct target *target);

/* Opens the user's dataset, unless it is open. */
int target_borrow(struct target *target);

/* Release the user's file after reading data from it: handles to one dataset share a cache, which
 * would warm a measurement, and a hole that is cached passes for a stored chunk. */
int target_release(struct target *target);

/* Fills a buffer with values like the dataset's, for the elements of a selection. */
int target_values(struct target *target, const struct selection *selection, void *buffer);

void target_close(struct target *target);

#endif

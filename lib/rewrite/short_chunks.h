/* Whether a chunk holds all its elements. HDF5 does not ask: it gives whatever lies past the end of
 * one that is too short. */
#ifndef REWRITE_SHORT_CHUNKS_H
#define REWRITE_SHORT_CHUNKS_H

#include "dataset/plugin_guard.h"
#include "rewrite/store.h"

struct plain_sizes store_plain_sizes(const struct store *store, uint64_t number);

/* Fails unless each chunk of a dataset that has no filter holds its elements, and no more than a
 * chunk. */
int store_check_listed_sizes(const struct store *store);

/* The same for a stored chunk that szip has encoded, or that has skipped its plugin. */
int store_check_stated_size(const struct store *store, uint64_t number);

/* Calls `read`, which reads that box through HDF5, and fails if a chunk there decodes to a wrong
 * size. Only a box within one chunk may meet a short one. */
int store_read_checked(const struct store *store, const struct box *box, int (*read)(void *context),
                       void *context);

#endif

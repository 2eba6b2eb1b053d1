/* Opening a store on a dataset of the linked HDF5, with the route that suits it. */
#ifndef REWRITE_STORE_H
#define REWRITE_STORE_H

#include "chunkio/store.h"
#include "dataset/plugin_guard.h"
#include "hdf5/h5.h"

/* The grid that a store of this dataset has. It must have an axis and an element. */
int store_grid(const struct dataset *dataset, struct grid *grid);

/* For a dataset that was inspected with INSPECT_ALL; it and its id must outlive the store. The set
 * of chunks starts empty. store_close is due even after a failure. */
int store_open(struct store *store, const struct dataset *dataset, hid_t id);

/* Sets the chunks to those that are in the file. */
int store_find_chunks(struct store *store);

/* For a sample, once it has its chunks. Where HDF5 can read a small part of the data as cheaply as
 * it is long, the store's chunks become parts of that shape. */
void store_read_in_parts(struct store *store, const struct shape *part);

/* For a sample of a type that holds addresses, in place of that: its elements become opaque bytes,
 * just as the file has them. Contiguous data is read in parts of that shape, which must be runs. */
int store_read_opaquely(struct store *store, const struct shape *run);

/* Has them fetched by their addresses, if that is sure to give the same and takes only a small part
 * of so much memory. The file is open read-only with the counting driver, and the dataset has its
 * name. */
int store_find_addresses(struct store *store, uint64_t memory_bytes);

static inline uint64_t store_address_bytes(const struct store *store)
{
    return store->addresses ? store->chunks.count * sizeof *store->addresses : 0;
}

/* A dataspace of the dataset with the box selected, or a negative id. */
hid_t store_select(hid_t id, const struct box *box);

void store_close(struct store *store);

/* Whether a chunk holds all its elements. HDF5 does not ask: it gives whatever lies past the end of
 * one that is too short. */

/* Fails unless each chunk of a dataset that has no filter holds its elements, and no more than a
 * chunk. */
int store_check_listed_sizes(const struct store *store);

/* The same for a stored chunk that szip has encoded, or that has skipped its plugin. */
int store_check_stated_size(const struct store *store, uint64_t number);

/* Calls `read`, which reads that box through HDF5, and fails if a chunk there decodes to a wrong
 * size. Only a box within one chunk may meet a short one. */
int store_read_checked(const struct store *store, const struct box *box, int (*read)(void *context),
                       void *context);

/* Chunks of integers that scale-offset cannot shorten. HDF5 writes them at their full width, which
 * some of its releases (1.14.6 is one) then refuse to read. So they are stored without that filter.
 */

/* Whether the store has that filter, and the chunk may be such a one. */
bool scale_offset_gains_nothing(const struct store *store, uint64_t number, struct span plain);

/* Stores it under those of the other filters that our coder has. */
int scale_offset_put_without(const struct store *store, uint64_t number, struct span plain);

#endif

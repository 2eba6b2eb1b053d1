/* Chunks of integers that scale-offset cannot shorten. HDF5 writes them at their full width, which
 * some of its releases (1.14.6 is one) then refuse to read. So they are stored without that filter.
 */
#ifndef REWRITE_SCALE_OFFSET_H
#define REWRITE_SCALE_OFFSET_H

#include "rewrite/store.h"

/* Whether the store has that filter, and the chunk may be such a one. */
bool scale_offset_gains_nothing(const struct store *store, uint64_t number, struct span plain);

/* Stores it under those of the other filters that our coder has. */
int scale_offset_put_without(const struct store *store, uint64_t number, struct span plain);

#endif

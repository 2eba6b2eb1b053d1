/* The sizes of a version 1 B-tree of chunks, from HDF5's file format. */
#ifndef OVERHEAD_BTREE1_H
#define OVERHEAD_BTREE1_H

#include <stdint.h>

#define BTREE1_NODE_ENTRIES 64 /* by default */

/* Of a child's address and its key, for a dataset of that rank. */
uint64_t btree1_entry_bytes(unsigned rank);

/* The share of the entries that are in use, in a tree of that size. */
double btree1_node_fill(unsigned rank, uint64_t chunks, uint64_t index_bytes);

#endif

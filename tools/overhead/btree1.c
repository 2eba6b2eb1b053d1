#include "btree1.h"

#define NODE_HEADER_BYTES 24
#define ADDRESS_BYTES 8
#define KEY_PREFIX_BYTES 8 /* the chunk's size and its filter mask */
#define COORDINATE_BYTES 8 /* a key has one for each axis, and one more */

static uint64_t key_bytes(unsigned rank)
{
    return KEY_PREFIX_BYTES + COORDINATE_BYTES * ((uint64_t)rank + 1);
}

uint64_t btree1_entry_bytes(unsigned rank)
{
    return ADDRESS_BYTES + key_bytes(rank);
}

double btree1_node_fill(unsigned rank, uint64_t chunks, uint64_t index_bytes)
{
    /* There is a key on each side of every child. */
    uint64_t node_bytes =
        NODE_HEADER_BYTES + BTREE1_NODE_ENTRIES * btree1_entry_bytes(rank) + key_bytes(rank);
    double nodes = (double)index_bytes / (double)node_bytes;

    /* Each chunk takes an entry, and so does each node but the root. */
    return ((double)chunks + nodes - 1) / (nodes * BTREE1_NODE_ENTRIES);
}

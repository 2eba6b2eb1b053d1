/* What an access moves when it goes round the cache, straight to an unfiltered chunk in the file.
 *
 * A "piece" is a run of selected elements that is contiguous in both the file and memory. */
#ifndef MODEL_BYPASS_H
#define MODEL_BYPASS_H

#include "access/visit.h"

#define MAX_REACH 6

/* The pieces of the access in this chunk. */
uint64_t bypass_pieces(const struct access *access, const struct layout *layout,
                       const struct visit *visit);

/* How far apart the pieces lie in their chunk, in doublings from 0 (16 bytes or less) to MAX_REACH
 * (1 KiB or more): the further, the less the CPU's cache helps. `inside` is the selected extent
 * along each axis. */
uint64_t piece_reach(const struct layout *layout, const uint64_t *inside);

/* Adds one visit to the traffic. With a `sieve_bytes` of 0, just the selection moves. */
void bypass_count(const struct access *access, const struct layout *layout,
                  const struct visit *visit, uint64_t sieve_bytes, struct traffic *traffic);

#endif

/* What an access moves when it goes round the cache, straight to an unfiltered chunk in the file.
 */
#ifndef MODEL_BYPASS_H
#define MODEL_BYPASS_H

#include "access/visit.h"

/* The pieces of the access in this chunk that are contiguous in both the file and memory. */
uint64_t bypass_pieces(const struct access *access, const struct layout *layout,
                       const struct visit *visit);
/* How far apart the pieces lie in their chunk, from 0 (16 bytes or less) to MAX_REACH (1 KiB or
 * more): the further, the less the CPU's cache helps. `inside` is the selected extent along each
 * axis. */
#define MAX_REACH 6
uint64_t piece_reach(const struct layout *layout, const uint64_t *inside);
void bypass_count(const struct access *access, const struct layout *layout,
                  const struct visit *visit, uint64_t sieve_bytes, struct traffic *traffic);

#endif

/* What an access moves when it goes round the cache, straight to an unfiltered chunk in the file. */
#ifndef CACHE_BYPASS_H
#define CACHE_BYPASS_H

#include "access/visit.h"

/* The pieces of the access in this chunk that are contiguous in both the file and memory. */
uint64_t bypass_pieces(const struct access *access, const struct layout *layout, const struct visit *visit);
void bypass_count(const struct access *access, const struct layout *layout, const struct visit *visit,
                  uint64_t sieve_bytes, struct traffic *traffic);

#endif

/* Telling metadata from raw data. The kernel sees both alike, but the file format marks nearly
 * every block of metadata. */
#ifndef H5PROF_PRELOAD_METADATA_H
#define H5PROF_PRELOAD_METADATA_H

#include "base/numbers.h"

/* Whether a block that HDF5 moves is metadata, as told by its content. */
bool is_metadata(const uint8_t *block, size_t bytes);

#endif

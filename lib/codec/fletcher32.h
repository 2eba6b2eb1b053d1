/* HDF5's checksum filter, which puts four bytes after the data. */
#ifndef CODEC_FLETCHER32_H
#define CODEC_FLETCHER32_H

#include "base/buffer.h"

#include <stdbool.h>

#define FLETCHER32_BYTES 4

void fletcher32_put(uint8_t checksum[static FLETCHER32_BYTES], struct span data);

/* Whether the data and the checksum that follows it agree. */
bool fletcher32_holds(struct span stored);

#endif

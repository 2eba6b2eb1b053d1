/* Which of the target's chunks are stored, and at what size, for the model. */
#ifndef CHUNK_STORED_CHUNKS_H
#define CHUNK_STORED_CHUNKS_H

#include "target.h"

/* Sets target->stored, which points to the target: that must not move afterwards. With `fresh`, the
 * program creates the dataset, and so starts with no chunk. */
int stored_chunks_find(struct target *target, bool fresh);

#endif

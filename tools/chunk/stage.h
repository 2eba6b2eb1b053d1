/* Scratch copies of the target, for writes and for trying another chunk shape. */
#ifndef CHUNK_STAGE_H
#define CHUNK_STAGE_H

#include "target.h"

#define STAGED_NAME "data"

/* A scratch file whose dataset has the target's type, filters and data, in chunks of the given
 * shape. A large one gets only the chunks that `source` touches, and `*partial` is set. Returns its
 * path or NULL. */
const char *stage(struct target *target, const struct shape *chunk, struct source *source,
                  bool *partial);

#endif

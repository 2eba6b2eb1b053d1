/* A recording as a problem for the model. */
#ifndef CACHE_REPLAY_H
#define CACHE_REPLAY_H

#include "access/trace.h"
#include "cache/advice.h"
#include "cache/snippets.h"

struct stored replay_stored(struct recording *recording);
struct subject replay_subject(const struct recording *recording);
int replay_part(struct recording *recording, uint64_t seed, struct part *part);

#endif

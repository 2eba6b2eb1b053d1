/* A recording as a problem for the model. */
#ifndef ADVICE_REPLAY_H
#define ADVICE_REPLAY_H

#include "access/trace.h"
#include "advice/advice.h"
#include "advice/snippets.h"

struct stored_chunks replay_stored(struct recording *recording);
struct subject replay_subject(const struct recording *recording);
int replay_part(struct recording *recording, uint64_t seed, struct stream *part);

#endif

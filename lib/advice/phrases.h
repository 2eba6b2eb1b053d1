/* How findings word what the model predicts. The text is in the current arena. */
#ifndef ADVICE_PHRASES_H
#define ADVICE_PHRASES_H

#include "advice/findings.h"

static inline struct label label_ns(uint64_t ns)
{
    return label_seconds((double)ns / NS_PER_S);
}

/* Such as "64 calls and 47.5 MiB". */
const char *prediction_phrase(const struct prediction *prediction);

/* These fill in a finding whose cure is the diagnosis's best cache, or its best chunks and cache.
 * The message is `cause`, then the figures before and after. */
void cure_with_cache(struct finding *finding, const struct evidence *evidence, const char *cause);
void cure_with_chunks(struct finding *finding, const struct evidence *evidence, const char *cause);

#endif

/* The trials of a study's codecs, within its time. */
#ifndef CHUNK_CODEC_TRIALS_H
#define CHUNK_CODEC_TRIALS_H

#include "codecs.h"
#include "rewrite/sample.h"

/* Gives each row its figures or a reason to skip it, and chooses among them. The present row keeps
 * its size. The study began at that gauge_tic. */
int try_codecs(struct codec_study *study, const struct sample *sample, uint64_t begun_ns);

#endif

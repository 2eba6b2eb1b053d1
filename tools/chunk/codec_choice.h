/* Which of the filters that were tried to recommend. */
#ifndef CHUNK_CODEC_CHOICE_H
#define CHUNK_CODEC_CHOICE_H

#include "codecs.h"

/* Filters are judged by the time to read the data from storage of this speed, plus this share of
 * the time to write it there. */
#define JUDGED_BYTES_PER_S 200e6
#define JUDGED_WRITES_PER_READ 0.2

/* By that measure, beside the present filters. */
double codec_speedup(const struct codec_study *study, const struct codec_row *row);

/* Sets the study's `recommended` and `with_plugin`. */
void choose_codecs(struct codec_study *study);

#endif

/* The disk, the codec, the metadata and the code: what each took of a run, and which limits it. */
#ifndef REPORTER_LIMITS_OF_RUN_H
#define REPORTER_LIMITS_OF_RUN_H

#include "program_results.h"

/* Such as "The codec is the limit"; NULL if the profile does not say. */
const char *limit_headline(const struct program_results *program);

/* A card for each of the four. The profile must have the parts of its time. */
void limit_cards_write(const struct program_results *program, FILE *out);

#endif

/* Reads a finished copy back, and compares it with the original. */
#ifndef H5REWRITE_CHECK_COPY_H
#define H5REWRITE_CHECK_COPY_H

#include "outcome.h"
#include "survey.h"

/* `fd` is the copy's file. Fails at the first difference, and names it. */
int check_copy(struct survey *survey, int fd, uint64_t seed, struct outcome *outcome);

#endif

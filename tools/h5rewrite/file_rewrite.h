/* One surveyed file, from its empty copy to the published one. */
#ifndef H5REWRITE_FILE_REWRITE_H
#define H5REWRITE_FILE_REWRITE_H

#include "outcome.h"
#include "survey.h"

/* After a failure, the output is as it was. */
int rewrite_file(struct survey *survey, uint64_t seed, struct outcome *outcome);

#endif

/* --dry-run: what a surveyed file's rewrite would come to. */
#ifndef H5REWRITE_DRY_RUN_H
#define H5REWRITE_DRY_RUN_H

#include "outcome.h"
#include "survey.h"

/* Its times are predictions. */
int dry_run(const struct survey *survey, struct outcome *outcome);

#endif

/* Writes a surveyed file's copy. */
#ifndef H5REWRITE_WRITE_COPY_H
#define H5REWRITE_WRITE_COPY_H

#include "app/staged_file.h"
#include "outcome.h"
#include "structure.h"

/* `copy` has only its survey. The file is closed afterwards, and structure_free is due. */
int write_copy(struct copy *copy, const struct staged_file *output, struct outcome *outcome);

#endif

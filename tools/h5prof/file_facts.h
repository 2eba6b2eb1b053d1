/* What the program's files tell afterwards, and could not be asked without disturbing it. */
#ifndef H5PROF_FILE_FACTS_H
#define H5PROF_FILE_FACTS_H

#include "profile.h"

/* Gives the profile's datasets their framework, and names to those that have none. A file that is
 * gone, or locked, tells nothing. */
int file_facts_add(struct profile *profile);

#endif

/* Finding the data that changed under its readers. No fix may keep a copy of that, or keep it open:
 * the program would go on with old values, or lock the writer out. */
#ifndef H5PROF_SHARING_H
#define H5PROF_SHARING_H

#include "profile.h"

/* Sets `changed_by_others` for such files and datasets, whether or not the writer was profiled. */
int sharing_mark(struct profile *profile);

#endif

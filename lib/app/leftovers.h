/* The scratch files of runs that were killed. A scratch file's name tells the machine and the
 * process that made it, so a later run can see that it has no owner any more. */
#ifndef APP_LEFTOVERS_H
#define APP_LEFTOVERS_H

#include "base/label.h"

/* What follows the folder in the path of each of this process's scratch files. */
struct label leftovers_own_prefix(void);

/* Removes those of this user and machine, as far as it can. It looks once in each folder. */
void leftovers_remove(const char *folder);

#endif

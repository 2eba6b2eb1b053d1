/* The findings about what the program does with files as a whole. Files that are alike count as
 * one. */
#ifndef H5PROF_FILE_FINDINGS_H
#define H5PROF_FILE_FINDINGS_H

#include "judge.h"

/* After those about datasets, which may explain a file's flushes. */
int file_findings_add(struct judge *judge);

#endif

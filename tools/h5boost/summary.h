/* What h5boost says of a command's counts. */
#ifndef H5BOOST_SUMMARY_H
#define H5BOOST_SUMMARY_H

#include "h5boost/shared.h"

#include <stdio.h>

/* For -v: what was done, what was not and why. */
void summary_print(const struct boost_counts *counts, bool was_verified, bool is_reads_only,
                   FILE *out);

/* For --verify, where it found no difference. */
void summary_print_verified(const struct boost_counts *counts, FILE *out);

#endif

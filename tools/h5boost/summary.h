/* The words that h5boost ends with. */
#ifndef H5BOOST_SUMMARY_H
#define H5BOOST_SUMMARY_H

#include "h5boost/shared.h"

#include <stdbool.h>
#include <stdio.h>

/* For -v: what was served, what was passed on and why. */
void summary_print(const struct boost_counts *counts, bool was_verified, FILE *out);

/* For --verify, where it found no difference. */
void summary_print_verified(const struct boost_counts *counts, FILE *out);

#endif

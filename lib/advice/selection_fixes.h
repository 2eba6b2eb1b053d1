/* What to paste in place of a selection that HDF5 maps piece by piece. A line of Python is written
 * for the form that was seen, and its comment names the expression that it is equal to. */
#ifndef ADVICE_SELECTION_FIXES_H
#define ADVICE_SELECTION_FIXES_H

#include "advice/evidence.h"

/* The text is in the current arena. */
const char *fix_selection(const struct evidence *evidence);

#endif

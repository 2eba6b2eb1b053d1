/* What the questions share. */
#ifndef H5BOOST_PRELOAD_CHOICE_INTERNAL_H
#define H5BOOST_PRELOAD_CHOICE_INTERNAL_H

#include "h5boost/preload/choice/choice.h"

/* Whether reads of an open dataset can be served. A dataset that it gives is new, and has one
 * user. No id of ours stays open. */
struct eligibility eligibility_examine(const struct read *read);

/* A read of more than this is always worth examining. */
#define MOST_UNEXAMINED_ELEMENTS 65536

/* Whether a new id should go unexamined if it is small. Examining costs as much as an open. */
bool bypass_skips_new(const struct read *read);

/* When ids start anew. */
void bypass_forget(void);

/* Whether a read may go to HDF5 with no question asked, and still get values that are new enough:
 * as its dataset has not been served, or else by the second, which costs more. */
bool datasets_is_unserved(const struct read *read);
bool datasets_let_pass(const struct read *read);

#endif

/* h5boost, as a fix. One command serves all of a program's datasets, so it is offered once. */
#ifndef H5PROF_BOOST_OFFER_H
#define H5PROF_BOOST_OFFER_H

#include "judge.h"

/* What it points to is in the current arena. */
struct boost_offer {
    struct boost_gain gain;
    bool *is_helped;  /* for each of the profile's datasets */
    bool joins_a_fix; /* of a finding that it is another cure for */
};

/* After all other findings, while the trace is open. It adds one if none of them can take it. */
int boost_offer_make(struct judge *judge, struct boost_offer *offer);

/* Once they are ranked. */
int boost_offer_add_to_fix(struct judge *judge, const struct boost_offer *offer);

#endif

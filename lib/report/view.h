/* How much of a report its table form shows. */
#ifndef REPORT_VIEW_H
#define REPORT_VIEW_H

#include "report/keys.h"

struct view {
    const enum key *fields; /* the user's choice of columns, or NULL */
    bool is_full;           /* nothing that is alike is folded, and nothing minor is hidden */
};

#endif

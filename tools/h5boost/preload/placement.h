/* Which elements a read wants, and where in the program's buffer they go. */
#ifndef H5BOOST_PRELOAD_PLACEMENT_H
#define H5BOOST_PRELOAD_PLACEMENT_H

#include "../tally.h"
#include "codec/box.h"
#include "dataset/layout.h"
#include "read.h"

struct placement {
    struct box box; /* in the dataset */
    uint64_t bytes;
    uint8_t *first;         /* where the box's first element goes */
    struct strides strides; /* in the buffer, along the box's axes */
};

/* REASON_NONE if the read is of one box, into one box. */
enum reason placement_find(const struct read *read, const struct layout *layout,
                           struct placement *placement);

/* Where the first element of a part of the box goes. */
uint8_t *placement_of(const struct placement *placement, const struct box *part);

#endif

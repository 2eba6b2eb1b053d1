/* Reading a selection back from a dataspace. */
#ifndef PRELOAD_SELECTION_H
#define PRELOAD_SELECTION_H

#include "datasets.h"

/* Fills in a selection of `elements`, above zero, and returns its list, if any, for the caller to
 * free. One with too long a list becomes its bounding box, with more elements. */
uint64_t *selection_read(const struct dataset *dataset, hid_t space, uint64_t elements,
                         bool writing, struct selection *selection);
/* Whether a memory space selects less than a solid stretch of its buffer. */
bool selection_has_gaps(const struct library *library, hid_t memory, uint64_t elements);
struct label selection_label(const struct selection *selection);

#endif

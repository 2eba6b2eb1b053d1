/* Telling when HDF5 has mapped a selection element by element, and need not have. */
#ifndef H5PROF_PRELOAD_COSTLY_SELECTION_H
#define H5PROF_PRELOAD_COSTLY_SELECTION_H

#include "access/access.h"
#include "call.h"

/* No quicker call is worth a look, and a slow one has this much time unexplained. */
#define LEAST_SLOW_CALL_NS 1000000

/* Whether a transfer of so many elements took longer than its I/O, filters and copying explain. */
bool transfer_is_slow(const struct call *call, const struct open_dataset *dataset,
                      uint64_t elements);

/* Of the smallest box around a selection. */
uint64_t box_bytes(const struct open_dataset *dataset, const struct selection *selection);

/* Whether there is a plainer way to ask for the same: a few boxes, or a buffer of the selection's
 * shape. It may ask HDF5. */
bool selection_has_plainer_form(const struct call *call, const struct open_dataset *dataset,
                                const struct selection *selection, hid_t memory_space,
                                hid_t file_space);

#endif

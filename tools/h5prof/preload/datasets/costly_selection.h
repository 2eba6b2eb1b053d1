/* Telling when HDF5 has mapped a selection element by element, and need not have. */
#ifndef H5PROF_PRELOAD_COSTLY_SELECTION_H
#define H5PROF_PRELOAD_COSTLY_SELECTION_H

#include "access/access.h"
#include "h5prof/preload/datasets/internal.h"

/* Looking into a quicker call would add over a hundredth to its time. */
#define LEAST_EXAMINED_CALL_NS 100000

/* Whether HDF5 mapped a transfer of so many elements piece by piece. It may ask HDF5. */
bool transfer_is_slow(const struct call *call, const struct open_dataset *dataset,
                      uint64_t elements, hid_t memory_space, hid_t file_space);

/* Of the smallest box around a selection. */
uint64_t box_bytes(const struct open_dataset *dataset, const struct selection *selection);

/* Whether there is a plainer way to ask for the same: a few boxes, or a buffer of the selection's
 * shape. It may ask HDF5. */
bool selection_has_plainer_form(const struct call *call, const struct open_dataset *dataset,
                                const struct selection *selection,
                                const struct selection_form *form, uint64_t elements,
                                hid_t memory_space, hid_t file_space);

#endif

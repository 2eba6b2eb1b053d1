/* What a dataspace selects, as HDF5 tells it. Each question takes about as long as a small read
 * from its cache, so a caller asks only those that it needs. None records a failure. */
#ifndef CHUNKIO_SELECTION_READ_H
#define CHUNKIO_SELECTION_READ_H

#include "chunkio/selection.h"
#include "hdf5/calls.h"

/* Makes the selection the box around it. False unless the space has that rank and selects anything.
 * Only this answer of HDF5's has H5Soffset_simple's offset in it. */
bool selection_read_bounds(const struct hdf5_calls *calls, hid_t space, unsigned rank,
                           struct selection *selection);

/* The next two turn that box into the selection itself, or leave it if they cannot. `is_offset`
 * says whether it has been moved so. */

/* Of a regular hyperslab. */
bool selection_read_regular(const struct hdf5_calls *calls, hid_t space,
                            struct selection *selection, bool *is_offset);

/* Of points or blocks, which are so many elements and at most so many coordinates. Gives the list
 * for the caller to free, or NULL. */
uint64_t *selection_read_list(const struct hdf5_calls *calls, hid_t space, enum selection_kind kind,
                              uint64_t elements, uint64_t most_numbers, struct selection *selection,
                              bool *is_offset);

/* The coordinates of the first so many items, with no offset, for the caller to free; or NULL. */
uint64_t *selection_read_items(const struct hdf5_calls *calls, hid_t space,
                               enum selection_kind kind, uint64_t items, unsigned rank);

#endif

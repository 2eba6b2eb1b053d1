/* Selections as HDF5's dataspaces. */
#ifndef ACCESS_DATASPACE_H
#define ACCESS_DATASPACE_H

#include "access/access.h"
#include "hdf5/h5.h"

/* Makes `*space`, whose shape is remembered in `*shape`, a packed buffer for the selection. HDF5
 * has a fast path for one of the selection's own shape. The caller closes the last `*space`. */
int h5_fit_space(hid_t *space, struct shape *shape, const struct selection *selection);

/* Replaces what is selected in `space`. */
int h5_select(hid_t space, const struct selection *selection);

#endif

/* The objects whose names HDF5 does not know: anonymous ones, those opened by reference or by
 * address, and those reached from them. Asking for such a name searches the whole file each time,
 * so it is never done in the program. h5prof looks them all up afterwards.
 * These take the ledger's lock themselves. */
#ifndef H5PROF_PRELOAD_NAMELESS_H
#define H5PROF_PRELOAD_NAMELESS_H

#include "preload/library.h"

/* Whether HDF5 knows the name of what a call reaches by `name` from `place`. It may be NULL. */
bool path_is_known(const struct hdf5_library *library, hid_t place, const char *name);

/* Keeps track of the groups. */
void nameless_group_add(const struct hdf5_library *library, hid_t group);
void nameless_group_remove(const struct hdf5_library *library, hid_t group);

#endif

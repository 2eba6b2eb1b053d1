/* Finding the objects that have too many attributes or links for the old format. */
#ifndef SPACE_CROWDING_H
#define SPACE_CROWDING_H

#include "hdf5/versions.h"
#include "space/footprint.h"

/* Takes in one open object of that size. Names go into the arena. */
int crowding_add(struct crowding *crowding, const char *name, hid_t object,
                 const struct object_size *size, struct arena *arena);

/* Takes in a file's objects, the shallowest first, for so long at most. */
int crowding_find(struct crowding *crowding, hid_t file, uint64_t most_ns, struct arena *arena);

#endif

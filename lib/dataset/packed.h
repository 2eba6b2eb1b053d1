/* A dataset's description in a few dozen bytes, to keep or to hand to another process. */
#ifndef DATASET_PACKED_H
#define DATASET_PACKED_H

#include "base/packing.h"
#include "dataset/dataset.h"

/* All but where it is: its file, path, name and framework are left out. */
void dataset_pack(struct packer *packer, const struct dataset *dataset);

/* Reads it back, with its filters and fill value in the arena. Fails if the bytes run out. */
int dataset_unpack(struct cursor *cursor, struct arena *arena, struct dataset *dataset);

#endif

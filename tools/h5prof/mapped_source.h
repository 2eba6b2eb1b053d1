/* The accesses to a virtual dataset, as one of its sources gets them. */
#ifndef H5PROF_MAPPED_SOURCE_H
#define H5PROF_MAPPED_SOURCE_H

#include "access/access.h"
#include "dataset/virtual.h"

struct mapped_source {
    struct source source;

    /* private */
    struct source *whole;
    struct axis here[MAX_RANK]; /* the source's part of the virtual dataset */
    unsigned here_of[MAX_RANK]; /* for each of the source's axes, its own there; or MAX_RANK */
    uint64_t start[MAX_RANK];   /* of that part in the source */
    struct shape lengths;
    struct access access;
};

/* Whether a box of the virtual dataset has elements from that source. */
bool mapping_meets(const struct virtual_mapping *mapping, const struct shape *virtual_shape,
                   const uint64_t *start, const struct shape *extent);

/* A selection counts as the box around it. Gives 1; 0 if the mapping reshapes the data, or no
 * access meets it; or -1. */
int mapped_source_open(struct mapped_source *mapped, struct source *whole,
                       const struct virtual_mapping *mapping, const struct shape *virtual_shape,
                       const struct shape *source_shape);

#endif

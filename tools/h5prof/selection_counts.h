/* The commonest shapes of a dataset's selections. */
#ifndef H5PROF_SELECTION_COUNTS_H
#define H5PROF_SELECTION_COUNTS_H

#include "base/packing.h"
#include "ledger.h"

struct selection_count {
    uint64_t calls;
    bool irregular; /* strided, or a list of blocks or points */
    struct shape shape;
};

/* The commonest first. A zeroed one is empty. */
struct selection_counts {
    struct selection_count items[SELECTION_SHAPES_KEPT];
    size_t count;
};

/* A shape that is new takes the place of the rarest, if it is commoner than that. */
void selection_counts_add(struct selection_counts *counts, const struct selection_count *added);

/* The share that one of them has of so many reads and writes. */
double selection_counts_share(const struct selection_counts *counts, size_t which,
                              uint64_t transfers);

void selection_counts_pack(struct packer *packer, const struct selection_counts *counts);
void selection_counts_unpack(struct cursor *cursor, struct selection_counts *counts);

#endif

/* A dataset's values as H5Dread gives them, box by box within a bound of memory. This is the way
 * for types that hold addresses in the file, and for data that has no chunks. */
#ifndef CONTENTS_VALUE_BOXES_H
#define CONTENTS_VALUE_BOXES_H

#include "chunkio/chunk_workers.h"
#include "dataset/value_plan.h"
#include "rewrite/store.h"

/* A chunk cache that will do for most datasets: a box may take only a part of a chunk. */
#define VALUE_READER_CACHE_BYTES (64 * MIB)

struct value_reader {
    const struct store *store;
    hid_t type; /* in memory */
    const struct value_plan *plan;
    hid_t transfer;
};

/* Its plan lies in the current arena. value_reader_close is due even after a failure. */
int value_reader_open(struct value_reader *reader, const struct store *store);
int value_reader_close(struct value_reader *reader);

/* The elements of a box. A box of rank 0 is a scalar's. A zeroed one is empty. */
struct read_box {
    void *elements;
    size_t count;
    bool is_too_large; /* in its variable-length values, and so has no elements */

    /* private */
    struct arena values;
    uint64_t value_bytes;
};

/* box_free is due even after a failure. */
int box_read(const struct value_reader *reader, const struct box *box, struct read_box *read);
int box_free(const struct value_reader *reader, struct read_box *read);

/* Writes them to the same place in another dataset. */
int box_write(const struct value_reader *reader, const struct box *box, const struct read_box *read,
              const struct store *other);

typedef int (*box_visitor)(void *context, const struct box *box, const struct read_box *read);

/* Calls `each` for the box, or for its parts if it is large. */
int values_visit_box(const struct value_reader *reader, const struct box *box, box_visitor each,
                     void *context);

/* The same for all that is stored, in boxes that suit `target`, a store of the same shape.
 * `listener` may be NULL. */
int values_visit_stored(const struct value_reader *reader, const struct store *target,
                        box_visitor each, void *context, progress_listener listener);

#endif

/* Reads a user's dataset in its own type, in boxes of whole chunks that follow each other. */
#ifndef IOPIPE_BOX_READER_H
#define IOPIPE_BOX_READER_H

#include "codec/grid.h"
#include "hdf5/counting.h"
#include "user_dataset.h"

/* A zeroed one is closed. */
struct box_reader {
    const struct user_dataset *user;
    struct grid boxes;
    void *buffer;
    hid_t type, file_space, memory_space;
    struct shape memory_shape;

    hid_t file, dataset;
};

/* Boxes of about that many bytes of elements, and of one chunk at least. */
void boxes_of(const struct user_dataset *user, uint64_t box_bytes, struct grid *boxes);

/* Makes the buffer. box_reader_free is then due, even after a failure. */
int box_reader_init(struct box_reader *reader, const struct user_dataset *user, uint64_t box_bytes);

/* `cache` may be NULL for the default. box_reader_close is due even after a failure. */
int box_reader_open(struct box_reader *reader, struct io_counts *counts, const struct cache *cache);

int box_reader_read(struct box_reader *reader, uint64_t number);

int box_reader_close(struct box_reader *reader);

void box_reader_free(struct box_reader *reader);

#endif

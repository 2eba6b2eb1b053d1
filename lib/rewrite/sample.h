/* Some of a dataset's real values, cut into chunks of any shape and spread evenly over it.
 *
 * One new chunk may need much of the dataset decoded, as a time series does from maps. Pieces of
 * several chunks are then joined to stand for one. */
#ifndef REWRITE_SAMPLE_H
#define REWRITE_SAMPLE_H

#include "rewrite/batch.h"

struct sample_limits {
    uint64_t plain_bytes;   /* of the sample */
    uint64_t decoded_bytes; /* to get it */
    unsigned threads;

    bool keeps_chunks;  /* whole, if one fits, though the sample then comes from few places */
    size_t most_chunks; /* 0 for the usual number */
};

/* It points into itself, so it must not be copied. */
struct sample {
    const struct store *source;
    struct shape chunk;
    size_t chunk_bytes;
    size_t count; /* 0 if nothing is stored */

    /* What a quick codec makes of each, so that a few can speak for the rest. */
    struct chunk_weights {
        double plain, shuffled;
        double counts_as; /* below 1 if the sample has more than its share of such chunks */
    } * weights;

    bool is_whole;         /* it is all of the dataset, in just those chunks */
    double stored_scale;   /* from the bytes that the sample takes in a file to the dataset's */
    size_t decoded_chunks; /* of the source */
    double decoded_byte_s; /* the time that it took, for each byte that had to be decoded */

    /* private */
    struct grid pieces;
    uint64_t stored_pieces;
    struct batch batch;
};

/* Whether the dataset's values can be sampled: they lie in its own file, hold no addresses, and
 * this HDF5 or our coder can decode them. */
bool sample_is_possible(const struct dataset *dataset);

/* The store must have its chunks. sample_free is due even after a failure. */
int sample_take(struct sample *sample, const struct store *source, const struct shape *chunk,
                const struct sample_limits *limits);

static inline struct span sample_chunk(const struct sample *sample, size_t index)
{
    return (struct span){sample->batch.plain + index * sample->chunk_bytes, sample->chunk_bytes};
}

/* What all of the dataset's stored chunks take with no compression. */
static inline double sample_plain_bytes(const struct sample *sample)
{
    return (double)sample->stored_pieces * (double)sample->pieces.chunk_bytes;
}

/* Gives the padding of each edge chunk a value that the chunk holds, so that it brings no other. */
void sample_hide_padding(struct sample *sample);

void sample_free(struct sample *sample);

#endif

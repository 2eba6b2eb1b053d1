/* A checksum of a dataset's values that does not depend on how they are cut into chunks.
 *
 * Each word of up to 32 bits is multiplied by an odd pseudo-random key of its place in the dataset,
 * and the products are added in 64 bits. So chunks may come in any order, one changed word always
 * shows, and any other accident slips through about once in 2^31. Elements that have the fill value
 * add nothing, and so count the same whether they are stored or not. */
#ifndef CODEC_VALUE_SUM_H
#define CODEC_VALUE_SUM_H

#include "base/arena.h"
#include "codec/box.h"

/* The same for all of a dataset, and only read once it is made. */
struct value_summer {
    struct shape shape;
    size_t word_bytes, element_words;
    const uint8_t *fill; /* the fill value, over and over */
    size_t fill_period_bytes;
};

/* `fill` is NULL for zeros. */
int value_summer_make(struct value_summer *summer, const struct shape *shape, size_t element_bytes,
                      const void *fill, struct arena *arena);

/* The sum of one box of the dataset, which lies at the start of `elements`. */
uint64_t value_sum(const struct value_summer *summer, const struct box *box,
                   const uint8_t *elements, const struct strides *strides);

#endif

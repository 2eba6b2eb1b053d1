/* HDF5's checksum filter, which puts four bytes after the data. */
#include "codec/codec.h"

#include <limits.h>
#include <string.h>

#define MODULUS 65535
#define BLOCK_WORDS 128      /* whose sums fit 32 bits, and so can be taken as vectors */
#define BLOCKS_PER_FOLD 4096 /* whose sums fit 64 bits */

struct sums {
    uint64_t of_words, of_sums;
};

static uint16_t word_at(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] << CHAR_BIT | bytes[1]);
}

static void add_word(struct sums *sums, uint16_t word)
{
    sums->of_words += word;
    sums->of_sums += sums->of_words;
}

static void add_block(struct sums *sums, const uint8_t *bytes)
{
    uint32_t plain = 0;
    uint32_t weighted = 0;

    for (size_t i = 0; i < BLOCK_WORDS; i++) {
        uint16_t word = word_at(bytes + 2 * i);
        plain += word;
        weighted += (uint32_t)(uint16_t)(BLOCK_WORDS - i) * word;
    }

    sums->of_sums += BLOCK_WORDS * sums->of_words + weighted;
    sums->of_words += plain;
}

/* HDF5 adds the carry back in, so that only a sum of nothing is 0. */
static void fold(struct sums *sums)
{
    if (sums->of_words == 0)
        return;

    sums->of_words = (sums->of_words - 1) % MODULUS + 1;
    sums->of_sums = (sums->of_sums - 1) % MODULUS + 1;
}

static void put_checksum(uint8_t checksum[static FLETCHER32_BYTES], struct span data)
{
    const size_t block_bytes = BLOCK_WORDS * sizeof(uint16_t);
    struct sums sums = {0};
    size_t at = 0;

    for (size_t blocks = 1; at + block_bytes <= data.size; at += block_bytes, blocks++) {
        add_block(&sums, data.bytes + at);
        if (blocks % BLOCKS_PER_FOLD == 0)
            fold(&sums);
    }
    for (; at + 1 < data.size; at += sizeof(uint16_t))
        add_word(&sums, word_at(data.bytes + at));
    if (at < data.size)
        add_word(&sums, word_at((uint8_t[]){data.bytes[at], 0}));
    fold(&sums);

    checksum[0] = (uint8_t)sums.of_words;
    checksum[1] = (uint8_t)(sums.of_words >> CHAR_BIT);
    checksum[2] = (uint8_t)sums.of_sums;
    checksum[3] = (uint8_t)(sums.of_sums >> CHAR_BIT);
}

/* Whether the data and the checksum that follows it agree. */
static bool checksum_holds(struct span stored)
{
    if (stored.size < FLETCHER32_BYTES)
        return false;

    struct span data = {stored.bytes, stored.size - FLETCHER32_BYTES};
    uint8_t right[FLETCHER32_BYTES];
    put_checksum(right, data);

    /* HDF5 before 1.6.3 swapped the bytes of each half, and later ones accept that. */
    uint8_t swapped[FLETCHER32_BYTES] = {right[1], right[0], right[3], right[2]};
    return memcmp(data.bytes + data.size, right, sizeof right) == 0 ||
           memcmp(data.bytes + data.size, swapped, sizeof swapped) == 0;
}

static bool handles(const struct filter *filter)
{
    return filter->parameter_count == 0;
}

static int encode(struct coding *coding)
{
    memcpy(coding->out, coding->in.bytes, coding->in.size);
    put_checksum(coding->out + coding->in.size, coding->in);
    coding->result.size = coding->in.size + FLETCHER32_BYTES;
    return 0;
}

static int decode(struct coding *coding)
{
    if (!checksum_holds(coding->in))
        return fail("its fletcher32 checksum is wrong");

    coding->result = (struct span){coding->in.bytes, coding->in.size - FLETCHER32_BYTES};
    return 0;
}

const struct codec_functions fletcher32_functions = {
    .handles = handles,
    .encode = encode,
    .decode = decode,
};

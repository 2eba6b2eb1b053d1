#include "iopipe/workload/workload.h"

#include "base/error.h"

#include <inttypes.h>
#include <string.h>

#define BLOCK_BYTES 4096
#define WORD_BYTES sizeof(uint64_t)
#define BLOCK_WORDS (BLOCK_BYTES / WORD_BYTES)

/* The words of a block. Those from FIRST_DATA_WORD on follow from the seed. */
enum { OFFSET_WORD, SEED_WORD, FIRST_DATA_WORD };

#define SEED_AT (SEED_WORD * WORD_BYTES)
#define DATA_AT (FIRST_DATA_WORD * WORD_BYTES)

/* Four random bits in each byte leave a filter half to remove. */
#define COMPRESSIBLE_MASK 0x0f0f0f0f0f0f0f0fU

static void fill_block(const struct workload *workload, uint64_t block[BLOCK_WORDS], uint64_t seed,
                       size_t bytes)
{
    uint64_t mask = workload->dataset.filters.count ? COMPRESSIBLE_MASK : UINT64_MAX;

    block[OFFSET_WORD] = 0;
    block[SEED_WORD] = seed;
    for (size_t i = FIRST_DATA_WORD; i < ceil_div(bytes, WORD_BYTES); i++)
        block[i] = mix64(seed + i) & mask;
}

void test_data_fill(const struct workload *workload, char *buffer, size_t bytes,
                    uint64_t buffer_number)
{
    /* In the high half, the number stays clear of the seeds that users choose. */
    uint64_t buffer_seed = mix64(workload->seed + (buffer_number << 32));

    for (size_t at = 0; at < bytes; at += BLOCK_BYTES) {
        size_t length = min_u64(BLOCK_BYTES, bytes - at);
        uint64_t block[BLOCK_WORDS];

        fill_block(workload, block, mix64(buffer_seed + at), length);
        memcpy(buffer + at, block, length);
    }
}

void test_data_mark(char *buffer, size_t bytes, uint64_t offset, uint64_t generation)
{
    uint64_t key = mix64(generation);

    for (size_t at = 0; at < bytes; at += BLOCK_BYTES) {
        uint64_t mark = (offset + at) ^ key;

        /* This is timed, and a copy of constant size is a single store. */
        if (bytes - at >= WORD_BYTES)
            memcpy(buffer + at, &mark, WORD_BYTES);
        else
            memcpy(buffer + at, &mark, bytes - at);
    }
}

/* For two blocks that differ. */
static size_t first_bad_byte(const char *expected, const char *found, size_t length)
{
    size_t bad = 0;
    while (expected[bad] == found[bad])
        bad++;

    /* If the first two words that follow from the seed are both wrong, the seed is. */
    size_t second_at = DATA_AT + WORD_BYTES;
    bool first_is_wrong = bad >= DATA_AT && bad < second_at;
    bool second_is_wrong = length >= second_at + WORD_BYTES &&
                           memcmp(expected + second_at, found + second_at, WORD_BYTES) != 0;
    return first_is_wrong && second_is_wrong ? SEED_AT : bad;
}

static int verify_block(const struct workload *workload, const char *found, size_t length,
                        uint64_t offset, uint64_t generation)
{
    uint64_t seed = 0;
    if (length > SEED_AT)
        memcpy(&seed, found + SEED_AT, min_u64(WORD_BYTES, length - SEED_AT));

    uint64_t block[BLOCK_WORDS];
    char *expected = (char *)block;
    fill_block(workload, block, seed, length);
    test_data_mark(expected, WORD_BYTES, offset, generation);

    if (memcmp(expected, found, length) == 0)
        return 0;
    return fail("verify failed: first bad offset %" PRIu64 " does not hold what was written",
                offset + first_bad_byte(expected, found, length));
}

int test_data_verify(const struct workload *workload, const char *buffer, size_t bytes,
                     uint64_t offset, uint64_t generation)
{
    for (size_t at = 0; at < bytes; at += BLOCK_BYTES) {
        size_t length = min_u64(BLOCK_BYTES, bytes - at);

        if (verify_block(workload, buffer + at, length, offset + at, generation))
            return -1;
    }
    return 0;
}

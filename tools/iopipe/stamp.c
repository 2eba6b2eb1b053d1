#include "stamp.h"

#include <inttypes.h>
#include <string.h>

enum { BLOCK = 4096, WORD = 8, HEAD = 2 * WORD };

/* The block's second word is its seed, and the words after it follow from that. */
static void fill_block(const struct workload *workload, uint64_t block[BLOCK / WORD], uint64_t seed,
                       size_t bytes)
{
    uint64_t mask = workload->spec.filters.count ? 0x0f0f0f0f0f0f0f0fU : UINT64_MAX;
    block[0] = 0;
    block[1] = seed;
    for (size_t i = 2; i < ceil_div(bytes, WORD); i++)
        block[i] = mix64(seed + i) & mask;
}

void stamp_fill(const struct workload *workload, char *buffer, size_t bytes, uint64_t which)
{
    uint64_t block[BLOCK / WORD];
    for (size_t at = 0; at < bytes; at += BLOCK) {
        fill_block(workload, block, mix64(mix64(workload->seed + (which << 32)) + at),
                   min_u64(BLOCK, bytes - at));
        memcpy(buffer + at, block, min_u64(BLOCK, bytes - at));
    }
}

void stamp_apply(char *buffer, size_t bytes, uint64_t offset, uint64_t generation)
{
    uint64_t key = mix64(generation);
    for (size_t at = 0; at < bytes; at += BLOCK) {
        uint64_t stamp = (offset + at) ^ key;
        if (bytes - at >= WORD)
            memcpy(buffer + at, &stamp, WORD);
        else
            memcpy(buffer + at, &stamp, bytes - at);
    }
}

int stamp_check(const struct workload *workload, const char *buffer, size_t bytes, uint64_t offset,
                uint64_t generation)
{
    uint64_t block[BLOCK / WORD];
    const char *expected = (const char *)block;
    for (size_t at = 0; at < bytes; at += BLOCK) {
        size_t length = min_u64(BLOCK, bytes - at), bad = 0;
        uint64_t seed = 0;
        if (length > WORD)
            memcpy(&seed, buffer + at + WORD, min_u64(WORD, length - WORD));
        fill_block(workload, block, seed, length);
        stamp_apply((char *)block, WORD, offset + at, generation);
        if (!memcmp(expected, buffer + at, length))
            continue;
        while (expected[bad] == buffer[at + bad])
            bad++;
        /* If the first two words that follow from the seed are both wrong, the seed is. */
        if (bad >= HEAD && bad < HEAD + WORD && length >= HEAD + HEAD &&
            memcmp(&block[3], buffer + at + HEAD + WORD, WORD) != 0)
            bad = WORD;
        return fail("verify failed: first bad offset %" PRIu64 " does not hold what was written",
                    offset + at + bad);
    }
    return 0;
}

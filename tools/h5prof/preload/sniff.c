/* The kernel sees raw data and metadata alike. The file format marks nearly every metadata block,
 * though. */
#include "call.h"

#include <string.h>

static uint32_t word_at(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
           (uint32_t)bytes[3] << 24;
}

static uint32_t rotated(uint32_t word, unsigned bits)
{
    return word << bits | word >> (32 - bits);
}

/* The format's checksum: Bob Jenkins's lookup3, of whole words. */
static uint32_t checksum(const uint8_t *bytes, size_t length)
{
    static const unsigned mixing[] = {4, 6, 8, 16, 19, 4}, ending[] = {14, 11, 25, 16, 4, 14, 24};
    uint32_t start = 0xdeadbeefU + (uint32_t)length, state[3] = {start, start, start};
    for (;; bytes += 12, length -= 12) {
        for (size_t i = 0; i < 3 && 4 * i < length; i++)
            state[i] += word_at(bytes + 4 * i);
        if (length <= 12)
            break;
        for (unsigned i = 0; i < COUNT_OF(mixing); i++) {
            uint32_t *changed = &state[i % 3], *before = &state[(i + 2) % 3];
            *changed = (*changed - *before) ^ rotated(*before, mixing[i]);
            *before += state[(i + 1) % 3];
        }
    }
    for (unsigned i = 0; i < COUNT_OF(ending); i++) {
        uint32_t *changed = &state[(i + 2) % 3], other = state[(i + 1) % 3];
        *changed = (*changed ^ other) - rotated(other, ending[i]);
    }
    return state[2];
}

bool sniff_metadata(const uint8_t *block, size_t bytes)
{
    static const char marks[] = "TREESNODHEAPGCOLOHDROCHKBTHDBTINBTLFEAHDEAIBEASBEADBFAHDFADBFRHPFH"
                                "DBFHIBFSHDFSSESMTBSMLI\211HDF";
    if (bytes < 8)
        return false;
    if ((block[0] >= 'B' && block[0] <= 'T') || block[0] == 0x89)
        for (const char *mark = marks; *mark; mark += 4)
            if (!memcmp(block, mark, 4) &&
                (block[4] < ' ' || block[0] == 0x89 || !memcmp(mark, "OCHK", 4)))
                return true;
    /* A version 1 object header: its version, a few messages, one link and a size in whole words.
     */
    if (bytes >= 40 && block[0] == 1 && !block[1] && block[2] && !block[3] &&
        word_at(block + 4) == 1 && word_at(block + 8) % 8 == 0 &&
        word_at(block + 8) - 24 < 64 * KIB && !word_at(block + 12))
        return true;
    /* A page of an array index has 1024 entries and a checksum, but no mark. */
    return bytes % KIB == 4 && bytes > 4 * KIB && bytes < 32 * KIB &&
           checksum(block, bytes - 4) == word_at(block + bytes - 4);
}

#include "metadata.h"

#include <string.h>

#define WORD_BYTES ((size_t)4)
#define WORD_BITS 32
#define LEAST_METADATA_BYTES 8

#define SIGNATURE_BYTES 4
#define SUPERBLOCK_SIGNATURE "\211HDF"
#define CONTINUATION_SIGNATURE "OCHK" /* of an object header */

/* After each of these comes a version or a type, which is a small number. */
#define FIRST_SIGNATURE_LETTER 'B'
#define LAST_SIGNATURE_LETTER 'T'
#define MAX_VERSION 31

/* clang-format off */
static const char versioned_signatures[][SIGNATURE_BYTES + 1] = {
    "TREE", "SNOD", "HEAP", "GCOL", "OHDR", /* B-tree 1, symbols, heaps, object header */
    "BTHD", "BTIN", "BTLF",                 /* B-tree 2 */
    "EAHD", "EAIB", "EASB", "EADB",         /* extensible array */
    "FAHD", "FADB",                         /* fixed array */
    "FRHP", "FHDB", "FHIB",                 /* fractal heap */
    "FSHD", "FSSE",                         /* free space */
    "SMTB", "SMLI",                         /* shared messages */
};

/* clang-format on */

/* A version 1 object header has no signature. It starts with these fields. */
enum {
    HEADER_VERSION_AT = 0,
    HEADER_RESERVED_AT = 1,
    HEADER_MESSAGES_AT = 2, /* two bytes */
    HEADER_LINKS_AT = 4,
    HEADER_SIZE_AT = 8,
    HEADER_PADDING_AT = 12,
    HEADER_MESSAGES_START = 16,
};

#define MESSAGE_ALIGNMENT 8
#define LEAST_MESSAGES_BYTES 24
#define MOST_MESSAGES_BYTES (LEAST_MESSAGES_BYTES + 64 * KIB - 1)

/* Nor has a page of an array index: it is 1024 entries and a checksum. */
#define PAGE_ENTRIES 1024
#define LEAST_PAGE_ENTRY_BYTES 4
#define MOST_PAGE_ENTRY_BYTES 31

/* The format's checksum is Bob Jenkins's lookup3, which takes three words at a time. */
#define LOOKUP3_SEED 0xdeadbeefU
#define LOOKUP3_WORDS 3

/* The format is little-endian. */
static uint32_t word_at(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
           (uint32_t)bytes[3] << 24;
}

static uint32_t rotated(uint32_t word, unsigned bits)
{
    return word << bits | word >> (WORD_BITS - bits);
}

static void lookup3_mix(uint32_t state[static LOOKUP3_WORDS])
{
    static const unsigned rotations[] = {4, 6, 8, 16, 19, 4};

    for (unsigned i = 0; i < COUNT_OF(rotations); i++) {
        uint32_t *changed = &state[i % LOOKUP3_WORDS];
        uint32_t *previous = &state[(i + 2) % LOOKUP3_WORDS];

        *changed = (*changed - *previous) ^ rotated(*previous, rotations[i]);
        *previous += state[(i + 1) % LOOKUP3_WORDS];
    }
}

static uint32_t lookup3_final(uint32_t state[static LOOKUP3_WORDS])
{
    static const unsigned rotations[] = {14, 11, 25, 16, 4, 14, 24};

    for (unsigned i = 0; i < COUNT_OF(rotations); i++) {
        uint32_t *changed = &state[(i + 2) % LOOKUP3_WORDS];
        uint32_t previous = state[(i + 1) % LOOKUP3_WORDS];

        *changed = (*changed ^ previous) - rotated(previous, rotations[i]);
    }
    return state[LOOKUP3_WORDS - 1];
}

/* Of whole words only. */
static uint32_t lookup3(const uint8_t *bytes, size_t length)
{
    uint32_t seed = LOOKUP3_SEED + (uint32_t)length;
    uint32_t state[LOOKUP3_WORDS] = {seed, seed, seed};
    size_t words = length / WORD_BYTES;

    for (; words > LOOKUP3_WORDS; words -= LOOKUP3_WORDS) {
        for (size_t i = 0; i < LOOKUP3_WORDS; i++)
            state[i] += word_at(bytes + WORD_BYTES * i);
        lookup3_mix(state);
        bytes += LOOKUP3_WORDS * WORD_BYTES;
    }

    for (size_t i = 0; i < words; i++)
        state[i] += word_at(bytes + WORD_BYTES * i);
    return lookup3_final(state);
}

static bool starts_with(const uint8_t *block, const char *signature)
{
    return memcmp(block, signature, SIGNATURE_BYTES) == 0;
}

static bool has_signature(const uint8_t *block)
{
    if (starts_with(block, SUPERBLOCK_SIGNATURE) || starts_with(block, CONTINUATION_SIGNATURE))
        return true;
    if (block[0] < FIRST_SIGNATURE_LETTER || block[0] > LAST_SIGNATURE_LETTER)
        return false;
    if (block[SIGNATURE_BYTES] > MAX_VERSION)
        return false;

    for (size_t i = 0; i < COUNT_OF(versioned_signatures); i++)
        if (starts_with(block, versioned_signatures[i]))
            return true;
    return false;
}

/* One with 1 to 255 messages and one link. */
static bool is_version_1_header(const uint8_t *block, size_t bytes)
{
    if (bytes < HEADER_MESSAGES_START + LEAST_MESSAGES_BYTES)
        return false;
    if (block[HEADER_VERSION_AT] != 1 || block[HEADER_RESERVED_AT] != 0)
        return false;
    if (block[HEADER_MESSAGES_AT] == 0 || block[HEADER_MESSAGES_AT + 1] != 0)
        return false;
    if (word_at(block + HEADER_LINKS_AT) != 1 || word_at(block + HEADER_PADDING_AT) != 0)
        return false;

    uint32_t size = word_at(block + HEADER_SIZE_AT);
    return size % MESSAGE_ALIGNMENT == 0 && size >= LEAST_MESSAGES_BYTES &&
           size <= MOST_MESSAGES_BYTES;
}

static bool is_index_page(const uint8_t *block, size_t bytes)
{
    size_t body_bytes = bytes - WORD_BYTES;
    if (body_bytes % PAGE_ENTRIES != 0)
        return false;

    size_t entry_bytes = body_bytes / PAGE_ENTRIES;
    if (entry_bytes < LEAST_PAGE_ENTRY_BYTES || entry_bytes > MOST_PAGE_ENTRY_BYTES)
        return false;
    return lookup3(block, body_bytes) == word_at(block + body_bytes);
}

bool is_metadata(const uint8_t *block, size_t bytes)
{
    if (bytes < LEAST_METADATA_BYTES)
        return false;
    return has_signature(block) || is_version_1_header(block, bytes) || is_index_page(block, bytes);
}

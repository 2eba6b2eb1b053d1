/* In the planes of shuffled measurements, a string that occurs twice does so by chance, and costs
 * more as a match than as literals. What pays is a code for each plane's own bytes, and runs of one
 * byte. To look for nothing else is quicker than any search, and on such data stores less. On text
 * or repeating patterns it stores far more, so it runs only where a trial has chosen it.
 *
 * The format is that of RFC 1950 and RFC 1951. */
#include "codec/run_deflate.h"

#include "base/numbers.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

#define MOST_BLOCK_BYTES 65535 /* of a stored block */
#define LEAST_PLANE_BYTES 1024 /* that pays for a code of its own */

#define LEAST_RUN 8 /* one word, so that a comparison finds it */
#define LEAST_MATCH 3
#define MOST_MATCH 258

#define END_OF_BLOCK 256
#define FIRST_LENGTH_SYMBOL 257
#define SYMBOLS 286
#define MOST_CODE_BITS 14 /* so that four literals fit a word, beside the bits that wait */
#define DISTANCES 2       /* only the first is used, but a code must have two */

/* The symbols in which a block's header spells the lengths of its codes. */
enum { FEW_ZEROS = 17, MANY_ZEROS = 18, HEADER_SYMBOLS = 19 };

#define MOST_HEADER_CODE_BITS 7
#define LEAST_FEW_ZEROS 3
#define LEAST_MANY_ZEROS 11
#define MOST_ZEROS 138

enum { BLOCK_STORED = 0, BLOCK_WITH_OWN_CODE = 2 };

/* NOLINTBEGIN(readability-magic-numbers): the widths of the format's fields */

struct bit_writer {
    uint8_t *at;
    uint64_t bits;
    unsigned count;
};

/* Of a block: so many literals, and then so many repeats of the byte before. */
struct stretch {
    uint16_t literals, repeats;
};

struct code {
    uint16_t words[SYMBOLS];
    uint8_t lengths[SYMBOLS + DISTANCES];
};

ALWAYS_INLINE void add_bits(struct bit_writer *writer, uint64_t bits, unsigned count)
{
    writer->bits |= bits << writer->count;
    writer->count += count;
}

/* It stores a whole word, and leaves at most seven bits waiting. */
ALWAYS_INLINE void flush_bits(struct bit_writer *writer)
{
    uint64_t word = htole64(writer->bits);

    memcpy(writer->at, &word, sizeof word);
    writer->at += writer->count / 8;
    writer->bits >>= writer->count & ~7U;
    writer->count %= 8;
}

ALWAYS_INLINE void put_bits(struct bit_writer *writer, uint64_t bits, unsigned count)
{
    add_bits(writer, bits, count);
    flush_bits(writer);
}

static void pad_to_byte(struct bit_writer *writer)
{
    put_bits(writer, 0, (8 - writer->count) % 8);
}

/* --- Huffman codes. */

/* Gives how many symbols occur. */
static size_t sort_by_count(const uint32_t *counts, size_t symbols, uint16_t *sorted)
{
    uint16_t other[SYMBOLS];
    size_t used = 0;
    for (size_t i = 0; i < symbols; i++)
        if (counts[i] > 0)
            sorted[used++] = (uint16_t)i;

    /* A count has sixteen bits. */
    for (unsigned shift = 0; shift < 16; shift += 8) {
        const uint16_t *from = shift ? other : sorted;
        uint16_t *to = shift ? sorted : other;
        uint16_t starts[257] = {0};

        for (size_t i = 0; i < used; i++)
            starts[(counts[from[i]] >> shift & 0xff) + 1]++;
        for (size_t i = 1; i < 256; i++)
            starts[i] += starts[i - 1];
        for (size_t i = 0; i < used; i++)
            to[starts[counts[from[i]] >> shift & 0xff]++] = from[i];
    }
    return used;
}

/* The first nodes are the leaves, lightest first. Gives the depth of the deepest. */
static unsigned find_depths(uint32_t *weights, size_t leaves, uint8_t *depths)
{
    uint16_t parents[2 * SYMBOLS];
    size_t leaf = 0, inner = leaves, root = 2 * leaves - 2;

    for (size_t node = leaves; node <= root; node++) {
        weights[node] = 0;
        for (int side = 0; side < 2; side++) {
            bool takes_leaf = leaf < leaves && (inner == node || weights[leaf] <= weights[inner]);
            size_t child = takes_leaf ? leaf++ : inner++;
            parents[child] = (uint16_t)node;
            weights[node] += weights[child];
        }
    }

    depths[root] = 0;
    for (size_t node = root; node-- > 0;)
        depths[node] = depths[parents[node]] + 1;
    return depths[0];
}

static uint16_t reversed(uint32_t word, unsigned bits)
{
    word = (word & 0x5555) << 1 | (word >> 1 & 0x5555);
    word = (word & 0x3333) << 2 | (word >> 2 & 0x3333);
    word = (word & 0x0f0f) << 4 | (word >> 4 & 0x0f0f);
    return (uint16_t)(__builtin_bswap16((uint16_t)word) >> (16 - bits));
}

/* At least two symbols must occur. Rare ones count as more until no code is too long. */
static void code_make(struct code *code, const uint32_t *counts, size_t symbols, unsigned most_bits)
{
    uint16_t sorted[SYMBOLS];
    uint32_t weights[2 * SYMBOLS];
    uint8_t depths[2 * SYMBOLS];
    size_t used = sort_by_count(counts, symbols, sorted);

    uint32_t least = 1;
    do {
        for (size_t i = 0; i < used; i++)
            weights[i] = counts[sorted[i]] > least ? counts[sorted[i]] : least;
        least *= 2;
    } while (find_depths(weights, used, depths) > most_bits);

    uint32_t next[MOST_CODE_BITS + 2] = {0};
    memset(code->lengths, 0, sizeof code->lengths);
    for (size_t i = 0; i < used; i++) {
        code->lengths[sorted[i]] = depths[i];
        next[depths[i] + 1]++;
    }

    for (unsigned bits = 2; bits <= most_bits; bits++)
        next[bits] = (next[bits - 1] + next[bits]) << 1;
    for (size_t i = 0; i < symbols; i++)
        if (code->lengths[i] > 0)
            code->words[i] = reversed(next[code->lengths[i]]++, code->lengths[i]);
}

/* --- Runs. */

ALWAYS_INLINE uint64_t word_at(const uint8_t *at)
{
    uint64_t word;

    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

/* The last has no repeats. */
static void find_stretches(struct span block, struct stretch *stretch)
{
    const uint8_t *bytes = block.bytes;
    size_t start = 0;

    for (size_t at = 1; at + LEAST_RUN <= block.size;) {
        uint64_t changes = word_at(bytes + at) ^ word_at(bytes + at - 1);
        if (changes != 0) {
            at += LEAST_RUN - (size_t)__builtin_clzll(changes) / 8; /* past the last of them */
            continue;
        }

        size_t end = at + LEAST_RUN;
        while (end + LEAST_RUN <= block.size &&
               (changes = word_at(bytes + end) ^ word_at(bytes + end - 1)) == 0)
            end += LEAST_RUN;
        end += changes ? (size_t)__builtin_ctzll(changes) / 8 : 0;

        *stretch++ = (struct stretch){(uint16_t)(at - start), (uint16_t)(end - at)};
        start = end;
        at = end + 1;
    }
    *stretch = (struct stretch){(uint16_t)(block.size - start), 0};
}

struct match {
    unsigned symbol, extra, extra_bits;
};

/* Takes the next match from a run, and leaves no rest that is too short for another. */
ALWAYS_INLINE struct match take_match(unsigned *repeats)
{
    unsigned length = *repeats;
    if (length > MOST_MATCH)
        length = length < MOST_MATCH + LEAST_MATCH ? length - LEAST_MATCH : MOST_MATCH;
    *repeats -= length;
    if (length == MOST_MATCH)
        return (struct match){.symbol = SYMBOLS - 1};

    unsigned over = length - LEAST_MATCH;
    unsigned bits = over < 8 ? 0 : 29 - (unsigned)__builtin_clz(over);
    return (struct match){FIRST_LENGTH_SYMBOL + 4 * bits + (over >> bits),
                          over & ((1U << bits) - 1), bits};
}

/* Gives the bits that its matches take beside their symbols. Neighbours are counted apart, or each
 * would wait for the last. */
static size_t count_symbols(const uint8_t *at, const struct stretch *stretch, uint32_t *counts)
{
    uint16_t literals[4][256] = {0};
    size_t extra_bits = 0;

    do {
        const uint8_t *end = at + stretch->literals;
        for (; at + 4 <= end; at += 4)
            literals[0][at[0]]++, literals[1][at[1]]++, literals[2][at[2]]++, literals[3][at[3]]++;
        for (; at < end; at++)
            literals[0][*at]++;

        at += stretch->repeats;
        for (unsigned repeats = stretch->repeats; repeats > 0;) {
            struct match match = take_match(&repeats);
            counts[match.symbol]++;
            extra_bits += match.extra_bits + 1;
        }
    } while (stretch++->repeats > 0);

    for (size_t i = 0; i < 256; i++)
        counts[i] = (uint32_t)literals[0][i] + literals[1][i] + literals[2][i] + literals[3][i];
    counts[END_OF_BLOCK] = 1;
    return extra_bits;
}

/* --- Blocks. */

ALWAYS_INLINE void add_symbol(struct bit_writer *writer, const struct code *code, unsigned symbol)
{
    add_bits(writer, code->words[symbol], code->lengths[symbol]);
}

static void put_symbols(struct bit_writer *shared, const struct code *code, const uint8_t *at,
                        const struct stretch *stretch)
{
    struct bit_writer writer = *shared; /* which can stay in registers */

    do {
        const uint8_t *end = at + stretch->literals;
        for (; at + 4 <= end; at += 4) {
            add_symbol(&writer, code, at[0]), add_symbol(&writer, code, at[1]);
            add_symbol(&writer, code, at[2]), add_symbol(&writer, code, at[3]);
            flush_bits(&writer);
        }
        for (; at < end; at++)
            add_symbol(&writer, code, *at);
        flush_bits(&writer);

        at += stretch->repeats;
        for (unsigned repeats = stretch->repeats; repeats > 0;) {
            struct match match = take_match(&repeats);
            add_symbol(&writer, code, match.symbol);
            put_bits(&writer, match.extra, match.extra_bits + 1); /* with a 0 for the distance */
        }
    } while (stretch++->repeats > 0);

    add_symbol(&writer, code, END_OF_BLOCK);
    flush_bits(&writer);
    *shared = writer;
}

/* The next of the header's symbols, for the lengths from `at` on. */
static struct match take_lengths(const uint8_t *lengths, size_t *at)
{
    unsigned zeros = 0;
    while (zeros < MOST_ZEROS && lengths[*at + zeros] == 0)
        zeros++;
    if (zeros < LEAST_FEW_ZEROS)
        return (struct match){.symbol = lengths[(*at)++]};

    *at += zeros;
    return zeros < LEAST_MANY_ZEROS ? (struct match){FEW_ZEROS, zeros - LEAST_FEW_ZEROS, 3}
                                    : (struct match){MANY_ZEROS, zeros - LEAST_MANY_ZEROS, 7};
}

/* The distances' lengths come last and are not 0, so no row of zeros passes the end. */
static void put_header(struct bit_writer *writer, struct code *code)
{
    static const uint8_t order[HEADER_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                  11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint32_t counts[HEADER_SYMBOLS] = {0};
    struct code spelling;

    memset(code->lengths + SYMBOLS, 1, DISTANCES);
    for (size_t at = 0; at < SYMBOLS + DISTANCES;)
        counts[take_lengths(code->lengths, &at).symbol]++;
    code_make(&spelling, counts, HEADER_SYMBOLS, MOST_HEADER_CODE_BITS);

    put_bits(writer, SYMBOLS - FIRST_LENGTH_SYMBOL, 5);
    put_bits(writer, DISTANCES - 1, 5);
    put_bits(writer, HEADER_SYMBOLS - 4, 4);
    for (size_t i = 0; i < HEADER_SYMBOLS; i++)
        put_bits(writer, spelling.lengths[order[i]], 3);

    for (size_t at = 0; at < SYMBOLS + DISTANCES;) {
        struct match next = take_lengths(code->lengths, &at);
        add_symbol(writer, &spelling, next.symbol);
        put_bits(writer, next.extra, next.extra_bits);
    }
}

static void put_stored(struct bit_writer *writer, struct span block, bool is_last)
{
    put_bits(writer, is_last | BLOCK_STORED << 1, 3);
    pad_to_byte(writer);
    put_bits(writer, block.size | (~block.size & 0xffff) << 16, 32);

    memcpy(writer->at, block.bytes, block.size);
    writer->at += block.size;
}

/* Noise is stored as it is, which is also the quickest to read. */
static void put_block(struct bit_writer *writer, struct span block, bool is_last,
                      struct stretch *stretches)
{
    uint32_t counts[SYMBOLS] = {0};
    struct code code;
    find_stretches(block, stretches);
    size_t bits = count_symbols(block.bytes, stretches, counts);

    code_make(&code, counts, SYMBOLS, MOST_CODE_BITS);
    for (size_t i = 0; i < SYMBOLS; i++)
        bits += (size_t)counts[i] * code.lengths[i];

    struct bit_writer before = *writer;
    put_bits(writer, is_last | BLOCK_WITH_OWN_CODE << 1, 3);
    put_header(writer, &code);
    if ((size_t)(writer->at - before.at) + bits / 8 < block.size) {
        put_symbols(writer, &code, block.bytes, stretches);
    } else {
        *writer = before;
        put_stored(writer, block, is_last);
    }
}

size_t run_deflate(struct span in, size_t planes, uint8_t *out, void *scratch)
{
    const uint64_t zlib_header = 0x0178; /* deflate in a window of 32 KiB, at the quickest level */
    _Static_assert((MOST_BLOCK_BYTES / LEAST_RUN + 1) * sizeof(struct stretch) <=
                       RUN_DEFLATE_SCRATCH_BYTES,
                   "a block's stretches fit");

    struct bit_writer writer = {.at = out};
    put_bits(&writer, zlib_header, 16);
    if (in.size == 0)
        put_stored(&writer, in, true);
    if (in.size / planes < LEAST_PLANE_BYTES)
        planes = 1;

    size_t blocks = planes * ceil_div(ceil_div(in.size, planes), MOST_BLOCK_BYTES);
    for (size_t i = 0, start = 0; i < blocks; i++) {
        size_t end = in.size / blocks * (i + 1) + in.size % blocks * (i + 1) / blocks;
        put_block(&writer, (struct span){in.bytes + start, end - start}, i + 1 == blocks, scratch);
        start = end;
    }

    pad_to_byte(&writer);
    put_bits(&writer, __builtin_bswap32(libdeflate_adler32(1, in.bytes, in.size)), 32);
    return (size_t)(writer.at - out);
}

/* NOLINTEND(readability-magic-numbers) */

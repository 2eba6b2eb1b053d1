/* h5py's filter: one stream in liblzf's format, with no framing. Both directions are our own:
 * liblzf goes byte by byte, and its output depends on what the thread's stack held before. */
#include "codec/codec.h"
#include "codec/vectors.h"

#include <endian.h>
#include <limits.h>
#include <string.h>

#ifdef __x86_64__
#include <tmmintrin.h>
#endif

enum { VERSION_AT, LZF_VERSION_AT, CHUNK_BYTES_AT, PARAMETERS };

#define FILTER_VERSION 4
#define FORMAT_VERSION 0x105

static void complete(struct parameters *parameters, const struct chunk_form *form)
{
    parameters_set(parameters, VERSION_AT, FILTER_VERSION);
    parameters_set(parameters, LZF_VERSION_AT, FORMAT_VERSION);
    parameters_set(parameters, CHUNK_BYTES_AT, chunk_form_bytes(form));
}

#define MOST_RATIO 88 /* three bytes stand for 264 */

static bool handles(const struct filter *filter)
{
    return filter->parameter_count <= PARAMETERS &&
           parameter_or(filter, VERSION_AT, 0) <= FILTER_VERSION &&
           parameter_or(filter, LZF_VERSION_AT, 0) <= FORMAT_VERSION;
}

/* A token's first byte has a length in its top three bits. With 0 there, the other five count the
 * bytes that follow as they are. Else they start a distance back into the output, whose low byte
 * ends the token. The longest length has a byte in between, to add to it. */
#define LENGTH_SHIFT 5
#define LOW_BITS 31
#define LONG_LENGTH 7
#define LEAST_MATCH_BYTES 2
#define MOST_MATCH_BYTES 264
#define MOST_LITERAL_BYTES 32
#define MOST_DISTANCE 8192

/* The encoder takes the first match that it finds: at the latest place whose next three bytes had
 * the same hash. It keeps only the low bits of each place. */
#define HASHED_BYTES 3
#define HASHED_MASK 0xffffff
#define HASH_MULTIPLIER 0x9e3779b1U
#define LEAST_HASH_BITS 13
#define MOST_HASH_BITS 16

/* Up to these lengths, matches are measured by branches: see match_bytes. */
#define NARROW_BRANCHED_BYTES 6
#define WIDE_BRANCHED_BYTES 9
#define WIDTH_SAMPLES 128

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

static uint16_t *place_for(uint16_t *places, unsigned bits, uint64_t word)
{
    return &places[(uint32_t)(word & HASHED_MASK) * HASH_MULTIPLIER >> (32 - bits)];
}

/* Of a match that is known to have its first bytes. It may look a word beyond the most. A short one
 * is measured by branches, so that the search for the next need not wait for its length. */
ALWAYS_INLINE size_t match_bytes(const uint8_t *a, const uint8_t *b, size_t most, size_t branched)
{
    size_t length = HASHED_BYTES;

    if (most >= branched) {
#pragma GCC unroll 8
        for (; length < branched; length++)
            if (a[length] != b[length])
                return length;
    }

    for (; length < most; length += sizeof(uint64_t)) {
        uint64_t difference = word_at(a + length) ^ word_at(b + length);
        if (difference)
            return min_u64(length + (size_t)__builtin_ctzll(difference) / CHAR_BIT, most);
    }
    return most;
}

static uint8_t *put_literals(uint8_t *out, const uint8_t *from, size_t count)
{
    for (size_t bytes; count > 0; count -= bytes, from += bytes, out += bytes) {
        bytes = min_u64(count, MOST_LITERAL_BYTES);
        *out++ = (uint8_t)(bytes - 1);
        memcpy(out, from, bytes);
    }
    return out;
}

/* At most a word of them, which may be none. It writes and reads a whole word. */
static uint8_t *put_few_literals(uint8_t *out, const uint8_t *from, size_t count)
{
    *out = (uint8_t)(count - 1);
    memcpy(out + 1, from, sizeof(uint64_t));
    return out + count + (count > 0);
}

static uint8_t *put_match(uint8_t *out, size_t distance, size_t length)
{
    size_t stated = length - LEAST_MATCH_BYTES, is_long = stated >= LONG_LENGTH;

    out[0] = (uint8_t)(min_u64(stated, LONG_LENGTH) << LENGTH_SHIFT | (distance - 1) >> CHAR_BIT);
    out[1] = (uint8_t)(stated - LONG_LENGTH);
    out[1 + is_long] = (uint8_t)(distance - 1);
    return out + 2 + is_long;
}

/* Gives the end of the output. Of each match, it notes the places of so many last bytes. */
ALWAYS_INLINE uint8_t *encode_tokens(struct span plain, uint16_t *places, unsigned bits,
                                     size_t noted, size_t branched, uint8_t *out)
{
    const uint8_t *in = plain.bytes;
    size_t end = plain.size - min_u64(plain.size, sizeof(uint64_t)), done = 0;

    for (size_t at = 0; at + HASHED_BYTES <= end;) {
        uint64_t word = word_at(in + at);
        uint16_t *place = place_for(places, bits, word);
        size_t distance = (uint16_t)(at - *place);
        *place = (uint16_t)at;
        if (((word ^ word_at(in + at - distance)) & HASHED_MASK) || distance - 1 >= MOST_DISTANCE) {
            at++;
            continue;
        }

        size_t length =
            match_bytes(in + at, in + at - distance, min_u64(end - at, MOST_MATCH_BYTES), branched);
        while (at + length >= end && length < min_u64(plain.size - at, MOST_MATCH_BYTES) &&
               in[at + length] == in[at + length - distance])
            length++;

        out = at - done <= sizeof word ? put_few_literals(out, in + done, at - done)
                                       : put_literals(out, in + done, at - done);
        out = put_match(out, distance, length);
        done = at += length;
        for (size_t back = noted; back > 0 && at <= end; back--)
            *place_for(places, bits, word_at(in + at - back)) = (uint16_t)(at - back);
    }
    return put_literals(out, in + done, plain.size - done);
}

/* Only the speed depends on this. Among elements of eight bytes, the longer of the short matches
 * can be predicted. */
static bool has_wide_elements(struct span in)
{
    size_t step = (in.size / WIDTH_SAMPLES) | 1, wide = 0, narrow = 0;

    for (size_t at = sizeof(uint64_t); at < in.size; at += step) {
        wide += in.bytes[at] == in.bytes[at - sizeof(uint64_t)];
        narrow += in.bytes[at] == in.bytes[at - sizeof(uint32_t)];
    }
    return wide > narrow + WIDTH_SAMPLES / 16;
}

static int encode(struct coding *coding)
{
    struct span in = coding->in;
    bool tries_harder = coding->coder->effort == EFFORT_MORE;
    unsigned bits = (unsigned)min_u64(
        max_u64(ceil_log2(in.size) + (tries_harder ? 4 : 1), LEAST_HASH_BITS), MOST_HASH_BITS);
    size_t table_bytes = sizeof(uint16_t) << bits;
    uint16_t *places = (void *)buffer_renew(&coding->coder->scratch, table_bytes);
    if (!places)
        return -1;
    if (in.size > UINT_MAX)
        return CODING_DECLINED;

    memset(places, 0, table_bytes);
    uint8_t *end;
    if (tries_harder)
        end = encode_tokens(in, places, bits, HASHED_BYTES - 1, WIDE_BRANCHED_BYTES, coding->out);
    else if (has_wide_elements(in))
        end = encode_tokens(in, places, bits, 1, WIDE_BRANCHED_BYTES, coding->out);
    else
        end = encode_tokens(in, places, bits, 1, NARROW_BRANCHED_BYTES, coding->out);

    coding->result.size = (size_t)(end - coding->out);
    return coding->filter->optional && coding->result.size >= in.size ? CODING_DECLINED : 0;
}

/* Most matches are this short, and are copied in one move. */
#define SHORT_BYTES 16

/* A match waits for the stores before it, and so for their lines if another core has them. */
#define PREFETCHED_BYTES 2048

struct cursor {
    const uint8_t *in, *in_end;
    uint8_t *start, *out, *out_end;
};

/* What lies nearer than its length repeats. */
static void copy_match(uint8_t *out, size_t distance, size_t length)
{
    for (const uint8_t *from = out - distance; length > 0;) {
        size_t bytes = min_u64((size_t)(out - from), length);
        memcpy(out, from, bytes);
        out += bytes;
        length -= bytes;
    }
}

static bool decode_token(struct cursor *at)
{
    size_t first = *at->in++, length = first >> LENGTH_SHIFT;
    size_t in_bytes = (size_t)(at->in_end - at->in), room = (size_t)(at->out_end - at->out);

    if (length == 0) {
        length = first + 1;
        if (length > in_bytes || length > room)
            return false;
        memcpy(at->out, at->in, length);
        at->in += length;
    } else {
        if (in_bytes < (length == LONG_LENGTH ? 2U : 1U))
            return false;
        length += LEAST_MATCH_BYTES + (length == LONG_LENGTH ? *at->in++ : 0U);
        size_t distance = ((first & LOW_BITS) << CHAR_BIT | *at->in++) + 1;
        if (length > room || distance > (size_t)(at->out - at->start))
            return false;
        copy_match(at->out, distance, length);
    }

    at->out += length;
    return true;
}

#ifdef __x86_64__
/* For each distance, where each byte of a short match comes from. */
#define REPEATING(n)                                                                               \
    {                                                                                              \
        0, 1 % (n), 2 % (n), 3 % (n), 4 % (n), 5 % (n), 6 % (n), 7 % (n), 8 % (n), 9 % (n),        \
            10 % (n), 11 % (n), 12 % (n), 13 % (n), 14 % (n), 15 % (n)                             \
    }
#define FOUR_FROM(n) REPEATING(n), REPEATING((n) + 1), REPEATING((n) + 2), REPEATING((n) + 3)

static const uint8_t patterns[SHORT_BYTES][SHORT_BYTES] = {FOUR_FROM(1), FOUR_FROM(5), FOUR_FROM(9),
                                                           FOUR_FROM(13)};

/* Up to the first that is near an end or is not valid. No branch depends on a short match's length
 * or on whether it repeats, which cannot be predicted. */
__attribute__((target("avx2,prfchw"))) static void decode_inner_tokens(struct cursor *at)
{
    const uint8_t *in = at->in, *in_end = at->in_end, *start = at->start;
    uint8_t *out = at->out, *out_end = at->out_end;

    while (in_end - in > MOST_LITERAL_BYTES && out_end - out >= MOST_MATCH_BYTES) {
        __builtin_prefetch(out + min_u64(PREFETCHED_BYTES, (size_t)(out_end - out)), 1);
        size_t first = in[0];
        if (first <= LOW_BITS) {
            memcpy(out, in + 1, MOST_LITERAL_BYTES);
            out += first + 1;
            in += first + 2;
            continue;
        }

        size_t is_long = (first + LOW_BITS + 1) >> CHAR_BIT;
        size_t length = (first >> LENGTH_SHIFT) + LEAST_MATCH_BYTES + (in[1] & -is_long);
        size_t distance = ((first & LOW_BITS) << CHAR_BIT | in[1 + is_long]) + 1;
        if (distance > (size_t)(out - start))
            break;

        const uint8_t *pattern = patterns[min_u64(distance, SHORT_BYTES) - 1];
        _mm_storeu_si128((void *)out,
                         _mm_shuffle_epi8(_mm_loadu_si128((const void *)(out - distance)),
                                          _mm_loadu_si128((const void *)pattern)));
        if (length > SHORT_BYTES)
            copy_match(out, distance, length);
        out += length;
        in += 2 + is_long;
    }

    at->in = in;
    at->out = out;
}
#else
#define decode_inner_tokens(at) ((void)0)
#endif

static int decode(struct coding *coding)
{
    struct cursor at = {coding->in.bytes, coding->in.bytes + coding->in.size, coding->out,
                        coding->out, coding->out + coding->room};
    bool is_valid = coding->in.size > 0;

    while (is_valid && at.in < at.in_end) {
        if (HAS_AVX2())
            decode_inner_tokens(&at);
        is_valid = at.in == at.in_end || decode_token(&at);
    }

    coding->result.size = (size_t)(at.out - at.start);
    return is_valid ? 0 : fail("its lzf stream is not valid");
}

static uint64_t stated_bytes(const struct filter *filter, struct span stored)
{
    /* Earlier filters may have made it larger than the chunk, but not twice as large. */
    uint64_t chunk_bytes = parameter_or(filter, CHUNK_BYTES_AT, 0);

    return min_u64(MOST_RATIO * stored.size, chunk_bytes > 0 ? 2 * chunk_bytes + MIB : UINT_MAX);
}

const struct codec_functions lzf_functions = {
    .complete = complete,
    .handles = handles,
    .encode = encode,
    .decode = decode,
    .stated_bytes = stated_bytes,
};

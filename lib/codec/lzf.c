/* h5py's filter: one stream of liblzf, with no framing. We decode it ourselves, since liblzf goes
 * byte by byte, at less than half the speed. */
#include "codec/codec.h"

#include <limits.h>
#include <string.h>

enum { VERSION_AT, LZF_VERSION_AT, CHUNK_BYTES_AT, PARAMETERS };

#define FILTER_VERSION 4
#define FORMAT_VERSION 0x105

static void complete(struct parameters *parameters, const struct chunk_form *form)
{
    parameters_set(parameters, VERSION_AT, FILTER_VERSION);
    parameters_set(parameters, LZF_VERSION_AT, FORMAT_VERSION);
    parameters_set(parameters, CHUNK_BYTES_AT, chunk_form_bytes(form));
}

#ifdef LZF_LIBRARY
#include "codec/library.h"
#include "codec/vectors.h"

#include <lzf.h>

#ifdef __x86_64__
#include <tmmintrin.h>
#endif

#define MOST_RATIO 88 /* three bytes stand for 264 */

#define FUNCTIONS(X) X(lzf_compress)
CODEC_LIBRARY(lzf, LZF_LIBRARY, FUNCTIONS)

static bool handles(const struct filter *filter)
{
    return filter->parameter_count <= PARAMETERS &&
           parameter_or(filter, VERSION_AT, 0) <= FILTER_VERSION &&
           parameter_or(filter, LZF_VERSION_AT, 0) <= FORMAT_VERSION && has_lzf();
}

static int encode(struct coding *coding)
{
    struct span in = coding->in;
    size_t room = coding->filter->optional ? in.size : coding->room;
    if (room > UINT_MAX)
        return CODING_DECLINED;

    coding->result.size =
        loaded_lzf_compress(in.bytes, (unsigned)in.size, coding->out, (unsigned)room);
    return coding->result.size > 0 ? 0 : CODING_DECLINED;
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
#endif

const struct codec_functions lzf_functions = {
    .complete = complete,
#ifdef LZF_LIBRARY
    .handles = handles,
    .encode = encode,
    .decode = decode,
    .stated_bytes = stated_bytes,
#endif
};

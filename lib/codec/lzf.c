/* h5py's filter: one stream of liblzf, with no framing. */
#include "codec/codec.h"

#include <limits.h>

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

#include <lzf.h>

#define MOST_RATIO 88 /* three bytes stand for 264 */

#define FUNCTIONS(X) X(lzf_compress) X(lzf_decompress)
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

static int decode(struct coding *coding)
{
    struct span in = coding->in;

    if (in.size > 0 && in.size <= UINT_MAX)
        coding->result.size = loaded_lzf_decompress(in.bytes, (unsigned)in.size, coding->out,
                                                    (unsigned)min_u64(coding->room, UINT_MAX));
    return coding->result.size > 0 ? 0 : fail("its lzf stream is not valid");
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

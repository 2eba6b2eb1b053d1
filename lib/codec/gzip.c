/* zlib's format, by libdeflate. At level 1, ISA-L and run_deflate are several times as quick again,
 * but their output may be far smaller than zlib's or far larger: see effort_trial. */
#include "codec/codec.h"
#include "codec/library.h"
#include "codec/run_deflate.h"

#include <libdeflate.h>
#include <limits.h>
#include <string.h>

#define MOST_LEVEL 9
#define QUICKEST_LEVEL 1

static int out_of_memory(void)
{
    error_out_of_memory();
    return -1;
}

static int encode_at(struct coding *coding, unsigned level)
{
    struct coder *coder = coding->coder;
    if (!coder->deflater || coder->deflater_level != level) {
        libdeflate_free_compressor(coder->deflater);
        coder->deflater = libdeflate_alloc_compressor((int)level);
        coder->deflater_level = level;
    }
    if (!coder->deflater)
        return out_of_memory();

    coding->result.size = libdeflate_zlib_compress(coder->deflater, coding->in.bytes,
                                                   coding->in.size, coding->out, coding->room);
    return coding->result.size > 0 ? 0 : fail("gzip cannot compress a chunk");
}

static int encode_runs(struct coding *coding)
{
    void *scratch = buffer_renew(&coding->coder->scratch, RUN_DEFLATE_SCRATCH_BYTES);
    if (!scratch)
        return -1;

    coding->result.size = run_deflate(coding->in, coding->planes, coding->out, scratch);
    return 0;
}

/* As in zlib.h, which a build need not have. */
int compress2(uint8_t *to, unsigned long *room, const uint8_t *from, unsigned long bytes,
              int level);

#define ZLIB_FUNCTIONS(X) X(compress2)
CODEC_LIBRARY(zlib, "libz.so.1", ZLIB_FUNCTIONS)

static int encode_by_zlib(struct coding *coding, unsigned level)
{
    unsigned long size = coding->room;
    if (loaded_compress2(coding->out, &size, coding->in.bytes, coding->in.size, (int)level))
        return fail("gzip cannot compress a chunk");

    coding->result.size = size;
    return 0;
}

#ifdef ISAL_LIBRARY
#include <isa-l/igzip_lib.h>

#define ISAL_FUNCTIONS(X) X(isal_deflate_stateless_init) X(isal_deflate_stateless)
CODEC_LIBRARY(isal, ISAL_LIBRARY, ISAL_FUNCTIONS)

/* As quick as its level 1, and smaller. Little room makes for short blocks, whose codes suit each
 * of a shuffled chunk's planes. */
#define ISAL_LEVEL 2
#define ISAL_ROOM_BYTES ISAL_DEF_LVL2_SMALL

static bool has_efforts(const struct filter *filter)
{
    return filter->parameters[0] == QUICKEST_LEVEL && has_isal() && has_zlib();
}

static int encode_quickest(struct coding *coding)
{
    if (coding->room > INT_MAX || !has_isal())
        return encode_at(coding, QUICKEST_LEVEL);

    struct isal_zstream *stream =
        (void *)buffer_renew(&coding->coder->scratch, sizeof *stream + ISAL_ROOM_BYTES);
    if (!stream)
        return -1;

    /* That call leaves fields alone on which the output depends. */
    memset(stream, 0, sizeof *stream);
    loaded_isal_deflate_stateless_init(stream);
    stream->level = ISAL_LEVEL;
    stream->level_buf = (uint8_t *)(stream + 1);
    stream->level_buf_size = ISAL_ROOM_BYTES;
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)coding->in.bytes;
    stream->avail_in = (uint32_t)coding->in.size;
    stream->next_out = coding->out;
    stream->avail_out = (uint32_t)coding->room;
    if (loaded_isal_deflate_stateless(stream) != COMP_OK)
        return fail("gzip cannot compress a chunk");

    coding->result.size = stream->total_out;
    return 0;
}
#else
#define has_efforts NULL

static int encode_quickest(struct coding *coding)
{
    return encode_at(coding, QUICKEST_LEVEL);
}
#endif

/* The next level often makes up what libdeflate loses to zlib. Only from level 2 on does it find
 * matches of three bytes, as zlib does. */
static int encode(struct coding *coding)
{
    enum effort effort = coding->coder->effort;
    unsigned level = coding->filter->parameters[0];

    if (effort == EFFORT_LEAST)
        return encode_quickest(coding);
    if (effort == EFFORT_RUNS)
        return encode_runs(coding);
    if (effort == EFFORT_STOCK && has_zlib())
        return encode_by_zlib(coding, level);
    return encode_at(coding, level + (effort == EFFORT_MORE));
}

static int decode(struct coding *coding)
{
    struct coder *coder = coding->coder;
    if (!coder->inflater)
        coder->inflater = libdeflate_alloc_decompressor();
    if (!coder->inflater)
        return out_of_memory();

    enum libdeflate_result result =
        libdeflate_zlib_decompress(coder->inflater, coding->in.bytes, coding->in.size, coding->out,
                                   coding->room, &coding->result.size);
    coding->lacked_room = result == LIBDEFLATE_INSUFFICIENT_SPACE;
    return result == LIBDEFLATE_SUCCESS ? 0 : fail("its gzip stream is not valid");
}

static bool handles(const struct filter *filter)
{
    return filter->parameter_count == 1 && filter->parameters[0] <= MOST_LEVEL;
}

const struct codec_functions gzip_functions = {
    .handles = handles,
    .encode = encode,
    .decode = decode,
    .has_efforts = has_efforts,
};

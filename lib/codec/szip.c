/* HDF5's szip filter, by libaec: the plain size in four little-endian bytes, and then the stream.
 */
#include "codec/codec.h"

#include <endian.h>
#include <limits.h>
#include <string.h>

enum { OPTIONS_AT, BLOCK_PIXELS_AT, PIXEL_BITS_AT, LINE_PIXELS_AT, PARAMETERS };

#define LITTLE_ENDIAN_OPTION 8
#define MOST_LINE_BLOCKS 128

/* For trials alone: HDF5 also goes by the type's precision and byte order. */
static void complete(struct parameters *parameters, const struct chunk_form *form)
{
    if (form->shape->rank == 0)
        return;

    uint64_t block_pixels = parameters->values[BLOCK_PIXELS_AT];
    uint64_t line_pixels = form->shape->dim[form->shape->rank - 1];
    if (line_pixels < block_pixels)
        line_pixels = shape_elements(form->shape);

    if (parameters->count < PARAMETERS) {
        parameters->values[OPTIONS_AT] |= LITTLE_ENDIAN_OPTION;
        parameters_set(parameters, PIXEL_BITS_AT, CHAR_BIT * form->element_bytes);
    }
    parameters_set(parameters, LINE_PIXELS_AT,
                   min_u64(line_pixels, MOST_LINE_BLOCKS * block_pixels));
}

static uint64_t stated_bytes(const struct filter *filter, struct span stored)
{
    uint32_t bytes = 0;
    (void)filter;

    if (stored.size >= sizeof bytes)
        memcpy(&bytes, stored.bytes, sizeof bytes);
    return le32toh(bytes);
}

#ifdef SZ_LIBRARY
#include "codec/library.h"

#include <szlib.h>

#define FUNCTIONS(X) X(SZ_BufftoBuffCompress) X(SZ_BufftoBuffDecompress)
CODEC_LIBRARY(szip, SZ_LIBRARY, FUNCTIONS)

#define KNOWN_OPTIONS                                                                              \
    (SZ_ALLOW_K13_OPTION_MASK | SZ_CHIP_OPTION_MASK | SZ_EC_OPTION_MASK | SZ_LSB_OPTION_MASK |     \
     SZ_MSB_OPTION_MASK | SZ_NN_OPTION_MASK | SZ_RAW_OPTION_MASK)

/* 0 unless its pixels fill their bytes. HDF5 drops the other bits, and knows where they lie. */
static size_t pixel_bytes_of(const struct filter *filter)
{
    size_t bytes = filter->parameters[PIXEL_BITS_AT] / CHAR_BIT;
    bool is_usual = bytes <= sizeof(uint64_t) && (bytes & (bytes - 1)) == 0;

    return is_usual && filter->parameters[PIXEL_BITS_AT] % CHAR_BIT == 0 ? bytes : 0;
}

static bool handles(const struct filter *filter)
{
    if (filter->parameter_count != PARAMETERS || pixel_bytes_of(filter) == 0 ||
        (filter->parameters[OPTIONS_AT] & ~(unsigned)KNOWN_OPTIONS))
        return false;

    unsigned block_pixels = filter->parameters[BLOCK_PIXELS_AT];
    unsigned line_pixels = filter->parameters[LINE_PIXELS_AT];
    return block_pixels > 0 && block_pixels % 2 == 0 && block_pixels <= SZ_MAX_PIXELS_PER_BLOCK &&
           line_pixels >= block_pixels && line_pixels <= MOST_LINE_BLOCKS * block_pixels &&
           has_szip();
}

static SZ_com_t settings_of(const struct filter *filter)
{
    return (SZ_com_t){.options_mask = (int)filter->parameters[OPTIONS_AT],
                      .bits_per_pixel = (int)filter->parameters[PIXEL_BITS_AT],
                      .pixels_per_block = (int)filter->parameters[BLOCK_PIXELS_AT],
                      .pixels_per_scanline = (int)filter->parameters[LINE_PIXELS_AT]};
}

static int out_of_memory(void)
{
    error_out_of_memory();
    return -1;
}

static int encode(struct coding *coding)
{
    struct span in = coding->in;
    uint32_t stated = htole32((uint32_t)in.size);
    if (in.size > UINT32_MAX || in.size % max_u64(1, pixel_bytes_of(coding->filter)) != 0)
        return CODING_DECLINED;

    SZ_com_t settings = settings_of(coding->filter);
    size_t size = coding->filter->optional ? in.size : coding->room - sizeof stated;
    int result = loaded_SZ_BufftoBuffCompress(coding->out + sizeof stated, &size, in.bytes, in.size,
                                              &settings);
    if (result != SZ_OK)
        return result == SZ_MEM_ERROR ? out_of_memory() : CODING_DECLINED;

    memcpy(coding->out, &stated, sizeof stated);
    coding->result.size = sizeof stated + size;
    return 0;
}

static int decode(struct coding *coding)
{
    size_t stated = stated_bytes(coding->filter, coding->in);
    if (stated == 0 || stated > coding->room)
        return fail("its szip stream is not valid");

    SZ_com_t settings = settings_of(coding->filter);
    coding->result.size = stated;
    errno = 0; /* libaec also gives its error of memory for a stream that overruns */
    int result = loaded_SZ_BufftoBuffDecompress(coding->out, &coding->result.size,
                                                coding->in.bytes + sizeof(uint32_t),
                                                coding->in.size - sizeof(uint32_t), &settings);
    if (result == SZ_MEM_ERROR && errno == ENOMEM)
        return out_of_memory();
    if (result != SZ_OK || coding->result.size != stated ||
        stated % max_u64(1, pixel_bytes_of(coding->filter)) != 0)
        return fail("its szip stream is not valid");
    return 0;
}

/* It regroups the bytes in one copy, and pads the lines in another. */
static uint64_t state_bytes(const struct filter *filter, uint64_t chunk_bytes)
{
    (void)filter;
    return 3 * chunk_bytes;
}
#endif

const struct codec_functions szip_functions = {
    .complete = complete,
    .stated_bytes = stated_bytes,
#ifdef SZ_LIBRARY
    .handles = handles,
    .encode = encode,
    .decode = decode,
    .state_bytes = state_bytes,
#endif
};

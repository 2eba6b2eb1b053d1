/* The filter of PyTables and hdf5plugin: one buffer of c-blosc, which describes itself. */
#include "codec/blosc_parameters.h"
#include "codec/codec.h"

#define FILTER_VERSION 2
#define FORMAT_VERSION 2

static void complete(struct parameters *parameters, const struct chunk_form *form)
{
    parameters_set(parameters, VERSION_AT, FILTER_VERSION);
    parameters_set(parameters, SECOND_AT, FORMAT_VERSION);
    parameters_set(parameters, TYPE_BYTES_AT,
                   form->element_bytes <= MOST_TYPE_BYTES ? form->element_bytes : 1);
    parameters_set(parameters, CHUNK_BYTES_AT, chunk_form_bytes(form));
}

#ifdef BLOSC_LIBRARY
#include "codec/library.h"

#include <blosc.h>

#define FUNCTIONS(X)                                                                               \
    X(blosc_compress_ctx)                                                                          \
    X(blosc_decompress_ctx)                                                                        \
    X(blosc_cbuffer_sizes)                                                                         \
    X(blosc_cbuffer_validate)                                                                      \
    X(blosc_compcode_to_compname)
CODEC_LIBRARY(blosc, BLOSC_LIBRARY, FUNCTIONS)

/* NULL if the library lacks it. */
static const char *compressor_of(const struct filter *filter)
{
    const char *name;
    unsigned variant = parameter_or(filter, VARIANT_AT, BLOSC_BLOSCLZ);

    return variant <= BLOSC_ZSTD && loaded_blosc_compcode_to_compname((int)variant, &name) >= 0
               ? name
               : NULL;
}

static bool handles(const struct filter *filter)
{
    return filter->parameter_count > CHUNK_BYTES_AT &&
           filter->parameter_count <= SHARED_PARAMETERS &&
           filter->parameters[VERSION_AT] <= FILTER_VERSION &&
           filter->parameters[SECOND_AT] <= FORMAT_VERSION &&
           filter->parameters[TYPE_BYTES_AT] > 0 &&
           parameter_or(filter, LEVEL_AT, USUAL_LEVEL) <= MOST_LEVEL &&
           parameter_or(filter, SHUFFLE_AT, BY_BYTES) <= BY_BITS && has_blosc() &&
           compressor_of(filter);
}

static int encode(struct coding *coding)
{
    const struct filter *filter = coding->filter;
    struct span in = coding->in;
    if (in.size > BLOSC_MAX_BUFFERSIZE)
        return CODING_DECLINED;

    int size = loaded_blosc_compress_ctx(
        (int)parameter_or(filter, LEVEL_AT, USUAL_LEVEL),
        (int)parameter_or(filter, SHUFFLE_AT, BY_BYTES), filter->parameters[TYPE_BYTES_AT], in.size,
        in.bytes, coding->out, in.size + BLOSC_MAX_OVERHEAD, compressor_of(filter), 0, 1);
    if (size <= 0)
        return fail("blosc cannot compress a chunk");

    coding->result.size = (size_t)size;
    return filter->optional && coding->result.size > in.size ? CODING_DECLINED : 0;
}

/* 0 unless the buffer lies within what is stored. */
static uint64_t stated_bytes(const struct filter *filter, struct span stored)
{
    size_t plain_bytes, own_bytes, block_bytes;
    (void)filter;
    if (stored.size < BLOSC_MIN_HEADER_LENGTH)
        return 0;

    loaded_blosc_cbuffer_sizes(stored.bytes, &plain_bytes, &own_bytes, &block_bytes);
    if (own_bytes > stored.size ||
        loaded_blosc_cbuffer_validate(stored.bytes, own_bytes, &plain_bytes) < 0)
        return 0;
    return plain_bytes;
}

static int decode(struct coding *coding)
{
    size_t size = stated_bytes(coding->filter, coding->in);
    if (size == 0 || size > coding->room ||
        loaded_blosc_decompress_ctx(coding->in.bytes, coding->out, size, 1) != (int)size)
        return fail("its blosc buffer is not valid");

    coding->result.size = size;
    return 0;
}
#endif

const struct codec_functions blosc_functions = {
    .complete = complete,
#ifdef BLOSC_LIBRARY
    .handles = handles,
    .encode = encode,
    .decode = decode,
    .stated_bytes = stated_bytes,
    .state_bytes = blosc_state_bytes,
#endif
};

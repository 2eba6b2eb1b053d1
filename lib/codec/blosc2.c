/* The filter of PyTables and hdf5plugin: a frame of c-blosc2 that holds one chunk. If the
 * parameters end with a shape, that is an array in blocks, of which those readers decode single
 * ones. */
#include "codec/blosc_parameters.h"
#include "codec/codec.h"

enum { RANK_AT = SHARED_PARAMETERS, SHAPE_AT };

#define FILTER_VERSION 1
#define MOST_RANK 8

static void complete(struct parameters *parameters, const struct chunk_form *form)
{
    const struct shape *shape = form->shape;
    parameters_set(parameters, VERSION_AT, FILTER_VERSION);
    parameters_set(parameters, TYPE_BYTES_AT, form->element_bytes);
    parameters_set(parameters, CHUNK_BYTES_AT, chunk_form_bytes(form));
    if (parameters->count < SHARED_PARAMETERS)
        return;

    parameters->count = SHARED_PARAMETERS;
    for (unsigned i = 0; shape->rank > 1 && shape->rank <= MOST_RANK && i < shape->rank; i++) {
        parameters_set(parameters, RANK_AT, shape->rank);
        parameters_set(parameters, SHAPE_AT + i, shape->dim[i]);
    }
}

#ifdef BLOSC2_LIBRARY
#include "codec/box.h"
#include "codec/framing.h"
#include "codec/library.h"

#include <b2nd.h>

#define FUNCTIONS(X)                                                                               \
    X(blosc2_init)                                                                                 \
    X(blosc2_compcode_to_compname)                                                                 \
    X(blosc2_schunk_new)                                                                           \
    X(blosc2_schunk_append_buffer)                                                                 \
    X(blosc2_schunk_to_buffer)                                                                     \
    X(blosc2_schunk_from_buffer)                                                                   \
    X(blosc2_schunk_get_chunk)                                                                     \
    X(blosc2_decompress_ctx)                                                                       \
    X(blosc2_schunk_free)                                                                          \
    X(b2nd_create_ctx)                                                                             \
    X(b2nd_from_cbuffer)                                                                           \
    X(b2nd_free_ctx)                                                                               \
    X(b2nd_free)
CODEC_LIBRARY(blosc2, BLOSC2_LIBRARY, FUNCTIONS)

#define USUAL_BLOCK_BYTES (256 * KIB)

#define COMPRESSOR_SHIFT 5 /* in the flags of a chunk's header */

static bool handles(const struct filter *filter)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    size_t rank = parameter_or(filter, RANK_AT, 0);
    unsigned variant = parameter_or(filter, VARIANT_AT, BLOSC_BLOSCLZ);
    const char *name;

    if (filter->parameter_count <= CHUNK_BYTES_AT || rank > MOST_RANK ||
        (filter->parameter_count > RANK_AT && filter->parameter_count != SHAPE_AT + rank))
        return false;
    return filter->parameters[VERSION_AT] == FILTER_VERSION &&
           filter->parameters[SECOND_AT] <= BLOSC2_MAXBLOCKSIZE &&
           filter->parameters[TYPE_BYTES_AT] > 0 &&
           filter->parameters[TYPE_BYTES_AT] <= MOST_TYPE_BYTES &&
           parameter_or(filter, LEVEL_AT, USUAL_LEVEL) <= MOST_LEVEL &&
           parameter_or(filter, SHUFFLE_AT, BY_BYTES) <= BY_BITS && variant <= BLOSC_ZSTD &&
           has_blosc2() && pthread_once(&once, loaded_blosc2_init) == 0 &&
           loaded_blosc2_compcode_to_compname((int)variant, &name) >= 0;
}

static int put_frame(struct coding *coding, blosc2_schunk *frame)
{
    uint8_t *bytes = NULL;
    bool is_ours = false;
    int64_t size = loaded_blosc2_schunk_to_buffer(frame, &bytes, &is_ours);
    bool fits = size > 0 && (uint64_t)size <= coding->room;

    if (fits)
        memcpy(coding->out, bytes, (size_t)size);
    if (is_ours)
        free(bytes);
    coding->result.size = (size_t)size;
    return size <= 0 ? -1 : fits ? 0 : CODING_DECLINED;
}

static int encode_flat(struct coding *coding, blosc2_storage *storage)
{
    blosc2_schunk *frame = loaded_blosc2_schunk_new(storage);
    if (!frame)
        return -1;

    int result = -1;
    if (loaded_blosc2_schunk_append_buffer(frame, (void *)coding->in.bytes,
                                           (int32_t)coding->in.size) > 0)
        result = put_frame(coding, frame);
    return loaded_blosc2_schunk_free(frame) < 0 ? -1 : result;
}

/* A block is a run of the chunk, as it is with no shape. */
static int encode_array(struct coding *coding, blosc2_storage *storage, size_t rank)
{
    const struct filter *filter = coding->filter;
    uint64_t asked_bytes = filter->parameters[SECOND_AT];
    uint64_t fitting =
        (asked_bytes > 0 ? asked_bytes : USUAL_BLOCK_BYTES) / filter->parameters[TYPE_BYTES_AT];

    int64_t shape[MOST_RANK];
    int32_t chunk[MOST_RANK], block[MOST_RANK];
    for (size_t i = rank; i-- > 0;) {
        uint64_t length = filter->parameters[SHAPE_AT + i];
        shape[i] = chunk[i] = (int32_t)length;
        block[i] = (int32_t)ceil_div(length, ceil_div(length, max_u64(1, fitting)));
        fitting /= length;
    }

    struct label type = label_format("|V%u", filter->parameters[TYPE_BYTES_AT]);
    b2nd_context_t *context = loaded_b2nd_create_ctx(storage, (int8_t)rank, shape, chunk, block,
                                                     type.text, DTYPE_NUMPY_FORMAT, NULL, 0);
    if (!context)
        return -1;

    b2nd_array_t *array = NULL;
    int result = -1;
    if (loaded_b2nd_from_cbuffer(context, &array, coding->in.bytes, (int64_t)coding->in.size) >= 0)
        result = put_frame(coding, array->sc);
    if (array && loaded_b2nd_free(array) < 0)
        result = -1;
    return loaded_b2nd_free_ctx(context) < 0 ? -1 : result;
}

static int encode(struct coding *coding)
{
    const struct filter *filter = coding->filter;
    if (coding->in.size > BLOSC2_MAX_BUFFERSIZE / 2)
        return CODING_DECLINED;

    blosc2_cparams settings = BLOSC2_CPARAMS_DEFAULTS;
    settings.compcode = (uint8_t)parameter_or(filter, VARIANT_AT, BLOSC_BLOSCLZ);
    settings.clevel = (uint8_t)parameter_or(filter, LEVEL_AT, USUAL_LEVEL);
    settings.typesize = (int32_t)filter->parameters[TYPE_BYTES_AT];
    settings.blocksize = (int32_t)filter->parameters[SECOND_AT];
    settings.filters[BLOSC2_MAX_FILTERS - 1] = (uint8_t)parameter_or(filter, SHUFFLE_AT, BY_BYTES);
    blosc2_storage storage = {.cparams = &settings};

    /* After an earlier filter, or for a type of arrays, the shape is not that of the bytes. */
    size_t rank = parameter_or(filter, RANK_AT, 0);
    uint64_t array_bytes = filter->parameters[TYPE_BYTES_AT];
    for (size_t i = 0; i < rank; i++)
        array_bytes = capped_product(array_bytes, filter->parameters[SHAPE_AT + i]);

    int result = rank > 1 && array_bytes == coding->in.size ? encode_array(coding, &storage, rank)
                                                            : encode_flat(coding, &storage);
    return result < 0 ? fail("blosc2 cannot compress a chunk") : result;
}

/* How a frame's one chunk holds the plain bytes. With no array, the rank is 0. */
struct array_form {
    struct shape shape, block, blocks;
    size_t element_bytes;
    uint64_t plain_bytes, padded_bytes;
};

static bool read_form(blosc2_schunk *frame, struct array_form *form)
{
    *form = (struct array_form){.plain_bytes = (uint64_t)frame->nbytes,
                                .padded_bytes = (uint64_t)frame->nbytes,
                                .element_bytes = (size_t)frame->typesize};
    int layer = blosc2_meta_exists(frame, "b2nd");
    if (layer < 0)
        layer = blosc2_meta_exists(frame, "caterva");
    if (layer < 0 || frame->nchunks != 1)
        return frame->nchunks == 1;

    /* In MessagePack: a list, its version and rank, and then three lists of numbers. */
    enum { BYTES_BEFORE_RANK = 2 };

    const blosc2_metalayer *meta = frame->metalayers[layer];
    struct span in = {meta->content, (size_t)meta->content_len}, passed;
    uint64_t rank, dims[3][B2ND_MAX_DIM];
    if (!take_bytes(&in, BYTES_BEFORE_RANK, &passed) || !take_big_endian(&in, 1, &rank) ||
        rank == 0 || rank > B2ND_MAX_DIM || frame->typesize <= 0)
        return false;

    for (size_t list = 0; list < COUNT_OF(dims); list++) {
        size_t bytes = list == 0 ? sizeof(int64_t) : sizeof(int32_t);
        if (!take_bytes(&in, 1, &passed))
            return false;
        for (size_t i = 0; i < rank; i++)
            if (!take_bytes(&in, 1, &passed) || !take_big_endian(&in, bytes, &dims[list][i]) ||
                dims[list][i] == 0)
                return false;
    }

    form->shape.rank = form->block.rank = form->blocks.rank = (unsigned)rank;
    for (size_t i = 0; i < rank; i++) {
        if (dims[0][i] > dims[1][i])
            return false;
        form->shape.dim[i] = dims[0][i];
        form->block.dim[i] = dims[2][i];
        form->blocks.dim[i] = ceil_div(dims[1][i], dims[2][i]);
    }
    form->plain_bytes = capped_product(shape_elements(&form->shape), form->element_bytes);
    form->padded_bytes =
        capped_product(capped_product(shape_elements(&form->block), shape_elements(&form->blocks)),
                       form->element_bytes);
    return true;
}

static void join_blocks(uint8_t *out, const uint8_t *block, const struct array_form *form)
{
    struct strides out_strides = strides_of(&form->shape, form->element_bytes);
    struct strides block_strides = strides_of(&form->block, form->element_bytes);
    uint64_t at[MAX_RANK] = {0};

    do {
        struct shape size = form->block;
        size_t offset = 0;
        for (unsigned i = 0; i < size.rank; i++) {
            uint64_t start = min_u64(at[i] * form->block.dim[i], form->shape.dim[i]);
            size.dim[i] = min_u64(size.dim[i], form->shape.dim[i] - start);
            offset += start * out_strides.bytes[i];
        }
        if (shape_elements(&size) > 0)
            box_copy(out + offset, &out_strides, block, &block_strides, &size);
        block += form->block.dim[0] * block_strides.bytes[0];
    } while (shape_step(&form->blocks, at));
}

/* For a compressor or filter that it lacks, the library would start Python to look for one. */
static bool is_built_in(const uint8_t *chunk)
{
    for (size_t i = 0; i < BLOSC2_MAX_FILTERS; i++)
        if (chunk[BLOSC2_CHUNK_FILTER_CODES + i] >= BLOSC_LAST_FILTER)
            return false;
    return chunk[BLOSC2_CHUNK_FLAGS] >> COMPRESSOR_SHIFT != BLOSC_UDCODEC_FORMAT;
}

static bool decode_chunk(blosc2_schunk *frame, uint8_t *out, int32_t size)
{
    uint8_t *chunk = NULL;
    bool is_ours = false;
    int stored = loaded_blosc2_schunk_get_chunk(frame, 0, &chunk, &is_ours);

    bool is_valid = stored >= BLOSC_EXTENDED_HEADER_LENGTH && is_built_in(chunk) &&
                    loaded_blosc2_decompress_ctx(frame->dctx, chunk, stored, out, size) == size;
    if (is_ours)
        free(chunk);
    return is_valid;
}

static bool decode_frame(struct coding *coding, blosc2_schunk *frame)
{
    struct array_form form;
    if (!read_form(frame, &form) || form.plain_bytes > coding->room ||
        form.padded_bytes > min_u64(INT32_MAX, coding->room << form.shape.rank << 1))
        return false;

    coding->result.size = form.plain_bytes;
    if (form.shape.rank == 0)
        return decode_chunk(frame, coding->out, (int32_t)form.plain_bytes);

    uint8_t *blocks = buffer_renew(&coding->coder->scratch, form.padded_bytes);
    if (!blocks || !decode_chunk(frame, blocks, (int32_t)form.padded_bytes))
        return false;
    join_blocks(coding->out, blocks, &form);
    return true;
}

static blosc2_schunk *open_frame(struct span stored)
{
    return loaded_blosc2_schunk_from_buffer((uint8_t *)stored.bytes, (int64_t)stored.size, false);
}

static int decode(struct coding *coding)
{
    blosc2_schunk *frame = open_frame(coding->in);
    bool is_valid = frame && decode_frame(coding, frame);

    if (frame)
        (void)loaded_blosc2_schunk_free(frame);
    return is_valid ? 0 : fail("its blosc2 frame is not valid");
}

static uint64_t stated_bytes(const struct filter *filter, struct span stored)
{
    blosc2_schunk *frame = open_frame(stored);
    uint64_t bytes = frame ? (uint64_t)frame->nbytes : 0;
    (void)filter;

    if (frame)
        (void)loaded_blosc2_schunk_free(frame);
    return bytes;
}

/* The library has the chunk in blocks, then compressed, and then in its frame. */
static uint64_t state_bytes(const struct filter *filter, uint64_t chunk_bytes)
{
    return 3 * chunk_bytes + blosc_state_bytes(filter, chunk_bytes);
}
#endif

const struct codec_functions blosc2_functions = {
    .complete = complete,
#ifdef BLOSC2_LIBRARY
    .handles = handles,
    .encode = encode,
    .decode = decode,
    .stated_bytes = stated_bytes,
    .state_bytes = state_bytes,
#endif
};

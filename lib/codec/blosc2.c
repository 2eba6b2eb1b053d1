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
#include <endian.h>

#define FUNCTIONS(X)                                                                               \
    X(blosc2_init)                                                                                 \
    X(blosc2_compcode_to_compname)                                                                 \
    X(blosc2_schunk_new)                                                                           \
    X(blosc2_schunk_append_buffer)                                                                 \
    X(blosc2_schunk_to_buffer)                                                                     \
    X(blosc2_create_dctx)                                                                          \
    X(blosc2_free_ctx)                                                                             \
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

/* The library's own reader of frames crashes on damaged ones, so it gets only the chunks.
 *
 * A frame is a header, its chunks, and a chunk of their offsets. The header is MessagePack in which
 * each number has a tag of one byte and a fixed width. Its last part lists the layers by name. */
#define FRAME_START                                                                                \
    "\xa8"                                                                                         \
    "b2frame"

enum {
    HEADER_BYTES_AT = 11,
    PLAIN_BYTES_AT = 30,
    CHUNKS_BYTES_AT = 39,
    ELEMENT_BYTES_AT = 48,
    LAYER_COUNT_AT = 92,
};

#define NAME_LENGTH_MASK 0x1f
#define BYTES_BEFORE_RANK 7 /* of an array's layer */
#define OFFSET_OF_ZEROS (UINT64_C(0x81) << 56)

/* How a frame's one chunk holds the plain bytes. With no array, the rank is 0. */
struct array_form {
    struct span chunks, offsets;
    struct shape shape, block, blocks;
    uint64_t element_bytes, plain_bytes, padded_bytes;
};

static bool skip(struct span *in, uint64_t bytes)
{
    return take_bytes(in, bytes, &(struct span){0});
}

static bool number_at(struct span frame, size_t at, size_t bytes, uint64_t *value)
{
    return skip(&frame, at) && take_big_endian(&frame, bytes, value);
}

/* It has a rank, and then the shapes of the array, its chunks and their blocks. */
static bool read_array(struct span layer, struct array_form *form)
{
    uint64_t rank, dims[3][B2ND_MAX_DIM];
    if (!skip(&layer, BYTES_BEFORE_RANK) || !take_big_endian(&layer, 1, &rank) || rank == 0 ||
        rank > B2ND_MAX_DIM || form->element_bytes == 0)
        return false;

    for (size_t list = 0; list < COUNT_OF(dims); list++) {
        size_t bytes = list == 0 ? sizeof(int64_t) : sizeof(int32_t);
        if (!skip(&layer, 1))
            return false;
        for (size_t i = 0; i < rank; i++)
            if (!skip(&layer, 1) || !take_big_endian(&layer, bytes, &dims[list][i]) ||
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

static bool is_named(struct span name, const char *text)
{
    return name.size == strlen(text) && memcmp(name.bytes, text, name.size) == 0;
}

static bool read_layers(struct span header, struct array_form *form)
{
    struct span list = header;
    uint64_t count;
    if (!skip(&list, LAYER_COUNT_AT) || !take_big_endian(&list, sizeof(uint16_t), &count))
        return false;

    for (; count > 0; count--) {
        struct span name;
        uint64_t tag, offset;
        if (!take_big_endian(&list, 1, &tag) || !take_bytes(&list, tag & NAME_LENGTH_MASK, &name) ||
            !skip(&list, 1) || !take_big_endian(&list, sizeof(uint32_t), &offset))
            return false;
        if (is_named(name, "b2nd") || is_named(name, "caterva"))
            return skip(&header, offset) && read_array(header, form);
    }
    return true;
}

static bool read_form(struct span frame, struct array_form *form)
{
    struct span header;
    uint64_t header_bytes, chunks_bytes;

    *form = (struct array_form){.offsets = frame};
    if (!number_at(frame, ELEMENT_BYTES_AT, sizeof(uint32_t), &form->element_bytes) ||
        memcmp(frame.bytes + 1, FRAME_START, sizeof FRAME_START) != 0 ||
        !number_at(frame, HEADER_BYTES_AT, sizeof(uint32_t), &header_bytes) ||
        !number_at(frame, PLAIN_BYTES_AT, sizeof(uint64_t), &form->plain_bytes) ||
        !number_at(frame, CHUNKS_BYTES_AT, sizeof(uint64_t), &chunks_bytes))
        return false;

    form->padded_bytes = form->plain_bytes;
    return take_bytes(&form->offsets, header_bytes, &header) &&
           take_bytes(&form->offsets, chunks_bytes, &form->chunks) && read_layers(header, form);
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

/* The one at the start of `in`, which must have just that size. */
static bool decode_chunk(struct span in, void *out, uint64_t size)
{
    uint32_t stated;
    if (in.size < BLOSC_EXTENDED_HEADER_LENGTH || in.size > INT32_MAX || size > INT32_MAX ||
        !is_built_in(in.bytes))
        return false;

    memcpy(&stated, in.bytes + BLOSC2_CHUNK_NBYTES, sizeof stated);
    blosc2_context *context =
        le32toh(stated) == size ? loaded_blosc2_create_dctx(BLOSC2_DPARAMS_DEFAULTS) : NULL;
    if (!context)
        return false;

    int result =
        loaded_blosc2_decompress_ctx(context, in.bytes, (int32_t)in.size, out, (int32_t)size);
    loaded_blosc2_free_ctx(context);
    return result == (int)size;
}

static bool decode_frame(struct coding *coding)
{
    struct array_form form;
    uint64_t offset;
    if (!read_form(coding->in, &form) || form.plain_bytes > coding->room ||
        form.padded_bytes > min_u64(INT32_MAX, coding->room << form.shape.rank << 1) ||
        !decode_chunk(form.offsets, &offset, sizeof offset))
        return false;

    coding->result.size = form.plain_bytes;
    if (le64toh(offset) == OFFSET_OF_ZEROS) {
        memset(coding->out, 0, form.plain_bytes);
        return true;
    }

    uint8_t *blocks = form.shape.rank > 0 ? buffer_renew(&coding->coder->scratch, form.padded_bytes)
                                          : coding->out;
    if (!blocks || !skip(&form.chunks, le64toh(offset)) ||
        !decode_chunk(form.chunks, blocks, form.padded_bytes))
        return false;
    if (form.shape.rank > 0)
        join_blocks(coding->out, blocks, &form);
    return true;
}

static int decode(struct coding *coding)
{
    return decode_frame(coding) ? 0 : fail("its blosc2 frame is not valid");
}

static uint64_t stated_bytes(const struct filter *filter, struct span stored)
{
    struct array_form form;
    (void)filter;

    return read_form(stored, &form) ? form.plain_bytes : 0;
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

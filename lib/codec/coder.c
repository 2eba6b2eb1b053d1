#include "codec/codec.h"

#include <libdeflate.h>
#include <string.h>
#include <zstd.h>

/* No codec adds more to a chunk than this share of it and these bytes. */
#define GROWTH_DIVISOR 8
#define GROWTH_BYTES (2 * KIB)

#define USUAL_STATE_BYTES (3 * MIB / 2)

/* Over HDF5's own size, in a trial. The rest of the 3% is for what the trial did not see. */
#define MOST_TRIED_GROWTH 1.025

#define CODEC(codec, ...) extern const struct codec_functions codec##_functions;
#define PLUGIN(...)
#include "codec/codecs.def"

const struct codec_functions *codec_functions(int id)
{
    static const struct codec_functions none;

    switch (id) {
#define CODEC(codec, number, ...)                                                                  \
    case number:                                                                                   \
        return &codec##_functions;
#define PLUGIN(...)
#include "codec/codecs.def"
    default:
        return &none;
    }
}

int filters_complete(const struct filters *filters, const struct shape *chunk, size_t element_bytes,
                     struct arena *arena, struct filters *completed)
{
    struct filter *items = arena_new(arena, filters->count, sizeof *items);
    if (!items)
        return -1;

    for (size_t i = 0; i < filters->count; i++) {
        struct filter *filter = memcpy(&items[i], &filters->items[i], sizeof *filter);
        const struct codec_functions *codec = codec_functions(filter->id);
        if (!codec->complete || filter->parameter_count > MAX_CODEC_PARAMETERS)
            continue;

        struct parameters *parameters = arena_new(arena, 1, sizeof *parameters);
        if (!parameters)
            return -1;
        for (size_t at = 0; at < filter->parameter_count; at++)
            parameters_set(parameters, at, filter->parameters[at]);

        codec->complete(parameters, &(struct chunk_form){chunk, element_bytes});
        filter->parameters = parameters->values;
        filter->parameter_count = parameters->count;
    }

    *completed = (struct filters){items, filters->count};
    return 0;
}

bool coder_handles(const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++) {
        const struct codec_functions *codec = codec_functions(filters->items[i].id);
        if (!codec->handles || !codec->handles(&filters->items[i]))
            return false;
    }
    return true;
}

uint64_t coder_state_bytes(const struct filters *filters, uint64_t chunk_bytes)
{
    uint64_t bytes = filters->count > 0 ? USUAL_STATE_BYTES : 0;

    for (size_t i = 0; i < filters->count; i++) {
        const struct codec_functions *codec = codec_functions(filters->items[i].id);
        if (codec->state_bytes)
            bytes += codec->state_bytes(&filters->items[i], chunk_bytes);
    }
    return bytes;
}

size_t most_after_filter(size_t bytes)
{
    return bytes + bytes / GROWTH_DIVISOR + GROWTH_BYTES;
}

/* Room in the buffer that `data` is not in. */
static uint8_t *other_buffer(struct coder *coder, const struct span *data, size_t bytes)
{
    bool is_in_first = data->bytes == coder->buffers[0].bytes;

    return buffer_renew(&coder->buffers[is_in_first ? 1 : 0], bytes);
}

/* `out` has that room, or is NULL for one of the coder's buffers. */
static int run_filter(int (*run)(struct coding *), struct coder *coder, const struct filter *filter,
                      const struct filter *before, uint8_t *out, size_t room, struct span *data)
{
    bool is_shuffled = before && before->id == FILTER_SHUFFLE;
    if (!out)
        out = other_buffer(coder, data, room);
    if (!out)
        return -1;

    struct coding coding = {coder,
                            filter,
                            *data,
                            out,
                            room,
                            is_shuffled ? max_u64(1, parameter_or(before, 0, 1)) : 1,
                            .result.bytes = out};
    int result = run(&coding);
    if (result == 0)
        *data = coding.result;
    return result;
}

int coder_encode(struct coder *coder, const struct filters *filters, struct span *data,
                 uint32_t *skipped)
{
    *skipped = 0;

    for (size_t i = 0; i < filters->count; i++) {
        const struct filter *filter = &filters->items[i];
        int result =
            run_filter(codec_functions(filter->id)->encode, coder, filter,
                       i > 0 ? filter - 1 : NULL, NULL, most_after_filter(data->size), data);
        if (result < 0)
            return -1;
        if (result == CODING_DECLINED && !filter->optional)
            return fail("%s cannot encode a chunk, and may not be skipped",
                        filter_name(filter).text);
        if (result == CODING_DECLINED)
            *skipped |= UINT32_C(1) << i;
    }
    return 0;
}

/* The first filter writes into `plain`, if there is one and it has to write at all. */
static int decode(struct coder *coder, const struct filters *filters, uint32_t skipped,
                  uint8_t *plain, size_t least_bytes, size_t plain_bytes, struct span *data)
{
    for (size_t i = filters->count; i-- > 0;) {
        const struct filter *filter = &filters->items[i];
        if (skipped >> i & 1)
            continue;

        uint8_t *out = i == 0 ? plain : NULL;
        size_t room = out ? plain_bytes : most_after_filter(plain_bytes);
        for (size_t earlier = 1; earlier < i; earlier++)
            room = most_after_filter(room);
        if (run_filter(codec_functions(filter->id)->decode, coder, filter, NULL, out, room, data))
            return -1;
    }

    if (data->size < least_bytes || data->size > plain_bytes)
        return fail("it holds %zu bytes, not %zu", data->size, plain_bytes);
    return 0;
}

int coder_decode(struct coder *coder, const struct filters *filters, uint32_t skipped,
                 size_t least_bytes, size_t plain_bytes, struct span *data)
{
    return decode(coder, filters, skipped, NULL, least_bytes, plain_bytes, data);
}

int coder_pad(struct coder *coder, size_t plain_bytes, struct span *data)
{
    if (data->size == plain_bytes)
        return 0;

    uint8_t *padded = other_buffer(coder, data, plain_bytes);
    if (!padded)
        return -1;

    memcpy(padded, data->bytes, data->size);
    memset(padded + data->size, 0, plain_bytes - data->size);
    *data = (struct span){padded, plain_bytes};
    return 0;
}

int coder_decode_into(struct coder *coder, const struct filters *filters, uint32_t skipped,
                      struct span stored, uint8_t *plain, size_t plain_bytes)
{
    struct span data = stored;
    if (decode(coder, filters, skipped, plain, plain_bytes, plain_bytes, &data))
        return -1;

    if (data.bytes != plain)
        memcpy(plain, data.bytes, plain_bytes);
    return 0;
}

void coder_free(struct coder *coder)
{
    for (size_t i = 0; i < COUNT_OF(coder->buffers); i++)
        buffer_free(&coder->buffers[i]);
    buffer_free(&coder->scratch);

    libdeflate_free_compressor(coder->deflater);
    libdeflate_free_decompressor(coder->inflater);
    ZSTD_freeCCtx(coder->zstd_encoder);
    ZSTD_freeDCtx(coder->zstd_decoder);
    *coder = (struct coder){0};
}

bool coder_has_efforts(const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++) {
        const struct codec_functions *codec = codec_functions(filters->items[i].id);
        if (codec->has_efforts && codec->has_efforts(&filters->items[i]))
            return true;
    }
    return false;
}

static bool is_small_enough(const struct effort_trial *trial, enum effort effort)
{
    return (double)trial->bytes[effort] <= MOST_TRIED_GROWTH * (double)trial->bytes[EFFORT_STOCK];
}

int effort_trial_add(struct effort_trial *trial, struct coder *coder, const struct filters *filters,
                     struct span plain)
{
    static const enum effort tried[] = {EFFORT_STOCK, EFFORT_RUNS, EFFORT_LEAST, EFFORT_USUAL};
    struct effort_trial own = {0};

    for (size_t i = 0; i < COUNT_OF(tried); i++) {
        /* Where the least effort will do, so will the usual one. */
        struct span data = {plain.bytes, own.bytes[EFFORT_LEAST]};
        uint32_t skipped;
        if (tried[i] != EFFORT_USUAL || !is_small_enough(&own, EFFORT_LEAST)) {
            data = plain;
            coder->effort = tried[i];
            if (coder_encode(coder, filters, &data, &skipped))
                return -1;
        }

        own.bytes[tried[i]] = data.size;
        trial->bytes[tried[i]] += data.size;
    }
    return 0;
}

enum effort effort_trial_choice(const struct effort_trial *trial)
{
    if (is_small_enough(trial, EFFORT_RUNS) &&
        trial->bytes[EFFORT_RUNS] <= trial->bytes[EFFORT_LEAST])
        return EFFORT_RUNS;
    if (is_small_enough(trial, EFFORT_LEAST))
        return EFFORT_LEAST;
    return is_small_enough(trial, EFFORT_USUAL) ? EFFORT_USUAL : EFFORT_MORE;
}

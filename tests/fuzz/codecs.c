/* Feeds libFuzzer's bytes to the decoders, as they are or as damage to a sound chunk. The codecs'
 * libraries are not instrumented, so both buffers end at a page that may not be touched. */
#include "codec/codec.h"

#include <string.h>
#include <sys/mman.h>

#define MOST_BYTES (128 * KIB)
#define GUARD_BYTES (64 * KIB)

enum { FILTER_AT, VARIANT_AT, WIDTH_AT, ROWS_AT, COLUMNS_AT, MODE_AT, HEADER_BYTES };

enum { DAMAGE_BYTES = 3 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const int ids[] = {
#define CODEC(codec, number, ...) number,
#define PLUGIN(...)
#include "codec/codecs.def"
};

/* Gives the end of the room. */
static uint8_t *guarded_room(void)
{
    uint8_t *room = mmap(NULL, MOST_BYTES + GUARD_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED || mprotect(room + MOST_BYTES, GUARD_BYTES, PROT_NONE))
        __builtin_trap();
    return room + MOST_BYTES;
}

/* Gives whether it decodes, and then to `expected` if there is that. */
static bool decodes(struct coder *coder, const struct filters *filters, struct span stored,
                    size_t plain_bytes, const uint8_t *expected)
{
    static uint8_t *in_end, *out_end;
    if (!in_end) {
        in_end = guarded_room();
        out_end = guarded_room();
    }

    stored.bytes = memcpy(in_end - stored.size, stored.bytes, stored.size);
    int result = coder_decode_into(coder, filters, 0, stored, out_end - plain_bytes, plain_bytes);
    if ((result != 0) != (error_status() != 0))
        __builtin_trap();

    error_clear();
    return result == 0 && (!expected || memcmp(out_end - plain_bytes, expected, plain_bytes) == 0);
}

static void damage_sound_chunk(struct coder *coder, const struct filters *filters,
                               struct span damage, size_t plain_bytes, unsigned mode)
{
    static uint8_t plain[MOST_BYTES], stored[MOST_BYTES];
    for (size_t i = 0; i < plain_bytes; i++)
        plain[i] = (uint8_t)(mix64(i / (1 + mode % 7)) % (2 + mode / 8 * 8));

    struct span data = {plain, plain_bytes};
    uint32_t skipped;
    coder->effort = mode % EFFORTS;
    if (coder_encode(coder, filters, &data, &skipped))
        __builtin_trap();
    if (skipped)
        return;

    data.bytes = memcpy(stored, data.bytes, data.size);
    if (!decodes(coder, filters, data, plain_bytes, plain))
        __builtin_trap();

    for (const uint8_t *at = damage.bytes; at + DAMAGE_BYTES <= damage.bytes + damage.size;
         at += DAMAGE_BYTES)
        stored[(size_t)(at[0] | at[1] << 8) % data.size] = at[2];
    if (damage.size % DAMAGE_BYTES == 1)
        data.size -= min_u64(data.size, damage.bytes[damage.size - 1]);
    (void)decodes(coder, filters, data, plain_bytes, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ARENA_SCOPE;
    static struct coder coder;
    if (size < HEADER_BYTES || size > MOST_BYTES)
        return 0;

    struct filter filter = filter_with_defaults(ids[bytes[FILTER_AT] % COUNT_OF(ids)]);
    const struct codec *codec = codec_find(filter_name(&(struct filter){.id = filter.id}).text);
    if (codec->variants)
        (void)filter_set_parameter(&filter, codec->variant_at, bytes[VARIANT_AT] % 6,
                                   arena_current());
    else if (filter.id == FILTER_GZIP)
        (void)filter_set_parameter(&filter, 0, 1, arena_current());

    struct shape chunk = {2, {1U + bytes[ROWS_AT] % 32, 1U + bytes[COLUMNS_AT]}};
    size_t element_bytes = 1U + bytes[WIDTH_AT] % 8;
    struct filters filters;
    if (filters_complete(&(struct filters){&filter, 1}, &chunk, element_bytes, arena_current(),
                         &filters) ||
        !coder_handles(&filters))
        return 0;

    struct span rest = {bytes + HEADER_BYTES, size - HEADER_BYTES};
    size_t plain_bytes = shape_elements(&chunk) * element_bytes;
    if (bytes[MODE_AT] == 0)
        (void)decodes(&coder, &filters, rest, plain_bytes, NULL);
    else
        damage_sound_chunk(&coder, &filters, rest, plain_bytes, bytes[MODE_AT]);
    return 0;
}

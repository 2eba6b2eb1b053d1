#include "h5boost/preload/aids/internal.h"

#include "codec/transpose.h"
#include "h5boost/preload/process/process.h"

/* A gzip stream does not state its size, but it cannot grow by more than this. */
#define MOST_EXPANSION 1032
#define FIRST_EXPANSION 8

/* Both give their result in HDF5's memory; or no bytes. */

/* By way of the coder's scratch, which has room for the largest chunk so far. The result gets as
 * much room as from HDF5's own filter, since HDF5 takes a chunk that was stored short to be whole.
 */
static struct buffer inflate_chunk(const struct filtering *call)
{
    struct buffer *scratch = &call->coder->scratch;
    struct coding coding = {call->coder, &call->filter, filtering_input(call),
                            .room = max_u64(scratch->capacity, FIRST_EXPANSION * call->bytes)};

    for (;; coding.room *= FIRST_EXPANSION) {
        coding.out = buffer_renew(scratch, coding.room);
        if (coding.out && codec_functions(FILTER_GZIP)->decode(&coding) == 0)
            break;
        if (!coding.out || !coding.lacked_room || coding.room / MOST_EXPANSION > call->bytes) {
            buffer_free(scratch);
            return (struct buffer){0};
        }
    }

    struct buffer result = {.size = coding.result.size, .capacity = max_u64(*call->room, 1)};
    while (result.capacity < result.size)
        result.capacity *= 2;
    result.bytes = call->library->H5allocate_memory(result.capacity, false);
    if (result.bytes) {
        memcpy(result.bytes, scratch->bytes, result.size);
        count(COUNT_FILTERED, 1);
    }
    return result;
}

static struct buffer shuffle_chunk(const struct filtering *call)
{
    uint8_t *bytes = call->spare->bytes;
    if (bytes && call->spare->size == call->bytes)
        call->spare->bytes = NULL;
    else
        bytes = call->library->H5allocate_memory(call->bytes, false);

    if (bytes && call->flags & ABI_FILTER_REVERSE)
        unshuffle_bytes(bytes, filtering_input(call), call->filter.parameters[0]);
    else if (bytes)
        shuffle_bytes(bytes, filtering_input(call), call->filter.parameters[0]);
    return (struct buffer){bytes, call->bytes, call->bytes};
}

static size_t verify(const struct filtering *call, const struct buffer *ours)
{
    size_t bytes = run_stock(call);

    if (bytes != ours->size || memcmp(*call->data, ours->bytes, bytes) != 0)
        stop_at_difference(call->filter.id == FILTER_GZIP
                               ? "h5boost's gzip decoded a chunk otherwise than HDF5's"
                               : "h5boost's shuffle gave another chunk than HDF5's");
    return bytes;
}

/* A shuffle's input serves for the next one's output. Otherwise malloc gives the memory back to the
 * kernel after each chunk, and has to fault it in again. */
static void discard(const struct filtering *call, void *bytes)
{
    if (call->filter.id == FILTER_SHUFFLE && call->bytes <= MOST_SPARE_BYTES) {
        void *earlier = call->spare->bytes;
        *call->spare = (struct buffer){bytes, call->bytes, call->bytes};
        bytes = earlier;
    }
    (void)call->library->H5free_memory(bytes);
}

size_t run_exactly(const struct filtering *call)
{
    struct buffer ours = call->filter.id == FILTER_GZIP ? inflate_chunk(call) : shuffle_chunk(call);
    if (!ours.bytes)
        return run_stock(call);

    void *unwanted = *call->data;
    if (settings_verify()) {
        ours.size = verify(call, &ours);
        unwanted = ours.bytes;
    } else {
        *call->data = ours.bytes;
        *call->room = ours.capacity;
    }
    discard(call, unwanted);
    return ours.size;
}

/* Whatever our codec does not decode goes to HDF5's own filter, and so gives HDF5's own error. */
#include "h5boost/preload/aids/aids.h"

#include "codec/codec.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

#include <stdlib.h>

#define FILTER_CLASS_VERSION 1

/* A gzip stream does not state its size, but it cannot grow by more than this. */
#define MOST_EXPANSION 1032
#define FIRST_EXPANSION 8

#define MOST_SPARE_BYTES (16 * MIB)

/* A filter's function is not told whose it is, so each library needs its own. */
#define EACH_LIBRARY(X) X(0) X(1) X(2) X(3)

enum stock_filter { STOCK_GZIP, STOCK_SHUFFLE, STOCK_FILTERS };

static const char *const stock_names[STOCK_FILTERS] = {"H5Z_DEFLATE", "H5Z_SHUFFLE"};

/* HDF5's own lock guards it. */
static struct stand_in {
    const struct hdf5_library *library;
    const struct abi_filter *stock[STOCK_FILTERS];
    struct coder coder;
} stand_ins[MAX_LIBRARIES];

/* The arguments of a filter's function. */
struct filtering {
    unsigned flags;
    struct filter filter;
    size_t bytes, *room;
    void **data;
};

static size_t run_stock(const struct abi_filter *stock, const struct filtering *call)
{
    return stock->run(call->flags, call->filter.parameter_count, call->filter.parameters,
                      call->bytes, call->room, call->data);
}

/* By way of the coder's scratch, which has room for the largest chunk so far. The result gets as
 * much room as from HDF5's own filter, since HDF5 takes a chunk that was stored short to be whole.
 */
static int inflate_chunk(const struct hdf5_library *library, size_t first_room,
                         struct coding *coding)
{
    struct buffer *scratch = &coding->coder->scratch;
    coding->room = max_u64(scratch->capacity, FIRST_EXPANSION * coding->in.size);

    for (;; coding->room *= FIRST_EXPANSION) {
        coding->out = buffer_renew(scratch, coding->room);
        if (coding->out && codec_functions(FILTER_GZIP)->decode(coding) == 0)
            break;
        if (!coding->out || !coding->lacked_room || coding->room / MOST_EXPANSION > coding->in.size)
            return -1;
    }

    for (coding->room = max_u64(first_room, 1); coding->room < coding->result.size;)
        coding->room *= 2;
    coding->out = library->H5allocate_memory(coding->room, false);
    if (!coding->out)
        return -1;

    memcpy(coding->out, scratch->bytes, coding->result.size);
    count(COUNT_FILTERED, 1);
    return 0;
}

static int unshuffle_chunk(const struct hdf5_library *library, struct coding *coding)
{
    coding->room = coding->in.size;
    coding->out = library->H5allocate_memory(coding->room, false);

    /* It fails only for want of room. */
    return coding->out ? codec_functions(FILTER_SHUFFLE)->decode(coding) : -1;
}

/* In HDF5's memory; or with no bytes. */
static struct buffer decode(struct stand_in *stand_in, const struct filtering *call)
{
    struct failure earlier = error_hand_over();
    struct coding coding = {&stand_in->coder, &call->filter, .in = {*call->data, call->bytes}};
    int result = call->filter.id == FILTER_GZIP
                     ? inflate_chunk(stand_in->library, *call->room, &coding)
                     : unshuffle_chunk(stand_in->library, &coding);

    if (coding.result.size > MOST_SPARE_BYTES || result)
        buffer_free(&stand_in->coder.scratch);
    free(error_hand_over().message);
    error_take_over(earlier);
    return (struct buffer){result ? NULL : coding.out, coding.result.size, coding.room};
}

static size_t verify(const struct abi_filter *stock, const struct filtering *call,
                     const struct buffer *ours)
{
    size_t bytes = run_stock(stock, call);

    if (bytes != ours->size || memcmp(*call->data, ours->bytes, bytes) != 0)
        stop_at_difference(stock->id == FILTER_GZIP
                               ? "h5boost's gzip decoded a chunk otherwise than HDF5's"
                               : "h5boost's shuffle decoded a chunk otherwise than HDF5's");
    return bytes;
}

static size_t run(struct stand_in *stand_in, enum stock_filter which, struct filtering call)
{
    const struct abi_filter *stock = stand_in->stock[which];
    call.filter.id = stock->id;
    if (!(call.flags & ABI_FILTER_REVERSE) || call.bytes == 0 ||
        !codec_functions(stock->id)->handles(&call.filter))
        return run_stock(stock, &call);

    struct buffer ours = decode(stand_in, &call);
    if (!ours.bytes)
        return run_stock(stock, &call);

    void *unwanted = *call.data;
    if (settings_verify()) {
        ours.size = verify(stock, &call, &ours);
        unwanted = ours.bytes;
    } else {
        *call.data = ours.bytes;
        *call.room = ours.capacity;
    }
    (void)stand_in->library->H5free_memory(unwanted);
    return ours.size;
}

/* clang-format off */
#define FUNCTION(number, which) \
    static size_t run_##number##_##which(unsigned flags, size_t count, const unsigned *parameters, \
                                         size_t bytes, size_t *room, void **data) \
    { \
        struct filter filter = {.parameter_count = count, .parameters = parameters}; \
        return run(&stand_ins[number], which, (struct filtering){flags, filter, bytes, room, data}); \
    }
#define FUNCTIONS(number) FUNCTION(number, STOCK_GZIP) FUNCTION(number, STOCK_SHUFFLE)
#define ROW(number) {run_##number##_STOCK_GZIP, run_##number##_STOCK_SHUFFLE},

EACH_LIBRARY(FUNCTIONS)

static const abi_filter_function functions[MAX_LIBRARIES][STOCK_FILTERS] = {EACH_LIBRARY(ROW)};

/* clang-format on */

static void replace_filters(void *context)
{
    const struct stand_in *found = context;
    const struct hdf5_library *library = found->library;
    struct stand_in *stand_in = &stand_ins[library->number];
    stand_in->library = library;

    for (size_t i = 0; i < STOCK_FILTERS; i++) {
        const struct abi_filter *stock = stand_in->stock[i] = found->stock[i];
        if (!stock || stock->version != FILTER_CLASS_VERSION ||
            library->H5Zfilter_avail(stock->id) <= 0)
            continue;

        struct abi_filter ours = *stock;
        ours.run = functions[library->number][i];
        (void)library->H5Z_register(&ours);
    }
}

void filters_stand_in(const struct hdf5_library *library)
{
    struct stand_in found = {.library = library};
    if (!library->H5Z_register || !functions[library->number][0])
        return;

    for (size_t i = 0; i < STOCK_FILTERS; i++)
        found.stock[i] = library_variable(library, stock_names[i]);
    independent_exclusively(library, replace_filters, &found);
}

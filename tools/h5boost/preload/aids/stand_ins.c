/* Our functions take the place of the stock ones in HDF5's table of filters. Unlike a call between
 * HDF5's own functions, that is seen however it was linked. */
#include "h5boost/preload/aids/internal.h"

#include "h5boost/preload/process/process.h"

#include <stdlib.h>

#define FILTER_CLASS_VERSION 1

/* A filter's function is not told whose it is, so each filter of each library needs its own. */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EACH_STAND_IN(X) EIGHT(X, 0) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) /* in octal */
#define STAND_INS 32

/* Our lock guards the first two, and its HDF5's own lock the rest. */
static struct stand_in {
    const struct hdf5_library *library;
    int id;

    struct abi_filter stock;
    struct coder coder;
    struct buffer spare;
} stand_ins[STAND_INS];

static size_t choose_and_run(const struct filtering *call)
{
    bool decodes = call->flags & ABI_FILTER_REVERSE;
    int id = call->filter.id;

    if (call->bytes == 0 ||
        (decodes ? id != FILTER_GZIP && id != FILTER_SHUFFLE : settings_reads_only()) ||
        !codec_functions(id)->handles(&call->filter))
        return run_stock(call);
    return decodes || id == FILTER_SHUFFLE ? run_exactly(call) : run_compressor(call);
}

/* Our own failures are never shown. */
static size_t run(struct stand_in *stand_in, struct filtering call)
{
    call.library = stand_in->library;
    call.stock = &stand_in->stock;
    call.coder = &stand_in->coder;
    call.spare = &stand_in->spare;
    call.filter.id = stand_in->id;
    call.filter.optional = call.flags & ABI_FILTER_OPTIONAL;

    struct failure earlier = error_hand_over();
    size_t bytes = choose_and_run(&call);
    if (max_u64(bytes, call.bytes) > MOST_SPARE_BYTES)
        coder_free(call.coder);

    free(error_hand_over().message);
    error_take_over(earlier);
    return bytes;
}

/* clang-format off */
#define FUNCTION(number) \
    static size_t run_##number(unsigned flags, size_t count, const unsigned *parameters, \
                               size_t bytes, size_t *room, void **data) \
    { \
        struct filter filter = {.parameter_count = count, .parameters = parameters}; \
        return run(&stand_ins[number], (struct filtering){ \
            .flags = flags, .filter = filter, .bytes = bytes, .room = room, .data = data}); \
    }
#define NAME(number) run_##number,

EACH_STAND_IN(FUNCTION)

static const abi_filter_function functions[STAND_INS] = {EACH_STAND_IN(NAME)};

/* clang-format on */

/* Older versions take the id alone, and return the class. Newer ones take it second, and put the
 * class where they are told, and return a status. This call suits both. */
static const struct abi_filter *registered_filter(const struct hdf5_library *library, int id)
{
    static const struct abi_filter untouched;
    const struct abi_filter *put = &untouched;
    const struct abi_filter *returned = library->H5Z_find(id, id, &put);

    (void)library->H5Eclear2(ABI_DEFAULT_STACK);
    if (put != &untouched)
        return put;

    bool is_status = (int)(intptr_t)returned == 0 || (int)(intptr_t)returned == -1;
    return is_status ? NULL : returned;
}

/* Gives STAND_INS if all are taken. */
static size_t place_for(const struct hdf5_library *library, int id)
{
    size_t i = 0;

    lock_take();
    while (i < STAND_INS && stand_ins[i].library &&
           (stand_ins[i].library != library || stand_ins[i].id != id))
        i++;
    if (i < STAND_INS && !stand_ins[i].library)
        stand_ins[i] = (struct stand_in){.library = library, .id = id};
    lock_release();
    return i;
}

bool filters_stand_in(const struct hdf5_library *library, int id)
{
    const struct abi_filter *present =
        library->H5Z_find && library->H5Z_register ? registered_filter(library, id) : NULL;
    size_t place = present ? place_for(library, id) : STAND_INS;
    if (place == STAND_INS || present->version != FILTER_CLASS_VERSION || !present->can_encode)
        return false;
    if (present->run == functions[place])
        return true;

    struct abi_filter *stock = &stand_ins[place].stock;
    if (stock->run && stock->run != present->run) {
        lock_take();
        kinds_forget();
        lock_release();
    }

    struct abi_filter ours = *stock = *present;
    ours.run = functions[place];
    return library->H5Z_register(&ours) >= 0;
}

/* The answer to HDF5's call of a compressor: from work that was done ahead, or else by our codec on
 * this thread. Either way the bytes are the same. */
#include "h5boost/preload/aids/internal.h"

#include "access/boost_rules.h"
#include "base/memory.h"
#include "h5boost/preload/process/process.h"

/* Of a larger chunk under gzip, only some slices are tried. */
#define MOST_TRIED_BYTES (2 * MIB)
#define TRIED_SLICES 8
#define SLICE_BYTES (128 * KIB)

static PER_THREAD struct storing *storing;

struct storing *filters_note_storing(struct storing *begun)
{
    struct storing *outer = storing;

    storing = begun;
    return outer;
}

struct span compress_with(struct coder *coder, const struct filter *filter, enum effort effort,
                          struct span in)
{
    uint32_t skipped;

    coder->effort = effort;
    if (coder_encode(coder, &(struct filters){filter, 1}, &in, &skipped) == 0)
        return in;

    free(error_hand_over().message);
    return (struct span){0};
}

/* A call of the same filter on a copy of other bytes. Its data is for the caller to free. */
struct side_call {
    struct filtering call;
    size_t room;
    void *data;
};

static bool begin_side_call(struct side_call *side, const struct filtering *call, struct span bytes)
{
    side->call = *call;
    side->call.bytes = side->room = bytes.size;
    side->call.room = &side->room;
    side->call.data = &side->data;

    side->data = call->library->H5allocate_memory(bytes.size, false);
    if (side->data)
        memcpy(side->data, bytes.bytes, bytes.size);
    return side->data != NULL;
}

static bool stock_decodes(const struct filtering *call, struct span encoded, struct span plain)
{
    struct side_call side;
    if (!begin_side_call(&side, call, encoded))
        return false;

    side.call.flags |= ABI_FILTER_REVERSE;
    bool is_same =
        run_stock(&side.call) == plain.size && memcmp(side.data, plain.bytes, plain.size) == 0;
    (void)call->library->H5free_memory(side.data);
    return is_same;
}

/* Whether the result says that the chunk is to skip the filter. */
static bool is_declined(struct span result, struct span in)
{
    return result.bytes == in.bytes;
}

/* `ahead` may be NULL. */
static struct span compress(const struct filtering *call, struct ahead_chunk *ahead,
                            enum effort effort, struct span in)
{
    return ahead ? ahead_finish(ahead, effort, call->coder, in)
                 : compress_with(call->coder, &call->filter, effort, in);
}

/* Once an effort will do, so will the greater ones. A plugin may be another under the same number,
 * so it has to show that it reads what we write. */
static void try_efforts(const struct filtering *call, struct ahead_chunk *ahead, struct span in,
                        struct kind_trial *trial)
{
    const struct filter *filter = &call->filter;
    struct span ours = {0};

    for (enum effort effort = first_effort(filter); effort != LEFT_TO_STOCK;
         effort = effort_after(effort)) {
        if (!ours.bytes || !is_small_enough(filter, ours.size, trial->stock_bytes))
            ours = compress(call, ahead, effort, in);
        trial->ours.bytes[effort] = ours.bytes ? ours.size : most_after_filter(in.size);
    }

    trial->is_misread = filter->id != FILTER_GZIP && ours.bytes && !is_declined(ours, in) &&
                        !stock_decodes(call, ours, in);
}

/* Runs the stock filter on the call, whose input `in` is a copy of, and gives its answer. */
static size_t try_both(const struct filtering *call, struct ahead_chunk *ahead, struct span in,
                       uint64_t kind)
{
    size_t answer = run_stock(call);
    struct kind_trial trial = {.plain_bytes = in.size, .stock_bytes = answer ? answer : in.size};
    if (answer == 0 && !call->filter.optional)
        return 0;

    try_efforts(call, ahead, in, &trial);
    lock_take();
    kind_add_trial(kind, &call->filter, &trial);
    ahead_revise(kind);
    lock_release();
    return answer;
}

static size_t try_whole(const struct filtering *call, struct ahead_chunk *ahead, uint64_t kind)
{
    uint8_t *copy = memory_untouched(call->bytes);
    if (!copy)
        return run_stock(call);

    memcpy(copy, *call->data, call->bytes);
    size_t answer = try_both(call, ahead, (struct span){copy, call->bytes}, kind);
    free(copy);
    return answer;
}

static void try_slices(const struct filtering *call, uint64_t kind)
{
    uint8_t *slices = memory_untouched(TRIED_SLICES * SLICE_BYTES);
    if (!slices)
        return;

    size_t share = call->bytes / TRIED_SLICES;
    for (size_t i = 0; i < TRIED_SLICES; i++)
        memcpy(slices + i * SLICE_BYTES,
               filtering_input(call).bytes + i * share + (share - SLICE_BYTES) / 2, SLICE_BYTES);

    struct span in = {slices, TRIED_SLICES * SLICE_BYTES};
    struct side_call side;
    if (begin_side_call(&side, call, in)) {
        (void)try_both(&side.call, NULL, in, kind);
        (void)call->library->H5free_memory(side.data);
    }
    free(slices);
}

/* Mostly into the buffer that HDF5 gave. False if there is no memory. */
static bool hand_over(const struct filtering *call, struct span result)
{
    if (result.size > *call->room) {
        void *larger = call->library->H5allocate_memory(result.size, false);
        if (!larger)
            return false;

        (void)call->library->H5free_memory(*call->data);
        *call->data = larger;
        *call->room = result.size;
    }

    memcpy(*call->data, result.bytes, result.size);
    return true;
}

static size_t leave_to_stock(const struct filtering *call)
{
    count(COUNT_LEFT_TO_STOCK, 1);
    return run_stock(call);
}

static size_t answer(const struct filtering *call, struct ahead_chunk *ahead)
{
    struct span in = filtering_input(call);
    uint64_t kind = ahead ? ahead_kind(ahead) : kind_of(call->library, &call->filter, in);

    lock_take();
    bool is_due = kind_is_due(kind, &call->filter);
    lock_release();
    if (is_due && (call->filter.id != FILTER_GZIP || in.size <= MOST_TRIED_BYTES)) {
        count(COUNT_TRIED, 1);
        return try_whole(call, ahead, kind);
    }
    if (is_due)
        try_slices(call, kind);

    lock_take();
    enum effort effort = kind_effort(kind, &call->filter);
    lock_release();
    struct span ours =
        effort == LEFT_TO_STOCK ? (struct span){0} : compress(call, ahead, effort, in);
    if (!ours.bytes)
        return leave_to_stock(call);

    bool is_skipped = is_declined(ours, in);
    if (settings_verify() && !is_skipped && !stock_decodes(call, ours, in))
        stop_at_difference(
            label_format("the stock %s does not decode a chunk as h5boost encoded it",
                         filter_name(&call->filter).text)
                .text);
    if (!is_skipped && !hand_over(call, ours))
        return leave_to_stock(call);

    count(COUNT_ENCODED, 1);
    count(COUNT_ENCODED_AHEAD, ahead != NULL);
    return is_skipped ? 0 : ours.size;
}

/* Under MPI-IO, all ranks compress some chunks, such as that of the fill value, and must come to
 * the same size. So a parallel library's calls are answered only where they are known to be no
 * such. */
size_t run_compressor(const struct filtering *call)
{
    if (!boost_compresses(&call->filter, call->bytes) ||
        (library_is_parallel(call->library) && !(storing && storing->is_ranks_own)))
        return run_stock(call);
    if (storing && storing->look_ahead)
        storing->look_ahead(storing);

    struct ahead_chunk *ahead = ahead_take(&call->filter, filtering_input(call));
    size_t bytes = answer(call, ahead);
    ahead_give_back(ahead);
    return bytes;
}

/* The answer to HDF5's call of a compressor: from work that was done ahead, or else by our codec on
 * this thread. Either way the bytes are the same. */
#include "h5boost/preload/aids/internal.h"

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

/* One chunk on its way through the efforts. */
struct attempt {
    const struct filtering *call;
    struct ahead_chunk *ahead; /* or NULL */
    uint64_t kind;

    /* From its first trial on: what is tried of it, and what the stock filter made of that. */
    struct span tried;
    uint8_t *slices;
    struct side_call stock;
    size_t stock_answer;
};

static struct span slices_of(struct span in, uint8_t *slices)
{
    size_t share = in.size / TRIED_SLICES;

    for (size_t i = 0; slices && i < TRIED_SLICES; i++)
        memcpy(slices + i * SLICE_BYTES, in.bytes + i * share + (share - SLICE_BYTES) / 2,
               SLICE_BYTES);
    return (struct span){slices, TRIED_SLICES * SLICE_BYTES};
}

static bool ask_stock(struct attempt *attempt)
{
    const struct filtering *call = attempt->call;
    struct span in = filtering_input(call);
    if (attempt->tried.size > 0)
        return attempt->stock.data != NULL;

    bool is_sliced = call->filter.id == FILTER_GZIP && in.size > MOST_TRIED_BYTES;
    attempt->slices = is_sliced ? memory_untouched(TRIED_SLICES * SLICE_BYTES) : NULL;
    attempt->tried = is_sliced ? slices_of(in, attempt->slices) : in;
    if (!attempt->tried.bytes || !begin_side_call(&attempt->stock, call, attempt->tried))
        return false;

    count(COUNT_TRIED, 1);
    attempt->stock_answer = run_stock(&attempt->stock.call);
    return true;
}

/* A plugin may be another under the same number, so it has to show that it reads what we write. */
static void try_beside_stock(struct attempt *attempt, enum effort effort, struct span ours,
                             uint64_t outcome)
{
    const struct filtering *call = attempt->call;
    struct coder coder = {0};
    if (!ask_stock(attempt))
        return;

    struct span in = attempt->tried;
    if (attempt->slices)
        ours = compress_with(&coder, &call->filter, effort, in);

    struct trial trial = {in.size, ours.size,
                          attempt->stock_answer ? attempt->stock_answer : in.size,
                          .is_misread = call->filter.id != FILTER_GZIP && !is_declined(ours, in) &&
                                        !stock_decodes(call, ours, in)};
    lock_take();
    if (ours.bytes)
        outcome_add_trial(outcome, &trial);
    lock_release();
    coder_free(&coder);
}

/* Gives no bytes unless that effort is good enough. */
static struct span compress_and_judge(struct attempt *attempt, enum effort effort)
{
    const struct filtering *call = attempt->call;
    struct span in = filtering_input(call);
    struct span ours = attempt->ahead ? ahead_finish(attempt->ahead, effort, call->coder, in)
                                      : compress_with(call->coder, &call->filter, effort, in);
    if (!ours.bytes)
        return ours;

    uint64_t outcome = outcome_of(attempt->kind, effort, in.size, ours.size);
    lock_take();
    bool is_due = outcome_is_due(outcome, &call->filter);
    lock_release();
    if (is_due)
        try_beside_stock(attempt, effort, ours, outcome);

    lock_take();
    bool is_good = outcome_is_good(outcome, &call->filter, effort);
    lock_release();
    return is_good ? ours : (struct span){0};
}

/* Gives no bytes where the stock filter does better. */
static struct span compress_well_enough(struct attempt *attempt)
{
    const struct filter *filter = &attempt->call->filter;
    struct span ours = {0};
    lock_take();
    enum effort effort = kind_next_effort(attempt->kind, filter);
    lock_release();

    while (effort != LEFT_TO_STOCK && !(ours = compress_and_judge(attempt, effort)).bytes)
        effort = boost_effort_after(filter, effort);

    lock_take();
    if (effort != kind_effort(attempt->kind, filter)) {
        kind_set_effort(attempt->kind, effort);
        ahead_revise(attempt->kind);
    }
    lock_release();
    return ours;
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

static size_t leave_to_stock(const struct attempt *attempt)
{
    struct span made = {attempt->stock.data, attempt->stock_answer};

    count(COUNT_LEFT_TO_STOCK, 1);
    if (made.size > 0 && !attempt->slices && hand_over(attempt->call, made))
        return made.size;
    return run_stock(attempt->call);
}

static size_t answer(struct attempt *attempt)
{
    const struct filtering *call = attempt->call;
    struct span in = filtering_input(call), ours = compress_well_enough(attempt);
    if (!ours.bytes)
        return leave_to_stock(attempt);

    bool is_skipped = is_declined(ours, in);
    if (settings_verify() && !is_skipped && !stock_decodes(call, ours, in))
        stop_at_difference(
            label_format("the stock %s does not decode a chunk as h5boost encoded it",
                         filter_name(&call->filter).text)
                .text);
    if (!is_skipped && !hand_over(call, ours))
        return leave_to_stock(attempt);

    count(COUNT_ENCODED, 1);
    count(COUNT_VERIFIED, settings_verify() && !is_skipped);
    count(COUNT_ENCODED_AHEAD, attempt->ahead != NULL);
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

    struct span in = filtering_input(call);
    struct attempt attempt = {call, .ahead = ahead_take(&call->filter, in)};
    attempt.kind =
        attempt.ahead ? ahead_kind(attempt.ahead) : kind_of(call->library, &call->filter, in);
    size_t bytes = answer(&attempt);

    ahead_give_back(attempt.ahead);
    free(attempt.slices);
    if (attempt.stock.data)
        (void)call->library->H5free_memory(attempt.stock.data);
    return bytes;
}

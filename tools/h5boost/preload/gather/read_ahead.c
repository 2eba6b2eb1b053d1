/* On slow storage a request costs far more than the decoding that it would hide. So the requests
 * that no read then uses are kept to a small share of all, beyond an advance for the first. */
#include "h5boost/preload/gather/internal.h"

#include "h5boost/preload/process/process.h"

#define MOVES_PER_STEP 4 /* that it takes, in order, to get one step further ahead */
#define MEMORY_DIVISOR 4 /* it takes at most this share of the cache */

/* One request may be wasted for so many that a read made itself, or that were made ahead for it. */
#define WANTED_PER_WASTE 64
#define USED_PER_WASTE 16

#define REMEMBERED_ORDERS 1024

/* Of the whole process. */
static struct {
    uint64_t wanted, ahead, ahead_and_used;
} requests;

/* How a dataset's reads have moved, across its opens. Chunks are given by their numbers. It is only
 * a hint: keys may collide, and no byte depends on it. */
struct order {
    uint64_t key;
    bool has_begun;
    uint64_t first, last; /* the corners of the latest read */
    unsigned axis;        /* along which they move */
    uint64_t stride;      /* in chunks; 0 if they leave no gaps */
    uint64_t run;         /* moves in a row that were in order */
    uint64_t ahead_to;    /* the last corner of what has been fetched ahead */
};

static struct order orders[REMEMBERED_ORDERS];

/* Valid until the lock is released. */
static struct order *order_of(const struct served_dataset *dataset)
{
    struct order *order = &orders[dataset->place_key % REMEMBERED_ORDERS];

    if (order->key != dataset->place_key)
        *order = (struct order){.key = dataset->place_key};
    return order;
}

/* Moves the chunks of a read on to those of the next. At the end of an axis they go back to its
 * start, and on along the one before. False at the end of the dataset. */
static bool step(struct overlap *range, const struct grid *grid, const struct order *order)
{
    for (size_t axis = min_u64(order->axis + 1, range->rank); axis-- > 0;) {
        uint64_t width = range->last[axis] - range->first[axis] + 1;
        uint64_t shift = axis == order->axis && order->stride > 0 ? order->stride : width;
        bool is_inside = range->first[axis] + shift < grid->counts.dim[axis];

        range->first[axis] = is_inside ? range->first[axis] + shift : 0;
        range->last[axis] = min_u64(range->first[axis] + width, grid->counts.dim[axis]) - 1;
        if (is_inside)
            return true;
    }
    return false;
}

/* The one axis along which they differ; or the rank, if there are several. */
static unsigned moved_axis(const struct overlap *before, const struct overlap *now)
{
    unsigned moved = now->rank;

    for (unsigned i = 0; i < now->rank; i++) {
        if (before->first[i] == now->first[i] && before->last[i] == now->last[i])
            continue;
        if (moved < now->rank)
            return now->rank;
        moved = i;
    }
    return moved;
}

/* Sets the order's axis and stride to this move's. With gaps, it takes two alike to be in order. */
static bool is_in_order(struct order *order, const struct grid *grid, const struct overlap *now)
{
    struct overlap before = {.rank = now->rank};
    grid_place(&grid->counts, order->first, before.first);
    grid_place(&grid->counts, order->last, before.last);

    unsigned axis = moved_axis(&before, now);
    if (axis == now->rank)
        return order->run > 0 && step(&before, grid, order) &&
               memcmp(before.first, now->first, now->rank * sizeof *now->first) == 0;
    if (now->first[axis] < before.first[axis] || now->last[axis] < before.last[axis])
        return false;

    bool has_gap = now->first[axis] > before.last[axis] + 1;
    uint64_t stride = has_gap ? now->first[axis] - before.first[axis] : 0;
    bool is_as_before = axis == order->axis && stride == order->stride;
    order->axis = axis;
    order->stride = stride;
    return !has_gap || is_as_before;
}

/* Whether the read is of other chunks than the one before, and follows it. */
static bool note_move(struct order *order, const struct grid *grid, const struct overlap *now)
{
    uint64_t first = grid_number(&grid->counts, now->first);
    uint64_t last = grid_number(&grid->counts, now->last);
    if (order->has_begun && first == order->first && last == order->last)
        return false;

    bool follows = order->has_begun && is_in_order(order, grid, now);
    order->run = follows ? order->run + 1 : 0;
    order->ahead_to = follows ? order->ahead_to : 0;
    order->has_begun = true;
    order->first = first;
    order->last = last;
    return follows;
}

void read_ahead_note_wanted(struct history *history, uint64_t number, const struct fetched *fetched)
{
    bool was_ahead = set_has(&history->ahead, number);

    map_remove(&history->ahead, number);
    requests.wanted += fetched->was_read;
    requests.ahead_and_used += was_ahead && fetched->chunk && !fetched->is_new;
}

/* How many more requests may be made for chunks that might never be wanted. */
static uint64_t affordable_requests(uint64_t advance)
{
    uint64_t earned = advance + requests.ahead_and_used + requests.wanted / WANTED_PER_WASTE +
                      requests.ahead_and_used / USED_PER_WASTE;

    return earned - min_u64(earned, requests.ahead);
}

static int fetch_one(struct gathering *gathering, uint64_t number)
{
    struct history *history = gathering->dataset->history;
    uint64_t serial = history_current_serial(history, number);
    if (serial == SERIAL_OF_HOLE || cache_find_serial(serial))
        return 0;

    struct fetched fetched;
    int result = fetch_ahead(gathering, number, &fetched);
    requests.ahead += fetched.was_read;
    count(COUNT_DECODED_AHEAD, fetched.is_new);

    if (result == 0)
        (void)set_add(&history->ahead, number);
    return result;
}

/* Takes its chunks from `room`, and is false if that or the requests run out. */
static bool fetch_range(struct gathering *gathering, struct overlap *range, uint64_t advance,
                        uint64_t *room)
{
    const struct grid *grid = &gathering->dataset->grid;
    memcpy(range->at, range->first, range->rank * sizeof *range->at);

    do {
        if (*room == 0 || affordable_requests(advance) == 0 ||
            fetch_one(gathering, grid_number(&grid->counts, range->at)))
            return false;
        (*room)--;
    } while (overlap_step(range, range->rank));
    return true;
}

void read_ahead(struct gathering *gathering)
{
    const struct served_dataset *dataset = gathering->dataset;
    const struct grid *grid = &dataset->grid;
    uint64_t chunks = gathering->placement->chunks;
    if (!grid->layout.filtered || chunks * grid->chunk_bytes < LEAST_SHARED_BYTES ||
        settings_threads() == 1)
        return;

    struct overlap range;
    overlap_start(&range, grid, &gathering->placement->bounds);
    if (overlap_chunks(&range) != chunks || !note_move(order_of(dataset), grid, &range))
        return;

    /* Each chunk would have to be fetched again for its read. That is quick only where the file is
     * the program's own, since the kernel then has it. */
    if (gathering->stamp.worth != STAMP_PROVES &&
        !(dataset->is_writable && dataset->has_local_driver))
        return;

    /* A copy, since fetching gives the lock up. */
    struct order order = *order_of(dataset);
    uint64_t depth = CHUNKS_PER_THREAD * (uint64_t)settings_threads();
    uint64_t steps = min_u64(max_u64(1, order.run / MOVES_PER_STEP), ceil_div(depth, chunks));
    uint64_t advance = max_u64(2 * depth, order.run >= MOVES_PER_STEP ? chunks : 0);
    uint64_t room = cache_limit_bytes() / MEMORY_DIVISOR / grid->chunk_bytes;

    for (uint64_t i = 0; i < steps && step(&range, grid, &order); i++) {
        uint64_t last = grid_number(&grid->counts, range.last);
        if (last <= order.ahead_to) {
            room -= min_u64(room, chunks);
            continue;
        }

        if (!fetch_range(gathering, &range, advance, &room))
            break;
        order_of(dataset)->ahead_to = last;
    }
}

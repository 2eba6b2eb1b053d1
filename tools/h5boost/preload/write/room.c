/* A dataset's cache gets more room for three reasons:
 *
 * - While a write of several chunks lasts, so that other threads have some to work on.
 * - Between writes, for the latest chunks, so that they are compressed while the program computes.
 * - Between writes, for chunks that are filled in parts, once HDF5 has had to read some back.
 *
 * The last two put off the error of a full disk, maybe until a close. So they are never for an id's
 * first write, and they end at the dataset's last element and wherever the disk could run out.
 *
 * No size depends on --threads, the affinity or the clock, since the order of the chunks in the
 * file would. */
#include "h5boost/preload/write/internal.h"

#include "h5boost/preload/process/process.h"

/* For compressing ahead: two chunks for each of the machine's processors and one more, within these
 * limits. More would only be fresh memory to fault in. The bytes do not hold for the fewest. */
#define FEWEST_AHEAD_CHUNKS 3
#define MOST_AHEAD_CHUNKS 32
#define LEAST_AHEAD_BYTES_HELD MIB
#define MOST_AHEAD_BYTES (64 * MIB)

/* A large cache is given up if the system runs short. That is asked after so many written bytes. */
#define BYTES_PER_MEMORY_CHECK (64 * MIB)

/* Of the writes that are looked at, in all datasets. */
static _Atomic uint64_t latest_write;

/* One that is appended to is always at its end, and one that is swept often comes back to it. */
static bool is_last_write(const struct look *look)
{
    const struct output *output = look->output;
    const struct box *bounds = &look->placement.bounds;

    for (unsigned i = 0; i < bounds->size.rank; i++)
        if (bounds->start[i] + bounds->size.dim[i] !=
            (output->was_resized ? output->max_shape : output->grid.layout.shape).dim[i])
            return false;
    return true;
}

static uint64_t ahead_chunks(const struct output *output)
{
    if (!output->ahead_filters)
        return 0;

    uint64_t chunks = max_u64(min_u64(2 * settings_processors() + 1, MOST_AHEAD_CHUNKS),
                              capacity_of(output, LEAST_AHEAD_BYTES_HELD));
    return max_u64(FEWEST_AHEAD_CHUNKS, min_u64(chunks, capacity_of(output, MOST_AHEAD_BYTES)));
}

/* All of this write's, and more as more have been stored. So a disk that fails shows it soon. */
static uint64_t wanted_between_writes(const struct look *look)
{
    const struct output *output = look->output;
    uint64_t chunks = min_u64(ahead_chunks(output), 1 + output->cache->stores / 2);

    if (output->ahead_filters && look->placement.chunks <= capacity_of(output, MOST_AHEAD_BYTES))
        chunks = max_u64(chunks, look->placement.chunks);
    return output->filling.chunks + chunks;
}

/* Those that have not been written to since this one's previous two writes make way for it. */
static void take_from_idle(const struct output *needy)
{
    for (struct output *other = NULL; (other = outputs_next(needy->library, other));) {
        if (other == needy || other->room.kept_chunks == 0 ||
            other->room.latest_writes[0] > needy->room.latest_writes[2])
            continue;

        room_give_back(other);
        losses_put_off(other);
    }
}

/* Gives 0 unless it has the memory for all that are being filled, since a part is of no use. */
static uint64_t find_memory(struct output *output, uint64_t wanted)
{
    uint64_t slots = slots_for(output, wanted);
    if (affordable_chunks(output, wanted, slots) < wanted)
        take_from_idle(output);

    uint64_t chunks = affordable_chunks(output, wanted, slots);
    if (chunks >= output->filling.chunks)
        return chunks;

    count_once(output, COUNT_LACKED_MEMORY);
    return 0;
}

static bool system_is_short(struct room *room, uint64_t written_bytes)
{
    room->unchecked_bytes += written_bytes;
    if (room->unchecked_bytes < BYTES_PER_MEMORY_CHECK || room->added_bytes <= MOST_AHEAD_BYTES)
        return false;

    room->unchecked_bytes = 0;
    return settings_memory_is_short();
}

static bool may_ever_keep(const struct output *output)
{
    return output->descriptor >= 0 && output->room.own.bytes > 0 && !output->room.is_refused;
}

static uint64_t chunks_to_keep(const struct look *look)
{
    struct output *output = look->output;
    struct room *room = &output->room;
    uint64_t chunks = wanted_between_writes(look);
    if (output->writes == 1 || !may_ever_keep(output) ||
        (chunks <= own_capacity(output) && output->filling.slots == 0) ||
        (output_is_bypassed(output) && !is_scattered(look)))
        return 0;

    chunks = find_memory(output, chunks);
    if (chunks > 0 && !disk_has_room(output, chunks, look->placement.bytes)) {
        count_once(output, COUNT_LACKED_DISK);
        room->is_refused = true;
    } else if (system_is_short(room, look->placement.bytes)) {
        count_once(output, COUNT_LACKED_MEMORY);
        room->is_refused = true;
    }
    return room->is_refused ? 0 : chunks;
}

void room_before_write(const struct look *look)
{
    struct output *output = look->output;
    struct room *room = &output->room;
    if (!output->may_change)
        return;

    memmove(room->latest_writes + 1, room->latest_writes,
            sizeof room->latest_writes - sizeof *room->latest_writes);
    room->latest_writes[0] = ++latest_write;

    bool is_last = is_last_write(look) && !(room->has_ended && output->filling.chunks > 0);
    room->has_ended |= is_last;
    room->kept_chunks = is_last ? 0 : chunks_to_keep(look);

    uint64_t passing =
        look->placement.chunks > 1 ? min_u64(look->placement.chunks, ahead_chunks(output)) : 0;
    uint64_t chunks = max_u64(room->kept_chunks, passing);
    if (room->kept_chunks > 0 || chunks > capacity_of(output, output->cache->most_bytes))
        grow_cache(output, chunks);
    else if (output_is_bypassed(output) && !is_scattered(look))
        shrink_cache(output, 0);
}

void room_after_write(const struct look *look)
{
    struct output *output = look->output;
    struct room *room = &output->room;
    if (!output->may_change)
        return;

    if (may_ever_keep(output))
        thrashing_watch(look);
    if (room->kept_chunks == 0) {
        room_give_back(output);
        return;
    }

    shrink_cache(output, room->kept_chunks);
    count_once(output, output->filling.chunks > 0 ? COUNT_KEPT_FILLING : COUNT_KEPT_AHEAD);
}

/* After a loss no chunk is left dirty, since HDF5 may crash once it has failed to close a dataset.
 */
void room_give_back(struct output *output)
{
    output->room.kept_chunks = 0;
    if (!output->may_change || output->grid.chunk_bytes == 0)
        return;

    bool had_errors = quiet_has_kept_errors();
    shrink_cache(output, 0);
    if (!had_errors && quiet_has_kept_errors())
        room_give_up(output);
    disk_release(output);
}

void room_give_up(struct output *output)
{
    bool was_larger = output->room.added_bytes > 0 || quiet_has_kept_errors();
    output->room.is_refused = true;
    output->room.kept_chunks = 0;
    if (!output->may_change || output->grid.chunk_bytes == 0)
        return;

    if (was_larger)
        empty_cache(output);
    disk_release(output);
}

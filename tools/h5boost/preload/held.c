#include "held.h"

#include "cache.h"

/* It stands for a chunk until held_note_serial. */
#define NOT_YET_FETCHED UINT64_MAX

/* HDF5 joins the bits of a chunk's coordinates, and takes that modulo the slots. */
static uint64_t joined_place(const struct grid *grid, const uint64_t *at)
{
    uint64_t joined = 0;

    for (unsigned i = 0; i < grid_rank(grid); i++)
        joined = joined << ceil_log2(grid->counts.dim[i]) | at[i];
    return joined;
}

void held_start(struct held_chunks *held, const struct grid *grid, uint64_t capacity,
                uint64_t slots)
{
    uint64_t places = 1;
    for (unsigned i = 0; i < grid_rank(grid); i++)
        places = capped_product(places, (uint64_t)1 << ceil_log2(grid->counts.dim[i]));

    held->capacity = capacity;
    held->slots = slots;
    held->has_room_for_all = grid_chunks(grid) <= capacity && places <= slots;
}

void held_free(struct held_chunks *held)
{
    map_free(&held->by_slot);
    map_free(&held->serials);
}

static void expect(struct held_chunks *held, uint64_t number)
{
    uint64_t *serial = map_at(&held->serials, number);

    if (serial && !*serial)
        *serial = NOT_YET_FETCHED;
}

/* False if HDF5 may have to evict a chunk for one of them. */
static bool add_all(struct held_chunks *held, const struct grid *grid, struct overlap read)
{
    do {
        uint64_t number = grid_number(&grid->counts, read.at);
        uint64_t *occupant = map_at(&held->by_slot, joined_place(grid, read.at) % held->slots);
        if (!occupant || (*occupant && *occupant != number + 1))
            return false;

        *occupant = number + 1;
        expect(held, number);
    } while (held->by_slot.count <= held->capacity && overlap_step(&read, read.rank));
    return held->by_slot.count <= held->capacity;
}

void held_note_read(struct held_chunks *held, const struct grid *grid, const struct overlap *read,
                    bool follows_others)
{
    if (held->capacity == 0)
        return;

    bool is_unsure = follows_others && !held->has_room_for_all;
    if (is_unsure || (!held->is_full && !add_all(held, grid, *read))) {
        held->is_full = true;
        held_free(held);
    }
    if (!held->is_full)
        return;

    uint64_t number = grid_number(&grid->counts, read->first);
    bool is_of_one = overlap_chunks(read) == 1;
    if (!is_of_one || !map_get(&held->serials, number))
        held_free(held);
    if (is_of_one)
        expect(held, number);
}

void held_note_serial(struct held_chunks *held, uint64_t number, uint64_t serial)
{
    uint64_t *value = map_get(&held->serials, number) ? map_at(&held->serials, number) : NULL;

    if (value)
        *value = serial;
}

uint64_t held_serial(const struct held_chunks *held, uint64_t number)
{
    uint64_t serial = map_get(&held->serials, number);

    return serial == NOT_YET_FETCHED ? NO_SERIAL : serial;
}

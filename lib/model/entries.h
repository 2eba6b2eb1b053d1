/* The cache's list of entries, oldest first, and the slots that find them.
 *
 * The list is an array with gaps, so that bit scans replace HDF5's walk along it. An entry's
 * "place" is its index in that array. It is "finished" once the chunk has been wholly read or
 * wholly written: w0 makes HDF5 evict those first. */
#ifndef MODEL_ENTRIES_H
#define MODEL_ENTRIES_H

#include "base/bits.h"
#include "base/numbers.h"

#define NO_ENTRY SIZE_MAX

/* A chunk in the cache. */
struct entry {
    uint64_t number;       /* in the grid */
    uint64_t unread;       /* bytes, counting down from the chunk's size */
    uint64_t unwritten;    /* likewise */
    uint64_t stored_bytes; /* what writing it moves */
    uint32_t slot;
    bool dirty;
    bool filtered;
};

struct entries {
    struct entry *at;   /* by place */
    uint64_t *live;     /* a bit for each place: it holds an entry */
    uint64_t *finished; /* a bit for each place */
    uint32_t *slots;    /* an entry's place plus one, or 0 */

    size_t head; /* live, unless the list is empty */
    size_t tail; /* the place that the next entry gets */
    size_t room; /* the places that there are */
    size_t count;
    size_t finished_count;
};

/* entries_close is due even after a failure. */
int entries_open(struct entries *list, uint64_t slots);

void entries_close(struct entries *list);

/* Frees places at the tail, which moves entries. */
int entries_make_room(struct entries *list);

/* The place of the first finished entry among the first `among`, or NO_ENTRY. */
size_t entries_first_finished(const struct entries *list, size_t among);

/* The place of the first entry at or after a place, or the tail. */
static inline size_t entries_from(const struct entries *list, size_t place)
{
    while (place < list->tail) {
        uint64_t rest_of_word = list->live[place / BITS_PER_WORD] >> (place % BITS_PER_WORD);
        if (rest_of_word)
            return place + lowest_set_bit(rest_of_word);

        place = (place | (BITS_PER_WORD - 1)) + 1; /* the start of the next word */
    }
    return list->tail;
}

/* Makes a slot lead to the entry at a place. */
static inline void entries_link(struct entries *list, uint32_t slot, size_t place)
{
    list->slots[slot] = (uint32_t)place + 1;
}

static inline bool entries_slot_is_taken(const struct entries *list, uint32_t slot)
{
    return list->slots[slot] != 0;
}

/* The place of the entry in a slot that is taken. */
static inline size_t entries_in_slot(const struct entries *list, uint32_t slot)
{
    return list->slots[slot] - 1;
}

static inline void entries_set_finished(struct entries *list, size_t place, bool finished)
{
    /* In arithmetic, since a branch here would be hard to predict. */
    uint64_t old_bit = bit_at(list->finished, place);
    uint64_t new_bit = finished;

    list->finished[place / BITS_PER_WORD] ^= (old_bit ^ new_bit) << (place % BITS_PER_WORD);
    list->finished_count += new_bit - old_bit;
}

/* Its slot must be free. Returns the new entry's place, or NO_ENTRY on failure. */
static inline size_t entries_append(struct entries *list, const struct entry *entry)
{
    if (list->tail == list->room && entries_make_room(list))
        return NO_ENTRY;

    /* Field by field: a copy of the whole would wait for the narrow stores that have just built
     * it. */
    struct entry *last = &list->at[list->tail];
    last->number = entry->number;
    last->unread = entry->unread;
    last->unwritten = entry->unwritten;
    last->stored_bytes = entry->stored_bytes;
    last->slot = entry->slot;
    last->dirty = entry->dirty;
    last->filtered = entry->filtered;

    bit_flip(list->live, list->tail);
    entries_link(list, entry->slot, list->tail);
    list->count++;
    return list->tail++;
}

static inline void entries_remove(struct entries *list, size_t place)
{
    entries_set_finished(list, place, false);
    bit_flip(list->live, place);
    list->slots[list->at[place].slot] = 0;
    list->count--;

    if (place == list->head)
        list->head = entries_from(list, place + 1);
}

/* Moves an entry one step toward the tail, as a hit does in HDF5. Returns its new place. */
static inline size_t entries_promote(struct entries *list, size_t place)
{
    size_t next = entries_from(list, place + 1);
    if (next == list->tail)
        return place;

    struct entry entry = list->at[place];
    list->at[place] = list->at[next];
    list->at[next] = entry;

    entries_link(list, list->at[place].slot, place);
    entries_link(list, entry.slot, next);
    if (bit_at(list->finished, place) != bit_at(list->finished, next)) {
        bit_flip(list->finished, place);
        bit_flip(list->finished, next);
    }
    return next;
}

#endif

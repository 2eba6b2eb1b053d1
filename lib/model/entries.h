/* The cache's list of entries, oldest first, and the slots that find them.
 * The list is an array with gaps, so that bit scans replace HDF5's walk along it. */
#ifndef MODEL_ENTRIES_H
#define MODEL_ENTRIES_H

#include "base/numbers.h"

#define NO_ENTRY SIZE_MAX

struct entry {
    uint64_t number;            /* in the grid */
    uint64_t unread, unwritten; /* bytes, counting down from the chunk's size */
    uint64_t stored_bytes;      /* what writing it moves */
    uint32_t slot;
    bool dirty, filtered;
};

struct entries {
    struct entry *at;
    uint64_t *live, *finished; /* a bit for each place */
    uint32_t *slots;           /* an entry's place plus one, or 0 */
    size_t head, tail, room;   /* the head is live unless the list is empty */
    size_t count, finished_count;
};

int entries_open(struct entries *list, uint64_t slots);
void entries_close(struct entries *list);
/* Frees places at the tail, which moves entries. */
int entries_make_room(struct entries *list);
/* The first finished entry among the first `among`, or NO_ENTRY. */
size_t entries_first_finished(const struct entries *list, size_t among);

static inline bool bit_at(const uint64_t *bits, size_t place)
{
    return (bits[place / 64] >> (place % 64)) & 1;
}

static inline void bit_flip(uint64_t *bits, size_t place)
{
    bits[place / 64] ^= (uint64_t)1 << (place % 64);
}

/* The first entry at or after a place, or the tail. */
static inline size_t entries_from(const struct entries *list, size_t place)
{
    for (; place < list->tail; place = (place | 63) + 1) {
        uint64_t rest = list->live[place / 64] >> (place % 64);
        if (rest)
            return place + (size_t)__builtin_ctzll(rest);
    }
    return list->tail;
}

static inline void entries_mark(struct entries *list, size_t place, bool finished)
{
    uint64_t was = bit_at(list->finished, place);
    list->finished[place / 64] ^= (was ^ finished) << (place % 64);
    list->finished_count += finished - was;
}

/* Returns the new entry's place, or NO_ENTRY. */
static inline size_t entries_append(struct entries *list, const struct entry *entry)
{
    if (list->tail == list->room && entries_make_room(list))
        return NO_ENTRY;
    /* Field by field: a copy of the whole would wait for the narrow stores that have just built it.
     */
    struct entry *last = &list->at[list->tail];
    last->number = entry->number;
    last->unread = entry->unread;
    last->unwritten = entry->unwritten;
    last->stored_bytes = entry->stored_bytes;
    last->slot = entry->slot;
    last->dirty = entry->dirty;
    last->filtered = entry->filtered;
    bit_flip(list->live, list->tail);
    list->slots[entry->slot] = (uint32_t)list->tail + 1;
    list->count++;
    return list->tail++;
}

static inline void entries_remove(struct entries *list, size_t place)
{
    entries_mark(list, place, false);
    bit_flip(list->live, place);
    list->slots[list->at[place].slot] = 0;
    list->count--;
    if (place == list->head)
        list->head = entries_from(list, place + 1);
}

/* Moves an entry one step toward the tail, and returns its place. */
static inline size_t entries_promote(struct entries *list, size_t place)
{
    size_t next = entries_from(list, place + 1);
    if (next == list->tail)
        return place;
    struct entry entry = list->at[place];
    list->at[place] = list->at[next];
    list->at[next] = entry;
    list->slots[list->at[place].slot] = (uint32_t)place + 1;
    list->slots[entry.slot] = (uint32_t)next + 1;
    if (bit_at(list->finished, place) != bit_at(list->finished, next)) {
        bit_flip(list->finished, place);
        bit_flip(list->finished, next);
    }
    return next;
}

#endif

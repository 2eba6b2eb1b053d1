#include "model/entries.h"

#include "base/memory.h"

#include <string.h>

int entries_open(struct entries *list, uint64_t slots)
{
    *list = (struct entries){.slots = memory_new(slots, sizeof *list->slots)};
    return list->slots ? 0 : -1;
}

void entries_close(struct entries *list)
{
    free(list->at);
    free(list->live);
    free(list->finished);
    free(list->slots);
}

int entries_make_room(struct entries *list)
{
    size_t kept = 0, room = max_u64(256, ceil_div(2 * list->count, 64) * 64),
           words = list->room / 64, same = words;
    for (size_t place = list->head; place < list->tail;
         place = entries_from(list, place + 1), kept++) {
        bool finished = bit_at(list->finished, place);
        entries_mark(list, place, false);
        entries_mark(list, kept, finished);
        bit_flip(list->live, place);
        bit_flip(list->live, kept);
        list->at[kept] = list->at[place];
        list->slots[list->at[kept].slot] = (uint32_t)kept + 1;
    }
    list->head = 0;
    list->tail = kept;
    /* All three grow by the same rule from the same size, so they stay in step. */
    return memory_reserve(&list->live, &words, room / 64, sizeof *list->live) ||
                   memory_reserve(&list->finished, &same, room / 64, sizeof *list->finished) ||
                   memory_reserve(&list->at, &list->room, words * 64, sizeof *list->at)
               ? -1
               : 0;
}

size_t entries_first_finished(const struct entries *list, size_t among)
{
    size_t word = list->head / 64, before = 0;
    if (!list->finished_count)
        return NO_ENTRY;
    while (!list->finished[word])
        word++;
    size_t place = word * 64 + (size_t)__builtin_ctzll(list->finished[word]);
    if (place - list->head < among)
        return place;
    /* Count from the nearer end. */
    uint64_t below = ((uint64_t)1 << (place % 64)) - 1;
    if (place - list->head < list->tail - place) {
        for (size_t i = list->head / 64; i < word; i++)
            before += (size_t)__builtin_popcountll(list->live[i]);
    } else {
        before = list->count;
        for (size_t i = word; i * 64 < list->tail; i++)
            before -= (size_t)__builtin_popcountll(list->live[i]);
    }
    return before + (size_t)__builtin_popcountll(list->live[word] & below) < among ? place
                                                                                   : NO_ENTRY;
}

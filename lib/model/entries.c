#include "model/entries.h"

#include "base/memory.h"

#define LEAST_PLACES 256

/* With as many places free as are taken, closing the gaps costs a constant time for each entry. */
#define PLACES_PER_ENTRY 2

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

/* Moves the entries to the first places, in their order. */
static void close_gaps(struct entries *list)
{
    size_t to = 0;

    for (size_t from = list->head; from < list->tail; from = entries_from(list, from + 1)) {
        bool finished = bit_at(list->finished, from);
        entries_set_finished(list, from, false);
        entries_set_finished(list, to, finished);

        bit_flip(list->live, from);
        bit_flip(list->live, to);

        list->at[to] = list->at[from];
        entries_link(list, list->at[to].slot, to);
        to++;
    }

    list->head = 0;
    list->tail = to;
}

int entries_make_room(struct entries *list)
{
    close_gaps(list);

    /* Both arrays of bits grow by the same rule from the same size, so they stay in step. */
    size_t places = max_u64(LEAST_PLACES, PLACES_PER_ENTRY * list->count);
    size_t needed_words = ceil_div(places, BITS_PER_WORD);
    size_t live_words = list->room / BITS_PER_WORD;
    size_t finished_words = live_words;

    if (memory_reserve(&list->live, &live_words, needed_words, sizeof *list->live))
        return -1;
    if (memory_reserve(&list->finished, &finished_words, needed_words, sizeof *list->finished))
        return -1;
    return memory_reserve(&list->at, &list->room, live_words * BITS_PER_WORD, sizeof *list->at);
}

/* How many entries come before a place. They are counted from the nearer end. */
static size_t entries_before(const struct entries *list, size_t place)
{
    size_t word = place / BITS_PER_WORD;
    size_t before = count_set_bits(list->live[word] & (bit_mask(place) - 1));

    if (place - list->head < list->tail - place) {
        for (size_t i = list->head / BITS_PER_WORD; i < word; i++)
            before += count_set_bits(list->live[i]);
        return before;
    }

    before += list->count;
    for (size_t i = word; i * BITS_PER_WORD < list->tail; i++)
        before -= count_set_bits(list->live[i]);
    return before;
}

size_t entries_first_finished(const struct entries *list, size_t among)
{
    if (list->finished_count == 0)
        return NO_ENTRY;

    size_t word = list->head / BITS_PER_WORD;
    while (!list->finished[word])
        word++;
    size_t place = word * BITS_PER_WORD + lowest_set_bit(list->finished[word]);

    /* If it is near enough with the gaps included, there is no need to count. */
    if (place - list->head < among)
        return place;
    return entries_before(list, place) < among ? place : NO_ENTRY;
}

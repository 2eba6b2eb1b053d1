#include "history.h"

#define HISTORIES 1024

/* Studying a dataset costs as much as opening it. So after this many opens with no read served,
 * only some are studied. */
#define PATIENT_OPENS 8
#define STUDIED_ONE_IN 32

struct history {
    uint64_t key;
    struct order order;
    uint64_t fruitless_opens;
    enum reason outcome;
};

static struct history histories[HISTORIES];

static struct history *history_of(uint64_t key)
{
    struct history *history = &histories[key % HISTORIES];

    if (history->key != key)
        *history = (struct history){.key = key};
    return history;
}

struct order *history_order(uint64_t key)
{
    return &history_of(key)->order;
}

void history_note_outcome(uint64_t key, enum reason outcome)
{
    struct history *history = history_of(key);

    history->outcome = outcome;
    if (outcome == REASON_NONE)
        history->fruitless_opens = 0;
}

enum reason history_note_open(uint64_t key)
{
    struct history *history = history_of(key);
    uint64_t opens = ++history->fruitless_opens;

    return opens <= PATIENT_OPENS || opens % STUDIED_ONE_IN == 0 ? REASON_NONE : history->outcome;
}

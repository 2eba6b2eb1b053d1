#include "passing.h"

#include "settings.h"

#define NOTES 4096

/* Asking about a read costs nearly as much as a small one. So after this many in a row have been
 * passed on, only some are asked about. */
#define PATIENT_READS 32
#define ASKED_ONE_IN 64
#define FINAL UINT8_MAX

struct note {
    _Alignas(uint64_t) uint32_t id; /* its low bits, which count up */
    uint16_t library;
    uint8_t reason;
    uint8_t passed_in_a_row; /* or FINAL */
};

static _Atomic struct note notes[NOTES];

static _Atomic struct note *place_of(const struct read *read)
{
    return &notes[(uint64_t)read->id % NOTES];
}

static struct note note_of(const struct read *read)
{
    struct note blank = {.id = (uint32_t)read->id, .library = (uint16_t)read->library->number};
    struct note note = atomic_load_explicit(place_of(read), memory_order_relaxed);

    return note.id == blank.id && note.library == blank.library ? note : blank;
}

enum reason passing_reason(const struct read *read)
{
    struct note note = note_of(read);
    if (note.passed_in_a_row == FINAL)
        return note.reason;
    if (note.passed_in_a_row < PATIENT_READS)
        return REASON_NONE;

    bool is_due = ++note.passed_in_a_row >= PATIENT_READS + ASKED_ONE_IN;
    if (is_due)
        note.passed_in_a_row = PATIENT_READS - 1;
    atomic_store_explicit(place_of(read), note, memory_order_relaxed);
    return is_due ? REASON_NONE : note.reason;
}

void passing_note(const struct read *read, enum reason reason, bool is_final)
{
    struct note note = note_of(read);
    note.reason = (uint8_t)reason;

    if (is_final)
        note.passed_in_a_row = FINAL;
    else if (reason == REASON_NONE || settings_verify())
        note.passed_in_a_row = 0;
    else if (note.passed_in_a_row < PATIENT_READS)
        note.passed_in_a_row++;
    atomic_store_explicit(place_of(read), note, memory_order_relaxed);
}

void passing_forget(void)
{
    for (size_t i = 0; i < NOTES; i++)
        atomic_store_explicit(&notes[i], (struct note){0}, memory_order_relaxed);
}

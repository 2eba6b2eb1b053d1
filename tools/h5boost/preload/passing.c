/* After many reads in a row have been passed on, only a few are asked about at each tick of the
 * coarse clock, which is some milliseconds. So a slow read is always followed by a question. */
#include "passing.h"

#include "settings.h"

#include <time.h>

#define NOTES 4096

#define PATIENT_READS 32 /* of one id */
#define ASKED_EACH_TICK 8
#define FINAL UINT8_MAX

#define PATIENT_IDS 64 /* of the whole process */

struct note {
    _Atomic uint64_t key;
    _Atomic uint32_t tick; /* of the latest question */
    _Atomic uint8_t reason;
    _Atomic uint8_t passed_in_a_row; /* or FINAL */
};

static struct note notes[NOTES];

/* Of the ids that have been read since a read was last served. */
static struct {
    _Atomic uint64_t count;
    _Atomic uint32_t tick;
} fruitless;

static uint32_t tick_now(void)
{
    struct timespec now = {0};

    (void)clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint32_t)now.tv_nsec;
}

static struct note *note_of(const struct read *read)
{
    uint64_t key = library_key(read->library, (uint64_t)read->id);
    struct note *note = &notes[(key + read->library->number * (NOTES / MAX_LIBRARIES)) % NOTES];

    if (note->key != key) {
        note->passed_in_a_row = 0;
        note->key = key;
    }
    return note;
}

enum reason passing_reason(const struct read *read)
{
    struct note *note = note_of(read);
    uint8_t passed_in_a_row = note->passed_in_a_row;
    if (passed_in_a_row < PATIENT_READS)
        return REASON_NONE;
    if (passed_in_a_row == FINAL || note->tick == tick_now())
        return note->reason;

    note->passed_in_a_row = PATIENT_READS - ASKED_EACH_TICK;
    return REASON_NONE;
}

bool passing_skips_new(const struct read *read)
{
    return fruitless.count >= PATIENT_IDS && note_of(read)->passed_in_a_row == 0 &&
           fruitless.tick == tick_now();
}

static void note_served(struct note *note)
{
    if (note->passed_in_a_row > 0)
        note->passed_in_a_row = 0;
    if (fruitless.count > 0)
        fruitless.count = 0;
}

void passing_note(const struct read *read, enum reason reason, bool is_final)
{
    struct note *note = note_of(read);
    if (reason == REASON_NONE || settings_verify()) {
        note_served(note);
        return;
    }

    uint8_t passed_in_a_row = note->passed_in_a_row;
    note->reason = (uint8_t)reason;
    note->tick = tick_now();
    note->passed_in_a_row =
        is_final ? FINAL : (uint8_t)min_u64(passed_in_a_row + 1U, PATIENT_READS);

    if (passed_in_a_row == 0) {
        fruitless.count++;
        fruitless.tick = note->tick;
    }
}

void passing_forget(void)
{
    for (size_t i = 0; i < NOTES; i++)
        notes[i].key = 0;
}

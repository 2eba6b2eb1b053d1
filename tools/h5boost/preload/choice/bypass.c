/* After many reads in a row have been passed on, only a few are asked about at each tick of the
 * coarse clock, which is some milliseconds. So a slow read is always followed by a question. */
#include "h5boost/preload/choice/internal.h"

#include "h5boost/preload/process/process.h"

#include <time.h>

#define NOTES 4096

#define PATIENT_READS 32 /* of one id */
#define ASKED_EACH_TICK 8
#define FINAL UINT8_MAX

#define PATIENT_IDS 64 /* of the whole process */

/* No order among the notes is needed, and a plain atomic store is slow. */
#define STORE(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)

struct note {
    _Atomic uint64_t key;
    _Atomic uint32_t tick;        /* of the latest question */
    _Atomic uint32_t unserved_at; /* history_servings_begun, when its dataset was seen to be so */
    _Atomic uint8_t reason;
    _Atomic uint8_t passed_in_a_row; /* or FINAL */
    atomic_bool is_virtual;
    atomic_bool is_new; /* it has not been asked about */
};

static struct note notes[NOTES];

/* Of the ids that have been read, for as long as no read is served. */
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

ALWAYS_INLINE struct note *note_of(const struct read *read)
{
    uint64_t key = library_key(read->library, (uint64_t)read->id);
    struct note *note = &notes[(key + read->library->number * (NOTES / MAX_LIBRARIES)) % NOTES];

    if (note->key != key) {
        STORE(note->passed_in_a_row, 0);
        STORE(note->unserved_at, 0);
        STORE(note->is_virtual, false);
        STORE(note->is_new, true);
        STORE(note->key, key);
    }
    return note;
}

/* A new id may be of a dataset that has been served under another. */
static bool is_amid_fruitless(const struct note *note)
{
    return note->is_new && fruitless.count >= PATIENT_IDS && history_servings_begun() == 0 &&
           fruitless.tick == tick_now();
}

/* Neither question can fail, so the program's error handler may stay. */
static bool selects_few(const struct read *read)
{
    const struct hdf5_library *library = read->library;
    hid_t space = space_is_id(read->file_space) ? read->file_space : read->memory_space;

    return id_kind(space) == ID_DATASPACE && library->H5Iis_valid(space) > 0 &&
           library->H5Sget_select_npoints(space) <= MOST_UNEXAMINED_ELEMENTS;
}

static bool lets_pass(struct note *note, const struct read *read)
{
    uint32_t servings = history_servings_begun();
    if (note->unserved_at == servings || note->is_virtual)
        return true;
    if (!datasets_is_unserved(read))
        return datasets_let_pass(read);

    STORE(note->unserved_at, servings);
    return true;
}

enum reason bypass_reason(const struct read *read)
{
    struct note *note = note_of(read);
    uint8_t passed_in_a_row = note->passed_in_a_row;
    if (passed_in_a_row == FINAL)
        return note->reason;

    if (is_amid_fruitless(note) && selects_few(read)) {
        STORE(note->is_new, false);
        return REASON_UNEXAMINED;
    }

    if (passed_in_a_row < PATIENT_READS)
        return REASON_NONE;
    if (note->tick == tick_now())
        return lets_pass(note, read) ? note->reason : REASON_NONE;

    STORE(note->passed_in_a_row, PATIENT_READS - ASKED_EACH_TICK);
    return REASON_NONE;
}

bool bypass_is_lasting(const struct read *read)
{
    const struct note *note = note_of(read);

    return !note->is_virtual &&
           (note->passed_in_a_row == FINAL || (note->passed_in_a_row >= PATIENT_READS &&
                                               note->unserved_at == history_servings_begun()));
}

bool bypass_skips_new(const struct read *read)
{
    return is_amid_fruitless(note_of(read));
}

bool bypass_has_seen(const struct read *read)
{
    return !note_of(read)->is_new;
}

void bypass_note_virtual(const struct read *read)
{
    STORE(note_of(read)->is_virtual, true);
}

void bypass_note(const struct read *read, enum reason reason, bool is_final)
{
    struct note *note = note_of(read);
    bool was_new = note->is_new;
    STORE(note->is_new, false);

    if (reason == REASON_NONE || settings_verify()) {
        STORE(note->passed_in_a_row, 0);
        STORE(fruitless.count, 0);
        return;
    }

    uint8_t passed_in_a_row = (uint8_t)min_u64(note->passed_in_a_row + 1U, PATIENT_READS);
    STORE(note->reason, (uint8_t)reason);
    STORE(note->tick, tick_now());
    STORE(note->passed_in_a_row, is_final ? FINAL : passed_in_a_row);

    if (was_new) {
        STORE(fruitless.count, fruitless.count + 1);
        STORE(fruitless.tick, note->tick);
    }
}

void bypass_forget(void)
{
    for (size_t i = 0; i < NOTES; i++)
        STORE(notes[i].key, 0);
}

#include "h5boost/preload/history/history.h"

#include "base/memory.h"
#include "h5boost/preload/chunks/chunks.h"
#include "h5boost/preload/process/process.h"

/* The record of fetched chunks starts anew when it is this far beyond the cache. */
#define MOST_STALE_RECORDS 65536

#define USERS_WITH_ONE_READ 2 /* that, and the table of ids */

static struct map histories;
static _Atomic uint32_t servings_begun;

static void end_era(struct history *history)
{
    history->era++;
    map_free(&history->current);
}

static void forget_fetches(struct history *history)
{
    end_era(history);
    map_free(&history->fetched);
}

static void suspect_hdf5(struct history *history)
{
    history->hdf5_may_be_stale = !history->is_writable;
    map_free(&history->evicted);
}

static void forget_loads(struct history *history)
{
    map_free(&history->loads.loaded_at);
    history->loads = (struct load_record){0};
}

static void free_records(struct history *history)
{
    forget_loads(history);
    forget_fetches(history);
    map_free(&history->ahead);
    map_free(&history->evicted);
}

static struct history *find_or_add(uint64_t key)
{
    struct history *history = map_get_pointer(&histories, key);
    if (history)
        return history;

    history = memory_new(1, sizeof *history);
    uint64_t *value = history ? map_at(&histories, key) : NULL;
    if (!value) {
        free(history);
        return NULL;
    }

    *value = (uintptr_t)history;
    *history = (struct history){.key = key, .file_number = UNKNOWN};
    return history;
}

struct history *history_join(const struct served_dataset *dataset, struct stamp stamp,
                             bool was_read_before)
{
    struct history *history = find_or_add(dataset->place_key >> 1);
    if (!history)
        return NULL;

    /* HDF5 has opened the file anew, and remembers nothing. */
    if (history->file_number != dataset->file_number) {
        free_records(history);
        *history = (struct history){
            .key = history->key,
            .file_number = dataset->file_number,
            .is_writable = dataset->is_writable,
            .users = history->users,
            .stamp = stamp,
            .era = history->era,
        };
    }

    if (!dataset->is_shared)
        forget_loads(history);

    /* This id may have newer metadata than those before it had. */
    if (history->has_changed || was_read_before)
        end_era(history);
    if (was_read_before) {
        history->was_read_by_hdf5 = true;
        history->latest_server = 0;
        suspect_hdf5(history);
    }

    history->users++;
    return history;
}

/* An id that we have not seen may keep the dataset open, and with it HDF5's cache. */
void history_leave(struct history *history)
{
    if (--history->users > 0)
        return;

    free_records(history);
    if (history->was_served && history->was_read_by_hdf5)
        return;

    map_remove(&histories, history->key);
    free(history);
}

uint32_t history_servings_begun(void)
{
    return atomic_load_explicit(&servings_begun, memory_order_relaxed);
}

static void note_stamp(struct history *history, struct stamp stamp)
{
    bool has_changed = stamp.hash != history->stamp.hash;
    bool may_have_changed = has_changed || stamp_is_unsettled(history->stamp);

    if (!stamps_prove_no_change(history->stamp, stamp))
        end_era(history);
    if (has_changed || (may_have_changed && history->was_read_by_hdf5))
        suspect_hdf5(history);
    history->stamp = stamp;
    history->has_changed |= has_changed;
    if (has_changed)
        map_free(&history->ahead);
}

static void note_first_reads(const struct read *read, const struct served_dataset *dataset,
                             const struct placement *placement)
{
    struct history *history = dataset->history;
    struct first_reads *first = &history->first_reads;
    uint64_t at[MAX_RANK];
    pieces_first(&placement->pieces, at);
    uint64_t chunk = grid_number(&dataset->grid.counts, at);

    if (!history->was_served)
        *first = (struct first_reads){.id = read->id, .chunk = chunk};
    if (first->id != read->id || first->chunk != chunk || placement->chunks > 1 ||
        dataset->is_writable)
        first->id = 0;
    first->elements += placement->file.selection.elements;
}

uint64_t history_begin_serving(const struct read *read, struct served_dataset *dataset,
                               struct stamp stamp, const struct placement *placement)
{
    struct history *history = dataset->history;
    bool is_first = !history->was_served && !history->was_read_by_hdf5;
    bool follows_others = !is_first && history->latest_server != read->id;
    if (follows_others || dataset->users > USERS_WITH_ONE_READ)
        held_lose_track(&dataset->held);
    held_allow_for_unseen(&dataset->held);
    history->latest_server = read->id;
    history->hdf5_has_room_for_all = dataset->held.has_room_for_all;

    note_first_reads(read, dataset, placement);
    if (history->was_read_by_hdf5 && !stamps_prove_no_change(history->stamp, stamp))
        suspect_hdf5(history);
    if (!history->was_served)
        servings_begun++;
    history->was_served = true;
    history->latest_passed = 0;

    note_stamp(history, stamp);
    return history->era;
}

uint64_t history_current_serial(const struct history *history, uint64_t number)
{
    return set_has(&history->current, number) ? map_get(&history->fetched, number) : NO_SERIAL;
}

/* With no room for the record, the chunk is fetched again next time. */
void history_record_fetch(struct history *history, uint64_t era, uint64_t number, uint64_t serial)
{
    if (era != history->era)
        return;

    if (history->fetched.count > 2 * cache_chunk_count() + MOST_STALE_RECORDS) {
        map_free(&history->fetched);
        map_free(&history->current);
    }

    uint64_t *value = map_at(&history->fetched, number);
    if (!value)
        return;

    *value = serial;
    if (history->stamp.worth == STAMP_PROVES)
        (void)set_add(&history->current, number);
}

void history_before_hdf5_fetch(const struct read *read, const struct served_dataset *dataset,
                               uint64_t number)
{
    struct history *history = dataset->history;
    history->was_read_by_hdf5 = true;
    if (!history->hdf5_may_be_stale || set_has(&history->evicted, number))
        return;

    uint64_t era = history->era;
    lock_release();
    evict_chunk(read, &dataset->grid, number);
    lock_take();

    history->evictions++;
    if (era == history->era)
        (void)set_add(&history->evicted, number);
}

struct bypass {
    const struct read *read;
    const struct served_dataset *dataset;
};

static void before_bypassed_chunk(uint64_t number, bool is_only, void *context)
{
    const struct bypass *bypass = context;
    struct history *history = bypass->dataset->history;

    /* Nothing has come between that could have pushed it out. */
    lock_take();
    if (!is_only || history->latest_passed != number + 1)
        history_before_hdf5_fetch(bypass->read, bypass->dataset, number);
    history->latest_passed = is_only ? number + 1 : 0;
    lock_release();
}

/* Its number plus one; 0 if there are several. */
static uint64_t only_chunk(const struct grid *grid, const struct corners *read)
{
    uint64_t number = 0;

    for (unsigned i = 0; i < grid_rank(grid); i++) {
        uint64_t length = grid->layout.chunk.dim[i];
        uint64_t place = read->first[i] / length;
        if (read->last[i] - place * length >= length || place >= grid->counts.dim[i])
            return 0;
        number = number * grid->counts.dim[i] + place;
    }
    return number + 1;
}

/* Where a run of small reads has only begun, HDF5's cache can be made just as it would have been.
 * The reads that follow then need no care, which would cost a third of their time. */
static void catch_hdf5_up(const struct read *read, const struct served_dataset *dataset)
{
    struct history *history = dataset->history;
    struct first_reads first = history->first_reads;
    if (history->was_read_by_hdf5 || first.id != read->id || dataset->gain.cache_chunks == 0)
        return;

    lock_release();
    struct corners corners;
    bool has_caught_up =
        read_corners(read, &corners) && only_chunk(&dataset->grid, &corners) == first.chunk + 1 &&
        read_elements_by_hdf5(read, &dataset->grid, first.chunk, first.elements) == 0;
    lock_take();

    if (has_caught_up && history->first_reads.id == first.id &&
        history->first_reads.elements == first.elements)
        history->was_served = false;
}

void history_before_bypass(const struct read *read, const struct served_dataset *dataset)
{
    struct history *history = dataset->history;

    history->latest_server = 0;
    catch_hdf5_up(read, dataset);
    if (history->was_served) {
        lock_release();
        struct stamp stamp = stamp_take(&dataset->file);
        lock_take();
        note_stamp(history, stamp);
    }

    history->was_read_by_hdf5 = true;
    if (!history->was_served || !history->hdf5_may_be_stale || history->hdf5_has_room_for_all) {
        history->latest_passed = 0;
        return;
    }

    lock_release();
    read_each_chunk(read, &dataset->grid, before_bypassed_chunk, &(struct bypass){read, dataset});
    lock_take();
}

bool history_lets_pass(const struct served_dataset *dataset, const struct corners *read)
{
    struct history *history = dataset->history;
    uint64_t only = read ? only_chunk(&dataset->grid, read) : 0;

    history->latest_server = 0;
    if (history->hdf5_has_room_for_all || (only > 0 && only == history->latest_passed))
        return true;
    if (history->hdf5_may_be_stale || !stamp_is_current(&dataset->file, history->stamp))
        return false;

    history->latest_passed = only;
    return true;
}

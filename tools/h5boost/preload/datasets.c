#include "datasets.h"

#include "base/memory.h"
#include "history.h"
#include "lock.h"
#include "restarts.h"
#include "study.h"

#define LEAST_SWEPT_IDS 16

/* From an id to its served_dataset. Those that are refused are noted in passing.c. */
struct table {
    struct map datasets;
    size_t swept_count;  /* what the latest sweep left */
    unsigned generation; /* which changes whenever all are forgotten */
    unsigned restarts;   /* of the library, when its ids were entered */
};

static struct table tables[MAX_LIBRARIES];

/* Needs the lock. Accepts NULL. */
static void drop_user(struct served_dataset *dataset)
{
    if (!dataset || --dataset->users > 0)
        return;

    history_leave(dataset->history);
    held_free(&dataset->held);
    map_free(&dataset->gain.loaded_at);
    free(dataset->fill_value);
    free(dataset);
}

/* Needs the lock. */
static void empty(struct table *table)
{
    for (size_t i = 0; i < table->datasets.capacity; i++)
        drop_user(map_cell_pointer(&table->datasets.cells[i]));
    map_free(&table->datasets);

    table->swept_count = 0;
    table->generation++;
}

/* For the caller to free; NULL unless the table has doubled since its latest sweep. */
static hid_t *ids_to_sweep(struct table *table, size_t *count)
{
    const struct map *map = &table->datasets;
    if (map->count < 2 * table->swept_count + LEAST_SWEPT_IDS)
        return NULL;

    hid_t *ids = memory_new(map->count, sizeof *ids);
    *count = 0;
    for (size_t i = 0; ids && i < map->capacity; i++)
        if (map->cells[i].key)
            ids[(*count)++] = (hid_t)(map->cells[i].key - 1);
    return ids;
}

static void sweep_closed_ids(const struct hdf5_library *library, struct table *table)
{
    size_t count;
    lock_take();
    hid_t *ids = ids_to_sweep(table, &count);
    lock_release();
    if (!ids)
        return;

    size_t closed = 0;
    for (size_t i = 0; i < count; i++)
        if (library->H5Iis_valid(ids[i]) <= 0)
            ids[closed++] = ids[i];

    lock_take();
    for (size_t i = 0; i < closed; i++) {
        drop_user(map_get_pointer(&table->datasets, (uint64_t)ids[i]));
        map_remove(&table->datasets, (uint64_t)ids[i]);
    }
    table->swept_count = table->datasets.count;
    lock_release();
    free(ids);
}

/* Another thread may have been first, and ours then serves only this read. So it does if a refresh
 * came while it was studied. */
static void add(struct table *table, hid_t id, struct served_dataset *dataset, unsigned generation)
{
    lock_take();
    uint64_t *value =
        generation == table->generation ? map_at(&table->datasets, (uint64_t)id) : NULL;
    if (value && !*value) {
        *value = (uintptr_t)dataset;
        dataset->users++;
    }
    lock_release();
}

struct verdict datasets_use(const struct read *read)
{
    struct table *table = &tables[read->library->number];
    if (!restarts_watch(read->library))
        return (struct verdict){.reason = REASON_ERROR};

    lock_take();
    if (table->restarts != restarts_count(read->library))
        empty(table);
    table->restarts = restarts_count(read->library);

    unsigned generation = table->generation;
    struct served_dataset *known = map_get_pointer(&table->datasets, (uint64_t)read->id);
    if (known)
        known->users++;
    lock_release();
    if (known)
        return (struct verdict){.dataset = known};

    struct verdict verdict = study_dataset(read);
    if (verdict.dataset) {
        sweep_closed_ids(read->library, table);
        add(table, read->id, verdict.dataset, generation);
    }
    return verdict;
}

/* Needs the lock. */
static struct served_dataset *find(const struct read *read)
{
    return map_get_pointer(&tables[read->library->number].datasets, (uint64_t)read->id);
}

static bool served_one_lets_pass(const struct read *read)
{
    int callers_errno = errno;
    struct corners corners;
    bool has_corners = read_corners(read, &corners);

    lock_take();
    const struct served_dataset *dataset = find(read);
    bool lets_pass = dataset && history_lets_pass(dataset, has_corners ? &corners : NULL);
    lock_release();

    errno = callers_errno;
    return lets_pass;
}

bool datasets_let_pass(const struct read *read)
{
    if (!history_any_was_served())
        return true;

    lock_take();
    const struct served_dataset *dataset = find(read);
    bool was_never_served = dataset && !dataset->history->was_served;
    lock_release();
    return was_never_served || served_one_lets_pass(read);
}

void datasets_release(struct served_dataset *dataset)
{
    lock_take();
    drop_user(dataset);
    lock_release();
}

void datasets_forget(const struct hdf5_library *library)
{
    int callers_errno = errno;

    lock_take();
    empty(&tables[library->number]);
    lock_release();
    errno = callers_errno;
}

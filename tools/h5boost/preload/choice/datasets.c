#include "h5boost/preload/choice/internal.h"

#include "base/memory.h"
#include "h5boost/preload/aids/aids.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

#define LEAST_SWEPT_IDS 16

/* HDF5 gives the same ids out again after it has ended: by H5close, MPI_Finalize or its own handler
 * at exit. However it ends, it closes its property lists. One of them is ours, with a callback. */
struct watch {
    atomic_bool has_list;
    atomic_uint ends;
};

static struct watch watches[MAX_LIBRARIES];

/* It takes no lock, since a signal's handler may call exit. */
static herr_t note_end(const char *name, size_t bytes, void *value)
{
    uint64_t number;
    (void)name, (void)bytes;
    memcpy(&number, value, sizeof number);

    watches[number].ends++;
    watches[number].has_list = false;
    bypass_forget();
    written_forget_ids();
    return 0;
}

static void stand_in_for_usual_filters(void *library)
{
    (void)filters_stand_in(library, FILTER_GZIP);
    (void)filters_stand_in(library, FILTER_SHUFFLE);
    if (!settings_reads_only())
        (void)filters_stand_in(library, FILTER_LZF);
}

bool datasets_watch_restarts(const struct hdf5_library *library)
{
    struct watch *watch = &watches[library->number];
    if (watch->has_list)
        return true;

    hid_t list = library->H5Pcopy(list_class_id(&library->default_transfer));
    if (list <= 0)
        return false;

    uint64_t number = library->number;
    if (library->H5Pinsert2(list, "h5boost", sizeof number, &number, NULL, NULL, NULL, NULL, NULL,
                            note_end) < 0) {
        (void)library->calls.H5Pclose(list);
        return false;
    }

    watch->has_list = true;
    independent_exclusively(library, stand_in_for_usual_filters, (void *)library);
    return true;
}

/* From an id to its served_dataset. Those that are refused are noted in bypass.c. */
struct id_table {
    struct map datasets;
    size_t swept_count;  /* what the latest sweep left */
    unsigned generation; /* which changes whenever all are forgotten */
    unsigned restarts;   /* of the library, when its ids were entered */
};

static struct id_table tables[MAX_LIBRARIES];

/* Needs the lock. Accepts NULL. */
static void drop_user(struct served_dataset *dataset)
{
    if (!dataset || --dataset->users > 0)
        return;

    history_leave(dataset->history);
    held_free(&dataset->held);
    free(dataset->fill_value);
    free(dataset);
}

/* Needs the lock. */
static void empty(struct id_table *table)
{
    for (size_t i = 0; i < table->datasets.capacity; i++)
        drop_user(map_cell_pointer(&table->datasets.cells[i]));
    map_free(&table->datasets);

    table->swept_count = 0;
    table->generation++;
}

/* For the caller to free; NULL unless the table has doubled since its latest sweep. */
static hid_t *ids_to_sweep(struct id_table *table, size_t *count)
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

static void sweep_closed_ids(const struct hdf5_library *library, struct id_table *table)
{
    size_t count;
    lock_take();
    hid_t *ids = ids_to_sweep(table, &count);
    lock_release();
    if (!ids)
        return;

    size_t closed = 0;
    for (size_t i = 0; i < count; i++)
        if (library->H5Iget_type(ids[i]) != ID_DATASET)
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
 * came while it was examined. */
static void add(struct id_table *table, hid_t id, struct served_dataset *dataset,
                unsigned generation)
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

struct eligibility datasets_use(const struct read *read)
{
    struct id_table *table = &tables[read->library->number];
    if (!datasets_watch_restarts(read->library))
        return (struct eligibility){.reason = REASON_ERROR};

    lock_take();
    if (table->restarts != watches[read->library->number].ends)
        empty(table);
    table->restarts = watches[read->library->number].ends;

    unsigned generation = table->generation;
    struct served_dataset *known = map_get_pointer(&table->datasets, (uint64_t)read->id);
    if (known)
        known->users++;
    lock_release();
    if (known)
        return (struct eligibility){.dataset = known};

    struct eligibility eligibility = eligibility_examine(read);
    if (eligibility.dataset) {
        sweep_closed_ids(read->library, table);
        add(table, read->id, eligibility.dataset, generation);
    }
    return eligibility;
}

/* Needs the lock. */
static struct served_dataset *find(const struct read *read)
{
    return map_get_pointer(&tables[read->library->number].datasets, (uint64_t)read->id);
}

bool datasets_is_unserved(const struct read *read)
{
    lock_take();
    const struct served_dataset *dataset = find(read);
    bool is_unserved = dataset && !dataset->history->was_served;
    lock_release();
    return is_unserved;
}

bool datasets_let_pass(const struct read *read)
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

void datasets_release(struct served_dataset *dataset)
{
    lock_take();
    drop_user(dataset);
    lock_release();
}

bool datasets_is_current(const struct read *read, const struct served_dataset *dataset)
{
    const struct hdf5_calls *calls = &read->library->calls;
    struct shape shape = {.rank = grid_rank(&dataset->grid)};
    hid_t space = calls->H5Dget_space(read->id);
    bool is_known = space >= 0 && calls->H5Sget_simple_extent_dims(space, shape.dim, NULL) >= 0;
    if (space >= 0 && calls->H5Sclose(space) >= 0 && is_known &&
        shape_equal(&shape, &dataset->grid.layout.shape))
        return true;

    lock_take();
    drop_user(find(read));
    map_remove(&tables[read->library->number].datasets, (uint64_t)read->id);
    lock_release();
    return false;
}

unsigned datasets_restarts(const struct hdf5_library *library)
{
    return watches[library->number].ends;
}

void datasets_forget(const struct hdf5_library *library)
{
    lock_take();
    empty(&tables[library->number]);
    lock_release();
}

#include "session.h"

#include "dataset/inspect.h"
#include "location.h"
#include "records.h"

/* Whether an inspection succeeded. A failure is nothing to the program, and is forgotten. */
static bool succeeded(int result)
{
    if (result)
        error_clear();
    return result == 0;
}

/* `extent` is a description of which only inspect_extent's fields count, or NULL to keep the last.
 */
static void record_extent(struct ledger *ledger, struct open_dataset *dataset,
                          const struct dataset *extent)
{
    if (extent) {
        dataset->layout.shape = extent->layout.shape;
        dataset->elements = dataset_elements(extent);
    }

    struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    if (!entry)
        return;

    struct access resize;
    resize.operation = OP_RESIZE;
    selection_box(&resize.selection, NULL, &dataset->layout.shape);
    records_append_access(ledger, &dataset->entry, &resize);
    entry->shape = dataset->layout.shape;
}

void session_update_extent(struct open_dataset *dataset, hid_t id)
{
    struct dataset extent;
    bool known = succeeded(inspect_extent(&dataset->library->calls, id, &extent));

    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    record_extent(ledger, dataset, known ? &extent : NULL);
    recorder_unlock();
}

static void count_session(struct ledger *ledger, struct open_dataset *dataset,
                          const struct dataset *extent)
{
    struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    if (entry)
        entry->usage.sessions++;

    dataset->in_session = true;
    record_extent(ledger, dataset, extent);
}

/* Whether the dataset has an entry for the cache that it has now. */
static bool entry_still_fits(const struct open_dataset *dataset, hid_t id)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return false;

    const struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    bool has_entry = entry != NULL;
    struct cache former = has_entry ? entry->conditions.cache : (struct cache){0};
    bool chunked = dataset->layout.chunk.rank > 0;
    recorder_unlock();
    if (!has_entry || !chunked)
        return has_entry;

    struct cache present;
    if (!succeeded(inspect_cache(&dataset->library->calls, id, &present)))
        return false;
    return cache_equal(&former, &present);
}

static void begin_in_same_entry(struct open_dataset *dataset, hid_t id)
{
    struct dataset extent;
    bool known = succeeded(inspect_extent(&dataset->library->calls, id, &extent));

    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    count_session(ledger, dataset, known ? &extent : NULL);
    recorder_unlock();
}

/* Whether no chunk is in the file yet. */
static bool is_fresh(const struct hdf5_library *library, hid_t id,
                     const struct dataset *description, bool created, bool writing)
{
    if (created)
        return description->fill.allocation != ALLOCATE_EARLY;

    /* The cache is still empty, so asking for the size flushes nothing. */
    return writing && description->layout.chunk.rank && library->H5Dget_storage_size(id) == 0;
}

static struct dataset_conditions inspect(const struct open_dataset *dataset, hid_t id, bool writing,
                                         struct arena *arena, struct dataset *description)
{
    const struct hdf5_library *library = dataset->library;
    struct dataset_conditions conditions = {
        .hdf5_major = library->major,
        .created = dataset->created && dataset->transfers == 0,
    };

    location_name(library, id, arena, description);
    conditions.inspected =
        succeeded(inspect_dataset(&library->calls, id, INSPECT_FILL_SETTINGS, arena, description));

    bool chunked = description->layout.chunk.rank > 0;
    if (chunked && !succeeded(inspect_cache(&library->calls, id, &conditions.cache)))
        conditions.inspected = false;

    conditions.fresh = is_fresh(library, id, description, conditions.created, writing);
    return conditions;
}

static void add_entry(struct ledger **ledger, struct open_dataset *dataset,
                      const struct dataset *description,
                      const struct dataset_conditions *conditions)
{
    const struct layout *layout = &description->layout;
    dataset->layout = *layout;
    dataset->type = description->type;
    dataset->contiguous = dataset_is_contiguous(description);
    dataset->bypasses_cache =
        layout->chunk.rank && !layout->filtered && cache_capacity(&conditions->cache, layout) == 0;

    dataset->entry = recorder_add_entry(ledger, description, conditions);
    struct ledger_entry *entry = open_dataset_entry(*ledger, dataset);
    if (entry)
        entry->usage.opens = dataset->uncounted_opens;
    dataset->uncounted_opens = 0;
}

static void begin_in_new_entry(struct open_dataset *dataset, hid_t id, bool writing)
{
    ARENA_SCOPE;
    struct dataset description = {0};
    struct dataset_conditions conditions =
        inspect(dataset, id, writing, arena_current(), &description);

    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    /* Another thread may have added it meanwhile. */
    const struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    if (!entry || !cache_equal(&entry->conditions.cache, &conditions.cache))
        add_entry(&ledger, dataset, &description, &conditions);

    count_session(ledger, dataset, &description);
    recorder_unlock();
}

void session_begin(struct open_dataset *dataset, hid_t id, bool writing)
{
    if (entry_still_fits(dataset, id))
        begin_in_same_entry(dataset, id);
    else
        begin_in_new_entry(dataset, id, writing);
}

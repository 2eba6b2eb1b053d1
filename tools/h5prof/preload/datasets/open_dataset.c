#include "h5prof/preload/datasets/internal.h"

#include "dataset/inspect.h"
#include "h5prof/preload/record/record.h"

#include <stdlib.h>

static void count_open(struct ledger *ledger, struct open_dataset *dataset)
{
    struct ledger_entry *entry = open_dataset_entry(ledger, dataset);

    if (entry)
        entry->usage.opens++;
    else
        dataset->uncounted_opens++;
}

/* Takes over the name, which may be NULL. A dataset keeps the first that it gets. */
static void offer_name(struct ledger **ledger, struct open_dataset *dataset, char *name)
{
    if (dataset->name || !name) {
        free(name);
        return;
    }

    dataset->name = name;
    entries_rename(ledger, &dataset->entry, name);
}

/* The name is taken now, since after an unlink HDF5 would search the file for another. */
struct open_dataset *open_dataset_opened(struct hdf5_library *library, hid_t id, bool created,
                                         hid_t creation_list, bool named)
{
    struct location location;
    if (!location_find(library, id, &location))
        return NULL;
    char *name = named ? location_object_name(library, id) : NULL;

    struct ledger *ledger = recorder_lock();
    if (!ledger) {
        free(name);
        return NULL;
    }

    struct open_dataset *dataset = handles_add(library, id, &location, created);
    if (!dataset) {
        free(name);
        recorder_unlock();
        return NULL;
    }

    if (created)
        entries_forget(ledger, location_key(&dataset->location));
    offer_name(&ledger, dataset, name);
    count_open(ledger, dataset);
    recorder_unlock();

    session_inspect(dataset, id, creation_list);
    return dataset;
}

struct open_dataset *open_dataset_find(const struct hdf5_library *library, hid_t id)
{
    if (id_kind(id) != ID_DATASET || !recorder_lock())
        return NULL;

    struct open_dataset *dataset = handles_hold(library, id);
    recorder_unlock();
    return dataset;
}

struct open_dataset *open_dataset_use(struct hdf5_library *library, hid_t id)
{
    struct ledger *ledger = id_kind(id) == ID_DATASET ? recorder_lock() : NULL;
    if (!ledger)
        return NULL;

    struct open_dataset *dataset = handles_hold(library, id);
    bool ready = dataset && session_is_running(ledger, dataset);
    recorder_unlock();
    if (ready)
        return dataset;

    /* An id that we have not seen came from a call that is not profiled. */
    bool is_valid = library->H5Iis_valid(id) > 0;
    if (is_valid && !dataset)
        dataset = open_dataset_opened(library, id, false, ABI_DEFAULT_LIST, false);
    if (!dataset || (is_valid && session_begin(dataset, id)))
        return dataset;

    open_dataset_release(dataset);
    return NULL;
}

void open_dataset_release(struct open_dataset *dataset)
{
    if (!dataset || !recorder_lock())
        return;

    handles_release(dataset);
    recorder_unlock();
}

static void count_fill(const struct open_dataset *dataset, uint64_t fill_bytes)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    if (entry)
        entry->usage.fill_bytes += fill_bytes;
    recorder_unlock();
}

/* The last fill values of contiguous data wait in a buffer, so it needs its entry all the same. */
void open_dataset_created(struct open_dataset *dataset, hid_t id, uint64_t fill_bytes)
{
    bool is_allocated = fill_bytes > 0 || inspect_has_offset(&dataset->library->calls, id);

    if (is_allocated && session_begin(dataset, id))
        count_fill(dataset, fill_bytes);
}

/* A resize may also write cached chunks out, or cut those at a new edge. */
void open_dataset_resized(struct open_dataset *dataset, hid_t id, uint64_t written_bytes)
{
    uint64_t former_elements = dataset->elements;

    session_update_extent(dataset, id);
    if (dataset->traits.allocates_early && dataset->elements > former_elements)
        count_fill(dataset, written_bytes);
}

void open_dataset_linked(struct open_dataset *dataset, hid_t id)
{
    char *name = location_object_name(dataset->library, id);

    struct ledger *ledger = recorder_lock();
    if (!ledger) {
        free(name);
        return;
    }

    offer_name(&ledger, dataset, name);
    recorder_unlock();
}

static void record_close(struct ledger *ledger, const struct open_dataset *dataset)
{
    const struct ledger_entry *entry = open_dataset_entry(ledger, dataset);

    if (entry)
        records_append_operation(ledger, entry, OP_CLOSE);
}

void open_dataset_refreshed(struct open_dataset *dataset, hid_t id)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    if (entry)
        entry->usage.changed_by_others = true;
    record_close(ledger, dataset);
    recorder_unlock();

    session_update_extent(dataset, id);
}

void open_dataset_closed(const struct hdf5_library *library, hid_t id)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    struct open_dataset *dataset = handles_remove(library, id);
    if (dataset && dataset->id_count == 0) {
        dirty_datasets_remove(dataset);
        record_close(ledger, dataset);
        if (dataset->uncounted_opens)
            entries_keep_opens(ledger, location_key(&dataset->location), dataset->uncounted_opens);
    }

    handles_release(dataset);
    recorder_unlock();
}

static void forget_ids(const struct hdf5_library *library, enum which_ids which)
{
    if (!recorder_lock())
        return;

    size_t count;
    hid_t *ids = handles_list(library, which, &count);
    recorder_unlock();

    for (size_t i = 0; i < count; i++)
        if (which == ALL_IDS || library->H5Iis_valid(ids[i]) <= 0)
            open_dataset_closed(library, ids[i]);
    free(ids);
}

void open_datasets_forget_invalid(const struct hdf5_library *library, bool closed_datasets)
{
    const struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    bool has_doubts = closed_datasets || ledger->drivers.has_unwatched_file;
    recorder_unlock();
    if (has_doubts)
        forget_ids(library, DOUBTFUL_IDS);
}

void open_datasets_forget_all(const struct hdf5_library *library)
{
    forget_ids(library, ALL_IDS);
}

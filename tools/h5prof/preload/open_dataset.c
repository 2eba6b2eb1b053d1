#include "open_dataset.h"

#include "dirty_datasets.h"
#include "handles.h"
#include "location.h"
#include "records.h"
#include "session.h"

#include <stdlib.h>

static void count_open(struct ledger *ledger, struct open_dataset *dataset)
{
    struct ledger_entry *entry = open_dataset_entry(ledger, dataset);

    if (entry)
        entry->usage.opens++;
    else
        dataset->uncounted_opens++;
}

static struct open_dataset *add_id(struct hdf5_library *library, hid_t id, bool created)
{
    uint64_t file_key = location_file_key(library, id);
    uint64_t address;
    if (!location_address(library, id, &address))
        return NULL;

    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return NULL;

    struct open_dataset *dataset = handles_add(library, id, mix64(file_key) + address, created);
    if (dataset) {
        dataset->file_key = file_key;
        count_open(ledger, dataset);
    }
    recorder_unlock();
    return dataset;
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

struct open_dataset *open_dataset_opened(struct hdf5_library *library, hid_t id, bool created,
                                         uint64_t fill_bytes)
{
    struct open_dataset *dataset = add_id(library, id, created);

    if (dataset && fill_bytes) {
        session_begin(dataset, id, true);
        count_fill(dataset, fill_bytes);
    }
    return dataset;
}

struct open_dataset *open_dataset_find(const struct hdf5_library *library, hid_t id)
{
    if (id_kind(id) != ID_DATASET || !recorder_lock())
        return NULL;

    struct open_dataset *dataset = handles_find(library, id);
    recorder_unlock();
    return dataset;
}

struct open_dataset *open_dataset_use(struct hdf5_library *library, hid_t id, bool writing)
{
    struct ledger *ledger = id_kind(id) == ID_DATASET ? recorder_lock() : NULL;
    if (!ledger)
        return NULL;

    struct open_dataset *dataset = handles_find(library, id);
    if (dataset)
        dataset->used_id = id;

    /* A session does not go on in a child of fork. */
    bool ready = dataset && dataset->in_session && dataset->entry.generation == ledger->generation;
    recorder_unlock();
    if (ready || library->H5Iis_valid(id) <= 0)
        return dataset;

    /* It came from a reference, or some other call that is not profiled. */
    if (!dataset)
        dataset = add_id(library, id, false);

    if (dataset)
        session_begin(dataset, id, writing);
    return dataset;
}

void open_dataset_resized(struct open_dataset *dataset, hid_t id, uint64_t fill_bytes)
{
    if (fill_bytes)
        count_fill(dataset, fill_bytes);
    session_update_extent(dataset, id);
}

static void record_close(struct ledger *ledger, const struct open_dataset *dataset)
{
    if (open_dataset_entry(ledger, dataset))
        records_append_operation(ledger, &dataset->entry, OP_CLOSE);
}

void open_dataset_refreshed(struct open_dataset *dataset, hid_t id)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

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
    if (dataset && dataset->id_count == 0 && dataset->in_session) {
        dataset->in_session = false;
        dataset->memory_type = 0;
        dirty_datasets_remove(dataset);
        record_close(ledger, dataset);
    }
    recorder_unlock();
}

static void forget_ids(const struct hdf5_library *library, bool all)
{
    if (!recorder_lock())
        return;

    size_t count;
    hid_t *ids = handles_list(library, &count);
    recorder_unlock();

    for (size_t i = 0; i < count; i++)
        if (all || library->H5Iis_valid(ids[i]) <= 0)
            open_dataset_closed(library, ids[i]);
    free(ids);
}

void open_datasets_forget_invalid(const struct hdf5_library *library)
{
    forget_ids(library, false);
}

void open_datasets_forget_all(const struct hdf5_library *library)
{
    forget_ids(library, true);
}

#include "dirty_datasets.h"

#include "records.h"

static struct open_dataset *first_dirty;

void dirty_datasets_add(struct open_dataset *dataset)
{
    if (dataset->dirty_link || dataset->id_count == 0)
        return;

    dataset->next_dirty = first_dirty;
    if (first_dirty)
        first_dirty->dirty_link = &dataset->next_dirty;

    dataset->dirty_link = &first_dirty;
    first_dirty = dataset;
}

void dirty_datasets_remove(struct open_dataset *dataset)
{
    if (!dataset->dirty_link)
        return;

    *dataset->dirty_link = dataset->next_dirty;
    if (dataset->next_dirty)
        dataset->next_dirty->dirty_link = dataset->dirty_link;
    dataset->dirty_link = NULL;
}

/* `more` is what the flush adds to the dataset's time. */
static void count_flush(struct ledger *ledger, struct open_dataset *dataset, uint64_t ns,
                        const struct time_parts *more)
{
    dirty_datasets_remove(dataset);

    struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    if (!entry)
        return;

    entry->usage.flushes++;
    entry->usage.flush_ns += ns;
    time_parts_add(&entry->usage.time, more);
    records_append_operation(ledger, entry, OP_FLUSH);
}

void dirty_datasets_flushed(const struct call *flush)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    /* The call is on this dataset, and so has given it its time already. */
    if (flush->dataset->dirty_link)
        count_flush(ledger, flush->dataset, flush->ns, &(struct time_parts){0});
    recorder_unlock();
}

/* A flush that moved nothing has not shown its file's number. */
static bool is_for(const struct call *flush, const struct open_dataset *dataset)
{
    if (flush->file_number == UNKNOWN)
        return dataset->location.file_name_key == flush->flushed_name_key;
    return dataset->library == flush->library &&
           dataset->location.file_number == flush->file_number;
}

void dirty_datasets_file_flushed(const struct call *flush)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    uint64_t count = 0;
    uint64_t filtered = 0;
    for (const struct open_dataset *each = first_dirty; each; each = each->next_dirty) {
        count += is_for(flush, each) ? 1 : 0;
        filtered += is_for(flush, each) && each->traits.filtered ? 1 : 0;
    }

    struct open_dataset *next;
    for (struct open_dataset *each = first_dirty; each && count > 0; each = next) {
        next = each->next_dirty;
        if (!is_for(flush, each))
            continue;

        struct time_parts share = time_parts_share(&flush->time, count);
        share.filters_ns =
            each->traits.filtered ? flush->time.filters_ns / max_u64(1, filtered) : 0;
        count_flush(ledger, each, time_parts_ns(&share), &share);
    }
    recorder_unlock();
}

#include "h5prof/preload/datasets/datasets.h"

#include "h5prof/preload/record/record.h"

static struct open_dataset *first_dirty;

/* What a flush writes for a dataset's header and index, whatever its data. */
#define METADATA_BYTES 512

/* Data waits for a flush only in the chunk cache, and as whole chunks. */
void dirty_datasets_add(struct open_dataset *dataset, uint64_t bytes, uint64_t cache_bytes)
{
    uint64_t chunk_bytes = dataset->traits.chunk_bytes;
    uint64_t before = dataset->dirty_link ? dataset->dirty_bytes : 0;
    dataset->dirty_bytes = chunk_bytes > cache_bytes ? 0 : min_u64(before + bytes, cache_bytes);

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
static void count_flush(struct ledger *ledger, struct open_dataset *dataset,
                        const struct time_parts *more)
{
    dirty_datasets_remove(dataset);

    struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    if (!entry)
        return;

    entry->usage.flushes++;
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
        count_flush(ledger, flush->dataset, &(struct time_parts){0});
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

static double weight_of(const struct open_dataset *dataset)
{
    uint64_t bytes = dataset->dirty_bytes;

    return METADATA_BYTES + (double)(bytes > 0 ? max_u64(bytes, dataset->traits.chunk_bytes) : 0);
}

void dirty_datasets_file_flushed(const struct call *flush)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    double weight = 0;
    double filtered_weight = 0;
    for (const struct open_dataset *each = first_dirty; each; each = each->next_dirty) {
        weight += is_for(flush, each) ? weight_of(each) : 0;
        filtered_weight += is_for(flush, each) && each->traits.filtered ? weight_of(each) : 0;
    }

    struct open_dataset *next;
    for (struct open_dataset *each = first_dirty; each; each = next) {
        next = each->next_dirty;
        if (!is_for(flush, each))
            continue;

        struct time_parts share = time_parts_share(&flush->time, weight_of(each) / weight);
        share.filters_ns =
            each->traits.filtered
                ? time_parts_share(&flush->time, weight_of(each) / filtered_weight).filters_ns
                : 0;
        count_flush(ledger, each, &share);
    }
    recorder_unlock();
}

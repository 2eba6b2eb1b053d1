#include "dirty_datasets.h"

#include "records.h"

#include <stdlib.h>

static struct open_dataset *first_dirty;

/* The one that dirty_datasets_write_out is at. */
static PER_THREAD struct open_dataset *writing_out;

void dirty_datasets_add(struct open_dataset *dataset)
{
    if (dataset->dirty_link)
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

/* Only a flush that follows a write counts. */
static void count_flush(struct ledger *ledger, struct open_dataset *dataset)
{
    if (!dataset->dirty_link)
        return;
    dirty_datasets_remove(dataset);

    struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    if (!entry)
        return;

    entry->usage.flushes++;
    records_append_operation(ledger, &dataset->entry, OP_FLUSH);
}

void dirty_datasets_flushed(struct open_dataset *dataset)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    count_flush(ledger, dataset);
    recorder_unlock();
}

void dirty_datasets_file_flushed(uint64_t file_key)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    struct open_dataset *next;
    for (struct open_dataset *each = first_dirty; each; each = next) {
        next = each->next_dirty;
        if (each->file_key == file_key)
            count_flush(ledger, each);
    }
    recorder_unlock();
}

static bool may_have_written(const struct open_dataset *dataset, uint64_t file_key, uint64_t bytes)
{
    const struct layout *layout = &dataset->layout;

    if (file_key != ANY_FILE && dataset->file_key != file_key)
        return false;
    if (dataset->bypasses_cache)
        return false;
    if (!layout->chunk.rank)
        return bytes <= layout_bytes(layout);
    return layout->filtered || bytes == layout_chunk_bytes(layout);
}

/* The first dirty dataset, from this one on, that has an entry and may have made the write. */
static struct open_dataset *next_writer(struct ledger *ledger, struct open_dataset *from,
                                        uint64_t file_key, uint64_t bytes)
{
    for (struct open_dataset *each = from; each; each = each->next_dirty)
        if (open_dataset_entry(ledger, each) && may_have_written(each, file_key, bytes))
            return each;
    return NULL;
}

static void count_write(struct ledger_entry *entry, uint64_t bytes)
{
    if (!entry)
        return;

    entry->usage.io.written_bytes += bytes;
    entry->usage.io.write_calls++;
}

void dirty_datasets_credit_write(struct ledger *ledger, uint64_t file_key, uint64_t bytes)
{
    if (writing_out) {
        count_write(open_dataset_entry(ledger, writing_out), bytes);
        return;
    }

    struct open_dataset *writer = next_writer(ledger, first_dirty, file_key, bytes);
    if (!writer)
        return;
    if (!next_writer(ledger, writer->next_dirty, file_key, bytes)) {
        count_write(open_dataset_entry(ledger, writer), bytes);
        return;
    }

    /* It may be any of several, so the figures of each are uncertain. */
    for (; writer; writer = next_writer(ledger, writer->next_dirty, file_key, bytes))
        open_dataset_entry(ledger, writer)->usage.shared_io_calls++;
}

static bool is_in_file(const struct open_dataset *dataset, const struct hdf5_library *library,
                       uint64_t file_key)
{
    return dataset->file_key == file_key && dataset->library == library;
}

/* The file's dirty datasets that have chunks, in an array that the caller frees. NULL unless
 * several are dirty: the writes of one need no telling apart. */
static struct open_dataset **list_chunked(const struct hdf5_library *library, uint64_t file_key,
                                          size_t *count)
{
    size_t dirty_count = 0;
    for (const struct open_dataset *each = first_dirty; each; each = each->next_dirty)
        if (is_in_file(each, library, file_key))
            dirty_count++;
    if (dirty_count < 2)
        return NULL;

    struct open_dataset **chunked = calloc(dirty_count, sizeof(struct open_dataset *));
    if (!chunked)
        return NULL;

    for (struct open_dataset *each = first_dirty; each; each = each->next_dirty)
        if (is_in_file(each, library, file_key) && each->layout.chunk.rank)
            chunked[(*count)++] = each;
    return chunked;
}

static int by_id(const void *left, const void *right)
{
    hid_t a = (*(struct open_dataset *const *)left)->used_id;
    hid_t b = (*(struct open_dataset *const *)right)->used_id;

    return (a > b) - (a < b);
}

/* Asking where a chunk lies is what makes HDF5 write the cache out. */
static void write_out(const struct hdf5_library *library, struct open_dataset *dataset)
{
    static const hsize_t origin[MAX_RANK];
    hid_t id = dataset->used_id;
    if (library->H5Iis_valid(id) <= 0 || dataset->elements == 0)
        return;

    unsigned filter_mask;
    uint64_t address;
    hsize_t bytes;
    writing_out = dataset;
    herr_t result = library->H5Dget_chunk_info_by_coord(id, origin, &filter_mask, &address, &bytes);
    writing_out = NULL;

    if (result >= 0)
        dirty_datasets_flushed(dataset);
}

void dirty_datasets_write_out(const struct hdf5_library *library, uint64_t file_key)
{
    struct ledger *ledger = library->H5Dget_chunk_info_by_coord ? recorder_lock() : NULL;
    if (!ledger)
        return;

    /* Under MPI the question would be collective, and there is no cache to write out. */
    size_t count = 0;
    struct open_dataset **chunked =
        ledger->rank < 0 ? list_chunked(library, file_key, &count) : NULL;
    recorder_unlock();
    if (!chunked)
        return;

    /* In the order of their ids, as HDF5 goes, so that chunks land where they would have. */
    qsort(chunked, count, sizeof(struct open_dataset *), by_id);
    for (size_t i = 0; i < count; i++)
        write_out(library, chunked[i]);
    free(chunked);
}

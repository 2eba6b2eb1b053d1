/* Datasets with writes that may still be in their caches, and whose those writes are when they
 * land. */
#include "datasets.h"

#include <stdlib.h>

static struct dataset *dirty;
static PER_THREAD struct dataset *writing_out;

void dataset_mark_dirty(struct dataset *dataset)
{
    if (dataset->dirty_link)
        return;
    dataset->next_dirty = dirty;
    if (dirty)
        dirty->dirty_link = &dataset->next_dirty;
    dataset->dirty_link = &dirty;
    dirty = dataset;
}

void dataset_mark_clean(struct dataset *dataset)
{
    if (!dataset->dirty_link)
        return;
    *dataset->dirty_link = dataset->next_dirty;
    if (dataset->next_dirty)
        dataset->next_dirty->dirty_link = dataset->dirty_link;
    dataset->dirty_link = NULL;
}

static void record_flush(struct dataset *dataset)
{
    struct dataset_tally *tally = dataset->dirty_link ? dataset_tally(dataset) : NULL;
    dataset_mark_clean(dataset);
    if (!tally)
        return;
    tally->counts[COUNT_FLUSHES]++;
    recorder_append_access(dataset->number, &(struct access){.operation = OP_FLUSH});
}

void datasets_flushed(struct dataset *dataset, uint64_t file)
{
    if (!recorder_lock())
        return;
    if (dataset)
        record_flush(dataset);
    for (struct dataset *each = dirty, *next; file && each; each = next) {
        next = each->next_dirty;
        if (each->file == file)
            record_flush(each);
    }
    recorder_unlock();
}

static bool may_have_written(const struct dataset *dataset, uint64_t file, uint64_t bytes)
{
    const struct layout *layout = &dataset->layout;
    if ((file && dataset->file != file) || !dataset_tally(dataset) || dataset->uncached)
        return false;
    if (!layout->chunk.rank)
        return bytes <= layout_bytes(layout);
    return layout->filtered || bytes == layout_chunk_bytes(layout);
}

void datasets_credit_write(uint64_t file, uint64_t bytes)
{
    struct dataset *writer = writing_out;
    size_t candidates = 0;
    for (struct dataset *each = dirty; !writing_out && each && candidates < 2;
         each = each->next_dirty)
        if (may_have_written(each, file, bytes) && ++candidates)
            writer = each;
    if (candidates < 2 && dataset_tally(writer))
        file_io_add(&dataset_tally(writer)->io,
                    &(struct file_io){.written_bytes = bytes, .write_calls = 1});
    for (struct dataset *each = dirty; candidates > 1 && each; each = each->next_dirty)
        if (may_have_written(each, file, bytes))
            dataset_tally(each)->counts[COUNT_SHARED_IO]++;
}

static int by_id(const void *left, const void *right)
{
    const struct dataset *a = *(struct dataset *const *)left, *b = *(struct dataset *const *)right;
    return (a->used_id > b->used_id) - (a->used_id < b->used_id);
}

void datasets_write_out(struct library *library, uint64_t file)
{
    static const hsize_t origin[MAX_RANK];
    size_t count = 0, chunked = 0;
    if (!library->H5Dget_chunk_info_by_coord || !recorder_lock())
        return;
    for (const struct dataset *each = dirty; each; each = each->next_dirty)
        count += each->file == file && each->library == library;
    /* Under MPI the question would be collective, and there is no cache to write out. */
    struct dataset **order =
        count > 1 && recorder_ledger()->rank < 0 ? calloc(count, sizeof(struct dataset *)) : NULL;
    for (struct dataset *each = dirty; order && each; each = each->next_dirty)
        if (each->file == file && each->library == library && each->layout.chunk.rank)
            order[chunked++] = each;
    recorder_unlock();
    /* In the order of their ids, as HDF5 goes, so that chunks land where they would have. Asking
     * where a chunk lies is what makes HDF5 write the cache out. */
    if (order)
        qsort(order, chunked, sizeof(struct dataset *), by_id);
    for (size_t i = 0; i < chunked; i++) {
        writing_out = order[i];
        if (library->H5Iis_valid(order[i]->used_id) > 0 && order[i]->elements &&
            library->H5Dget_chunk_info_by_coord(order[i]->used_id, origin, &(unsigned){0},
                                                &(uint64_t){0}, &(hsize_t){0}) >= 0)
            datasets_flushed(order[i], 0);
    }
    writing_out = NULL;
    free(order);
}

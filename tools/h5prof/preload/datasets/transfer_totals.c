/* What a read or write adds to the counts of its dataset, whatever its selection. */
#include "h5prof/preload/datasets/internal.h"

#include <time.h>

/* Going round the cache is wasteful above so many system calls for each transfer. */
#define MOST_BYPASS_CALLS 4

/* The ledger's lock is held, so the increment need not be atomic. */
static void count_one_more(struct open_dataset *dataset)
{
    atomic_store_explicit(&dataset->transfers, dataset->transfers + 1, memory_order_relaxed);
}

/* Through the cache, that is moving half as much again as was asked for. */
static bool wastes_io(const struct open_dataset *dataset, const struct usage *usage)
{
    uint64_t requests = file_io_calls(&usage->io);
    uint64_t requested_bytes = usage_requested_bytes(usage);

    if (dataset->traits.bypasses_cache)
        return requests > MOST_BYPASS_CALLS * dataset->transfers;
    return requests * dataset->traits.chunk_bytes > requested_bytes + requested_bytes / 2;
}

/* Asking HDF5 whether a dataset has chunks would read its whole index. But where it has any, the
 * first write has to read some of that index too. If that was in HDF5's cache, it shows later, when
 * a chunk lies in what the file had when it was opened. */
static void judge_freshness(struct ledger_entry *entry, const struct transfer *transfer)
{
    const struct call *call = transfer->call;
    struct open_dataset *dataset = transfer->dataset;
    const struct open_file *file = open_files_find(dataset->library, dataset->location.file_number);
    dataset->may_be_fresh = false;
    if (entry->conditions.fresh || !file || dataset->traits.chunk_bytes == 0)
        return;

    struct file_io io = entry->usage.io;
    file_io_add(&io, &call->io);
    entry->conditions.fresh =
        call->kind == CALL_WRITE && io.read_calls == 0 && io.metadata_read_bytes == 0;
    entry->fresh_from = file->end_at_open;
}

static void count_write(struct ledger_entry *entry, const struct transfer *transfer, uint64_t bytes)
{
    struct open_dataset *dataset = transfer->dataset;
    struct usage *usage = &entry->usage;

    /* The first write to a contiguous dataset is what allocates and fills it. Under MPI its
     * creation does, and one rank may write for all. */
    enum storage storage = dataset->traits.storage;
    if (usage->writes == 0 && !dataset->traits.is_parallel &&
        (storage == STORAGE_CONTIGUOUS || storage == STORAGE_EXTERNAL)) {
        uint64_t all_bytes = dataset->elements * dataset->traits.element_bytes;
        if (bytes < all_bytes && transfer->call->io.written_bytes >= all_bytes)
            usage->fill_bytes += all_bytes;
    }

    if (entry->written_file != (uint32_t)dataset->location.file_number)
        usage->writing_opens++;
    entry->written_file = (uint32_t)dataset->location.file_number;

    usage->writes++;
    usage->requested_written_bytes += bytes;
    dirty_datasets_add(dataset, bytes, entry->conditions.cache.bytes);
}

/* It can be compared with the time at which a file was changed. */
static uint64_t calendar_ns(void)
{
    struct timespec now;

    return clock_gettime(CLOCK_REALTIME, &now) ? 0 : moment_ns(now);
}

void transfer_count_totals(struct ledger_entry *entry, const struct transfer *transfer)
{
    struct open_dataset *dataset = transfer->dataset;
    struct usage *usage = &entry->usage;
    uint64_t bytes = transfer->elements * dataset->traits.element_bytes;

    transfer->call->requested_bytes = bytes;
    if (dataset->may_be_fresh && transfer->elements)
        judge_freshness(entry, transfer);

    if (transfer->call->kind == CALL_WRITE) {
        count_write(entry, transfer, bytes);
    } else {
        if (usage->reads++ == 0)
            usage->first_read_ns = calendar_ns();
        usage->boosted_reads += transfer->call->boosted.is_served;
        usage->boosted_refetches += transfer->call->boosted.refetches;
        usage->requested_read_bytes += bytes;
    }

    mpi_usage_add(&usage->mpi, &transfer->mpi);
    if (transfer->shares_io)
        usage->shared_io_calls++;
    if (transfer->elements && !transfer->recorded)
        entry->conditions.partial = true;

    count_one_more(dataset);
    atomic_store_explicit(&dataset->wastes_io, wastes_io(dataset, usage), memory_order_relaxed);
}

void transfer_count_direct_chunk(struct call *call)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    struct ledger_entry *entry = open_dataset_entry(ledger, call->dataset);
    if (entry) {
        struct usage *usage = &entry->usage;
        if (call->function == FUNCTION_H5Dwrite_chunk)
            usage->writes++;
        else
            usage->reads++;

        usage->direct_chunks = true;
        call->requested_bytes = call->io.read_bytes + call->io.written_bytes;
        call->dataset->may_be_fresh = false;
        usage->requested_read_bytes += call->io.read_bytes;
        usage->requested_written_bytes += call->io.written_bytes;
        entry->conditions.partial = true;
        count_one_more(call->dataset);
    }
    recorder_unlock();
}

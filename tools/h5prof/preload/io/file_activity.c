#include "h5prof/preload/io/io.h"

static PER_THREAD struct entry_place threads_file;

static struct ledger_file *file_at(struct ledger *ledger, const struct entry_place *place)
{
    return place->generation == ledger->generation ? ledger_item(ledger, place->link) : NULL;
}

void file_activity_enter(struct ledger **ledger, const struct hdf5_library *library,
                         uint64_t file_number)
{
    struct open_file *file = open_files_find(library, file_number);
    if (!file || !file->path)
        return;

    if (!file_at(*ledger, &file->record)) {
        file->record.link = entries_file(ledger, file->name, file->path);
        file->record.generation = (*ledger)->generation;
    }

    struct ledger_file *record = file_at(*ledger, &file->record);
    if (record) {
        record->usage.file_bytes = max_u64(record->usage.file_bytes, file->end_at_open);
        record->usage.is_parallel |= file->is_parallel;
    }
    threads_file = file->record;
}

ledger_link file_activity_file(const struct ledger *ledger)
{
    return threads_file.generation == ledger->generation ? threads_file.link : 0;
}

struct paged_reads *file_activity_paged_reads(struct ledger **ledger,
                                              const struct hdf5_library *library,
                                              uint64_t file_number)
{
    file_activity_enter(ledger, library, file_number);
    struct ledger_file *file = file_at(*ledger, &threads_file);
    if (!file)
        return NULL;
    if (file->paged_reads)
        return ledger_item(*ledger, file->paged_reads);

    /* The ledger may move. */
    ledger_link added = recorder_allocate(ledger, sizeof(struct paged_reads));
    file = ledger_item(*ledger, threads_file.link);
    file->paged_reads = added;
    return ledger_item(*ledger, added);
}

static void follow_order(struct file_usage *usage, const struct call *call)
{
    /* One rank reads the superblock for them all. */
    if (call->requests.metadata_order && call->kind != CALL_OPEN_FILE)
        usage->metadata_order = mix64(usage->metadata_order + call->requests.metadata_order);
    if (call_moves_elements(call))
        usage->transfer_order = mix64(mix64(usage->transfer_order + call->kind) +
                                      (call->dataset ? call->dataset->location.address : 0));
}

void file_activity_count(struct ledger **ledger, const struct call *call, bool succeeded)
{
    if (call->file_number != UNKNOWN)
        file_activity_enter(ledger, call->library, call->file_number);
    else if (call->dataset)
        file_activity_enter(ledger, call->library, call->dataset->location.file_number);

    struct ledger_file *file = file_at(*ledger, &threads_file);
    if (!file || (call->topic == TOPIC_OPENING && !succeeded))
        return;

    file->usage.opens += call->topic == TOPIC_OPENING && call->given_id;
    file->usage.has_live_readers |= call->file_access.has_live_readers;
    if (file->usage.is_parallel)
        follow_order(&file->usage, call);
    if (call->requests.count == 0)
        return;

    file->usage.requests += call->requests.count;
    file->usage.io_ns += call->time.io_ns;
    file->usage.reread_bytes += call->requests.reread_bytes;
    file->usage.evicted_bytes += call->requests.evicted_bytes;
    file->usage.request_bytes += call->requests.bytes;
    file->usage.refills += call->requests.refills;
    file->usage.written |= call->requests.wrote;
}

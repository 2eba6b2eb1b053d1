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
    if (record)
        record->usage.file_bytes = max_u64(record->usage.file_bytes, file->end_at_open);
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

static void add(struct ledger_file *file, enum file_activity which, struct activity done,
                ledger_link site)
{
    file->usage.activity[which].count += done.count;
    file->usage.activity[which].ns += done.ns;

    /* A close may take longer, but the open is the line to move. */
    if (which != FILE_OPENING || done.count > 0)
        site_vote_add(&file->sites[which], site, done.ns);
}

/* Each open of an attribute or an object counts as one use of it. */
static uint64_t uses_in(const struct call *call)
{
    return call->given_id ? 1 : 0;
}

static void add_by_topic(struct ledger_file *file, const struct call *call, ledger_link site)
{
    uint64_t all_ns = time_parts_ns(&call->time);
    struct activity own = {.count = uses_in(call), .ns = call->time.metadata_ns};

    switch (call->topic) {
    case TOPIC_OPENING:
        add(file, FILE_OPENING, (struct activity){uses_in(call), all_ns}, site);
        break;
    case TOPIC_FLUSHING:
        add(file, FILE_FLUSHING, (struct activity){1, all_ns}, site);
        break;
    case TOPIC_ATTRIBUTES:
        add(file, FILE_ATTRIBUTES, own, site);
        break;
    case TOPIC_OBJECTS:
        add(file, FILE_OBJECTS, own, site);
        break;
    default:
        break;
    }
}

/* Had the file stayed open, the call would have found that metadata in HDF5's cache, and taken
 * about half as long over it. */
static void add_rereading(struct ledger_file *file, const struct call *call)
{
    const struct call_requests *requests = &call->requests;
    file->usage.reread_bytes += requests->reread_bytes;

    if (call->topic == TOPIC_OPENING)
        return;

    uint64_t *opening_ns = &file->usage.activity[FILE_OPENING].ns;
    *opening_ns += call->time.io_ns / requests->count * requests->rereads;
    if (requests->reread_bytes > requests->bytes / 2)
        *opening_ns += call->time.metadata_ns / 2;
}

void file_activity_count(struct ledger **ledger, const struct call *call, ledger_link site,
                         bool succeeded)
{
    if (call->file_number != UNKNOWN)
        file_activity_enter(ledger, call->library, call->file_number);
    else if (call->dataset)
        file_activity_enter(ledger, call->library, call->dataset->location.file_number);

    struct ledger_file *file = file_at(*ledger, &threads_file);
    if (!file || (call->topic == TOPIC_OPENING && !succeeded))
        return;

    add_by_topic(file, call, site);
    file->usage.has_live_readers |= call->file_access.has_live_readers;
    if (call->requests.count == 0)
        return;

    add(file, FILE_REQUESTS, (struct activity){call->requests.count, call->time.io_ns}, site);
    add_rereading(file, call);
    file->usage.request_bytes += call->requests.bytes;
    file->usage.refills += call->requests.refills;
    file->usage.written |= call->requests.wrote;
}

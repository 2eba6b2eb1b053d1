#include "h5prof/preload/io/internal.h"

#include "h5prof/preload/datasets/datasets.h"
#include "h5prof/preload/record/record.h"
#include "h5prof/preload/time/time.h"

#include <endian.h>
#include <errno.h>
#include <string.h>

static PER_THREAD unsigned nesting;
static PER_THREAD uint64_t stray_ns[COST_LIBRARY];

uint64_t inner_time_begin(void)
{
    return nesting++ == 0 ? storage_clock_now_ns() : 0;
}

static void add_time(struct time_parts *time, enum inner_work work, uint64_t ns)
{
    *(work == INNER_IO ? &time->io_ns : &time->filters_ns) += ns;
}

static void inner_time_skip(struct call *call)
{
    call->parted_io_ns = call->time.io_ns;
    call->parted_filters_ns = call->time.filters_ns;
}

/* What the call has had since this was last asked; or, for NULL, what the thread has had in none.
 * HDF5 filters a chunk just before it writes it, so that is the cost of the latest request. */
static struct bucket_cost inner_time_take(struct call *call)
{
    struct bucket_cost cost = {0};

    if (call) {
        cost.ns[COST_IO] = call->time.io_ns - call->parted_io_ns;
        cost.ns[COST_FILTERS] = call->time.filters_ns - call->parted_filters_ns;
        inner_time_skip(call);
    } else {
        cost.ns[COST_IO] = stray_ns[COST_IO];
        cost.ns[COST_FILTERS] = stray_ns[COST_FILTERS];
        stray_ns[COST_IO] = stray_ns[COST_FILTERS] = 0;
    }
    return cost;
}

void inner_time_end(enum inner_work work, uint64_t begun_ns)
{
    if (--nesting > 0)
        return;

    uint64_t ns = storage_clock_since(begun_ns);
    struct call *call = current_call;
    if (call) {
        add_time(&call->time, work, ns);
        return;
    }

    int callers_errno = errno;
    struct ledger *ledger = recorder_lock();
    if (ledger) {
        add_time(&ledger->time, work, ns);
        stray_ns[work == INNER_IO ? COST_IO : COST_FILTERS] += ns;
        recorder_unlock();
    }
    errno = callers_errno;
}

/* A block of the heap of variable-length values starts with this, and then its size. */
#define HEAP_SIGNATURE "GCOL\1\0\0" /* and the NUL */
#define LEAST_HEAP_BYTES 4096

#define REMEMBERED_READS (128 * KIB)

static PER_THREAD struct request *current;

/* A mark of the latest read of metadata whose hash leads to each place. It may forget. */
struct read_marks {
    _Atomic uint16_t marks[REMEMBERED_READS];
};

static bool was_read_before(struct read_marks *reads, const struct request *request, uint64_t file)
{
    uint64_t hash = mix64(mix64(request->address + mix64(file)) + request->bytes);
    uint16_t mark = (uint16_t)(hash / REMEMBERED_READS) | 1;

    return atomic_exchange_explicit(&reads->marks[hash % REMEMBERED_READS], mark,
                                    memory_order_relaxed) == mark;
}

/* A file's number changes with each open. */
static void count_metadata_read(struct call_requests *requests, const struct request *request)
{
    static struct read_marks in_any_open, in_this_open;
    if (request->address == UNKNOWN)
        return;

    if (was_read_before(&in_any_open, request, 0))
        requests->reread_bytes += request->bytes;
    if (was_read_before(&in_this_open, request, request->file_number))
        requests->evicted_bytes += request->bytes;
}

/* Follows a buffer that, when a read is not within it, reads ahead from there. */
static bool would_refill_buffer(const struct request *request)
{
    static PER_THREAD uint64_t start, end;
    if (request->address >= start && request->address + request->bytes <= end)
        return false;

    start = request->address;
    end = start + READ_AHEAD_BYTES;
    return true;
}

static void add_to(struct file_io *io, const struct request *request)
{
    bool writes = request->direction == WRITING;

    if (!request->raw) {
        *(writes ? &io->metadata_written_bytes : &io->metadata_read_bytes) += request->bytes;
        io->metadata_calls++;
    } else if (writes) {
        io->written_bytes += request->bytes;
        io->write_calls++;
    } else {
        io->read_bytes += request->bytes;
        io->read_calls++;
    }
}

/* HDF5 moves the heap as raw data, but keeps it with the metadata: any call may evict a block. */
static bool writes_heap(const struct request *request)
{
    if (request->direction != WRITING || !request->buffer || request->bytes < LEAST_HEAP_BYTES)
        return false;
    if (memcmp(request->buffer, HEAP_SIGNATURE, sizeof HEAP_SIGNATURE) != 0)
        return false;

    uint64_t size;
    memcpy(&size, (const char *)request->buffer + sizeof HEAP_SIGNATURE, sizeof size);
    return le64toh(size) == request->bytes;
}

/* Whether raw data is that of the one dataset that the call is on. */
static bool is_calls_own(const struct call *call, const struct request *request)
{
    if (call->kind == CALL_CREATE)
        return request->direction == WRITING && !writes_heap(request);
    if (!call->dataset || call->kind == CALL_LINK || call->kind == CALL_REFRESH)
        return false;

    /* Closing a virtual dataset closes its sources, which the program may have written itself. */
    if (call->dataset->traits.storage == STORAGE_VIRTUAL && !call_moves_elements(call))
        return false;

    return !writes_heap(request) ||
           (call->kind == CALL_WRITE && call->dataset->traits.type.variable_length);
}

/* Large attributes are raw data too, and lie in a heap of their own. Many calls that are not
 * followed read them. */
static bool is_for_heap(const struct call *call, const struct request *request)
{
    if (request->tag == ABI_GLOBAL_HEAP_TAG || writes_heap(request))
        return true;
    if (!call || call->kind == CALL_TIMED)
        return request->direction == READING;
    return call->kind == CALL_METADATA || call->kind == CALL_ATTRIBUTE;
}

static struct ledger_entry *find_owner(struct ledger *ledger, const struct call *call,
                                       const struct request *request)
{
    /* A write to several datasets has the tag of the first throughout. */
    if (call && (call->kind == CALL_COPY || (call->kind == CALL_WRITE && !call->dataset)))
        return NULL;

    const struct open_dataset *owner =
        handles_at(request->library, request->file_number, request->tag);
    struct ledger_entry *entry = open_dataset_entry(ledger, owner);
    if (entry || !call || !call->dataset)
        return entry;

    /* The source of a virtual dataset is open for longer than it has ids. */
    struct location source = call->dataset->location;
    source.address = request->tag;
    struct entry_place place = entries_find(ledger, location_key(&source));
    if (source.file_number == request->file_number && place.link)
        return entry_at(ledger, &place);
    return open_dataset_entry(ledger, call->dataset);
}

/* A flush, a close of the file, an exit or a call on several datasets. */
static struct ledger_entry *credit_by_tag(struct ledger *ledger, struct call *call,
                                          const struct request *request)
{
    if (is_for_heap(call, request)) {
        ledger->drivers.heap_bytes += request->bytes;
        return NULL;
    }

    struct ledger_entry *entry = find_owner(ledger, call, request);
    if (entry)
        add_to(&entry->usage.io, request);
    else if (call)
        call->moved_unowned = true;
    return entry;
}

static void count_outside_call(struct call *call, const struct request *request)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    add_to(&ledger->drivers.io, request);
    const struct ledger_entry *owner = request->raw ? credit_by_tag(ledger, call, request) : NULL;
    struct call_part part = {.entry = {ledger->generation, ledger_link_to(ledger, owner)},
                             .cost = inner_time_take(call)};

    /* The datasets of one read or write get equal parts of its time. */
    if (call && call_moves_elements(call) && !call->dataset)
        part.cost = (struct bucket_cost){0};
    add_to(&part.cost.io, request);

    if (call)
        call_set_aside(call, &part);
    else
        buckets_count_stray(&ledger, part.entry.link, &part.cost);
    recorder_unlock();
}

static void count_for_file(struct call *call, const struct request *request)
{
    call->file_number = request->file_number;
    call->requests.count++;
    call->requests.bytes += request->bytes;

    if (request->direction == WRITING) {
        call->requests.wrote = true;
        return;
    }

    if (would_refill_buffer(request))
        call->requests.refills++;
    if (!request->raw)
        count_metadata_read(&call->requests, request);
}

/* What is the call's goes into the ledger with it. */
static void count(const struct request *request)
{
    struct call *call = current_call;
    if (call)
        count_for_file(call, request);

    if (call && (!request->raw || is_calls_own(call, request))) {
        add_to(&call->io, request);
        inner_time_skip(call);
        if (request->raw)
            call->lowest_address = min_u64(call->lowest_address, request->address);
        return;
    }

    int callers_errno = errno;
    count_outside_call(call, request);
    errno = callers_errno;
}

static void count_unsized(uint64_t requests, uint64_t system_calls)
{
    int callers_errno = errno;
    struct ledger *ledger = recorder_lock();

    if (ledger) {
        ledger->drivers.unsized_requests += requests;
        ledger->drivers.system_calls += system_calls;
        recorder_unlock();
    }
    errno = callers_errno;
}

void request_begin(struct request *request)
{
    request->outer = current;
    if (current) {
        current->passed_on = true;
        request->file_number = current->file_number;
        request->address = current->address;
        request->tag = current->tag;
    } else if (request->raw) {
        request->tag = request->library->H5CX_get_tag();
    }

    current = request;
    request->begun_ns = inner_time_begin();
}

herr_t request_end(struct request *request, herr_t result)
{
    if (result >= 0 && !request->passed_on && request->bytes != UNKNOWN)
        storage_clock_request(request);

    inner_time_end(INNER_IO, request->begun_ns);
    current = request->outer;
    if (result < 0 || request->passed_on)
        return result;

    if (request->bytes != UNKNOWN) {
        count(request);
        return result;
    }

    struct call *call = current_call;
    if (call)
        call->by_system_calls = true;
    if (call && !request->raw && request->direction == READING) {
        call->requests.metadata_order = mix64(call->requests.metadata_order + request->place + 1);
        call->file_number = request->file_number;
    }
    count_unsized(1, 0);
    return result;
}

bool requests_count_system_call(enum addressing addressing, const void *caller)
{
    if (current)
        return current->bytes == UNKNOWN && addressing == POSITIONED;

    /* HDF5 moves external storage itself, past the driver. */
    const struct call *call = current_call;
    return call && call_moves_elements(call) && library_has_code(caller);
}

static void count_past_driver(struct call *call, const struct request *request)
{
    call->requests.count++;
    call->requests.bytes += request->bytes;
    add_to(&call->io, request);
}

/* The storage's clock takes them one by one, as it does all. */
void requests_add_boosted(struct call *call)
{
    const struct boosted_read *read = &call->boosted;
    uint64_t begun_ns = read->requests > 0 ? storage_clock_now_ns() - read->requesting_ns : 0;

    for (uint64_t i = 0, bytes = read->requested_bytes; i < read->requests; i++) {
        struct request moved = {.direction = READING,
                                .raw = true,
                                .bytes = bytes / (read->requests - i),
                                .address = UNKNOWN};
        storage_clock_request(&moved);
        count_past_driver(call, &moved);
        bytes -= moved.bytes;
    }
    if (read->requests > 0)
        call->time.io_ns += storage_clock_since(begun_ns);
}

void requests_add_system_call(enum direction direction, uint64_t bytes, uint64_t begun_ns)
{
    struct request moved = {
        .direction = direction, .raw = true, .bytes = bytes, .address = UNKNOWN};
    if (!current) {
        struct call *call = current_call;
        storage_clock_request(&moved);
        call->time.io_ns += storage_clock_since(begun_ns);
        count_past_driver(call, &moved);
        return;
    }

    moved.library = current->library;
    moved.file_number = current->file_number;
    moved.raw = current->raw;
    moved.tag = current->tag;
    storage_clock_request(&moved);
    count(&moved);
    count_unsized(0, 1);
}

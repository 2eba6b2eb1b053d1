#include "call.h"

#include "cache_override.h"
#include "dirty_datasets.h"
#include "location.h"
#include "records.h"
#include "transfer.h"
#include "verbose.h"

#include <errno.h>
#include <unistd.h>

#define MAX_NESTING 8 /* deeper calls count as part of the one around them */

/* Not on the stack, where a longjmp out of an error handler would leave them dangling. */
static PER_THREAD struct call calls[MAX_NESTING];
static PER_THREAD unsigned depth;

/* The end of the latest outermost call of any thread. It needs the ledger's lock. */
static uint64_t busy_until_ns;

struct call *call_current(void)
{
    return depth ? &calls[depth - 1] : NULL;
}

/* h5py closes everything with H5Idec_ref, but types, spaces and lists are not worth a row. */
static bool is_worth_counting(const struct hdf5_library *library, hid_t id)
{
    int kind = id_kind(id);

    if (kind == ID_NONE || kind == ID_DATATYPE || kind == ID_DATASPACE)
        return false;
    return kind <= ID_DATASET || kind <= library_attribute_kind(library);
}

/* Field by field: gcc clears a whole struct of this size with `rep stos`, which is slow to start.
 */
static void reset(struct call *call, struct hdf5_library *library, enum function function,
                  enum call_kind kind)
{
    call->library = library;
    call->function = function;
    call->kind = kind;

    call->dataset = NULL;
    call->flushed_file_key = ANY_FILE;
    call->override_list = 0;

    call->begun_ns = 0;
    call->ns = 0;
    call->inner_ns = 0;
    call->io_ns = 0;
    call->io = (struct file_io){0};
    call->past_raw_data = false;
}

/* This has to be known before the call: a close takes its id with it, and a write changes what is
 * stored. */
static void find_object(struct call *call, const struct arguments *arguments)
{
    struct hdf5_library *library = call->library;
    hid_t id = arguments->id;

    switch (call->kind) {
    case CALL_READ:
    case CALL_WRITE:
    case CALL_DIRECT_CHUNK:
    case CALL_RESIZE:
        call->dataset = open_dataset_use(library, id, call->kind == CALL_WRITE);
        break;
    case CALL_CLOSE:
    case CALL_FLUSH:
        if (call->function != FUNCTION_H5Fflush)
            call->dataset = open_dataset_find(library, id);
        else if (library->H5Iis_valid(id) > 0 && id_is_located(id))
            call->flushed_file_key = location_file_key(library, id);
        break;
    default:
        break;
    }
}

struct call *call_enter(struct hdf5_library *library, enum function function, enum call_kind kind,
                        struct arguments *arguments)
{
    if (function == FUNCTION_H5Idec_ref && !is_worth_counting(library, arguments->id))
        return NULL;

    const struct settings *settings = recorder_settings();
    if (depth == MAX_NESTING || !settings->recording)
        return NULL;

    int callers_errno = errno;
    struct call *call = &calls[depth];
    reset(call, library, function, kind);
    if (arguments->access_list)
        cache_override_begin(call, arguments->access_list);
    if (settings->verbose)
        verbose_note_object(call, arguments);
    find_object(call, arguments);

    depth++;
    call->begun_ns = gauge_tic();
    if (call->flushed_file_key != ANY_FILE)
        dirty_datasets_write_out(library, call->flushed_file_key);

    errno = callers_errno;
    return call;
}

static void after_close(const struct call *call, hid_t id)
{
    const struct hdf5_library *library = call->library;

    if (call->function == FUNCTION_H5close) {
        cache_override_forget();
        open_datasets_forget_all(library);
    } else if (id_kind(id) == ID_FILE) {
        open_datasets_forget_invalid(library);
    } else if (call->dataset && library->H5Iis_valid(id) <= 0) {
        open_dataset_closed(library, id);
    }
}

static void after_flush(const struct call *call)
{
    if (call->dataset)
        dirty_datasets_flushed(call->dataset);
    if (call->flushed_file_key != ANY_FILE)
        dirty_datasets_file_flushed(call->flushed_file_key);
}

static void after_resize(const struct call *call, hid_t id)
{
    if (!call->dataset)
        return;

    if (call->function == FUNCTION_H5Drefresh)
        open_dataset_refreshed(call->dataset, id);
    else
        open_dataset_resized(call->dataset, id, call->io.written_bytes);
}

/* Follows what the call did to datasets. `selection_text` is as for transfer_count. */
static void after_success(struct call *call, const struct arguments *arguments, int64_t result,
                          struct label *selection_text)
{
    struct hdf5_library *library = call->library;
    if (!library->major && call->function != FUNCTION_H5close)
        library_learn_version(library);

    switch (call->kind) {
    case CALL_READ:
    case CALL_WRITE:
        for (size_t i = 0; i < arguments->count; i++)
            transfer_count(call, arguments, i, selection_text);
        break;
    case CALL_DIRECT_CHUNK:
        transfer_count_direct_chunk(call);
        break;
    case CALL_OPEN:
    case CALL_CREATE:
        if (id_kind(result) == ID_DATASET)
            call->dataset = open_dataset_opened(library, result, call->kind == CALL_CREATE,
                                                call->io.written_bytes);
        break;
    case CALL_CLOSE:
        after_close(call, arguments->id);
        break;
    case CALL_FLUSH:
        after_flush(call);
        break;
    case CALL_RESIZE:
        after_resize(call, arguments->id);
        break;
    default:
        break;
    }
}

static bool is_recursive(const struct call *call)
{
    for (unsigned i = 0; i < depth; i++)
        if (calls[i].function == call->function)
            return true;
    return false;
}

static void count_function(struct function_times *times, const struct call *call, bool succeeded)
{
    gauge_stats_add(&times->ns, (double)call->ns);
    times->self_ns += call->ns - call->inner_ns;

    if (!is_recursive(call))
        times->total_ns += call->ns;
    if (!succeeded)
        times->failures++;
}

/* Calls of several threads overlap, and count once. */
static void count_busy_time(struct ledger *ledger, const struct call *call)
{
    ledger->first_ns = min_u64(ledger->first_ns, call->begun_ns);

    uint64_t ended_ns = call->begun_ns + call->ns;
    if (depth > 0 || ended_ns <= busy_until_ns)
        return;

    ledger->busy_ns += ended_ns - max_u64(call->begun_ns, busy_until_ns);
    ledger->last_ns = ended_ns;
    busy_until_ns = ended_ns;
}

static void note_version(struct ledger *ledger, const struct hdf5_library *library)
{
    if (ledger->hdf5_version[0] || !library->major)
        return;

    snprintf(ledger->hdf5_version, sizeof ledger->hdf5_version, "%hu.%hu.%hu",
             (unsigned short)library->major, (unsigned short)library->minor,
             (unsigned short)library->release);
}

/* timeline.c reads these fields. */
static void record_for_timeline(struct ledger *ledger, const struct call *call)
{
    ledger->timeline_calls++;
    if (ledger->timeline_calls > MAX_TIMELINE_CALLS)
        return;

    /* Here datasets count from 1, and 0 is none. */
    uint64_t dataset = 0;
    if (open_dataset_entry(ledger, call->dataset))
        dataset = call->dataset->entry.number + 1;

    const uint64_t numbers[] = {
        RECORD_CALL, dataset, call->function, (uint64_t)gettid(), call->begun_ns, call->ns,
    };
    uint8_t body[COUNT_OF(numbers) * MAX_NUMBER_BYTES];
    uint8_t *end = body;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        end = put_number(end, numbers[i]);
    records_append(ledger, body, (size_t)(end - body));
}

static void count_call(const struct call *call, bool succeeded, bool timeline)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    count_function(&ledger->functions[call->function], call, succeeded);
    count_busy_time(ledger, call);
    note_version(ledger, call->library);
    file_io_add(&ledger->io, &call->io);

    struct ledger_entry *entry = open_dataset_entry(ledger, call->dataset);
    if (entry) {
        file_io_add(&entry->usage.io, &call->io);
        entry->usage.ns += call->ns;
    }

    if (timeline)
        record_for_timeline(ledger, call);
    recorder_unlock();
}

void call_leave(struct call *call, const struct arguments *arguments, int64_t result)
{
    int callers_errno = errno;
    call->ns = gauge_toc(call->begun_ns);

    /* This also drops inner calls that a longjmp has left. */
    depth = (unsigned)(call - calls);
    if (depth > 0)
        calls[depth - 1].inner_ns += call->ns;

    const struct settings *settings = recorder_settings();
    bool succeeded = result >= 0;
    struct label selection_text;
    selection_text.text[0] = '\0';

    if (call->override_list > 0)
        cache_override_end(call, succeeded);
    if (succeeded)
        after_success(call, arguments, result, settings->verbose ? &selection_text : NULL);
    count_call(call, succeeded, settings->timeline);
    if (settings->verbose)
        verbose_print_call(call, selection_text.text, succeeded);

    errno = callers_errno;
}

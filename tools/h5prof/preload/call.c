#include "call.h"

#include "cache_override.h"
#include "call_time.h"
#include "dirty_datasets.h"
#include "drivers.h"
#include "handles.h"
#include "nameless.h"
#include "records.h"
#include "transfer.h"
#include "verbose.h"

#include <errno.h>
#include <unistd.h>

#define MAX_NESTING 8 /* deeper calls count as part of the one around them */

/* Not on the stack, where a longjmp out of an error handler would leave them dangling. */
static PER_THREAD struct call calls[MAX_NESTING];
static PER_THREAD unsigned depth;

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
    call->opened_name = NULL;
    call->asks_page_buffer = false;
    call->flushed_name_key = 0;
    call->file_number = UNKNOWN;
    call->override_list = 0;

    call->ns = 0;
    call->inner_ns = 0;
    call->inner_share_ns = 0;
    call->io_ns = 0;
    call->io = (struct file_io){0};
    call->lowest_address = UNKNOWN;
    call->by_system_calls = false;
    call->moved_unowned = false;
    call->closed_datasets = false;
}

/* From 2.0 on, the size is SIZE_MAX until it is set. */
static bool asks_page_buffer(struct hdf5_library *library, hid_t access_list)
{
    if (access_list == ABI_DEFAULT_LIST || !library->H5Pget_page_buffer_size)
        return false;
    if (!library_is_list_of(library, access_list, list_class_id(&library->file_access)))
        return false;

    size_t bytes;
    return library->H5Pget_page_buffer_size(access_list, &bytes, NULL, NULL) >= 0 && bytes > 0 &&
           bytes < SIZE_MAX;
}

static void prepare_file_open(struct call *call, const struct arguments *arguments)
{
    hid_t access_list = arguments->access_list ? *arguments->access_list : ABI_DEFAULT_LIST;

    drivers_watch(call->library, access_list);
    call->opened_name = arguments->name;
    call->asks_page_buffer = asks_page_buffer(call->library, access_list);
}

/* Each needs its entry before its requests come. */
static void use_datasets(struct hdf5_library *library, const hid_t *ids, size_t count)
{
    for (size_t i = 0; ids && i < count; i++)
        open_dataset_release(open_dataset_use(library, ids[i]));
}

/* This has to be done before the call: a close takes its id with it, and a write changes what is
 * stored. */
static void prepare(struct call *call, const struct arguments *arguments)
{
    struct hdf5_library *library = call->library;
    hid_t id = arguments->count == 1 && arguments->ids ? arguments->ids[0] : arguments->id;

    switch (call->kind) {
    case CALL_OPEN_FILE:
        prepare_file_open(call, arguments);
        break;
    case CALL_READ:
    case CALL_WRITE:
    case CALL_DIRECT_CHUNK:
    case CALL_RESIZE:
    case CALL_REFRESH:
        if (arguments->count > 1)
            use_datasets(library, arguments->ids, arguments->count);
        else
            call->dataset = open_dataset_use(library, id);
        break;
    case CALL_FLUSH_FILE:
        if (id_is_located(id) && library->H5Iis_valid(id) > 0)
            call->flushed_name_key = location_file_name_key(library, id);
        break;
    case CALL_CLOSE:
    case CALL_FLUSH:
    case CALL_LINK:
        call->dataset = open_dataset_find(library, id);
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
    prepare(call, arguments);
    if (settings->verbose)
        verbose_note_object(call, arguments);

    struct ledger *ledger = recorder_lock();
    if (ledger) {
        call_time_begin(ledger, call, call_current());
        recorder_unlock();
    }

    depth++;
    errno = callers_errno;
    return call;
}

static void after_open(struct call *call, const struct arguments *arguments, hid_t opened)
{
    struct hdf5_library *library = call->library;
    if (id_kind(opened) != ID_DATASET && id_kind(opened) != ID_GROUP)
        return;

    bool named = path_is_known(library, arguments->id, arguments->name);
    if (id_kind(opened) == ID_GROUP) {
        if (!named)
            nameless_group_add(library, opened);
        return;
    }

    call->dataset = open_dataset_opened(library, opened, call->kind == CALL_CREATE, named);
    if (call->dataset && call->kind == CALL_CREATE)
        open_dataset_created(call->dataset, opened, call->io.written_bytes);
}

static void after_link(const struct call *call, const struct arguments *arguments)
{
    if (!path_is_known(call->library, arguments->link_place, arguments->name))
        return;

    if (call->dataset)
        open_dataset_linked(call->dataset, arguments->id);
    else
        nameless_group_remove(call->library, arguments->id);
}

static void after_close(const struct call *call, hid_t id)
{
    const struct hdf5_library *library = call->library;

    if (call->function == FUNCTION_H5close) {
        cache_override_forget();
        open_datasets_forget_all(library);
    } else if (id_kind(id) == ID_FILE) {
        open_datasets_forget_invalid(library, call->closed_datasets);
    } else if (id_kind(id) == ID_GROUP && library->H5Iis_valid(id) <= 0) {
        nameless_group_remove(library, id);
    } else if (call->dataset && library->H5Iis_valid(id) <= 0) {
        open_dataset_closed(library, id);
    }
}

/* For the calls that change one dataset without moving its elements. */
static void after_change(const struct call *call, hid_t id)
{
    struct open_dataset *dataset = call->dataset;
    if (!dataset)
        return;

    if (call->kind == CALL_FLUSH) {
        dirty_datasets_flushed(dataset);
    } else if (call->kind == CALL_REFRESH) {
        open_dataset_refreshed(dataset, id);
    } else {
        open_dataset_resized(dataset, id, call->io.written_bytes);
    }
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
        transfer_count(call, arguments, selection_text);
        break;
    case CALL_DIRECT_CHUNK:
        transfer_count_direct_chunk(call);
        break;
    case CALL_METADATA:
    case CALL_OPEN:
    case CALL_CREATE:
        after_open(call, arguments, result);
        break;
    case CALL_LINK:
        after_link(call, arguments);
        break;
    case CALL_CLOSE:
        after_close(call, arguments->id);
        break;
    case CALL_FLUSH_FILE:
        dirty_datasets_file_flushed(call);
        break;
    case CALL_FLUSH:
    case CALL_REFRESH:
    case CALL_RESIZE:
        after_change(call, arguments->id);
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

/* timeline.c reads these fields. */
static void record_for_timeline(struct ledger *ledger, const struct call *call)
{
    ledger->timeline_calls++;
    if (ledger->timeline_calls > MAX_TIMELINE_CALLS)
        return;

    /* Here datasets count from 1, and 0 is none. */
    const struct ledger_entry *entry = open_dataset_entry(ledger, call->dataset);
    uint64_t dataset = entry ? entry->number + 1 : 0;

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

    if (!succeeded)
        ledger->functions[call->function].failures++;
    if (!ledger->hdf5.major)
        ledger->hdf5 = library_version(call->library);
    file_io_add(&ledger->drivers.io, &call->io);

    struct ledger_entry *entry = open_dataset_entry(ledger, call->dataset);
    if (entry) {
        file_io_add(&entry->usage.io, &call->io);
        entry->usage.ns += call->ns;
        entry->conditions.by_system_calls |= call->by_system_calls;
        if (call->lowest_address < entry->fresh_from)
            entry->conditions.fresh = false;
    }

    if (timeline)
        record_for_timeline(ledger, call);
    handles_release(call->dataset);
    recorder_unlock();
}

void call_leave(struct call *call, const struct arguments *arguments, int64_t result)
{
    int callers_errno = errno;

    /* This also drops inner calls that a longjmp has left. */
    depth = (unsigned)(call - calls);
    struct ledger *ledger = recorder_lock();
    if (ledger) {
        call_time_end(ledger, call, call_current(), is_recursive(call));
        recorder_unlock();
    }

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

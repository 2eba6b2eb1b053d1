#include "h5prof/preload/calls/internal.h"

#include "h5prof/preload/datasets/datasets.h"
#include "h5prof/preload/io/io.h"
#include "h5prof/preload/record/record.h"
#include "h5prof/preload/sites/sites.h"
#include "h5prof/preload/time/time.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_NESTING 8 /* deeper calls count as part of the one around them */

/* Not on the stack, where a longjmp out of an error handler would leave them dangling. */
static PER_THREAD struct call calls[MAX_NESTING];
static PER_THREAD unsigned depth;

/* We are asking HDF5 something ourselves. What that calls in turn is not the program's. */
static PER_THREAD bool is_asking;

/* HDF5 is calling back, and holds its lock. */
static PER_THREAD unsigned paused_calls;

static void set_depth(unsigned count)
{
    depth = count;
    current_call = count ? &calls[count - 1] : NULL;
}

static bool is_attribute(const struct hdf5_library *library, hid_t id)
{
    return id_kind(id) == library_attribute_kind(library);
}

/* h5py closes everything with H5Idec_ref, but types, spaces and lists need not be followed. */
static bool is_worth_following(const struct hdf5_library *library, hid_t id)
{
    int kind = id_kind(id);

    if (kind == ID_NONE || kind == ID_DATATYPE || kind == ID_DATASPACE)
        return false;
    return kind <= ID_DATASET || kind <= library_attribute_kind(library);
}

static enum topic topic_of(const struct hdf5_library *library, enum call_kind kind, hid_t id)
{
    switch (kind) {
    case CALL_READ:
    case CALL_WRITE:
    case CALL_DIRECT_CHUNK:
    case CALL_RESIZE:
        return TOPIC_LIBRARY;
    case CALL_OPEN_FILE:
        return TOPIC_OPENING;
    case CALL_ATTRIBUTE:
        return TOPIC_ATTRIBUTES;
    case CALL_CLOSE:
        if (id_kind(id) == ID_FILE)
            return TOPIC_OPENING;
        return is_attribute(library, id) ? TOPIC_ATTRIBUTES : TOPIC_OBJECTS;
    default:
        return TOPIC_OBJECTS;
    }
}

/* Field by field: gcc clears a whole struct of this size with `rep stos`, which is slow to start.
 */
static struct call *reset(struct hdf5_library *library, const void *caller, enum function function,
                          enum call_kind kind, enum topic topic)
{
    struct call *call = &calls[depth];
    call->library = library;
    call->caller = caller;
    call->function = function;
    call->kind = kind;
    call->topic = topic;

    call->dataset = NULL;
    call->opened_name = NULL;
    call->file_access = (struct file_access){0};
    call->flushed_name_key = 0;
    call->file_number = UNKNOWN;
    call->override.list = 0;

    call->ns = 0;
    call->share_ns = 0;
    call->inner_ns = 0;
    call->inner_share_ns = 0;
    call->selecting_ns = 0;
    call->untimed_calls = 0;
    call->untimed_ns = 0;
    call->time = (struct time_parts){0};

    call->requests = (struct call_requests){0};
    call->io = (struct file_io){0};
    call->lowest_address = UNKNOWN;
    call->by_system_calls = false;
    call->moved_unowned = false;
    call->boosted = (struct boosted_read){0};
    call->closed_datasets = false;
    call->left_file_open = false;
    call->given_id = call->made_id = 0;
    call->weight = 1;

    call->gap_ns = 0;
    call->requested_bytes = 0;
    call->paths = 0;
    call->parts = NULL;
    call->part_count = call->part_capacity = 0;
    call->parted_io_ns = call->parted_filters_ns = 0;
    return call;
}

static void begin(struct call *call)
{
    struct ledger *ledger = recorder_lock();
    if (ledger) {
        call_time_begin(ledger, call, current_call);
        recorder_unlock();
    }
    set_depth(depth + 1);
}

struct call *call_enter_timed(struct hdf5_library *library, const void *caller,
                              enum function function, enum topic topic)
{
    uint16_t weight = 1;
    if (depth > 0 || is_asking || quick_calls_skip(function, &weight) ||
        !recorder_settings()->recording)
        return NULL;

    int callers_errno = errno;
    struct call *call = reset(library, caller, function, CALL_TIMED, topic);
    call->weight = weight;
    begin(call);
    errno = callers_errno;
    return call;
}

struct call *call_enter(struct hdf5_library *library, const void *caller, enum function function,
                        enum call_kind kind, struct arguments *arguments)
{
    if (function == FUNCTION_H5Idec_ref && !is_worth_following(library, arguments->id))
        return call_enter_timed(library, caller, FUNCTION_RELEASE_OTHER_ID, TOPIC_LIBRARY);

    const struct settings *settings = recorder_settings();
    if (depth == MAX_NESTING || is_asking || !settings->recording)
        return NULL;

    int callers_errno = errno;
    struct call *call =
        reset(library, caller, function, kind, topic_of(library, kind, arguments->id));

    is_asking = true;
    if (arguments->access_list)
        cache_override_begin(call, arguments->access_list);
    effects_prepare(call, arguments);
    if (settings->verbose)
        verbose_note_object(call, arguments);
    is_asking = false;

    begin(call);
    errno = callers_errno;
    return call;
}

void call_pause(const struct call *call, struct call *paused)
{
    int callers_errno = errno;
    *paused = *call;
    set_depth(0);
    paused_calls++;

    struct ledger *ledger = recorder_lock();
    if (ledger) {
        call_time_stop(ledger, paused, NULL);
        recorder_unlock();
    }
    errno = callers_errno;
}

void call_resume(const struct call *paused)
{
    int callers_errno = errno;
    calls[0] = *paused;
    set_depth(0);
    paused_calls--;

    begin(&calls[0]);
    errno = callers_errno;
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
    uint64_t thread = (uint64_t)syscall(SYS_gettid); /* gettid() came only with glibc 2.30 */

    const uint64_t numbers[] = {
        RECORD_CALL, dataset, call->function, thread, call->begun_ns, call->ns,
    };
    uint8_t body[COUNT_OF(numbers) * MAX_NUMBER_BYTES];
    uint8_t *end = body;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        end = put_number(end, numbers[i]);
    records_append(ledger, body, (size_t)(end - body));
}

static void count_for_dataset(struct ledger_entry *entry, const struct call *call)
{
    struct usage *usage = &entry->usage;

    file_io_add(&usage->io, &call->io);
    time_parts_add(&usage->time, &call->time);
    usage->time.library_ns += call->selecting_ns;

    if (call->kind == CALL_RESIZE)
        usage->resizes++;

    entry->conditions.by_system_calls |= call->by_system_calls;
    if (call->lowest_address < entry->fresh_from)
        entry->conditions.fresh = false;
}

/* What every call adds to the ledger, whose lock this needs and releases. */
static void count_and_unlock(struct ledger *ledger, const struct call *call, bool succeeded)
{
    bool holds_hdf5s_lock = depth > 0 || paused_calls > 0;
    bool is_sure;
    ledger_link site = sites_count(&ledger, call, holds_hdf5s_lock, &is_sure);

    if (file_activity_concerns(call)) {
        file_io_add(&ledger->drivers.io, &call->io);
        file_activity_count(&ledger, call, succeeded);
    }

    struct ledger_entry *entry = open_dataset_entry(ledger, call->dataset);
    if (entry)
        count_for_dataset(entry, call);

    buckets_count(&ledger, call, site, file_activity_file(ledger));
    outside_count(&ledger, site);
    open_ids_count(&ledger, call, site, is_sure);

    handles_release(call->dataset);
    recorder_unlock();
    if (call->parts)
        free(call->parts);
}

static void count_followed(const struct call *call, bool succeeded, bool timeline)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    if (!succeeded)
        ledger->functions[call->function].failures++;
    if (!ledger->hdf5.major)
        ledger->hdf5 = library_version(call->library);
    if (timeline)
        record_for_timeline(ledger, call);
    count_and_unlock(ledger, call, succeeded);
}

/* Gives the ledger, locked; or NULL. From here until is_asking is cleared, the call's place in
 * `calls` cannot be taken by another. */
static struct ledger *end(struct call *call)
{
    /* This also drops inner calls that a longjmp has left. */
    set_depth((unsigned)(call - calls));
    is_asking = true;

    struct ledger *ledger = recorder_lock();
    if (ledger)
        call_time_end(ledger, call, current_call, is_recursive(call));
    return ledger;
}

void call_leave_timed(struct call *call, int64_t result)
{
    int callers_errno = errno;
    call->made_id = function_makes_id(call->function) ? result : 0;

    struct ledger *ledger = end(call);
    if (ledger)
        count_and_unlock(ledger, call, true);

    is_asking = false;
    errno = callers_errno;
}

void call_leave(struct call *call, const struct arguments *arguments, int64_t result)
{
    if (call->kind == CALL_TIMED) {
        call_leave_timed(call, result);
        return;
    }

    int callers_errno = errno;
    if (call->kind == CALL_READ && boost_is_loaded()) {
        boost_note_read(call);
        requests_add_boosted(call);
    }
    if (end(call))
        recorder_unlock();

    const struct settings *settings = recorder_settings();
    bool succeeded = result >= 0;
    struct label selection_text;
    selection_text.text[0] = '\0';

    if (call->override.list > 0)
        cache_override_end(call, succeeded);
    if (succeeded)
        effects_follow(call, arguments, result, settings->verbose ? &selection_text : NULL);
    count_followed(call, succeeded, settings->timeline);
    if (settings->verbose)
        verbose_print_call(call, selection_text.text, succeeded);

    is_asking = false;
    errno = callers_errno;
}

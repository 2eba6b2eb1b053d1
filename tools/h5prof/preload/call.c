#include "call.h"

#include <errno.h>
#include <unistd.h>

#define MAX_NESTING 8 /* deeper calls count as part of the one around them */

/* Not on the stack, where a longjmp out of an error handler would leave them dangling. */
static PER_THREAD struct call calls[MAX_NESTING];
static PER_THREAD unsigned depth;
static uint64_t busy_until_ns;

struct call *call_current(void)
{
    return depth ? &calls[depth - 1] : NULL;
}

/* Field by field: gcc clears a whole struct of this size with `rep stos`, which is slow to start.
 */
static void begin(struct call *call, struct library *library, enum function function,
                  enum role role)
{
    call->library = library;
    call->function = function;
    call->role = role;
    call->dataset = NULL;
    call->file = call->begun_ns = call->ns = call->inner_ns = call->io_ns = 0;
    call->past_raw = false;
    call->io = (struct file_io){0};
    call->own_list = 0;
}

/* What has to be known before the call: a close takes its id with it, and a write changes what is
 * stored. */
static void prepare(struct call *call, struct arguments *arguments)
{
    struct library *library = call->library;
    if (arguments->list)
        override_cache(call, arguments);
    if (recorder_settings()->verbose_pid >= 0)
        say_object(call, arguments);
    if (call->role >= ROLE_CLOSE && call->role <= ROLE_CHUNK && !arguments->whole_file)
        call->dataset = dataset_behind(library, arguments->id, call->role >= ROLE_EXTEND,
                                       call->role == ROLE_WRITE);
    if (call->function == F_H5Fflush && library->H5Iis_valid(arguments->id) > 0 &&
        id_is_located(arguments->id))
        call->file = datasets_file_key(library, arguments->id);
}

struct call *call_enter(struct library *library, enum function function, enum role role,
                        struct arguments *arguments)
{
    int kind = id_kind(arguments->id), cause = errno;
    /* h5py closes everything this way; types, spaces and lists are not worth a row. */
    if (function == F_H5Idec_ref &&
        (kind == 0 || (kind > ID_GROUP && kind < ID_DATASET) ||
         kind > (library->version[1] == 10 && library->version[0] == 1 ? 6 : ID_LAST_OBJECT)))
        return NULL;
    if (depth == MAX_NESTING || !recorder_settings()->folder)
        return NULL;
    struct call *call = &calls[depth];
    begin(call, library, function, role);
    prepare(call, arguments);
    depth++;
    call->begun_ns = gauge_tic();
    if (call->file)
        datasets_write_out(library, call->file);
    errno = cause;
    return call;
}

static void add_to_timeline(struct ledger *ledger, const struct call *call)
{
    uint8_t body[6 * MAX_NUMBER_BYTES], *at = body;
    const uint64_t numbers[] = {RECORD_CALL,    (uint64_t)(dataset_number(call->dataset) + 1),
                                call->function, (uint64_t)gettid(),
                                call->begun_ns, call->ns};
    if (ledger->timeline_calls++ >= MAX_TIMELINE_CALLS)
        return;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        at = put_number(at, numbers[i]);
    recorder_append(body, (size_t)(at - body));
}

static void tally_call(const struct call *call, bool succeeded)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;
    struct function_tally *function = &ledger->functions[call->function];
    uint64_t ended_ns = call->begun_ns + call->ns;
    bool recursive = false;
    for (unsigned i = 0; i < depth; i++)
        recursive |= calls[i].function == call->function;
    gauge_stats_add(&function->ns, (double)call->ns);
    function->total_ns += recursive ? 0 : call->ns;
    function->self_ns += call->ns - call->inner_ns;
    function->failures += !succeeded;
    /* Calls of several threads overlap, and count once. */
    if (!depth && ended_ns > busy_until_ns) {
        ledger->busy_ns += ended_ns - max_u64(call->begun_ns, busy_until_ns);
        ledger->last_ns = busy_until_ns = ended_ns;
    }
    ledger->first_ns = min_u64(ledger->first_ns, call->begun_ns);
    if (!ledger->hdf5[0] && call->library->version[0])
        snprintf(ledger->hdf5, sizeof ledger->hdf5, "%hu.%hu.%hu",
                 (unsigned short)call->library->version[0],
                 (unsigned short)call->library->version[1],
                 (unsigned short)call->library->version[2]);
    file_io_add(&ledger->io, &call->io);
    struct dataset_tally *tally = dataset_tally(call->dataset);
    if (tally) {
        file_io_add(&tally->io, &call->io);
        tally->counts[COUNT_NS] += call->ns;
    }
    if (recorder_settings()->timeline)
        add_to_timeline(ledger, call);
    recorder_unlock();
}

static void follow(struct call *call, const struct arguments *arguments, int64_t result,
                   struct label *text)
{
    struct library *library = call->library;
    if (!library->version[0] && call->function != F_H5close)
        (void)library->H5get_libversion(&library->version[0], &library->version[1],
                                        &library->version[2]);
    switch (call->role) {
    case ROLE_OPEN:
    case ROLE_CREATE:
        if (id_kind(result) == ID_DATASET)
            call->dataset =
                dataset_opened(library, result, call->role == ROLE_CREATE, call->io.written_bytes);
        break;
    case ROLE_CLOSE:
        if (call->function == F_H5close)
            override_forget();
        if (call->function == F_H5close || id_kind(arguments->id) == ID_FILE)
            datasets_forget_closed(library, call->function == F_H5close);
        else if (call->dataset && library->H5Iis_valid(arguments->id) <= 0)
            dataset_closed(library, arguments->id);
        break;
    case ROLE_FLUSH:
        datasets_flushed(call->dataset, call->file);
        break;
    case ROLE_EXTEND:
        dataset_resized(call->dataset, arguments->id, call->function == F_H5Drefresh,
                        call->io.written_bytes);
        break;
    case ROLE_CHUNK:
        dataset_moved_chunk(call->dataset, &call->io);
        break;
    default:
        for (size_t i = 0; i < arguments->count; i++)
            transfer_account(call, arguments, i, text);
    }
}

void call_leave(struct call *call, const struct arguments *arguments, int64_t result)
{
    int cause = errno;
    bool verbose = recorder_settings()->verbose_pid >= 0;
    struct label text;
    call->ns = gauge_toc(call->begun_ns);
    depth = (unsigned)(call - calls);
    if (depth)
        calls[depth - 1].inner_ns += call->ns;
    text.text[0] = '\0';
    if (arguments->list)
        override_end(call, result >= 0);
    if (result >= 0)
        follow(call, arguments, result, verbose ? &text : NULL);
    tally_call(call, result >= 0);
    if (verbose)
        say_call(call, text.text, result >= 0);
    errno = cause;
}

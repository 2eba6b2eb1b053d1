#include "h5boost/preload/write/internal.h"

#include <pthread.h>
#include <stdlib.h>

/* ---- Flushes and closes. */

bool writes_are_pending(void)
{
    return outputs_exist() || losses_are_untold();
}

struct ending_call {
    const struct own_call *call;
    enum ending ending;
    struct storing storing;
    uint64_t file;
    herr_t result;
};

static bool is_of_file(const struct ending_call *end)
{
    return end->ending == FLUSHES_FILE || id_kind(end->call->id) == ID_FILE;
}

static void prepare(struct ending_call *end, struct output *output)
{
    end->storing.is_ranks_own = !output->has_mpi;
    if (end->ending != FLUSHES_DATASET && end->ending != FLUSHES_FILE) {
        hid_t earlier = quiet_take_errors();
        room_give_back(output);
        if (end->ending == REOPENS_FILE)
            restore_slots(output);
        if (end->ending == RELEASES)
            losses_put_off(output);
        else
            losses_note_close(output);
        quiet_give_errors(earlier);
    }
    feed(output, FEED_ALL);
}

static void end_writes(void *context)
{
    struct ending_call *end = context;
    const struct hdf5_library *library = end->call->library;
    struct output *only = is_of_file(end) ? NULL : outputs_find(library, end->call->id);

    if (only)
        prepare(end, only);
    for (struct output *output = NULL; is_of_file(end) && (output = outputs_next(library, output));)
        if (output->keys.file == end->file)
            prepare(end, output);
    if (end->ending != RELEASES || is_of_file(end))
        losses_tell(library, end->file, end->ending == RELEASES || end->ending == CLOSES);

    struct storing *outer = filters_note_storing(&end->storing);
    end->result = shield_call_own(end->call);
    (void)filters_note_storing(outer);

    if (only && end->ending != FLUSHES_DATASET)
        outputs_forget(only);
    for (struct output *output = is_of_file(end) ? outputs_next(library, NULL) : NULL, *next;
         output; output = next) {
        next = outputs_next(library, output);
        if (output->keys.file == end->file && end->ending == REOPENS_FILE)
            outputs_forget(output);
    }
}

static bool concerns_writes(const struct own_call *call, enum ending ending)
{
    const struct hdf5_library *library = call->library;
    bool is_file = id_kind(call->id) == ID_FILE;
    if (shield_is_up() || (!is_file && ending != FLUSHES_FILE && !outputs_find(library, call->id) &&
                           (ending != FLUSHES_DATASET || !losses_are_untold())))
        return false;

    /* Only the last reference closes it. */
    return library->H5Iis_valid(call->id) > 0 &&
           ((ending != CLOSES && ending != RELEASES) || library->H5Iget_ref(call->id) == 1);
}

herr_t writes_end(const struct own_call *call, enum ending ending)
{
    int callers_errno = errno;
    struct ending_call end = {call, ending, .result = 0};
    end.file = concerns_writes(call, ending) ? written_keys_of(call->library, call->id).file : 0;
    errno = callers_errno;

    enum ran ran = end.file ? shield(call->library, end_writes, &end) : DID_NOT_RUN;
    if (ran == DID_NOT_RUN)
        return own_call_run(call);
    return ran == RAN_INTO_ERRORS ? -1 : end.result;
}

/* ---- Forks and exits. */

static atomic_uint threads_seen;
static PER_THREAD bool is_seen;

void writes_note_thread(void)
{
    if (!is_seen)
        threads_seen++;
    is_seen = true;
}

static void give_all_back(void *library)
{
    for (struct output *output = outputs_next(library, NULL); output;
         output = outputs_next(library, output)) {
        room_give_back(output);
        losses_put_off(output);
    }
}

static void give_back_in_all_libraries(void)
{
    for (size_t i = 0; i < MAX_LIBRARIES && outputs_exist(); i++) {
        const struct hdf5_library *library = outputs_library(i);
        if (library)
            (void)shield(library, give_all_back, (void *)library);
    }
}

/* A child that exits has HDF5 store what is dirty, so it is to get no more of that than without us.
 * But another thread that uses HDF5 may be in it just now. */
void writes_before_fork(void)
{
    if (is_seen && threads_seen == 1)
        give_back_in_all_libraries();
}

/* It runs before HDF5's own handler. From here glibc's exit goes on with the rest. */
static void at_exit(int status, void *unused)
{
    (void)unused;
    if (shield_is_up())
        return;

    give_back_in_all_libraries();
    if (losses_may_be_unheard() && status == 0)
        exit(STATUS_FAILED); /* NOLINT(cert-env32-c) */
}

static void add_exit_handler(void)
{
    (void)on_exit(at_exit, NULL);
}

void endings_watch_exit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    (void)pthread_once(&once, add_exit_handler);
}

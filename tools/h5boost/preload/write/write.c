#include "h5boost/preload/write/internal.h"

#include "base/memory.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

/* ---- A call that we take part in. */

/* A write from one of HDF5's callbacks, a fork or an exit may come in the midst of one. */
static PER_THREAD bool is_in_call;

struct shielded {
    const struct hdf5_library *library;
    void (*run)(void *context);
    void *context;
    bool has_run;
};

static void run_shielded(void *context)
{
    struct shielded *shielded = context;

    shielded->has_run = true;
    shielded->run(shielded->context);
}

enum ran { DID_NOT_RUN, RAN, RAN_INTO_ERRORS };

/* With no other thread in HDF5. Errors that are kept meanwhile become the program's. */
static enum ran shield(const struct hdf5_library *library, void (*run)(void *), void *context)
{
    struct shielded shielded = {library, run, context, false};
    struct quiet quiet;
    int callers_errno = errno;
    if (is_in_call || quiet_begin(library, &quiet))
        return DID_NOT_RUN;

    is_in_call = true;
    independent_exclusively(library, run_shielded, &shielded);
    is_in_call = false;
    free(error_hand_over().message);

    if (quiet_end(library, &quiet))
        return RAN_INTO_ERRORS;
    errno = callers_errno;
    return shielded.has_run ? RAN : DID_NOT_RUN;
}

/* A loss goes before the errors that are kept already, which may be only of a wrong argument. */
static void give_up_after_failure(struct output *output)
{
    const struct hdf5_library *library = output->library;
    if (output->descriptor < 0) {
        room_give_up(output);
        return;
    }

    hid_t errors = quiet_take_errors();
    room_give_up(output);
    losses_word_as_write(library);
    quiet_give_errors(errors);
}

static herr_t call_own(const struct own_call *call)
{
    herr_t result = own_call_run(call);

    if (result < 0)
        quiet_keep_errors();
    return result;
}

/* ---- The ends of a process. */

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
    if (is_in_call)
        return;

    give_back_in_all_libraries();
    if (losses_may_be_unheard() && status == 0)
        exit(STATUS_FAILED); /* NOLINT(cert-env32-c) */
}

static void watch_exit(void)
{
    (void)on_exit(at_exit, NULL);
}

/* ---- Writes. */

struct writing {
    struct storing storing;
    const struct own_call *call;
    const struct read *writes;
    struct look *looks;
    size_t count;
    herr_t result;
};

/* A write that is larger than the cache pushes out all its own chunks too. */
static void look_ahead(struct storing *storing)
{
    const struct writing *writing = (const void *)storing;

    for (const struct look *look = writing->looks; look < writing->looks + writing->count; look++)
        if (look->output)
            feed_while_storing(look->output,
                               look->placement.chunks > (uint64_t)look->output->cache->chunks
                                   ? FEED_LEAVING
                                   : FEED_FINISHED);
}

static bool find_extent(const struct read *write, struct output *output)
{
    const struct hdf5_calls *calls = &write->library->calls;
    struct shape extent;
    hid_t space = calls->H5Dget_space(write->id);
    if (space < 0)
        return false;

    int rank = calls->H5Sget_simple_extent_dims(space, extent.dim, NULL);
    extent.rank = (unsigned)rank;
    return calls->H5Sclose(space) >= 0 && rank > 0 && output_measure(output, &extent);
}

/* placement_free is due if it finds the output. */
static void begin_look(const struct read *write, struct look *look)
{
    struct output *output = outputs_use(write->library, write->id);
    look->write = write;
    look->output = NULL;
    look->was_reshaped = false;
    if (!output || !output->cache || !find_extent(write, output))
        return;

    if (placement_find(write, &output->grid, &look->placement) != REASON_NONE) {
        placement_free(&look->placement);
        return;
    }

    pieces_aim(&look->placement.pieces, NULL, 0, NULL);
    look->output = output;
    output->writes++;
    output->stores_until_scan = 0;
    room_before_write(look);
    look->before = *output->cache;
}

static void end_look(struct look *look, bool has_failed)
{
    struct output *output = outputs_find(look->write->library, look->write->id);
    attention_note(look);

    if (look->output && !has_failed) {
        room_after_write(look);
        feed_after_write(look);
        losses_word_as_write(output->library);
    }
    if (output && quiet_has_kept_errors())
        give_up_after_failure(output);
    if (look->output)
        placement_free(&look->placement);
}

static bool is_ranks_own(const struct read *write)
{
    const struct output *output = outputs_find(write->library, write->id);

    return output && output->is_ranks_own_in_writes;
}

static void look_and_write(void *context)
{
    struct writing *writing = context;
    const struct read *writes = writing->writes;
    struct look *looks = writing->looks;

    for (size_t i = 0; i < writing->count; i++) {
        begin_look(&writes[i], &looks[i]);
        writing->storing.is_ranks_own &= is_ranks_own(&writes[i]);
    }

    losses_word_as_write(writes->library);
    bool has_failed = quiet_has_kept_errors();
    struct storing *outer = filters_note_storing(&writing->storing);
    if (!has_failed && writing->count == 1 && looks->output)
        has_failed = reshape_and_write(looks) < 0;
    if (!has_failed && !looks->was_reshaped)
        has_failed = call_own(writing->call) < 0;
    (void)filters_note_storing(outer);

    for (size_t i = 0; i < writing->count; i++)
        end_look(&looks[i], has_failed);
    writing->result = has_failed ? -1 : 0;
}

static bool deserve_looks(const struct read *writes, size_t count)
{
    int callers_errno = errno;
    bool is_due = false, are_valid = !is_in_call && !settings_reads_only();

    for (size_t i = 0; i < count && are_valid; i++) {
        are_valid = id_kind(writes[i].id) == ID_DATASET;
        is_due |= are_valid && attention_is_due(&writes[i]);
    }
    errno = callers_errno;
    return are_valid && is_due;
}

struct telling {
    const struct hdf5_library *library;
    uint64_t file;
    bool may_go_unheard;
};

static void tell(void *context)
{
    const struct telling *telling = context;

    losses_tell(telling->library, telling->file, telling->may_go_unheard);
}

static herr_t write_with_looks(const struct own_call *call, const struct read *writes, size_t count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, watch_exit);

    struct look only, *looks = count == 1 ? &only : calloc(count, sizeof *looks);
    struct writing writing = {{true, look_ahead}, call, writes, looks, count, .result = 0};
    enum ran ran = looks ? shield(call->library, look_and_write, &writing) : DID_NOT_RUN;
    if (count > 1)
        free(looks);

    if (ran == DID_NOT_RUN)
        return own_call_run(call);
    return ran == RAN_INTO_ERRORS ? -1 : writing.result;
}

herr_t write_datasets(const struct own_call *call, const struct read *writes, size_t count)
{
    herr_t result =
        deserve_looks(writes, count) ? write_with_looks(call, writes, count) : own_call_run(call);
    if (result < 0 || !losses_are_untold())
        return result;

    struct telling telling = {call->library, written_keys_of(call->library, call->id).file, false};
    return shield(call->library, tell, &telling) == RAN_INTO_ERRORS ? -1 : result;
}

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
    end->result = call_own(end->call);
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
    if (is_in_call || (!is_file && ending != FLUSHES_FILE && !outputs_find(library, call->id) &&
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

struct showing {
    const struct hdf5_library *library;
    hid_t id, list;
};

static void show_own_cache(void *context)
{
    const struct showing *showing = context;
    const struct hdf5_library *library = showing->library;
    uint64_t object = written_keys_of(library, showing->id).object;

    for (struct output *output = NULL; (output = outputs_next(library, output));) {
        const struct cache *own = &output->room.own;
        if (output->keys.object == object && output->may_change)
            (void)library->H5Pset_chunk_cache(showing->list, own->slots, own->bytes, own->w0);
    }
}

void writes_show_own_cache(const struct hdf5_library *library, hid_t id, hid_t list)
{
    if (outputs_exist())
        (void)shield(library, show_own_cache, &(struct showing){library, id, list});
}

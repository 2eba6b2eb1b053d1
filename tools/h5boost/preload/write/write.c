#include "h5boost/preload/write/internal.h"

#include "base/memory.h"
#include "h5boost/preload/process/process.h"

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
    if (!output || !output->cache || output->grid.layout.chunk.rank == 0 ||
        !find_extent(write, output))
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
        has_failed = shield_call_own(writing->call) < 0;
    (void)filters_note_storing(outer);

    for (size_t i = 0; i < writing->count; i++)
        end_look(&looks[i], has_failed);
    writing->result = has_failed ? -1 : 0;
}

static bool deserve_looks(const struct read *writes, size_t count)
{
    int callers_errno = errno;
    bool is_due = false, are_valid = !shield_is_up() && !settings_reads_only();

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
    endings_watch_exit();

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

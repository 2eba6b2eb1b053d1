#include "serve.h"
#include "chunkio/pool.h"
#include "h5boost/preload/choice/choice.h"
#include "h5boost/preload/chunks/chunks.h"
#include "h5boost/preload/gather/gather.h"
#include "h5boost/preload/history/history.h"
#include "h5boost/preload/process/process.h"
#include "preload/boosted.h"

#include <pthread.h>
#include <stdlib.h>

static PER_THREAD struct boosted_read latest_read;

EXPORTED const struct boosted_read *h5boost_latest_read(void);

const struct boosted_read *h5boost_latest_read(void)
{
    return &latest_read;
}

static void after_fork_in_child(void)
{
    decoders_start_anew();
    settings_forget_cores();
    lock_release();
}

/* The pool's threads need the lock to stop, so its handler must run first. */
static void add_fork_handlers(void)
{
    (void)pthread_atfork(lock_take, lock_release, after_fork_in_child);
    pool_watch_forks();
}

/* Before the lock is first taken. The latest handlers run first, and an allocator's takes locks
 * that our threads need before they can stop, so this is not done in a constructor. */
static void watch_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    (void)pthread_once(&once, add_fork_handlers);
}

/* Every version from 1.10.3 to 2.x has these. Nothing else is asked of any other. */
static bool is_known_library(struct hdf5_library *library)
{
    if (!library->major)
        library_learn_version(library);

    return hdf5_has_known_abi(library_version(library)) &&
           (library->calls.read_chunk || library->calls.read_chunk2) &&
           (library->H5Oget_info2 || library->H5Oget_info3) && library->H5G_loc &&
           library->H5F_get_intent && library->H5F_get_driver_id;
}

/* netCDF makes a list for each read, and leaves it as it is. */
static bool is_plain_transfer(const struct read *read)
{
    const struct hdf5_library *library = read->library;

    return read->transfer_list == ABI_DEFAULT_LIST ||
           library->H5Pequal(read->transfer_list, list_class_id(&library->default_transfer)) > 0;
}

/* Asked each time, since a type can change under its id. This also shows that the dataset is still
 * open. */
static enum reason check_type(const struct read *read)
{
    const struct hdf5_library *library = read->library;
    hid_t stored = library->calls.H5Dget_type(read->id);
    if (stored < 0)
        return REASON_ERROR;

    int equal = library->H5Tequal(stored, read->memory_type);
    if (library->calls.H5Tclose(stored) < 0 || equal < 0)
        return REASON_ERROR;
    return equal ? REASON_NONE : REASON_CONVERSION;
}

static enum reason serve_from(struct served_dataset *dataset, const struct read *read)
{
    struct placement placement;
    enum reason reason = placement_find(read, &dataset->grid.layout, &placement);
    if (reason != REASON_NONE)
        return reason;

    struct stamp stamp = stamp_take(&dataset->file);
    if (!settings_verify())
        reason = gain_judge(read, dataset, &placement, stamp.worth);
    if (reason == REASON_NONE)
        reason = check_type(read);
    if (reason != REASON_NONE)
        return reason;
    if (!is_plain_transfer(read))
        return REASON_TRANSFER_LIST;

    struct gathering gathering = {
        .read = read, .dataset = dataset, .placement = &placement, .stamp = stamp};
    if (settings_verify() ? verify_gathering(&gathering) : gather(&gathering))
        return REASON_ERROR;

    latest_read = (struct boosted_read){.is_served = true,
                                        .decoding_ns = gathering.recipient.decoding_ns,
                                        .refetches = gathering.refetches};
    count(COUNT_SERVED_BYTES, placement.bytes);
    count_threads(1);
    return REASON_NONE;
}

static void prepare_hdf5(const struct read *read, const struct served_dataset *dataset)
{
    lock_take();
    history_before_bypass(read, dataset);
    lock_release();
}

static enum reason ask_and_serve(const struct read *read, bool *is_final)
{
    if (!is_known_library(read->library)) {
        count_unknown_hdf5(library_version(read->library));
        *is_final = true;
        return REASON_UNKNOWN_HDF5;
    }

    struct quiet quiet;
    if (!read->buffer || id_kind(read->id) != ID_DATASET || quiet_begin(read->library, &quiet))
        return REASON_ERROR;

    watch_forks();
    struct eligibility eligibility = datasets_use(read);
    enum reason reason = eligibility.reason;
    *is_final = eligibility.is_final;
    if (eligibility.dataset) {
        reason = serve_from(eligibility.dataset, read);
        if (reason != REASON_NONE)
            prepare_hdf5(read, eligibility.dataset);
        datasets_release(eligibility.dataset);
    }

    quiet_end(read->library, &quiet);
    return reason;
}

/* Not inlined, so that a read which is passed on does not pay for its frame. */
__attribute__((noinline)) static enum reason try_read(const struct read *read)
{
    int callers_errno = errno;

    /* As in HDF5's own calls. Other threads may be writing into this one's buffer. */
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);

    bool is_final = false;
    enum reason reason = ask_and_serve(read, &is_final);
    if (reason == REASON_ERROR && error_cause() == ENOMEM)
        reason = REASON_NO_MEMORY;
    bypass_note(read, reason, is_final);

    /* Our own failures are never shown. */
    if (error_status())
        free(error_hand_over().message);
    pthread_setcancelstate(cancelling, NULL);
    errno = callers_errno;
    return reason;
}

enum reason serve(const struct read *read)
{
    enum reason reason = bypass_reason(read);

    latest_read.is_served = false;
    if (reason == REASON_NONE)
        reason = try_read(read);
    if (reason == REASON_VIRTUAL)
        held_note_unseen(UNSEEN_READ);
    return reason;
}

void serve_forget_ids(const struct hdf5_library *library)
{
    int callers_errno = errno;

    watch_forks();
    datasets_forget(library);
    errno = callers_errno;
}

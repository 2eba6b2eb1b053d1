#include "serve.h"
#include "chunkio/pool.h"
#include "h5boost/preload/aids/aids.h"
#include "h5boost/preload/choice/choice.h"
#include "h5boost/preload/chunks/chunks.h"
#include "h5boost/preload/gather/gather.h"
#include "h5boost/preload/history/history.h"
#include "h5boost/preload/process/process.h"
#include "h5boost/preload/virtual/virtual.h"
#include "h5boost/preload/write/write.h"
#include "preload/boosted.h"
#include "preload/independent.h"

#include <pthread.h>
#include <stdlib.h>

static PER_THREAD struct boosted_read latest_read;

EXPORTED struct boosted_read *h5boost_latest_read(void);

struct boosted_read *h5boost_latest_read(void)
{
    return &latest_read;
}

static void after_fork_in_child(void)
{
    decoders_start_anew();
    requests_start_anew();
    ahead_start_anew();
    settings_forget_cores();
    lock_release();
}

/* The pool's threads need the lock to stop, so its handler must run before that. Writes need both.
 */
static void add_fork_handlers(void)
{
    (void)pthread_atfork(lock_take, lock_release, after_fork_in_child);
    pool_watch_forks();
    (void)pthread_atfork(writes_before_fork, NULL, NULL);
}

/* The latest handlers run first, and an allocator's takes locks
 * that our threads need before they can stop, so this is not done in a constructor. */
void serve_watch_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    (void)pthread_once(&once, add_fork_handlers);
}

enum acquaintance { NOT_MET, KNOWN, STRANGE };

static _Atomic uint8_t acquaintances[MAX_LIBRARIES];

/* Every version from 1.10.3 to 2.x has these. */
static bool has_known_abi(struct hdf5_library *library)
{
    int callers_errno = errno;
    library_learn_version(library);
    errno = callers_errno;

    return hdf5_has_known_abi(library_version(library)) &&
           (library->calls.read_chunk || library->calls.read_chunk2) &&
           (library->H5Oget_info2 || library->H5Oget_info3) && library->H5G_loc &&
           library->H5F_get_intent && library->H5F_get_driver_id;
}

bool serve_knows(struct hdf5_library *library)
{
    if (acquaintances[library->number] == NOT_MET)
        acquaintances[library->number] = has_known_abi(library) ? KNOWN : STRANGE;
    return serve_has_known(library);
}

bool serve_has_known(const struct hdf5_library *library)
{
    return acquaintances[library->number] == KNOWN;
}

/* netCDF makes a list for each read, and leaves it as it is. */
static bool is_plain_transfer(const struct read *read)
{
    const struct hdf5_library *library = read->library;

    return read->transfer_list == ABI_DEFAULT_LIST ||
           library->H5Pequal(read->transfer_list, list_class_id(&library->default_transfer)) > 0;
}

static void note_served(const struct gathering *gathering)
{
    const struct recipient *recipient = &gathering->recipient;

    latest_read.is_served = true;
    latest_read.decoding_ns += recipient->decoding_ns;
    latest_read.refetches += gathering->refetches;
    count(COUNT_SERVED_BYTES, gathering->placement->bytes);
    count(COUNT_SHARED_NS, recipient->decoding_ns + recipient->requesting_ns);
    count_threads(1);
}

static void prepare_hdf5(const struct read *read, const struct served_dataset *dataset)
{
    lock_take();
    history_before_bypass(read, dataset);
    lock_release();
}

static enum reason gather_and_verify(struct gathering *gathering)
{
    struct verification verification;
    enum reason reason =
        verification_begin(&verification, gathering->read) ? REASON_ERROR : gather(gathering);

    if (reason == REASON_NONE) {
        prepare_hdf5(gathering->read, gathering->dataset);
        reason = verification_end(&verification, gathering->read) ? REASON_ERROR : REASON_NONE;
    }
    verification_free(&verification, gathering->read);
    return reason;
}

static enum reason serve_placed(struct served_dataset *dataset, const struct read *read,
                                struct placement *placement)
{
    struct stamp stamp = stamp_take(&dataset->file);
    enum reason reason =
        settings_verify() ? REASON_NONE : gain_judge(read, dataset, placement, stamp.worth);
    if (reason != REASON_NONE)
        return reason;
    if (quiet_has_kept_errors())
        return REASON_ERROR;
    if (!is_plain_transfer(read))
        return REASON_TRANSFER_LIST;

    struct destination destination;
    struct gathering gathering = {.read = read,
                                  .dataset = dataset,
                                  .placement = placement,
                                  .destination = &destination,
                                  .stamp = stamp};
    reason = destination_find(read, placement, &destination);
    if (reason == REASON_NONE)
        reason = settings_verify() ? gather_and_verify(&gathering) : gather(&gathering);
    destination_free(read, &destination);

    latest_read.requests += gathering.requests;
    latest_read.requested_bytes += gathering.requested_bytes;
    latest_read.requesting_ns += gathering.recipient.requesting_ns;
    if (reason == REASON_NONE)
        note_served(&gathering);
    return reason;
}

struct attempt {
    const struct read *read;
    struct served_dataset *dataset;
    enum reason reason;
    bool is_outdated;
};

static void serve_from(struct attempt *attempt)
{
    struct placement placement;

    attempt->reason = placement_find(attempt->read, &attempt->dataset->grid, &placement);
    if (attempt->reason == REASON_NONE)
        attempt->reason = serve_placed(attempt->dataset, attempt->read, &placement);
    placement_free(&placement);
}

/* With no other thread in HDF5, so that no write comes between two of its chunks. */
static void serve_from_writable(void *context)
{
    struct attempt *attempt = context;

    if (written_since_flush(attempt->read->library, attempt->dataset))
        attempt->reason = REASON_WRITTEN;
    else if (datasets_is_current(attempt->read, attempt->dataset))
        serve_from(attempt);
    else
        attempt->is_outdated = true;
}

static struct attempt try_chunks(const struct read *read, bool *is_final)
{
    struct eligibility eligibility = datasets_use(read);
    struct attempt attempt = {read, eligibility.dataset, .reason = eligibility.reason};
    *is_final = eligibility.is_final;
    if (!attempt.dataset)
        return attempt;

    attempt.reason = REASON_ERROR;
    if (!attempt.dataset->has_local_driver)
        quiet_mind_driver();
    if (attempt.dataset->is_writable)
        independent_exclusively(read->library, serve_from_writable, &attempt);
    else
        serve_from(&attempt);

    if (attempt.reason != REASON_NONE && !quiet_has_kept_errors())
        prepare_hdf5(read, attempt.dataset);
    datasets_release(attempt.dataset);
    return attempt;
}

static enum reason serve_chunks(const struct read *read, bool *is_final)
{
    struct attempt attempt = try_chunks(read, is_final);

    return attempt.is_outdated ? try_chunks(read, is_final).reason : attempt.reason;
}

static enum reason serve_source(const struct read *part)
{
    bool is_final;
    enum reason reason = bypass_reason(part);

    if (reason == REASON_NONE) {
        reason = serve_chunks(part, &is_final);
        bypass_note(part, reason, is_final);
    }
    return reason;
}

static struct outcome ask_and_serve(const struct read *read, bool *is_final)
{
    if (!serve_knows(read->library)) {
        count_unknown_hdf5(library_version(read->library));
        *is_final = true;
        return (struct outcome){.reason = REASON_UNKNOWN_HDF5};
    }

    struct quiet quiet;
    if (!read->buffer || id_kind(read->id) != ID_DATASET || quiet_begin(read->library, &quiet))
        return (struct outcome){.reason = REASON_ERROR};

    serve_watch_forks();
    struct outcome outcome = {.reason = serve_chunks(read, is_final)};
    outcome.is_done = outcome.reason == REASON_NONE;
    if (outcome.reason == REASON_VIRTUAL) {
        struct virtual_outcome virtual = virtual_serve(read, serve_source);
        outcome = (struct outcome){virtual.reason, .is_done = virtual.is_filled};
        *is_final = virtual.is_final;
        bypass_note_virtual(read);
    }

    return quiet_end(read->library, &quiet) ? (struct outcome){REASON_FAILED, .is_done = true}
                                            : outcome;
}

/* Our own failures are never shown. */
static void forget_failure(void)
{
    if (error_status())
        free(error_hand_over().message);
}

/* Not inlined, so that a read which is passed on does not pay for its frame. */
__attribute__((noinline)) static struct outcome try_read(const struct read *read)
{
    int callers_errno = errno;

    /* As in HDF5's own calls. Other threads may be writing into this one's buffer. */
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);

    bool is_final = false;
    struct outcome outcome = ask_and_serve(read, &is_final);
    if (outcome.reason == REASON_ERROR && error_cause() == ENOMEM)
        outcome.reason = REASON_NO_MEMORY;
    bypass_note(read, outcome.reason, is_final);

    forget_failure();
    pthread_setcancelstate(cancelling, NULL);
    errno = callers_errno;
    return outcome;
}

__attribute__((noinline)) static void grow_metadata_cache(struct hdf5_library *library, hid_t id)
{
    int callers_errno = errno;
    struct quiet quiet;

    if (id_is_located(id) && serve_knows(library) && library->H5Iis_valid(id) > 0 &&
        quiet_begin(library, &quiet) == 0) {
        serve_watch_forks();
        metadata_grow(library, id);
        (void)quiet_end(library, &quiet);
    }
    forget_failure();
    errno = callers_errno;
}

struct outcome serve(const struct read *read)
{
    struct outcome outcome = {.reason = bypass_reason(read)};
    if (metadata_is_reread())
        grow_metadata_cache(read->library, read->id);

    if (outcome.reason == REASON_NONE)
        outcome = try_read(read);
    else
        outcome.may_go_unseen = bypass_is_lasting(read);

    /* Any reason may be that of a virtual dataset's latest part. */
    if (!outcome.is_done && (outcome.reason == REASON_VIRTUAL || virtual_holds_any()))
        held_note_unseen(UNSEEN_READ);
    return outcome;
}

void serve_before_refresh(const struct hdf5_library *library)
{
    int callers_errno = errno;

    if (virtual_holds_any() && serve_has_known(library))
        virtual_release_all(library);
    errno = callers_errno;
}

void serve_after_refresh(const struct hdf5_library *library)
{
    int callers_errno = errno;

    serve_watch_forks();
    datasets_forget(library);
    errno = callers_errno;
}

/* Knowing the library is also what lets its requests be watched. */
void serve_before_close(struct hdf5_library *library, hid_t id)
{
    if (serve_knows(library) && metadata_is_reread())
        grow_metadata_cache(library, id);
}

void serve_after_close(const struct hdf5_library *library, hid_t id)
{
    if (!virtual_holds_any() || !serve_has_known(library))
        return;

    int callers_errno = errno;
    virtual_release_closed(library, id);
    errno = callers_errno;
}

/* A file's change time cannot be set, but it misses a write in four ways:
 *
 * - On a network the time is cached. tmpfs and overlayfs miss writes through a mapping.
 * - The write comes in the same tick of the clock as the one before.
 * - The write has begun, and so has its stamp, but not ended.
 * - It goes through a mapping, to a page that has not been to the disk since the last one.
 *
 * The last two need a writer that has the file open, and a recent stamp. The kernel tells whether
 * there is such a writer by refusing a read lease. */
#include "h5boost/preload/history/history.h"

#include "access/boost_rules.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#define COARSE_STAMP_S 2 /* where the file system keeps only seconds */
#define SETTLED_S 3600   /* by default, a page is written back within 35 */

#define REMEMBERED_PROOFS 1024
#define REMEMBERED_HASHES 65536

static _Atomic uint64_t proofs[REMEMBERED_PROOFS];

/* Forked processes share a descriptor, and with it the lease and its signal. So they share this. */
static atomic_bool *is_leasing;

__attribute__((constructor)) static void share_lease_flag(void)
{
    void *page =
        mmap(NULL, sizeof *is_leasing, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    is_leasing = page == MAP_FAILED ? NULL : page;
}

static uint64_t key_of(const struct stat *status)
{
    return mix64(mix64(status->st_dev) + status->st_ino);
}

static uint64_t hash_of(const struct stat *status)
{
    const int64_t parts[] = {status->st_ctim.tv_sec, status->st_ctim.tv_nsec,
                             status->st_mtim.tv_sec, status->st_mtim.tv_nsec, status->st_size};
    uint64_t hash = key_of(status);

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = mix64(hash + (uint64_t)parts[i]);
    return hash | 1;
}

int stamp_describe_file(int descriptor, struct stamped_file *file)
{
    struct stat status;
    struct statfs system;
    if (fstat(descriptor, &status) || fstatfs(descriptor, &system))
        return -1;

    *file = (struct stamped_file){
        .descriptor = descriptor,
        .key = key_of(&status),
        .first_hash = hash_of(&status),
        .is_on_local_disk = S_ISREG(status.st_mode) && boost_trusts_stamps((uint32_t)system.f_type),
    };
    return 0;
}

bool stamp_file_is_locked(const struct stamped_file *file)
{
    char path[64], text[512];
    (void)snprintf(path, sizeof path, "/proc/self/fdinfo/%d", file->descriptor);
    int info = open(path, O_RDONLY | O_CLOEXEC);
    if (info < 0)
        return false;

    ssize_t length = read(info, text, sizeof text - 1);
    if (close(info) || length < 0)
        return false;
    text[length] = '\0';
    return strstr(text, " FLOCK ") != NULL;
}

/* 0 if there is none. A program may read a closed id, whose descriptor is another file's. */
static uint64_t read_stamp(const struct stamped_file *file, struct timespec *changed)
{
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) || key_of(&status) != file->key)
        return 0;

    *changed = status.st_ctim;
    return hash_of(&status);
}

/* Whether SIGURG would pass without a trace. */
static bool ignores_lease_signal(void)
{
    struct sigaction action;
    sigset_t blocked;

    return sigaction(SIGURG, NULL, &action) == 0 &&
           (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) &&
           pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigismember(&blocked, SIGURG) == 0;
}

/* Only the file's owner may ask. The lease is given back at once. A writer that opens the file in
 * between has the kernel send a signal, so that is made one which the program ignores. */
static enum stamp_worth ask_for_writers(int descriptor)
{
    if (!is_leasing || !ignores_lease_signal() || atomic_exchange(is_leasing, true))
        return STAMP_HINTS;

    enum stamp_worth worth = STAMP_PROVES;
    if (fcntl(descriptor, F_SETSIG, SIGURG) || fcntl(descriptor, F_SETLEASE, F_RDLCK))
        worth = errno == EAGAIN ? STAMP_HAS_WRITER : STAMP_HINTS;
    else
        (void)fcntl(descriptor, F_SETLEASE, F_UNLCK);

    *is_leasing = false;
    return worth;
}

static enum stamp_worth judge(const struct stamped_file *file, uint64_t hash,
                              struct timespec changed)
{
    struct timespec now;
    if (clock_gettime(CLOCK_REALTIME_COARSE, &now) || changed.tv_sec > now.tv_sec + 1)
        return STAMP_HINTS;

    if (changed.tv_nsec == 0)
        changed.tv_sec += COARSE_STAMP_S;
    if (now.tv_sec == changed.tv_sec ? now.tv_nsec <= changed.tv_nsec : now.tv_sec < changed.tv_sec)
        return STAMP_IS_TOO_NEW;

    if (!file->is_on_local_disk)
        return STAMP_HINTS;
    if (now.tv_sec - changed.tv_sec > SETTLED_S)
        return STAMP_PROVES;

    /* A file that changes under its reader has a writer about, whom a lease could get in the way
     * of. */
    return hash == file->first_hash ? ask_for_writers(file->descriptor) : STAMP_HAD_WRITER;
}

struct stamp stamp_take(const struct stamped_file *file)
{
    struct timespec changed;
    struct stamp stamp = {.hash = read_stamp(file, &changed), .worth = STAMP_HINTS};
    if (stamp.hash == 0)
        return stamp;

    _Atomic uint64_t *proof = &proofs[(stamp.hash >> 1) % REMEMBERED_PROOFS];
    stamp.worth = *proof == stamp.hash ? STAMP_PROVES : judge(file, stamp.hash, changed);
    if (stamp.worth == STAMP_PROVES)
        *proof = stamp.hash;
    return stamp;
}

bool stamp_is_current(const struct stamped_file *file, struct stamp stamp)
{
    struct timespec changed;

    return !stamp_is_unsettled(stamp) && read_stamp(file, &changed) == stamp.hash;
}

static struct known_hash {
    uint64_t stamp, offset, bytes;
    uint64_t hash[2];
} known_hashes[REMEMBERED_HASHES];

static struct known_hash *place_of(struct stamp stamp, const struct requested_chunk *chunk)
{
    return &known_hashes[mix64(stamp.hash + chunk->offset) % REMEMBERED_HASHES];
}

void stamp_note_hash(struct stamp stamp, const struct requested_chunk *chunk)
{
    const struct chunk_identity *identity = &chunk->identity;

    if (stamp.worth == STAMP_PROVES)
        *place_of(stamp, chunk) = (struct known_hash){stamp.hash,
                                                      chunk->offset,
                                                      identity->stored_bytes,
                                                      {identity->hash[0], identity->hash[1]}};
}

bool stamp_recall_hash(struct stamp stamp, struct requested_chunk *chunk)
{
    const struct known_hash *known = place_of(stamp, chunk);
    if (stamp.worth != STAMP_PROVES || known->stamp != stamp.hash ||
        known->offset != chunk->offset || known->bytes != chunk->identity.stored_bytes)
        return false;

    memcpy(chunk->identity.hash, known->hash, sizeof known->hash);
    return true;
}

#include "recorder.h"

#include "access/record.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define SAMPLE_LIMIT_BYTES                                                                         \
    (16 * MIB) /* what is kept for findings when nobody asked for a trace                          \
                */

unsigned recorder_generation = 1;
static struct settings settings;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ledger *ledger;
static size_t mapped_bytes;
static atomic_bool started;
static bool given_up;
static char folder[PATH_MAX - 64], path[PATH_MAX];

static int64_t number_from(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoll(text, NULL, 10) : -1;
}

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void in_child(void)
{
    if (ledger)
        (void)munmap(ledger, mapped_bytes);
    ledger = NULL;
    recorder_generation++;
    recorder_unlock();
}

static void start(void)
{
    const char *given = getenv(ENV_FOLDER);
    bool usable = given && strlen(given) < sizeof folder &&
                  !pthread_atfork(before_fork, recorder_unlock, in_child);
    if (usable)
        memcpy(folder, given, strlen(given) + 1);
    settings = (struct settings){usable ? folder : NULL,       getenv(ENV_TRACE) != NULL,
                                 getenv(ENV_TIMELINE) != NULL, number_from(ENV_VERBOSE),
                                 number_from(ENV_CACHE),       number_from(ENV_SLOTS),
                                 number_from(ENV_W0)};
    atomic_store_explicit(&started, true, memory_order_release);
}

/* Early, since the program may clear its environment; and on demand, since another library's
 * constructor may call HDF5 before ours has run. */
const struct settings *recorder_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!atomic_load_explicit(&started, memory_order_acquire))
        pthread_once(&once, start);
    return &settings;
}

__attribute__((constructor)) static void on_load(void)
{
    int cause = errno;
    (void)recorder_settings();
    errno = cause;
}

/* Passing `ulimit -f` would kill the program with SIGXFSZ. */
static bool may_grow_to(uint64_t bytes)
{
    struct rlimit limit;
    errno = EFBIG;
    return getrlimit(RLIMIT_FSIZE, &limit) || bytes <= limit.rlim_cur;
}

/* The space is allocated first, since a store to a hole on a full disk would be a SIGBUS. No
 * descriptor is kept open, which the program might close or count. */
static bool map_to(int fd, size_t bytes)
{
    void *mapped = MAP_FAILED;
    if (fd < 0)
        return false;
    if (may_grow_to(bytes) && !(errno = posix_fallocate(fd, 0, (off_t)bytes)))
        mapped = ledger ? mremap(ledger, mapped_bytes, bytes, MREMAP_MAYMOVE)
                        : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    int cause = errno;
    (void)close(fd);
    errno = cause;
    if (mapped == MAP_FAILED)
        return false;
    ledger = mapped;
    mapped_bytes = bytes;
    return true;
}

static void create(void)
{
    snprintf(path, sizeof path, "%s/" LEDGER_PREFIX "XXXXXX", folder);
    /* An empty file tells h5prof that a process could not record. */
    given_up = !recorder_settings()->folder ||
               !map_to(mkostemp(path, O_CLOEXEC), sizeof *ledger + 4 * sizeof *ledger->datasets);
    if (given_up)
        return;
    ledger->pid = getpid();
    ledger->rank = launcher_rank();
    ledger->first_ns = ledger->last_ns = gauge_tic();
    snprintf(ledger->program, sizeof ledger->program, "%s", program_invocation_short_name);
    if (gethostname(ledger->host, sizeof ledger->host - 1))
        ledger->host[0] = '\0';
    ledger->mark = LEDGER_MARK;
}

struct ledger *recorder_lock(void)
{
    pthread_mutex_lock(&lock);
    if (!ledger && !given_up)
        create();
    if (ledger)
        return ledger;
    recorder_unlock();
    return NULL;
}

void recorder_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

struct ledger *recorder_ledger(void)
{
    return ledger;
}

int64_t recorder_add_dataset(void)
{
    size_t count = ledger->dataset_count;
    if (count < MAX_TRACED_DATASETS &&
        (sizeof *ledger + (count + 1) * sizeof *ledger->datasets <= mapped_bytes ||
         map_to(open(path, O_RDWR | O_CLOEXEC),
                sizeof *ledger + (count + count / 2) * sizeof *ledger->datasets)))
        return (int64_t)ledger->dataset_count++;
    ledger->untracked_datasets++;
    return -1;
}

static bool spill(const uint8_t *bytes, size_t count)
{
    char name[PATH_MAX + sizeof SPILL_SUFFIX];
    snprintf(name, sizeof name, "%s" SPILL_SUFFIX, path);
    int fd = may_grow_to(ledger->spilled_bytes + count)
                 ? open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)
                 : -1;
    size_t done = 0;
    for (ssize_t moved = 0; fd >= 0 && done < count && (moved >= 0 || errno == EINTR);
         done += moved > 0 ? (size_t)moved : 0)
        moved = write(fd, bytes + done, count - done);
    if ((fd >= 0 && close(fd)) || done < count)
        ledger->stop_cause = errno ? errno : EIO;
    return !ledger->stop_cause;
}

void recorder_append(const uint8_t *body, size_t bytes)
{
    if (ledger->stop_cause)
        return;
    if (!settings.trace && !settings.timeline && ledger->spilled_bytes > SAMPLE_LIMIT_BYTES)
        return;
    if (ledger->buffered_bytes + MAX_NUMBER_BYTES + bytes > BUFFER_BYTES) {
        uint64_t buffered = ledger->buffered_bytes;
        if (!spill(ledger->buffer, buffered))
            return;
        ledger->buffered_bytes = 0;
        ledger->spilled_bytes += buffered;
    }
    uint8_t *start = ledger->buffer + ledger->buffered_bytes, *at = put_number(start, bytes);
    if (MAX_NUMBER_BYTES + bytes <= BUFFER_BYTES) {
        memcpy(at, body, bytes);
        ledger->buffered_bytes += (size_t)(at - start) + bytes;
    } else if (spill(start, (size_t)(at - start)) && spill(body, bytes)) {
        ledger->spilled_bytes += (size_t)(at - start) + bytes;
    }
    ledger->entries += !ledger->stop_cause;
}

void recorder_append_access(int64_t dataset, const struct access *access)
{
    uint8_t small[MAX_NUMBER_BYTES * (5 + 4 * MAX_RANK)];
    uint8_t *body =
        record_access_bytes(access) <= sizeof small ? small : malloc(record_access_bytes(access));
    if (body)
        recorder_append(body, (size_t)(record_put_access(body, (uint64_t)dataset, access) - body));
    else
        ledger->stop_cause = ENOMEM;
    if (body != small)
        free(body);
}

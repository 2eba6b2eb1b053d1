#include "h5prof/preload/record/record.h"

#include "access/record.h"
#include "base/memory.h"
#include "h5prof/launcher.h"
#include "h5prof/variables.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define HAS_ONE_THREAD __libc_single_threaded
#else
#define HAS_ONE_THREAD false
#endif

static int64_t number_from(const char *variable)
{
    const char *text = getenv(variable);

    return text ? strtoll(text, NULL, 10) : -1;
}

static void settings_from_environment(struct settings *settings)
{
    const char *folder = getenv(ENV_FOLDER);
    settings->recording = folder && strlen(folder) < sizeof settings->folder;
    if (settings->recording)
        memcpy(settings->folder, folder, strlen(folder) + 1);

    settings->trace = getenv(ENV_TRACE) != NULL;
    settings->timeline = getenv(ENV_TIMELINE) != NULL;
    settings->h5prof_pid = number_from(ENV_VERBOSE);
    settings->verbose = settings->h5prof_pid >= 0;

    settings->cache_bytes = number_from(ENV_CACHE);
    settings->slots = number_from(ENV_SLOTS);
    settings->w0 = (double)number_from(ENV_W0) / MILLION;

    settings->storage.latency_s = (double)number_from(ENV_LATENCY) / NS_PER_S;
    settings->storage.bytes_per_s = (double)number_from(ENV_BANDWIDTH);
}

#define FIRST_ITEM_ROOM_BYTES (16 * KIB)
#define MAX_LEDGER_BYTES (UINT32_MAX * LEDGER_UNIT_BYTES) /* as far as a link reaches */

_Atomic uint64_t storage_clock_ahead_ns;
PER_THREAD struct call *current_call;

static struct settings settings;
static atomic_bool started;

/* The lock guards the rest. A call takes it several times, and with a mutex that would be a third
 * of what profiling it costs. */
enum { FREE, HELD, AWAITED };

static atomic_int lock;
static struct ledger *mapping;
static size_t mapped_bytes;
static char path[PATH_MAX];
static unsigned generation;
static bool given_up;
static struct fork_point latest_fork; /* of this process, or else of an ancestor */

static bool try_lock(void)
{
    int expected = FREE;
    if (!HAS_ONE_THREAD)
        return atomic_compare_exchange_strong(&lock, &expected, HELD);
    if (atomic_load_explicit(&lock, memory_order_relaxed) != FREE)
        return false;

    atomic_store_explicit(&lock, HELD, memory_order_relaxed);
    atomic_signal_fence(memory_order_acquire);
    return true;
}

__attribute__((noinline)) static void use_futex(int operation, int value)
{
    int callers_errno = errno;

    (void)syscall(SYS_futex, &lock, operation, value, NULL);
    errno = callers_errno;
}

static void take_lock(void)
{
    if (!try_lock())
        while (atomic_exchange(&lock, AWAITED) != FREE)
            use_futex(FUTEX_WAIT_PRIVATE, AWAITED);
}

void recorder_unlock(void)
{
    if (HAS_ONE_THREAD)
        atomic_store_explicit(&lock, FREE, memory_order_release);
    else if (atomic_exchange(&lock, FREE) == AWAITED)
        use_futex(FUTEX_WAKE_PRIVATE, 1);
}

static void before_fork(void)
{
    take_lock();
    if (mapping)
        latest_fork =
            (struct fork_point){.ledger_id = mapping->id, .records = mapping->record_count};
}

static void after_fork_in_child(void)
{
    if (mapping)
        (void)munmap(mapping, mapped_bytes);
    mapping = NULL;
    recorder_unlock();
}

static void start(void)
{
    settings_from_environment(&settings);
    if (settings.recording && pthread_atfork(before_fork, recorder_unlock, after_fork_in_child))
        settings.recording = false;

    atomic_store_explicit(&started, true, memory_order_release);
}

/* Another library's constructor may call HDF5 before ours has run. */
const struct settings *recorder_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (!atomic_load_explicit(&started, memory_order_acquire))
        pthread_once(&once, start);
    return &settings;
}

/* The settings are read early, since the program may clear its environment. */
__attribute__((constructor)) static void on_load(void)
{
    int callers_errno = errno;

    (void)recorder_settings();
    errno = callers_errno;
}

/* Passing `ulimit -f` would kill the program with SIGXFSZ. */
static bool file_may_grow_to(uint64_t bytes)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_FSIZE, &limit) || bytes <= limit.rlim_cur;
}

/* The space is allocated first, since a store to a hole on a full disk would be a SIGBUS. */
static void *allocate_and_map(int fd, size_t bytes)
{
    if (!file_may_grow_to(bytes) || posix_fallocate(fd, 0, (off_t)bytes))
        return MAP_FAILED;
    if (mapping)
        return mremap(mapping, mapped_bytes, bytes, MREMAP_MAYMOVE);
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

/* Closes the descriptor: one that we kept, the program might close or count. */
static bool map_ledger(int fd, size_t bytes)
{
    if (fd < 0)
        return false;

    void *mapped = allocate_and_map(fd, bytes);
    (void)close(fd);
    if (mapped == MAP_FAILED)
        return false;

    mapping = mapped;
    mapped_bytes = bytes;
    return true;
}

/* After a failure the file stays, empty, which tells h5prof that a process could not record. */
static bool create_ledger(void)
{
    if (!recorder_settings()->recording)
        return false;

    snprintf(path, sizeof path, "%s/" LEDGER_PREFIX "XXXXXX", settings.folder);
    if (!map_ledger(mkostemp(path, O_CLOEXEC), sizeof *mapping + FIRST_ITEM_ROOM_BYTES))
        return false;

    generation++;
    mapping->id = hash_text(1, path);
    mapping->generation = generation;
    mapping->forked_at = latest_fork;
    mapping->used_bytes = sizeof *mapping;
    mapping->pid = getpid();
    mapping->rank = launcher_rank();
    mapping->storage.inherited_ns = storage_clock_ahead_ns;
    mapping->first_ns = storage_clock_now_ns();
    mapping->last_ns = mapping->first_ns;

    snprintf(mapping->program, sizeof mapping->program, "%s", program_invocation_short_name);
    if (gethostname(mapping->host, sizeof mapping->host - 1))
        mapping->host[0] = '\0';

    mapping->mark = LEDGER_MARK;
    return true;
}

/* Not inlined, so that recorder_lock is small enough to be. */
__attribute__((noinline)) static struct ledger *create_or_unlock(void)
{
    if (!given_up && create_ledger())
        return mapping;

    given_up = true;
    recorder_unlock();
    return NULL;
}

struct ledger *recorder_lock(void)
{
    take_lock();
    return mapping ? mapping : create_or_unlock();
}

struct ledger *recorder_try_lock(void)
{
    if (!try_lock())
        return NULL;
    if (mapping)
        return mapping;

    recorder_unlock();
    return NULL;
}

/* The room for items grows by half at a time. */
static bool make_room(uint64_t bytes)
{
    if (bytes <= mapped_bytes)
        return true;
    if (bytes > MAX_LEDGER_BYTES)
        return false;

    return map_ledger(open(path, O_RDWR | O_CLOEXEC), bytes + (bytes - sizeof *mapping) / 2);
}

/* The file's new space is zeroed. */
ledger_link recorder_allocate(struct ledger **ledger, size_t bytes)
{
    uint64_t start = mapping->used_bytes;
    uint64_t end = start + ceil_div(bytes, LEDGER_UNIT_BYTES) * LEDGER_UNIT_BYTES;
    if (!make_room(end))
        return 0;

    mapping->used_bytes = end;
    *ledger = mapping;
    return (ledger_link)(start / LEDGER_UNIT_BYTES);
}

/* Gives 0 or an errno value. Not by pwrite, which would be counted as HDF5's. */
static int write_all(int fd, const uint8_t *bytes, size_t count)
{
    while (count > 0) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes, count));
        if (written <= 0)
            return written < 0 ? errno : EIO;

        bytes += written;
        count -= (size_t)written;
    }
    return 0;
}

/* Gives 0 or an errno value. */
static int append_to_spill_file(const uint8_t *bytes, size_t count)
{
    char name[PATH_MAX + sizeof SPILL_SUFFIX];
    snprintf(name, sizeof name, "%s" SPILL_SUFFIX, path);

    int fd = open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return errno;

    int cause = write_all(fd, bytes, count);
    return close(fd) ? errno : cause;
}

bool recorder_spill(struct ledger *ledger, const uint8_t *bytes, size_t count)
{
    if (file_may_grow_to(ledger->spilled_bytes + count))
        ledger->stop_cause = append_to_spill_file(bytes, count);
    else
        ledger->stop_cause = EFBIG;
    return ledger->stop_cause == 0;
}

void call_set_aside(struct call *call, const struct call_part *part)
{
    struct call_part *last = call->part_count ? &call->parts[call->part_count - 1] : NULL;

    if (last && last->entry.link == part->entry.link && last->paths == part->paths)
        bucket_cost_add(&last->cost, &part->cost);
    else if (memory_reserve(&call->parts, &call->part_capacity, call->part_count + 1,
                            sizeof *part) == 0)
        call->parts[call->part_count++] = *part;
}

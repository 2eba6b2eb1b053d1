#include "h5boost/preload/process/process.h"

#include "access/boost_rules.h"
#include "base/resource_limits.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* However many processes there are, their caches stop growing once this share is left of the
 * memory that was free. */
#define SPARED_MEMORY_DIVISOR 2

/* A thread's stack and its arena of malloc's are mostly untouched, but count under ulimit -v. All
 * threads take at most this share of that. */
#define THREAD_ADDRESS_BYTES (72 * MIB)
#define THREADS_ADDRESS_DIVISOR 16

static struct {
    bool verify, reads_only, fast_gzip;
    uint64_t threads, memory_bytes; /* 0 unless given */
} given;

static atomic_uint cores;

static pthread_once_t memory_once = PTHREAD_ONCE_INIT;
static uint64_t first_free_bytes;

static uint64_t number_from(const char *variable)
{
    const char *text = getenv(variable);

    return text ? strtoull(text, NULL, 10) : 0;
}

/* Before the program can change its environment. */
__attribute__((constructor)) static void read_environment(void)
{
    given.verify = number_from(ENV_VERIFY) != 0;
    given.reads_only = number_from(ENV_READS_ONLY) != 0;
    given.fast_gzip = number_from(ENV_FAST_GZIP) != 0;
    given.threads = min_u64(number_from(ENV_THREADS), MAX_THREADS);
    given.memory_bytes = min_u64(number_from(ENV_MEMORY), MAX_SIZE);
}

bool settings_verify(void)
{
    return given.verify;
}

bool settings_reads_only(void)
{
    return given.reads_only;
}

bool settings_fast_gzip(void)
{
    return given.fast_gzip;
}

static uint64_t most_started_threads(void)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_AS, &limit)
               ? 0
               : limit.rlim_cur / THREADS_ADDRESS_DIVISOR / THREAD_ADDRESS_BYTES;
}

unsigned settings_threads(void)
{
    if (given.threads > 0)
        return (unsigned)given.threads;

    if (cores == 0)
        cores = (unsigned)min_u64(system_cores(), 1 + most_started_threads());
    return cores;
}

uint64_t settings_processors(void)
{
    static atomic_long processors;

    if (processors == 0)
        processors = sysconf(_SC_NPROCESSORS_CONF);
    return processors > 0 ? (uint64_t)processors : 1;
}

unsigned settings_waiting_threads(void)
{
    uint64_t most = most_started_threads();

    return (unsigned)min_u64(MOST_BOOSTED_REQUESTS, most - min_u64(most, settings_threads() - 1));
}

void settings_forget_cores(void)
{
    cores = 0;
}

static uint64_t free_bytes(void)
{
    uint64_t bytes;

    return system_free_memory(&bytes) ? 0 : bytes;
}

static void measure_memory(void)
{
    first_free_bytes = free_bytes();
}

uint64_t settings_memory_bytes(void)
{
    if (given.memory_bytes > 0)
        return given.memory_bytes;

    (void)pthread_once(&memory_once, measure_memory);
    return boost_default_memory(first_free_bytes);
}

bool settings_memory_is_short(void)
{
    if (given.memory_bytes > 0)
        return false;

    (void)pthread_once(&memory_once, measure_memory);
    return free_bytes() < first_free_bytes / SPARED_MEMORY_DIVISOR;
}

#include "h5boost/preload/process/process.h"

#include "preload/library.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_TEXT_BYTES 128

struct boost_counts *shared_counts;

static char counts_link[MAX_TEXT_BYTES];
static char counts_name[MAX_TEXT_BYTES];

static bool launcher_is_there(void)
{
    char target[MAX_TEXT_BYTES] = "";

    return readlink(counts_link, target, sizeof target - 1) > 0 && strstr(target, counts_name);
}

static void map_counts(void)
{
    int fd = open(counts_link, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;

    void *memory = mmap(NULL, sizeof *shared_counts, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory != MAP_FAILED)
        shared_counts = memory;
    (void)close(fd);
}

/* A program that is linked to HDF5 has it from the start, and Python by its end. */
__attribute__((destructor)) static void look_for_hdf5(void)
{
    if (shared_counts)
        count(COUNT_WITH_HDF5, library_is_loaded());
}

__attribute__((constructor)) static void join_counts(void)
{
    const char *link = getenv(ENV_TALLY);
    const char *name = getenv(ENV_TALLY_NAME);
    if (!link || !name)
        return;

    int callers_errno = errno;
    (void)snprintf(counts_link, sizeof counts_link, "%s", link);
    (void)snprintf(counts_name, sizeof counts_name, "%s", name);
    if (launcher_is_there())
        map_counts();
    look_for_hdf5();
    errno = callers_errno;
}

static void raise_to(_Atomic uint64_t *most, uint64_t value)
{
    uint64_t present = *most;

    while (present < value && !atomic_compare_exchange_weak(most, &present, value))
        continue;
}

void count_threads(uint64_t threads)
{
    if (shared_counts)
        raise_to(&shared_counts->threads, threads);
}

void count_cache(uint64_t bytes, uint64_t limit_bytes)
{
    if (!shared_counts)
        return;

    raise_to(&shared_counts->cache_bytes, bytes);
    raise_to(&shared_counts->memory_bytes, limit_bytes);
}

void count_aside(uint64_t bytes)
{
    if (!shared_counts)
        return;

    raise_to(&shared_counts->aside_bytes, bytes);
    raise_to(&shared_counts->memory_bytes, settings_memory_bytes());
}

void count_unknown_hdf5(struct hdf5_version version)
{
    uint64_t bytes = 0;

    memcpy(&bytes, &version, sizeof version);
    if (shared_counts)
        shared_counts->unknown_hdf5 = bytes;
}

void stop_at_difference(const char *difference)
{
    (void)dprintf(STDERR_FILENO, "h5boost: --verify: %s\n", difference);
    count(COUNT_DIFFERENCES, 1);
    if (shared_counts && launcher_is_there())
        (void)kill(shared_counts->launcher, SIGTERM);
    _exit(STATUS_FLAGGED);
}

#include "counting.h"

#include "../variables.h"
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

struct tally *shared_tally;

static char tally_link[MAX_TEXT_BYTES];
static char tally_name[MAX_TEXT_BYTES];

static bool launcher_is_there(void)
{
    char target[MAX_TEXT_BYTES] = "";

    return readlink(tally_link, target, sizeof target - 1) > 0 && strstr(target, tally_name);
}

static void map_tally(void)
{
    int fd = open(tally_link, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;

    void *memory = mmap(NULL, sizeof *shared_tally, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory != MAP_FAILED)
        shared_tally = memory;
    (void)close(fd);
}

/* A program that is linked to HDF5 has it from the start, and Python by its end. */
__attribute__((destructor)) static void look_for_hdf5(void)
{
    if (shared_tally)
        count(COUNT_WITH_HDF5, library_is_loaded());
}

__attribute__((constructor)) static void join_tally(void)
{
    const char *link = getenv(ENV_TALLY);
    const char *name = getenv(ENV_TALLY_NAME);
    if (!link || !name)
        return;

    int callers_errno = errno;
    (void)snprintf(tally_link, sizeof tally_link, "%s", link);
    (void)snprintf(tally_name, sizeof tally_name, "%s", name);
    if (launcher_is_there())
        map_tally();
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
    if (shared_tally)
        raise_to(&shared_tally->threads, threads);
}

void count_cache(uint64_t bytes, uint64_t limit_bytes)
{
    if (!shared_tally)
        return;

    raise_to(&shared_tally->cache_bytes, bytes);
    raise_to(&shared_tally->memory_bytes, limit_bytes);
}

void count_unknown_hdf5(struct hdf5_version version)
{
    uint64_t bytes = 0;

    memcpy(&bytes, &version, sizeof version);
    if (shared_tally)
        shared_tally->unknown_hdf5 = bytes;
}

void count_difference(void)
{
    count(COUNT_DIFFERENCES, 1);
    if (shared_tally && launcher_is_there())
        (void)kill(shared_tally->launcher, SIGTERM);
}

/* Changes what the tools' I/O does, as the variable MEDDLE says:
 *   corrupt:OFFSET  flips that byte of the file in each pread
 *   partial         makes libaio take one request at a time, and move half of each
 *   slow:PERCENT    makes H5Dread take that much longer */
#include <dlfcn.h>
#include <libaio.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#define SECTOR_BYTES 4096 /* direct I/O moves whole ones */

int H5Dread(int64_t dataset, int64_t type, int64_t memory, int64_t space, int64_t transfer,
            void *buffer);

/* The number after a word of MEDDLE, or -1 if it has another. */
static long setting(const char *word)
{
    const char *text = getenv("MEDDLE");
    if (!text || strncmp(text, word, strlen(word)) != 0)
        return -1;
    return strtol(text + strlen(word), NULL, 10);
}

ssize_t pread64(int fd, void *buffer, size_t bytes, off64_t offset)
{
    ssize_t moved = REAL(pread64)(fd, buffer, bytes, offset);

    long bad = setting("corrupt:");
    if (bad >= offset && bad < offset + moved)
        ((char *)buffer)[bad - offset] ^= 1;
    return moved;
}

int io_submit(io_context_t context, long count, struct iocb *blocks[])
{
    if (setting("partial") == 0) {
        count = 1;
        if (blocks[0]->u.c.nbytes > SECTOR_BYTES)
            blocks[0]->u.c.nbytes /= 2;
    }
    return REAL(io_submit)(context, count, blocks);
}

static long now_ns(void)
{
    struct timespec now;
    return clock_gettime(CLOCK_MONOTONIC, &now) ? 0 : now.tv_sec * 1000000000 + now.tv_nsec;
}

int H5Dread(int64_t dataset, int64_t type, int64_t memory, int64_t space, int64_t transfer,
            void *buffer)
{
    static __typeof__(&H5Dread) real;
    static long percent;
    if (!real) {
        real = REAL(H5Dread);
        percent = setting("slow:");
    }

    long begun = now_ns();
    int result = real(dataset, type, memory, space, transfer, buffer);

    long until = begun + (now_ns() - begun) * (100 + percent) / 100;
    while (now_ns() < until) {
    }
    return result;
}

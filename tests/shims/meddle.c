/* Changes what the tools' I/O does, as the variable MEDDLE says:
 *   corrupt:OFFSET  flips that byte of the file in each pread
 *   spoil:TEXT      changes the first letter of that text in each pwrite that has it
 *   partial         makes libaio take one request at a time, and move half of each
 *   stall:EVERY     gives the clock a step for each pread, and four for the first and each EVERY-th
 *                   after it; else it moves only by a nanosecond when it is read
 *   stop            stops the process after its first pwrite, as SIGSTOP does
 *   slow:PERCENT    makes H5Dread take that much longer */
#include <dlfcn.h>
#include <libaio.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#define NS_PER_S 1000000000
#define STEP_NS 40000000
#define SECTOR_BYTES 4096 /* direct I/O moves whole ones */

int H5Dread(int64_t dataset, int64_t type, int64_t memory, int64_t space, int64_t transfer,
            void *buffer);

/* What follows a word of MEDDLE, or NULL if it has another. */
static const char *text_after(const char *word)
{
    const char *text = getenv("MEDDLE");
    return text && strncmp(text, word, strlen(word)) == 0 ? text + strlen(word) : NULL;
}

/* The same as a number, or -1. */
static long setting(const char *word)
{
    const char *text = text_after(word);
    return text ? strtol(text, NULL, 10) : -1;
}

static long stalled_ns;

int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC || setting("stall:") < 0)
        return REAL(clock_gettime)(clock, now);

    stalled_ns++;
    *now = (struct timespec){stalled_ns / NS_PER_S, stalled_ns % NS_PER_S};
    return 0;
}

ssize_t pread64(int fd, void *buffer, size_t bytes, off64_t offset)
{
    ssize_t moved = REAL(pread64)(fd, buffer, bytes, offset);

    static long count;
    long every = setting("stall:");
    if (every > 0)
        stalled_ns += count++ % every == 0 ? 4 * STEP_NS : STEP_NS;

    long bad = setting("corrupt:");
    if (bad >= offset && bad < offset + moved)
        ((char *)buffer)[bad - offset] ^= 1;
    return moved;
}

ssize_t pwrite64(int fd, const void *buffer, size_t bytes, off64_t offset)
{
    ssize_t moved = REAL(pwrite64)(fd, buffer, bytes, offset);

    const char *text = text_after("spoil:");
    const char *found = text ? memmem(buffer, bytes, text, strlen(text)) : NULL;
    if (found && REAL(pwrite64)(fd, "?", 1, offset + (found - (const char *)buffer)) != 1)
        abort();

    static long count;
    if (setting("stop") == 0 && count++ == 0)
        (void)raise(SIGSTOP);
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
    return clock_gettime(CLOCK_MONOTONIC, &now) ? 0 : now.tv_sec * NS_PER_S + now.tv_nsec;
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

/* Makes each positioned read wait, as on a network file system: for 1 ms, or SLOW_DISK_US. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LATENCY_US 1000

static ssize_t read_late(int fd, void *buffer, size_t bytes, off_t offset)
{
    const char *given = getenv("SLOW_DISK_US");

    (void)usleep(given ? (useconds_t)strtoul(given, NULL, 10) : LATENCY_US);
    return syscall(SYS_pread64, fd, buffer, bytes, offset);
}

/* With 64-bit offsets, the headers would give both of these one name. */
ssize_t slow_pread(int fd, void *buffer, size_t bytes, off_t offset) __asm__("pread");
ssize_t slow_pread64(int fd, void *buffer, size_t bytes, off_t offset) __asm__("pread64");

ssize_t slow_pread(int fd, void *buffer, size_t bytes, off_t offset)
{
    return read_late(fd, buffer, bytes, offset);
}

ssize_t slow_pread64(int fd, void *buffer, size_t bytes, off_t offset)
{
    return read_late(fd, buffer, bytes, offset);
}

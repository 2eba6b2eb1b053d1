#include "storage.h"

#include "base/system.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

bool storage_is_memory(const char *dir)
{
    struct statfs status;
    return !statfs(dir, &status) && (status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC);
}

void storage_warn(const char *dir, json_t *report)
{
    if (storage_is_memory(dir))
        report_warn(report, text_format("'%s' is on tmpfs, so these figures are memory's; point "
                                        "--dir at the storage that you mean",
                                        dir));
}

const char *storage_direct_obstacle(const char *path, uint64_t request_bytes, uint64_t size_bytes)
{
    uint64_t alignment = 512;
    /* Newer kernels accept the flag on tmpfs, and ignore it. */
    if (storage_is_memory(path))
        return "tmpfs has no device for O_DIRECT to reach; choose another --dir";
    int fd = open(path, O_RDONLY | O_DIRECT | O_CLOEXEC);
    if (fd < 0 && errno == EINVAL)
        return "this file system refuses O_DIRECT; use --cold --sync with posix and hdf5";
    if (fd < 0 || close(fd)) {
        (void)fail_errno("cannot open '%s'", path);
        return NULL;
    }
#ifdef STATX_DIOALIGN
    struct statx status;
    if (!statx(AT_FDCWD, path, 0, STATX_DIOALIGN, &status) && (status.stx_mask & STATX_DIOALIGN))
        alignment = status.stx_dio_offset_align;
#endif
    if (!alignment)
        return "this file system would silently buffer O_DIRECT; use --cold --sync with posix and "
               "hdf5";
    if (request_bytes % alignment || size_bytes % alignment)
        return text_format("O_DIRECT here needs --request and --size to be multiples of %zu bytes",
                           alignment);
    return NULL;
}

static int with_file(const char *path, const char *doing,
                     int (*work)(int fd, uint64_t size, uint64_t *result), uint64_t *result)
{
    struct stat status;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    int outcome = fd < 0 || fstat(fd, &status) || work(fd, (uint64_t)status.st_size, result)
                      ? fail_errno("cannot %s '%s'", doing, path)
                      : 0;
    return fd >= 0 && close(fd) ? fail_errno("cannot %s '%s'", doing, path) : outcome;
}

static int sync_file(int fd, uint64_t size, uint64_t *result)
{
    (void)size, (void)result;
    return (int)TEMP_FAILURE_RETRY(fdatasync(fd));
}

int storage_sync(const char *path)
{
    return with_file(path, "sync", sync_file, NULL);
}

/* The advice is only a hint and skips dirty pages, so sync first and look afterwards. */
static int evict_file(int fd, uint64_t size, uint64_t *resident_bytes)
{
    static unsigned char pages[65536];
    uint64_t page = (uint64_t)getpagesize(), window = page * sizeof pages;
    *resident_bytes = 0;
    if (sync_file(fd, size, NULL) || (errno = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED)))
        return -1;
    for (uint64_t offset = 0; offset < size; offset += window) {
        size_t length = min_u64(window, size - offset);
        void *mapped = mmap(NULL, length, PROT_READ, MAP_SHARED, fd, (off_t)offset);
        if (mapped == MAP_FAILED || (mincore(mapped, length, pages) | munmap(mapped, length)))
            return -1;
        for (size_t i = 0; i < ceil_div(length, page); i++)
            *resident_bytes += pages[i] & 1 ? min_u64(page, length - i * page) : 0;
    }
    return 0;
}

int storage_evict(const char *path, uint64_t *resident_bytes)
{
    return with_file(path, "evict", evict_file, resident_bytes);
}

static int warm_file(int fd, uint64_t size, uint64_t *result)
{
    static char buffer[MIB];
    (void)result;
    for (uint64_t offset = 0; offset < size; offset += sizeof buffer)
        if (system_read(fd, buffer, sizeof buffer, offset) < 0)
            return -1;
    return 0;
}

int storage_warm(const char *path)
{
    return with_file(path, "read", warm_file, NULL);
}

bool storage_bytes_fetched(uint64_t *bytes)
{
    const char *text = system_field("/proc/self/io", "read_bytes");
    *bytes = text ? strtoull(text, NULL, 10) : 0;
    return text;
}

/* The file system under a path: what it can do, and what its page cache holds. */
#include "iopipe/workload/workload.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SECTOR_BYTES 512 /* O_DIRECT's alignment, where the kernel does not tell */

#define PAGES_PER_MAPPING 65536
#define MINCORE_RESIDENT 1 /* the only bit that mincore defines */

bool file_system_is_memory(const char *path)
{
    struct statfs status;
    if (statfs(path, &status))
        return false;

    return status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC;
}

void file_system_warn_if_memory(const char *dir, struct messages *messages)
{
    if (file_system_is_memory(dir))
        messages_warn(messages,
                      "'%s' is on tmpfs, so these figures are memory's; point --dir at the storage "
                      "that you mean",
                      dir);
}

/* 0 if the file system takes O_DIRECT and ignores it. */
static uint64_t direct_alignment(const char *path)
{
#ifdef STATX_DIOALIGN
    struct statx status;
    if (statx(AT_FDCWD, path, 0, STATX_DIOALIGN, &status) == 0 &&
        (status.stx_mask & STATX_DIOALIGN))
        return status.stx_dio_offset_align;
#else
    (void)path;
#endif
    return SECTOR_BYTES;
}

static const char *alignment_obstacle(const char *path, uint64_t request_bytes, uint64_t size_bytes)
{
    uint64_t alignment = direct_alignment(path);

    if (alignment == 0)
        return "this file system would silently buffer O_DIRECT; use --cold --sync with posix and "
               "hdf5";
    if (request_bytes % alignment || size_bytes % alignment)
        return text_format("O_DIRECT here needs --request and --size to be multiples of %zu bytes",
                           alignment);
    return NULL;
}

int file_system_check_direct(const char *path, uint64_t request_bytes, uint64_t size_bytes,
                             const char **obstacle)
{
    /* Newer kernels accept the flag on tmpfs, and ignore it. */
    if (file_system_is_memory(path)) {
        *obstacle = "tmpfs has no device for O_DIRECT to reach; choose another --dir";
        return 0;
    }

    int fd = open(path, O_RDONLY | O_DIRECT | O_CLOEXEC);
    if (fd < 0 && errno == EINVAL) {
        *obstacle = "this file system refuses O_DIRECT; use --cold --sync with posix and hdf5";
        return 0;
    }
    if (fd < 0 || close(fd))
        return fail_errno("cannot open '%s'", path);

    *obstacle = alignment_obstacle(path, request_bytes, size_bytes);
    return 0;
}

struct open_file {
    int fd;
    uint64_t size_bytes;
    uint64_t resident_bytes; /* what evict_file found */
};

/* `work` returns non-zero with errno set, and `verb` names it in the error. */
static int with_file(const char *path, const char *verb, int (*work)(struct open_file *),
                     struct open_file *file)
{
    *file = (struct open_file){.fd = open(path, O_RDONLY | O_CLOEXEC)};
    if (file->fd < 0)
        return fail_errno("cannot %s '%s'", verb, path);

    struct stat status;
    int result = fstat(file->fd, &status);
    if (result == 0) {
        file->size_bytes = (uint64_t)status.st_size;
        result = work(file);
    }
    if (result)
        result = fail_errno("cannot %s '%s'", verb, path);

    if (close(file->fd))
        return fail_errno("cannot %s '%s'", verb, path);
    return result;
}

static int sync_file(struct open_file *file)
{
    return (int)TEMP_FAILURE_RETRY(fdatasync(file->fd));
}

int page_cache_sync(const char *path)
{
    struct open_file file;

    return with_file(path, "sync", sync_file, &file);
}

static int sync_folder(struct open_file *folder)
{
    /* Some file systems have no such thing. */
    return TEMP_FAILURE_RETRY(fsync(folder->fd)) && errno != EINVAL;
}

int page_cache_sync_folder(const char *path)
{
    struct open_file folder;

    return with_file(path, "sync", sync_folder, &folder);
}

/* For a range of up to PAGES_PER_MAPPING pages. */
static int count_resident(struct open_file *file, uint64_t offset, size_t length)
{
    void *mapping = mmap(NULL, length, PROT_READ, MAP_SHARED, file->fd, (off_t)offset);
    if (mapping == MAP_FAILED)
        return -1;

    unsigned char pages[PAGES_PER_MAPPING];
    int result = mincore(mapping, length, pages);
    result |= munmap(mapping, length);
    if (result)
        return -1;

    uint64_t page_bytes = (uint64_t)getpagesize();
    for (size_t i = 0; i < ceil_div(length, page_bytes); i++)
        if (pages[i] & MINCORE_RESIDENT)
            file->resident_bytes += min_u64(page_bytes, length - i * page_bytes);
    return 0;
}

/* The advice is only a hint and skips dirty pages, so sync first and look afterwards. */
static int evict_file(struct open_file *file)
{
    /* A read-only file system has nothing to sync. */
    if (sync_file(file) && errno != EROFS && errno != EINVAL)
        return -1;

    errno = posix_fadvise(file->fd, 0, 0, POSIX_FADV_DONTNEED);
    if (errno)
        return -1;

    uint64_t mapping_bytes = (uint64_t)getpagesize() * PAGES_PER_MAPPING;
    for (uint64_t offset = 0; offset < file->size_bytes; offset += mapping_bytes)
        if (count_resident(file, offset, min_u64(mapping_bytes, file->size_bytes - offset)))
            return -1;
    return 0;
}

int page_cache_evict(const char *path, uint64_t *resident_bytes)
{
    struct open_file file;
    int result = with_file(path, "evict", evict_file, &file);

    *resident_bytes = file.resident_bytes;
    return result;
}

bool page_cache_can_be_seen(const char *path)
{
    struct stat status;

    return access(path, W_OK) == 0 || (stat(path, &status) == 0 && status.st_uid == geteuid());
}

static int load_file(struct open_file *file)
{
    /* Nothing reads it. It is static so that the heap stays as it is between timed runs. */
    static char discarded[MIB];

    for (uint64_t offset = 0; offset < file->size_bytes; offset += sizeof discarded)
        if (system_read(file->fd, discarded, sizeof discarded, offset) < 0)
            return -1;
    return 0;
}

int page_cache_load(const char *path)
{
    struct open_file file;

    return with_file(path, "read", load_file, &file);
}

uint64_t page_cache_fetched_bytes(void)
{
    const char *text = system_field("/proc/self/io", "read_bytes");

    return text ? strtoull(text, NULL, 10) : UNKNOWN;
}

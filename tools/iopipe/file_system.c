#include "file_system.h"

#include "base/text.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SECTOR_BYTES 512 /* O_DIRECT's alignment, where the kernel does not tell */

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

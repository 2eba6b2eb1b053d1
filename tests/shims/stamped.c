/* Puts every file on NFS, or with STAMPED=ext4 on that. With FROZEN set, no time stamp changes. */
#undef _FILE_OFFSET_BITS
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

int fstatfs64(int descriptor, struct statfs64 *system)
{
    const char *kind = getenv("STAMPED");
    int result = (int)syscall(SYS_fstatfs, descriptor, system);

    system->f_type = kind && strcmp(kind, "ext4") == 0 ? EXT4_SUPER_MAGIC : NFS_SUPER_MAGIC;
    return result;
}

int fstat64(int descriptor, struct stat64 *status)
{
    int result = (int)syscall(SYS_fstat, descriptor, status);

    if (getenv("FROZEN"))
        status->st_ctim = status->st_mtim = (struct timespec){.tv_sec = 1, .tv_nsec = 1};
    return result;
}

/* Gives every file system the ways of NFS: no file without a name, no rename that spares its
 * target, and a stat that keeps what it first saw. The variable LIKE_NFS may have these words: race
 * another job takes a file's name just before it is linked or renamed to it nolock  there are no
 * locks stop    the process stops itself at its first fsync */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#define MOST_CACHED 64

static bool is_asked(const char *way)
{
    const char *asked = getenv("LIKE_NFS");

    return asked && strstr(asked, way);
}

static int refuse(int cause)
{
    errno = cause;
    return -1;
}

int open64(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);

    return (flags & O_TMPFILE) == O_TMPFILE ? refuse(EOPNOTSUPP) : NEXT(open64)(path, flags, mode);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    (void)from_folder, (void)from, (void)to_folder, (void)to, (void)flags;
    return refuse(EINVAL);
}

static void race_for(const char *path)
{
    FILE *other = is_asked("race") && !strstr(path, ".h5gauge-") ? fopen(path, "w") : NULL;

    if (other && (fputs("the other job's\n", other) < 0 || fclose(other)))
        abort();
}

int link(const char *from, const char *to)
{
    race_for(to);
    return NEXT(link)(from, to);
}

int rename(const char *from, const char *to)
{
    race_for(to);
    return NEXT(rename)(from, to);
}

int flock(int fd, int operation)
{
    return is_asked("nolock") ? refuse(ENOSYS) : NEXT(flock)(fd, operation);
}

int fsync(int fd)
{
    static bool has_stopped;

    if (is_asked("stop") && !has_stopped)
        has_stopped = raise(SIGSTOP) == 0;
    return NEXT(fsync)(fd);
}

int stat64(const char *path, struct stat64 *status)
{
    static struct stat64 cached[MOST_CACHED];
    if (fstatat64(AT_FDCWD, path, status, 0))
        return -1;

    for (size_t i = 0; i < MOST_CACHED && S_ISREG(status->st_mode); i++) {
        if (cached[i].st_ino == 0)
            cached[i] = *status;
        if (cached[i].st_ino == status->st_ino) {
            *status = cached[i];
            break;
        }
    }
    return 0;
}

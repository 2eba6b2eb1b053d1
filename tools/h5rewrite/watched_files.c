#include "watched_files.h"

#include "base/error.h"
#include "base/memory.h"

#include <fcntl.h>
#include <unistd.h>

/* NFS answers stat from its cache for up to a minute, but asks the server at each open. */
static int read_afresh(const char *path, struct stat *status)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;

    int result = fstat(fd, status);
    return close(fd) ? -1 : result;
}

int watch_file(struct watched_files *watched, const char *path, uint64_t *bytes)
{
    struct stat status;
    if (read_afresh(path, &status))
        return fail_errno("cannot open '%s'", path);
    if (bytes)
        *bytes = (uint64_t)status.st_size;

    size_t count = watched->paths.count;
    if (memory_reserve(&watched->before, &watched->capacity, count + 1, sizeof status))
        return -1;

    watched->before[count] = status;
    return names_add(&watched->paths, path) < 0 ? -1 : 0;
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static int check_file(const char *path, const struct stat *before)
{
    struct stat now;

    bool is_there = read_afresh(path, &now) == 0;
    if (!is_there && errno != ENOENT && errno != ESTALE)
        return fail_errno("cannot read '%s'", path);
    if (is_there && now.st_ino == before->st_ino && now.st_size == before->st_size &&
        same_time(now.st_mtim, before->st_mtim) && same_time(now.st_ctim, before->st_ctim))
        return 0;

    error_clear();
    return fail("'%s' changed while it was being read, so no copy was kept; wait for its writer",
                path);
}

int watched_files_check(const struct watched_files *watched)
{
    for (size_t i = 0; i < watched->paths.count; i++)
        if (check_file(watched->paths.texts[i], &watched->before[i]))
            return -1;
    return 0;
}

void watched_files_free(struct watched_files *watched)
{
    names_free(&watched->paths);
    free(watched->before);
}

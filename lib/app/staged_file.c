#include "app/staged_file.h"

#include "app/scratch.h"
#include "base/paths.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail_to_write(const struct staged_file *file)
{
    return fail_errno("cannot write '%s'", file->path);
}

/* A path through which a file with no name can be given one. */
static struct label descriptor_path(int fd)
{
    return label_format("/proc/self/fd/%d", fd);
}

/* Reserves a private name beside the output, with no file of that name yet. */
static int take_scratch_name(struct staged_file *file)
{
    file->scratch = scratch_file(path_folder(file->path));
    if (!file->scratch)
        return -1;
    return unlink(file->scratch) ? fail_to_write(file) : 0;
}

int staged_file_open(struct staged_file *file, const char *path, mode_t mode)
{
    ARENA_SCOPE;
    *file = (struct staged_file){.path = path, .fd = -1};

    if (access("/proc/self/fd", X_OK) == 0)
        file->fd = open(path_folder(path), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);

    /* NFS and some parallel file systems have no files without a name. */
    if (file->fd < 0 && take_scratch_name(file) == 0)
        file->fd = open(file->scratch, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);

    file->is_open = file->fd >= 0;
    return file->is_open ? 0 : fail_to_write(file);
}

void staged_file_start_storing(const struct staged_file *file)
{
    (void)sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WRITE); /* fsync reports any failure */
}

static int rename_if_free(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL && errno != ENOSYS)
        return -1;

    /* NFS cannot do both in one step. */
    struct stat status;
    if (lstat(to, &status) == 0)
        errno = EEXIST;
    return errno == ENOENT ? rename(from, to) : -1;
}

int staged_file_publish(struct staged_file *file, bool replaces)
{
    ARENA_SCOPE;
    if (fsync(file->fd))
        return fail_to_write(file);

    if (!file->scratch &&
        (take_scratch_name(file) || linkat(AT_FDCWD, descriptor_path(file->fd).text, AT_FDCWD,
                                           file->scratch, AT_SYMLINK_FOLLOW)))
        return fail_to_write(file);

    file->is_open = false;
    if (close(file->fd))
        return fail_to_write(file);
    if (error_status())
        return -1;
    if (replaces ? rename(file->scratch, file->path) : rename_if_free(file->scratch, file->path))
        return fail_to_write(file);

    scratch_keep(file->scratch);
    file->scratch = NULL;
    return 0;
}

void staged_file_discard(struct staged_file *file)
{
    if (file->is_open)
        (void)close(file->fd);
    (void)scratch_remove(file->scratch);
    *file = (struct staged_file){0};
}

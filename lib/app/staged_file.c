#include "app/staged_file.h"

#include "app/scratch.h"
#include "base/paths.h"
#include "base/text.h"
#include "hdf5/file_marks.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail_to_write(const struct staged_file *file)
{
    return fail_errno("cannot write '%s'", file->path);
}

static bool has_name(int fd, const char *path)
{
    struct stat opened, named;

    return fstat(fd, &opened) == 0 && lstat(path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

static const char *hidden_path(const char *path)
{
    return text_format("%s" SCRATCH_PREFIX "for-%016zx", path_folder(path),
                       mix64(hash_text(geteuid(), path_name(path))));
}

static int refuse_second_run(const struct staged_file *file)
{
    return fail("cannot write '%s': another run is writing it", file->path);
}

static int remove_leftover(const struct staged_file *file, const char *hidden)
{
    int fd = open(hidden, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? 0 : fail_to_write(file);

    int result = 0;
    if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        result = refuse_second_run(file);
    else if (unlink(hidden) && errno != ENOENT)
        result = fail_to_write(file);
    return close(fd) ? fail_to_write(file) : result;
}

/* Where there are no locks, a second run takes this for a leftover, which publishing finds out. */
static int open_hidden(struct staged_file *file, const char *hidden, mode_t mode)
{
    file->fd = open(hidden, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    if (file->fd < 0)
        return errno == EEXIST ? refuse_second_run(file) : fail_to_write(file);

    file->is_open = true;
    (void)flock(file->fd, LOCK_EX | LOCK_NB);
    file->scratch = scratch_adopt(hidden);
    return file->scratch ? 0 : -1;
}

int staged_file_open(struct staged_file *file, const char *path, bool is_private)
{
    ARENA_SCOPE;
    mode_t mode = is_private ? S_IRUSR | S_IWUSR : DEFFILEMODE;
    const char *hidden = hidden_path(path);

    *file = (struct staged_file){.path = path, .fd = -1};
    if (error_status() || remove_leftover(file, hidden))
        return -1;

    if (access("/proc/self/fd", X_OK) == 0)
        file->fd = open(path_folder(path), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    file->is_open = file->fd >= 0;
    return file->is_open ? 0 : open_hidden(file, hidden, mode);
}

const char *staged_file_present_path(const struct staged_file *file)
{
    return file->scratch ? file->scratch : text_format("/proc/self/fd/%d", file->fd);
}

void staged_file_start_storing(const struct staged_file *file)
{
    (void)sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WRITE); /* fsync reports any failure */
}

static struct staged_file *being_stored; /* by the storer, or NULL */
static pthread_t storer;

static void *store_data(void *context)
{
    struct staged_file *file = context;

    file->storing_cause = fdatasync(file->fd) ? errno : 0;
    return NULL;
}

static void await_storer(void)
{
    if (being_stored)
        (void)pthread_join(storer, NULL);
    being_stored = NULL;
}

void staged_file_store_meanwhile(struct staged_file *file)
{
    /* A thread takes locks as it starts and ends, which a forked child would wait for forever. */
    static bool watches_forks;
    watches_forks = watches_forks || pthread_atfork(await_storer, NULL, NULL) == 0;

    await_storer();
    if (watches_forks && pthread_create(&storer, NULL, store_data, file) == 0)
        being_stored = file;
}

int staged_file_store(struct staged_file *file)
{
    /* The system reports a failed write only once. */
    await_storer();
    errno = file->storing_cause;
    return errno != 0 || fsync(file->fd) ? fail_to_write(file) : 0;
}

static int link_in_place_of(const struct staged_file *file, const char *path)
{
    if (unlink(path))
        return -1;
    return linkat(AT_FDCWD, staged_file_present_path(file), AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

/* Gives it a name that no other run knows. */
static int take_own_name(struct staged_file *file)
{
    const char *hidden = file->scratch;
    if (hidden && !has_name(file->fd, hidden))
        return refuse_second_run(file);

    const char *own = scratch_file(path_folder(file->path));
    if (!own)
        return -1;
    if (hidden ? rename(hidden, own) : link_in_place_of(file, own))
        return fail_to_write(file);

    scratch_keep(hidden);
    file->scratch = own;
    return !hidden || has_name(file->fd, own) ? 0 : refuse_second_run(file);
}

static int rename_if_free(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL && errno != ENOSYS)
        return -1;

    /* NFS has no such rename, but only one link can win. If its answer is lost, it is made again.
     */
    int cause = link(from, to) ? errno : 0;
    if (cause == 0 || (cause == EEXIST && paths_are_one_file(from, to)))
        return unlink(from);

    /* With no links either, it is the lock on the hidden file that has kept other runs off. */
    struct stat status;
    if (cause == EPERM || cause == ENOTSUP || cause == ENOSYS)
        cause = lstat(to, &status) ? errno : EEXIST;
    if (cause == ENOENT)
        return rename(from, to);

    errno = cause;
    return -1;
}

int folder_store(const char *folder)
{
    /* One that may only be written to cannot be opened, and some file systems have no such call. */
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno == EACCES ? 0 : -1;

    int result = fsync(fd) && errno != EINVAL && errno != ENOTSUP ? -1 : 0;
    return close(fd) ? -1 : result;
}

int staged_file_publish(struct staged_file *file, bool replaces)
{
    ARENA_SCOPE;
    if (take_own_name(file))
        return -1;

    file->is_open = false;
    if (close(file->fd))
        return fail_to_write(file);
    if (error_status() || (replaces && file_check_no_writer(file->path)))
        return -1;
    if (replaces ? rename(file->scratch, file->path) : rename_if_free(file->scratch, file->path))
        return fail_to_write(file);

    scratch_keep(file->scratch);
    file->scratch = NULL;
    return folder_store(path_folder(file->path)) ? fail_to_write(file) : 0;
}

void staged_file_discard(struct staged_file *file)
{
    await_storer();

    /* The hidden name may be another run's by now. */
    struct stat status;
    if (file->is_open && file->scratch && fstat(file->fd, &status) == 0 && status.st_nlink == 0)
        scratch_keep(file->scratch);
    else
        (void)scratch_remove(file->scratch);

    if (file->is_open)
        (void)close(file->fd);
    *file = (struct staged_file){0};
}

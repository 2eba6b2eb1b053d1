#include "app/output.h"

#include "app/permissions.h"
#include "base/map.h"
#include "base/paths.h"
#include "base/text.h"
#include "hdf5/file_marks.h"

#include <fcntl.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A set of the inputs, each by a hash of its device and inode. */
static struct map inputs;

static uint64_t identity_of(const struct stat *status)
{
    return mix64(mix64(status->st_dev) + status->st_ino);
}

void output_protect(const char *path)
{
    struct stat status;

    if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        (void)set_add(&inputs, identity_of(&status));
}

bool output_is_protected(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && set_has(&inputs, identity_of(&status));
}

static bool is_stdout(const struct stat *status)
{
    struct stat ours;
    if (fstat(STDOUT_FILENO, &ours))
        return false;

    return ours.st_dev == status->st_dev && ours.st_ino == status->st_ino;
}

static int fail_to_write(const char *path)
{
    return fail_errno("cannot write '%s'", path);
}

static int check_folder_of(const char *path)
{
    return access(path_folder(path), W_OK | X_OK) ? fail_to_write(path) : 0;
}

int output_check(const char *option, const char *path)
{
    if (!path)
        return 0;
    if (!*path)
        return fail_usage("%s: the file name is empty", option);

    struct stat status;
    if (stat(path, &status))
        return errno == ENOENT ? check_folder_of(path) : fail_to_write(path);

    if (set_has(&inputs, identity_of(&status)))
        return fail_usage("%s: '%s' is an input of this run; name another file", option, path);
    if (S_ISDIR(status.st_mode))
        return fail("cannot write '%s': it is a directory", path);
    if (access(path, W_OK))
        return fail_to_write(path);

    int holds_data = file_holds_data(path);
    if (holds_data > 0)
        return fail_usage("%s: '%s' is a data file, and is never replaced; name another file",
                          option, path);
    if (holds_data < 0)
        return -1;

    /* A regular file is replaced by one that is made beside it. */
    return S_ISREG(status.st_mode) ? check_folder_of(path) : 0;
}

/* A device or a pipe may take any number of outputs. */
static bool name_one_file(const char *a, const char *b)
{
    ARENA_SCOPE;
    struct stat status;

    if (stat(a, &status) == 0)
        return S_ISREG(status.st_mode) && paths_are_one_file(a, b);
    return strcmp(path_name(a), path_name(b)) == 0 &&
           paths_are_one_file(path_folder(a), path_folder(b));
}

int output_check_distinct(const char *option, const char *path, const char *other_option,
                          const char *other_path)
{
    if (!path || !other_path || !name_one_file(path, other_path))
        return 0;
    return fail_usage("%s and %s both name '%s'; give each its own file", option, other_option,
                      path);
}

int output_folder(const char *path)
{
    ARENA_SCOPE;
    size_t length = strlen(path);

    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;

        const char *part = text_format("%.*s", (int)end, path);
        if (mkdir(part, ACCESSPERMS) ? errno != EEXIST : folder_store(path_folder(part)) != 0)
            return fail_errno("cannot create the directory '%s'", path);
    }

    if (access(text_format("%s/.", path), W_OK | X_OK))
        return fail_errno("cannot write to '%s'", path);
    return 0;
}

int output_restore_folder(const char *path)
{
    ARENA_SCOPE;
    if (!path || access(path_folder(path), F_OK) == 0)
        return 0;
    return output_folder(path_folder(path));
}

/* Makes the file that will take the place of `path`, and gives a descriptor of it, or -1. */
static int open_staged(struct output *output, const char *path)
{
    struct permissions of_replaced;
    int replaces = permissions_read(path, &of_replaced);

    /* A link is followed, so that the link itself stays. */
    if (replaces > 0 && !realpath(path, output->path))
        return -1;
    if (replaces < 0 || staged_file_open(&output->staged, output->path, replaces))
        return -1;
    if (replaces && permissions_give(of_replaced, output->staged.fd, path))
        return -1;
    return fcntl(output->staged.fd, F_DUPFD_CLOEXEC, 0);
}

int output_open(struct output *output, const char *path)
{
    ARENA_SCOPE;
    *output = (struct output){0};

    /* This refuses a path too long to copy. */
    if (output_check("output", path))
        return -1;
    snprintf(output->path, sizeof output->path, "%s", path);

    struct stat status;
    bool in_place = stat(path, &status) == 0 && (is_stdout(&status) || !S_ISREG(status.st_mode));
    int fd = in_place ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : open_staged(output, path);
    if (fd < 0)
        return fail_to_write(path);

    output->file = fdopen(fd, "a");
    if (output->file)
        return 0;

    (void)fail_to_write(path);
    (void)close(fd);
    return -1;
}

bool output_cut_short(struct output *output)
{
    errno = ENOSPC; /* unless the flush has a cause of its own */
    if (!ferror(output->file) && fflush(output->file) == 0)
        return false;

    int cause = errno;
    __fpurge(output->file); /* or it might land after the gap */
    (void)fclose(output->file);
    output->file = NULL;

    errno = cause;
    return true;
}

int output_close(struct output *output)
{
    if (output->file && (fflush(output->file) || ferror(output->file)))
        (void)fail_to_write(output->path);
    if (output->file && fclose(output->file))
        (void)fail_to_write(output->path);

    if (output->staged.is_open && !error_status() && staged_file_store(&output->staged) == 0)
        (void)staged_file_publish(&output->staged, true);

    staged_file_discard(&output->staged);
    *output = (struct output){0};
    return error_status() ? -1 : 0;
}

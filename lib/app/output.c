#include "app/output.h"

#include "app/scratch.h"
#include "base/map.h"
#include "base/paths.h"
#include "base/text.h"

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
        if (mkdir(text_format("%.*s", (int)end, path), ACCESSPERMS) && errno != EEXIST)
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

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0); /* the only way to read it */
    umask(mask);
    return DEFFILEMODE & ~mask;
}

/* Makes the file that will take the place of `path`. `existing` is NULL if none is there. */
static int create_scratch(struct output *output, const char *path, const struct stat *existing)
{
    /* A link is followed, so that the link itself stays. */
    if (existing && !realpath(path, output->path))
        return fail_to_write(path);
    if (error_status())
        return -1;

    output->scratch = scratch_file(path_folder(output->path));
    if (!output->scratch)
        return -1;

    /* EPERM comes from file systems that have no modes. */
    mode_t mode = existing ? existing->st_mode & ACCESSPERMS : new_file_mode();
    if (chmod(output->scratch, mode) && errno != EPERM)
        return fail_to_write(path);
    return 0;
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
    bool exists = stat(path, &status) == 0;
    bool in_place = exists && (is_stdout(&status) || !S_ISREG(status.st_mode));
    if (!in_place && create_scratch(output, path, exists ? &status : NULL))
        return -1;

    output->file = fopen(in_place ? path : output->scratch, "ae");
    return output->file ? 0 : fail_to_write(path);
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

static int flush_to_storage(const struct output *output)
{
    if (fflush(output->file) || ferror(output->file))
        return fail_to_write(output->path);
    if (output->scratch && fsync(fileno(output->file)))
        return fail_to_write(output->path);
    return 0;
}

int output_close(struct output *output)
{
    if (output->file) {
        (void)flush_to_storage(output);
        if (fclose(output->file))
            (void)fail_to_write(output->path);
    }

    bool is_whole = output->scratch && !error_status();
    if (is_whole && rename(output->scratch, output->path))
        (void)fail_errno("cannot replace '%s'", output->path);

    (void)scratch_remove(output->scratch);
    *output = (struct output){0};
    return error_status() ? -1 : 0;
}

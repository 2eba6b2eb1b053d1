#include "app/output.h"

#include "app/scratch.h"
#include "base/memory.h"
#include "base/text.h"

#include <limits.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct input {
    dev_t device;
    ino_t inode;
} * inputs;

static size_t input_count, input_capacity;

void output_protect(const char *path)
{
    struct stat status;
    if (path && !stat(path, &status) && S_ISREG(status.st_mode) &&
        !memory_reserve(&inputs, &input_capacity, input_count + 1, sizeof *inputs))
        inputs[input_count++] = (struct input){status.st_dev, status.st_ino};
}

static const char *folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return !slash ? "." : slash == path ? "/" : text_format("%.*s", (int)(slash - path), path);
}

int output_check(const char *option, const char *path)
{
    struct stat status;
    if (!path)
        return 0;
    if (!*path)
        return fail_usage("%s: the file name is empty", option);
    bool exists = !stat(path, &status);
    if (!exists && errno != ENOENT)
        return fail_errno("cannot write '%s'", path);
    for (size_t i = 0; exists && i < input_count; i++)
        if (inputs[i].device == status.st_dev && inputs[i].inode == status.st_ino)
            return fail_usage("%s: '%s' is an input of this run; name another file", option, path);
    if (exists && S_ISDIR(status.st_mode))
        return fail("cannot write '%s': it is a directory", path);
    if ((exists && access(path, W_OK)) ||
        ((!exists || S_ISREG(status.st_mode)) && access(folder_of(path), W_OK | X_OK)))
        return fail_errno("cannot write '%s'", path);
    return 0;
}

int output_folder(const char *path)
{
    for (size_t end = 1; end <= strlen(path); end++)
        if ((path[end] == '/' || !path[end]) && mkdir(text_format("%.*s", (int)end, path), 0777) &&
            errno != EEXIST)
            return fail_errno("cannot create the directory '%s'", path);
    return access(text_format("%s/.", path), W_OK | X_OK) ? fail_errno("cannot write to '%s'", path)
                                                          : 0;
}

int output_open(struct output *output, const char *path)
{
    struct stat status, ours;
    char target[PATH_MAX];
    *output = (struct output){.path = path};
    if (output_check("output", path))
        return -1;
    bool exists = !stat(path, &status);
    bool is_stdout = exists && !fstat(STDOUT_FILENO, &ours) && ours.st_dev == status.st_dev &&
                     ours.st_ino == status.st_ino;
    /* A device or pipe is written in place; a link is followed, so that the link itself stays. */
    if (!exists || (S_ISREG(status.st_mode) && !is_stdout)) {
        if (exists && !realpath(path, target))
            return fail_errno("cannot write '%s'", path);
        output->path = text_format("%s", exists ? target : path);
        output->scratch = error_status() ? NULL : scratch_file(folder_of(output->path));
        if (!output->scratch)
            return -1;
        mode_t mask = umask(0);
        umask(mask);
        if (chmod(output->scratch, exists ? status.st_mode & 0777 : 0666 & ~mask) && errno != EPERM)
            return fail_errno("cannot write '%s'", path);
    }
    output->file = fopen(output->scratch ? output->scratch : path, "ae");
    return output->file ? 0 : fail_errno("cannot write '%s'", path);
}

bool output_cut_short(struct output *output)
{
    errno = ENOSPC; /* unless the flush has a cause of its own */
    if (!ferror(output->file) && !fflush(output->file))
        return false;
    __fpurge(output->file); /* or it might land after the gap */
    int cause = errno;
    (void)fclose(output->file);
    output->file = NULL;
    errno = cause;
    return true;
}

int output_close(struct output *output)
{
    if (output->file) {
        if (fflush(output->file) || ferror(output->file) ||
            (output->scratch && fsync(fileno(output->file))))
            (void)fail_errno("cannot write '%s'", output->path);
        if (fclose(output->file))
            (void)fail_errno("cannot write '%s'", output->path);
    }
    if (output->scratch && !error_status() && rename(output->scratch, output->path))
        (void)fail_errno("cannot replace '%s'", output->path);
    (void)scratch_remove(output->scratch);
    *output = (struct output){0};
    return error_status() ? -1 : 0;
}

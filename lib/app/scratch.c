#include "app/scratch.h"

#include "base/error.h"
#include "base/numbers.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Static, so that a signal handler can walk it. An empty string is a free place. */
static char paths[16][PATH_MAX];

/* From here to on_signal, only calls that are safe in a signal handler. */
static void empty_folder(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return;
    _Alignas(struct dirent64) char buffer[4096];
    for (ssize_t length; (length = getdents64(folder, buffer, sizeof buffer)) > 0;)
        for (const char *at = buffer; at < buffer + length;) {
            const struct dirent64 *entry = (const void *)at;
            (void)unlinkat(folder, entry->d_name, 0); /* what stays makes rmdir fail */
            at += entry->d_reclen;
        }
    (void)close(folder);
}

static int remove_path(const char *path)
{
    for (int attempt = 0; attempt < 3; attempt++) {
        if (!unlink(path) || errno == ENOENT)
            return 0;
        if (errno != EISDIR && errno != EPERM)
            continue;
        empty_folder(path);
        if (!rmdir(path) || errno == ENOENT)
            return 0;
    }
    return -1;
}

static void on_signal(int number)
{
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i][0])
            (void)remove_path(paths[i]);
    (void)raise(number); /* SA_RESETHAND has restored the default */
}

/* A write past `ulimit -f` then fails with EFBIG. Unlike SIG_IGN, a handler is not passed on by
 * exec. */
static void on_file_limit(int number)
{
    (void)number;
}

int scratch_start(void)
{
    static const int signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                  SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGABRT,
                                  SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction before, action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
        if (signals[i] == SIGXFSZ)
            action = (struct sigaction){.sa_handler = on_file_limit};
        if (sigfillset(&action.sa_mask) || sigaction(signals[i], NULL, &before) ||
            (before.sa_handler != SIG_IGN && sigaction(signals[i], &action, NULL)))
            return fail_errno("cannot handle signal %d", signals[i]);
    }
    return 0;
}

static char *claim(const char *path, const char *suffix)
{
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (paths[i][0])
            continue;
        if (strlen(path) + strlen(suffix) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return NULL;
        }
        memcpy(mempcpy(paths[i], path, strlen(path)), suffix, strlen(suffix) + 1);
        return paths[i];
    }
    errno = EMFILE;
    return NULL;
}

static const char *create(const char *dir, bool folder)
{
    sigset_t all, before;
    /* A signal between creating and naming would leave the file behind. */
    if (sigfillset(&all) || sigprocmask(SIG_BLOCK, &all, &before)) {
        (void)fail_errno("cannot block signals");
        return NULL;
    }
    char *path = claim(dir, "/.h5gauge-XXXXXX");
    int fd = path && !folder ? mkostemp(path, O_CLOEXEC) : -1;
    bool made = folder ? path && mkdtemp(path) : fd >= 0;
    if (!made || (fd >= 0 && close(fd))) {
        (void)fail_errno("cannot create a scratch file in '%s'", dir);
        if (made)
            (void)remove_path(path);
        scratch_keep(path);
        path = NULL;
    }
    (void)sigprocmask(SIG_SETMASK, &before, NULL);
    return path;
}

const char *scratch_file(const char *dir)
{
    return create(dir, false);
}

const char *scratch_folder(const char *dir)
{
    return create(dir, true);
}

const char *scratch_adopt(const char *path)
{
    const char *claimed = claim(path, "");
    if (!claimed)
        (void)fail_errno("cannot use '%s' for scratch", path);
    return claimed;
}

void scratch_keep(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i] == path)
            paths[i][0] = '\0';
}

int scratch_remove(const char *path)
{
    int result = path && *path && remove_path(path) ? fail_errno("cannot remove '%s'", path) : 0;
    scratch_keep(path);
    return result;
}

int scratch_remove_all(void)
{
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        result |= scratch_remove(paths[i]);
    return result;
}

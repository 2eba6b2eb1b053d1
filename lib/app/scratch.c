#include "app/scratch.h"

#include "base/error.h"
#include "base/map.h"
#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"
#include "dataset/plugin_guard.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_PATHS 16
#define REMOVE_ATTEMPTS 3
#define LISTING_BYTES 4096
#define MOST_OPEN_FOLDERS 8

/* Static, so that a signal handler can walk it. An empty string is a free place. */
static char paths[MAX_PATHS][PATH_MAX];

/* From here to on_fatal_signal, only calls that are safe in a signal handler. */
static void empty_folder(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return;

    for (;;) {
        _Alignas(struct dirent64) char listing[LISTING_BYTES];
        /* glibc has a function for this only from 2.30. */
        ssize_t length = syscall(SYS_getdents64, folder, listing, sizeof listing);
        if (length <= 0)
            break;

        for (const char *at = listing; at < listing + length;) {
            const struct dirent64 *entry = (const void *)at;
            (void)unlinkat(folder, entry->d_name, 0); /* what stays makes rmdir fail */
            at += entry->d_reclen;
        }
    }
    (void)close(folder);
}

/* Whether the path is gone afterwards. */
static bool try_to_remove(const char *path)
{
    if (unlink(path) == 0 || errno == ENOENT)
        return true;

    bool is_folder = errno == EISDIR || errno == EPERM;
    if (!is_folder)
        return false;

    empty_folder(path);
    return rmdir(path) == 0 || errno == ENOENT;
}

static int remove_path(const char *path)
{
    for (int attempt = 0; attempt < REMOVE_ATTEMPTS; attempt++)
        if (try_to_remove(path))
            return 0;

    return -1;
}

static void remove_paths(void)
{
    for (size_t i = 0; i < MAX_PATHS; i++)
        if (*paths[i])
            (void)remove_path(paths[i]);
}

static _Noreturn void end_for_plugin(const char *plugin, const char *deed)
{
    const char *parts[] = {isatty(STDERR_FILENO) ? "\r\033[K" : "", program_invocation_short_name,
                           ": ", plugin, deed};

    remove_paths();
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0)
            break;
    _exit(STATUS_FAILED);
}

static bool is_crash(const siginfo_t *signal)
{
    bool is_from_within = signal->si_code > 0 || signal->si_pid == getpid();
    int number = signal->si_signo;

    return is_from_within && (number == SIGABRT || number == SIGSEGV || number == SIGBUS ||
                              number == SIGFPE || number == SIGILL);
}

static void on_fatal_signal(int number, siginfo_t *signal, void *context)
{
    (void)context;
    int callers_errno = errno;

    /* What a plugin has done to the heap may show only afterwards. */
    bool is_running;
    const char *plugin = plugin_suspect(&is_running);
    if (plugin && is_crash(signal))
        end_for_plugin(plugin, is_running ? " crashed\n"
                                          : " was in use, and may be why this run crashed\n");

    remove_paths();
    (void)raise(number); /* SA_RESETHAND has restored the default */
    errno = callers_errno;
}

/* Some plugins call exit when they fail, even with a status of 0. */
static void on_any_exit(void)
{
    bool is_running;
    const char *plugin = plugin_suspect(&is_running);

    if (plugin && is_running)
        end_for_plugin(plugin, " ended the program\n");
}

/* A write past `ulimit -f` then fails with EFBIG. Unlike SIG_IGN, a handler is not passed on by
 * exec. */
static void on_file_limit(int number, siginfo_t *signal, void *context)
{
    (void)number, (void)signal, (void)context;
}

/* A signal that is ignored, as under nohup, stays so. */
static int handle_signal(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = flags | SA_SIGINFO};
    struct sigaction before;

    if (sigfillset(&action.sa_mask) || sigaction(number, NULL, &before))
        return fail_errno("cannot handle signal %d", number);
    if (before.sa_handler != SIG_IGN && sigaction(number, &action, NULL))
        return fail_errno("cannot handle signal %d", number);
    return 0;
}

int scratch_start(void)
{
    static const int fatal_signals[] = {
        SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1,
        SIGUSR2, SIGXCPU, SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,
    };

    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        if (handle_signal(fatal_signals[i], on_fatal_signal, (int)SA_RESETHAND))
            return -1;

    if (atexit(on_any_exit))
        return fail("cannot register an exit handler");
    return handle_signal(SIGXFSZ, on_file_limit, 0);
}

/* Stands for the processes whose ids mean to us what they mean to themselves; 0 if not known. */
static uint64_t machine_key(void)
{
    static uint64_t key;
    if (key != 0)
        return key;

    ARENA_SCOPE;
    struct stat ids;
    const char *boot = system_field("/proc/sys/kernel/random/boot_id", "");
    if (boot && *boot && stat("/proc/self/ns/pid", &ids) == 0)
        key = mix64(hash_text(ids.st_ino, boot));
    return key;
}

/* A scratch file's name tells the machine and the process that made it, so that a later run can see
 * that it has no owner any more. */
static struct label machine_prefix(void)
{
    return label_format(SCRATCH_PREFIX "%016zx-", machine_key());
}

static bool is_of_ended_process(const char *name, const char *prefix)
{
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;

    long process = strtol(name + strlen(prefix), NULL, 10);
    return process > 0 && kill((pid_t)process, 0) && errno == ESRCH;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;

    return remove(path);
}

/* Removes what killed runs of this user and machine have left, as far as it can. It looks once in
 * each folder. */
static void leftovers_remove(const char *folder)
{
    static struct map searched;
    if (machine_key() == 0 || set_add(&searched, hash_text(0, folder)) <= 0)
        return;

    DIR *listing = opendir(folder);
    if (!listing)
        return;

    struct label prefix = machine_prefix();
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!is_of_ended_process(entry->d_name, prefix.text + strlen("/")))
            continue;

        ARENA_SCOPE;
        struct stat status;
        const char *path = text_format("%s/%s", folder, entry->d_name);
        if (lstat(path, &status) == 0 && status.st_uid == geteuid())
            (void)nftw(path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    }
    (void)closedir(listing);
}

/* Puts the path and its suffix in a free place of `paths`; or gives NULL with errno set. */
static char *register_path(const char *path, const char *suffix)
{
    if (strlen(path) + strlen(suffix) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return NULL;
    }

    for (size_t i = 0; i < MAX_PATHS; i++) {
        if (*paths[i])
            continue;

        stpcpy(stpcpy(paths[i], path), suffix);
        return paths[i];
    }

    errno = EMFILE;
    return NULL;
}

/* These two fill in the X's of the path. On failure they set errno and leave nothing behind. */
static int make_folder(char *path)
{
    return mkdtemp(path) ? 0 : -1;
}

static int make_file(char *path)
{
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return -1;
    if (close(fd) == 0)
        return 0;

    int cause = errno;
    (void)remove_path(path);
    errno = cause;
    return -1;
}

static const char *create(const char *dir, int (*make)(char *path))
{
    struct label template = label_format("%s%d-XXXXXX", machine_prefix().text, getpid());
    leftovers_remove(dir);

    /* A signal between creating and naming would leave the file behind. */
    sigset_t all;
    sigset_t before;
    if (sigfillset(&all) || sigprocmask(SIG_BLOCK, &all, &before)) {
        (void)fail_errno("cannot block signals");
        return NULL;
    }

    char *path = register_path(dir, template.text);
    if (!path || make(path)) {
        (void)fail_errno("cannot create a scratch file in '%s'", dir);
        scratch_keep(path);
        path = NULL;
    }

    (void)sigprocmask(SIG_SETMASK, &before, NULL);
    return path;
}

const char *scratch_temporary_dir(void)
{
    const char *dir = getenv("TMPDIR");

    return dir && access(dir, W_OK | X_OK) == 0 ? dir : P_tmpdir;
}

const char *scratch_file(const char *dir)
{
    return create(dir, make_file);
}

const char *scratch_folder(const char *dir)
{
    return create(dir, make_folder);
}

const char *scratch_adopt(const char *path)
{
    const char *registered = register_path(path, "");
    if (!registered)
        (void)fail_errno("cannot use '%s' for scratch", path);
    return registered;
}

void scratch_keep(const char *path)
{
    for (size_t i = 0; i < MAX_PATHS; i++)
        if (paths[i] == path)
            *paths[i] = '\0';
}

int scratch_remove(const char *path)
{
    if (!path || !*path)
        return 0;

    int result = remove_path(path) ? fail_errno("cannot remove '%s'", path) : 0;
    scratch_keep(path);
    return result;
}

int scratch_remove_all(void)
{
    int result = 0;

    for (size_t i = 0; i < MAX_PATHS; i++)
        if (scratch_remove(paths[i]))
            result = -1;
    return result;
}

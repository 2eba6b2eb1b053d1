#include "app/leftovers.h"

#include "app/scratch.h"
#include "base/map.h"
#include "base/system.h"
#include "base/text.h"

#include <dirent.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_OPEN_FOLDERS 8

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

static struct label machine_prefix(void)
{
    return label_format(SCRATCH_PREFIX "%016zx-", machine_key());
}

struct label leftovers_own_prefix(void)
{
    return label_format("%s%d-", machine_prefix().text, getpid());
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

void leftovers_remove(const char *folder)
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

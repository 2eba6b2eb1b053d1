#include "base/system.h"

#include "base/text.h"

#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define FIELD_LINE_BYTES 1024
#define OWN_GROUPS "/proc/self/cgroup"
#define GROUPS_ROOT "/sys/fs/cgroup"

/* Room for a mount's device, folder and type. The rest of a longer line is skipped. */
#define MOUNT_LINE_BYTES (2 * PATH_MAX)

/* A need below this is not worth the files that must be read to check it. */
#define LEAST_CHECKED_MEMORY_BYTES (16 * MIB)

static const char *find_field(FILE *file, const char *key)
{
    size_t key_length = strlen(key);
    char line[FIELD_LINE_BYTES];

    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, key_length) != 0)
            continue;

        const char *value = line + key_length;
        value += strspn(value, ": \t");
        return text_format("%.*s", (int)strcspn(value, "\n"), value);
    }
    return NULL;
}

const char *system_field(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;

    const char *value = find_field(file, key);
    if (fclose(file))
        return NULL;
    return value;
}

/* Both paths are absolute and have no links. */
static bool folder_holds(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0)
        return false;

    bool is_root = length == 1;
    return is_root || path[length] == '\0' || path[length] == '/';
}

const char *system_file_system(const char *path)
{
    char real[PATH_MAX];
    if (!realpath(path, real))
        return NULL;

    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return NULL;

    /* The deepest mount counts, and of several on one folder, the last. */
    const char *type = NULL;
    size_t longest = 0;
    struct mntent mount;
    char line[MOUNT_LINE_BYTES];
    while (getmntent_r(mounts, &mount, line, sizeof line)) {
        size_t length = strlen(mount.mnt_dir);
        if (length >= longest && folder_holds(mount.mnt_dir, real)) {
            longest = length;
            type = text_format("%s", mount.mnt_type);
        }
    }

    endmntent(mounts);
    return type;
}

const char *system_own_folder(void)
{
    char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path)) {
        (void)fail_errno("cannot find this program's own folder");
        return NULL;
    }

    return text_format("%.*s", (int)(strrchr(path, '/') - path), path);
}

int system_free_disk(const char *dir, uint64_t *bytes)
{
    struct statvfs status;
    if (statvfs(dir, &status))
        return fail_errno("cannot use the directory '%s'", dir);

    *bytes = status.f_blocks == 0 ? UINT64_MAX : capped_product(status.f_bavail, status.f_frsize);
    return 0;
}

int system_need_disk(const char *dir, uint64_t bytes)
{
    uint64_t available;
    if (system_free_disk(dir, &available))
        return -1;
    if (bytes <= available)
        return 0;

    return fail("this run needs %s of disk space in '%s', but %s is free; make it smaller or "
                "choose another --dir",
                label_bytes((double)bytes).text, dir, label_bytes((double)available).text);
}

/* The bytes that a field of a file allows, or UINT64_MAX where it has no number. */
static uint64_t limit_in_file(const char *path, const char *key, uint64_t unit_bytes)
{
    const char *text = system_field(path, key);
    if (!text)
        return UINT64_MAX;

    uint64_t units = strtoull(text, NULL, 10);
    return units ? capped_product(units, unit_bytes) : UINT64_MAX;
}

/* Batch systems and containers set their limit on a control group above the process, so this is the
 * lowest on the way down to its own. `group` may be NULL. */
static uint64_t lowest_group_limit(const char *root, const char *group, const char *file)
{
    if (!group)
        return UINT64_MAX;

    uint64_t limit = UINT64_MAX;
    size_t length = strlen(group);
    for (size_t end = 0; end <= length; end++) {
        if (end < length && group[end] != '/')
            continue;

        const char *path = text_format("%s%.*s/%s", root, (int)end, group, file);
        limit = min_u64(limit, limit_in_file(path, "", 1));
    }
    return limit;
}

/* In version 1 each controller has a line of its own, such as "4:memory:/job". */
static const char *memory_group_of_version_1(void)
{
    FILE *groups = fopen(OWN_GROUPS, "re");
    if (!groups)
        return NULL;

    const char *group = NULL;
    char line[FIELD_LINE_BYTES];
    while (!group && fgets(line, sizeof line, groups)) {
        const char *controller = strstr(line, "memory");
        const char *path = strstr(line, ":/");
        if (controller && path && controller < path)
            group = text_format("%.*s", (int)strcspn(path + 1, "\n"), path + 1);
    }
    return fclose(groups) ? NULL : group;
}

static uint64_t control_group_limit(void)
{
    const char *group = system_field(OWN_GROUPS, "0::");

    return min_u64(lowest_group_limit(GROUPS_ROOT, group, "memory.max"),
                   lowest_group_limit(GROUPS_ROOT "/memory", memory_group_of_version_1(),
                                      "memory.limit_in_bytes"));
}

/* What is left under a limit, of which that field of the process's status is used already. */
static uint64_t left_under(uint64_t limit_bytes, const char *used_field)
{
    uint64_t used_bytes = limit_in_file("/proc/self/status", used_field, KIB);

    return used_bytes == UINT64_MAX ? limit_bytes : limit_bytes - min_u64(limit_bytes, used_bytes);
}

int system_free_memory(uint64_t *bytes)
{
    struct rlimit address_space, data;
    if (getrlimit(RLIMIT_AS, &address_space) || getrlimit(RLIMIT_DATA, &data))
        return fail_errno("cannot read the memory limit");

    ARENA_SCOPE;
    uint64_t available = limit_in_file("/proc/meminfo", "MemAvailable", KIB);
    available = min_u64(available, left_under(address_space.rlim_cur, "VmSize"));
    available = min_u64(available, left_under(data.rlim_cur, "VmData"));
    *bytes = min_u64(available, left_under(control_group_limit(), "RssAnon"));
    return 0;
}

int system_need_memory(const char *what, uint64_t bytes)
{
    if (bytes < LEAST_CHECKED_MEMORY_BYTES)
        return 0;

    uint64_t available;
    if (system_free_memory(&available))
        return -1;
    if (bytes <= available)
        return 0;

    return fail("this run needs %s of memory for %s, but %s is available",
                label_bytes((double)bytes).text, what, label_bytes((double)available).text);
}

ssize_t system_read(int fd, void *buffer, size_t bytes, uint64_t offset)
{
    size_t done = 0;

    while (done < bytes) {
        ssize_t moved = pread(fd, (char *)buffer + done, bytes - done, (off_t)(offset + done));
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0)
            break;
        else if (errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

int system_write(int fd, const void *buffer, size_t bytes, uint64_t offset)
{
    const char *from = buffer;
    size_t done = 0;

    while (done < bytes) {
        ssize_t moved = pwrite(fd, from + done, bytes - done, (off_t)(offset + done));
        if (moved == 0) {
            errno = ENOSPC;
            return -1;
        }

        if (moved > 0)
            done += (size_t)moved;
        else if (errno != EINTR)
            return -1;
    }
    return 0;
}

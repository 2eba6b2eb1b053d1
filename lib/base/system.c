#include "base/system.h"

#include "base/text.h"

#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

const char *system_field(const char *path, const char *key)
{
    char line[1024];
    const char *found = NULL;
    size_t length = strlen(key);
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    while (!found && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, length) != 0)
            continue;
        const char *value = line + length + strspn(line + length, ": \t");
        found = text_format("%.*s", (int)strcspn(value, "\n"), value);
    }
    return fclose(file) ? NULL : found;
}

const char *system_file_system(const char *path)
{
    char real[PATH_MAX];
    const char *type = NULL;
    size_t longest = 0;
    FILE *mounts = realpath(path, real) ? setmntent("/proc/self/mounts", "re") : NULL;
    if (!mounts)
        return NULL;
    for (const struct mntent *mount; (mount = getmntent(mounts));) {
        size_t length = strlen(mount->mnt_dir);
        if (length >= longest && !strncmp(real, mount->mnt_dir, length) &&
            (length == 1 || !real[length] || real[length] == '/')) {
            longest = length;
            type = text_format("%s", mount->mnt_type);
        }
    }
    endmntent(mounts);
    return type;
}

const char *system_own_folder(void)
{
    char path[PATH_MAX];
    if (realpath("/proc/self/exe", path))
        return text_format("%.*s", (int)(strrchr(path, '/') - path), path);
    (void)fail_errno("cannot find this program's own folder");
    return NULL;
}

int system_need_disk(const char *dir, uint64_t bytes)
{
    struct statvfs status;
    if (statvfs(dir, &status))
        return fail_errno("cannot use the directory '%s'", dir);
    uint64_t available = capped_product(status.f_bavail, status.f_frsize);
    if (bytes <= available || status.f_blocks == 0)
        return 0; /* some file systems give no size */
    return fail("this run needs %s of disk space in '%s', but %s is free; make it smaller or "
                "choose another --dir",
                label_bytes((double)bytes).text, dir, label_bytes((double)available).text);
}

/* Lowers `limit` to a number in a file, where there is one. */
static uint64_t lower_to(uint64_t limit, const char *path, const char *key, uint64_t unit)
{
    const char *text = system_field(path, key);
    uint64_t value = text ? strtoull(text, NULL, 10) : 0;
    return value ? min_u64(limit, capped_product(value, unit)) : limit;
}

int system_need_memory(const char *what, uint64_t bytes)
{
    struct rlimit limit;
    if (bytes < 16 * MIB)
        return 0;
    if (getrlimit(RLIMIT_AS, &limit))
        return fail_errno("cannot read the memory limit");
    uint64_t available = lower_to(limit.rlim_cur, "/proc/meminfo", "MemAvailable", KIB);
    /* Batch systems and containers set their limit on a control group above the process. */
    const char *group = system_field("/proc/self/cgroup", "0::");
    for (size_t end = 0; group && end <= strlen(group); end++)
        if (group[end] == '/' || !group[end])
            available = lower_to(
                available, text_format("/sys/fs/cgroup%.*s/memory.max", (int)end, group), "", 1);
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
        if (moved == 0)
            break;
        if (moved < 0 && errno != EINTR)
            return -1;
        done += moved < 0 ? 0 : (size_t)moved;
    }
    return (ssize_t)done;
}

int system_write(int fd, const void *buffer, size_t bytes, uint64_t offset)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t moved =
            pwrite(fd, (const char *)buffer + done, bytes - done, (off_t)(offset + done));
        if (moved == 0)
            errno = ENOSPC;
        if (moved <= 0 && errno != EINTR)
            return -1;
        done += moved < 0 ? 0 : (size_t)moved;
    }
    return 0;
}

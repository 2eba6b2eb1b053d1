#include "base/system.h"

#include "base/paths.h"
#include "base/text.h"

#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define FIELD_LINE_BYTES 1024

/* Room for a mount's device, folder and type. The rest of a longer line is skipped. */
#define MOUNT_LINE_BYTES (2 * PATH_MAX)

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
        if (length >= longest && path_holds(mount.mnt_dir, real)) {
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

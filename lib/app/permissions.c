#include "app/permissions.h"

#include "base/paths.h"
#include "base/text.h"

#include <endian.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define LIST_ATTRIBUTE "system.posix_acl_access"
#define GROUP_SHIFT 3
#define OWNER_SHIFT 6

static size_t entry_count(const struct permissions *permissions)
{
    if (permissions->list_bytes == 0)
        return 0;
    return (permissions->list_bytes - sizeof *permissions->list) /
           sizeof(struct posix_acl_xattr_entry);
}

static struct posix_acl_xattr_entry *entry_at(const struct permissions *permissions, size_t index)
{
    return (struct posix_acl_xattr_entry *)(permissions->list + 1) + index;
}

static bool means_no_list(int cause)
{
    return cause == ENODATA || cause == ENOTSUP;
}

int permissions_read(const char *path, struct permissions *permissions)
{
    struct stat status;
    if (stat(path, &status))
        return errno == ENOENT ? 0 : fail_errno("cannot read the permissions of '%s'", path);

    void *list = arena_new(arena_current(), XATTR_SIZE_MAX, 1);
    ssize_t bytes = list ? getxattr(path, LIST_ATTRIBUTE, list, XATTR_SIZE_MAX) : -1;
    if (!list || (bytes < 0 && !means_no_list(errno)))
        return fail_errno("cannot read the permissions of '%s'", path);

    *permissions = (struct permissions){status.st_gid, status.st_mode & ACCESSPERMS, list,
                                        bytes < 0 ? 0 : (size_t)bytes};
    return 1;
}

/* What everyone but the owner may do, as the bits of "others". */
static mode_t common_rights(const struct permissions *permissions)
{
    mode_t rights = permissions->mode & permissions->mode >> GROUP_SHIFT & S_IRWXO;

    for (size_t i = 0; i < entry_count(permissions); i++)
        if (le16toh(entry_at(permissions, i)->e_tag) != ACL_USER_OBJ)
            rights &= le16toh(entry_at(permissions, i)->e_perm);
    return rights;
}

static bool have_same_classes(const struct permissions *a, const struct permissions *b)
{
    return a->group == b->group && a->list_bytes == b->list_bytes &&
           memcmp(a->list, b->list, a->list_bytes) == 0;
}

/* The bits of a mode for `permissions` that give no one more than `limit` does. */
static mode_t bits_within(const struct permissions *permissions, const struct permissions *limit)
{
    mode_t common = common_rights(limit);

    return have_same_classes(permissions, limit) ? limit->mode : common << GROUP_SHIFT | common;
}

/* A folder that is closed to someone keeps them from the original, whatever its own mode. */
static int limit_by_folders(const char *original, const char *copy, struct permissions *permissions)
{
    const char *resolved_copy = path_resolved(copy);

    for (const char *folder = path_folder(path_resolved(original));
         !error_status() && !path_holds(folder, resolved_copy); folder = path_folder(folder)) {
        struct permissions of_folder;
        if (permissions_read(folder, &of_folder) <= 0)
            return fail_errno("cannot read the permissions of '%s'", folder);

        mode_t passing = bits_within(permissions, &of_folder);
        if (!(passing & S_IXGRP))
            permissions->mode &= ~(mode_t)S_IRWXG;
        if (!(passing & S_IXOTH))
            permissions->mode &= ~(mode_t)S_IRWXO;
    }
    return error_status() ? -1 : 0;
}

int permissions_for_copy(const struct names *originals, const char *copy,
                         struct permissions *permissions)
{
    if (permissions_read(originals->texts[0], permissions) <= 0)
        return fail_errno("cannot read the permissions of '%s'", originals->texts[0]);

    for (size_t i = 0; i < originals->count; i++) {
        ARENA_SCOPE;
        struct permissions original;
        if (permissions_read(originals->texts[i], &original) <= 0 ||
            limit_by_folders(originals->texts[i], copy, permissions))
            return fail_errno("cannot read the permissions of '%s'", originals->texts[i]);
        permissions->mode &= bits_within(permissions, &original);
    }

    struct permissions replaced;
    int replaces = permissions_read(copy, &replaced);
    if (replaces < 0)
        return -1;
    if (replaces)
        permissions->mode &= bits_within(permissions, &replaced);

    mode_t mask = umask(0); /* the only way to read it */
    umask(mask);
    permissions->mode = (permissions->mode & DEFFILEMODE & ~mask) | S_IRUSR | S_IWUSR;
    return 0;
}

static void keep_common_rights(struct permissions *permissions)
{
    mode_t common = common_rights(permissions);

    permissions->mode &= S_IRWXU | common << GROUP_SHIFT | common;
    permissions->list_bytes = 0;
}

/* Setting a list sets the mode too, so the list must not be wider. */
static int set_list(const struct permissions *permissions, int fd)
{
    for (size_t i = 0; i < entry_count(permissions); i++) {
        struct posix_acl_xattr_entry *entry = entry_at(permissions, i);
        unsigned tag = le16toh(entry->e_tag);
        unsigned shift = tag == ACL_USER_OBJ ? OWNER_SHIFT : tag == ACL_MASK ? GROUP_SHIFT : 0;

        if (shift > 0 || tag == ACL_OTHER)
            entry->e_perm = htole16((uint16_t)(permissions->mode >> shift & S_IRWXO));
    }
    return fsetxattr(fd, LIST_ATTRIBUTE, permissions->list, permissions->list_bytes, 0);
}

int permissions_give(struct permissions permissions, int fd, const char *path)
{
    /* Only a member may give a file to a group, and some file systems ignore the request. */
    struct stat status;
    if ((fchown(fd, (uid_t)-1, permissions.group) && errno == EIO) || fstat(fd, &status))
        return fail_errno("cannot set the permissions of '%s'", path);

    /* Under an empty mask Linux skips the list, and so those who are barred by it too. */
    bool skips_list = permissions.list_bytes > 0 && !(permissions.mode & S_IRWXG);
    if (status.st_gid != permissions.group || skips_list)
        keep_common_rights(&permissions);
    if (permissions.list_bytes > 0 && set_list(&permissions, fd) == 0)
        return 0;
    if (permissions.list_bytes > 0)
        keep_common_rights(&permissions);

    /* The folder may have handed down a list. EPERM comes from file systems that have no modes. */
    if ((fremovexattr(fd, LIST_ATTRIBUTE) && !means_no_list(errno) && errno != EPERM) ||
        (fchmod(fd, permissions.mode) && errno != EPERM))
        return fail_errno("cannot set the permissions of '%s'", path);
    return 0;
}

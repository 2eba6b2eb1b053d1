/* Who may use a file that takes another's place, or that holds another's data: no one who could not
 * before. Its owner is whoever makes it. */
#ifndef APP_PERMISSIONS_H
#define APP_PERMISSIONS_H

#include "base/names.h"

struct permissions {
    gid_t group;
    mode_t mode;

    /* Its access control list, in the current arena. The group's bits of `mode` are its mask. */
    struct posix_acl_xattr_header *list;
    size_t list_bytes; /* 0 if it has none */
};

/* Gives 1, 0 if there is no such file, or -1. */
int permissions_read(const char *path, struct permissions *permissions);

/* Those for a copy of the first of the originals, with data from the others. They are no wider than
 * any original's, than the folders above those allow, than those of a file that the copy replaces,
 * or than the umask. */
int permissions_for_copy(const struct names *originals, const char *copy,
                         struct permissions *permissions);

/* Gives them to a file that only its owner could use so far. Where it cannot have that group or
 * list, it gets what all of those had in common. `path` is for messages. */
int permissions_give(struct permissions permissions, int fd, const char *path);

#endif

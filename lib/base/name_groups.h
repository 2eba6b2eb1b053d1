/* Groups of objects whose files and names are alike, such as /step1/rho and /step2/rho.
 *
 * Names are alike if they differ only in their numbers, or in a part of the path that takes more
 * than a few forms under one parent. */
#ifndef BASE_NAME_GROUPS_H
#define BASE_NAME_GROUPS_H

#include "base/map.h"

/* Either text may be NULL. Objects of different kinds are never alike. */
struct named_object {
    const char *file;
    const char *name;
    uint64_t kind;
};

struct name_group {
    size_t first; /* the index of its first member */
    size_t members;
    bool files_differ;
    uint64_t varying; /* private: which pieces of the names differ */
};

/* A zeroed one is empty. */
struct name_groups {
    struct name_group *items; /* in the order of their first members */
    size_t count;
    uint32_t *group_of; /* for each object, its group's index */

    /* private */
    const struct named_object *objects;
    struct map forms; /* from the hash of a parent to how many forms its children's names take */
    size_t capacity;
};

/* The objects must outlive the groups. name_groups_free is due even after a failure. */
int name_groups_make(struct name_groups *groups, const struct named_object *objects, size_t count);

/* Its members' files and names with a star for each piece that differs, in the current arena. */
struct group_pattern {
    const char *file, *name;
};

struct group_pattern name_group_pattern(const struct name_groups *groups, size_t which);

/* The same as one text: the name's pattern, after the file's and a colon if the files differ. */
const char *name_group_label(const struct name_groups *groups, size_t which);

void name_groups_free(struct name_groups *groups);

#endif

/* A set of texts, numbered from 0 in the order in which they came. Keep what belongs to each in an
 * array beside it. A zeroed one is empty. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/arena.h"
#include "base/map.h"

#include <sys/types.h>

struct names {
    const char **texts; /* its own copies */
    size_t count;

    /* private */
    size_t capacity;
    struct map numbers; /* from a hash to a text's number plus one */
    struct arena arena;
};

/* The text's number, or -1 if it is not there. */
ssize_t names_find(const struct names *names, const char *text);

/* The same for the path that is above one, which for "/x" is "/". `latest` keeps the last answer,
 * since neighbours mostly have the same; start it at 0. */
ssize_t names_find_parent(const struct names *paths, const char *path, size_t *latest);

/* The text's number, which is the former count if it is new; or -1 with the failure recorded. */
ssize_t names_add(struct names *names, const char *text);

void names_free(struct names *names);

#endif

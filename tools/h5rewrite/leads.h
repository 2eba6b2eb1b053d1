/* What a reader gets through the names that a file holds: links, virtual sources and raw files.
 *
 * The same name may lead elsewhere from the copy's folder, and people delete their originals. So
 * each name is followed from the original's place, and from the copy's, where it must not lead to
 * an input. Where the two ways end in different files, those are compared. The names that are met
 * there are followed in turn. */
#ifndef H5REWRITE_LEADS_H
#define H5REWRITE_LEADS_H

#include "contents/links.h"
#include "named_files.h"
#include "survey.h"

struct lead_end {
    const char *place; /* of the file that holds the name */
    const char *file;  /* as it is stored; NULL for that file itself */
    uint64_t group;    /* where a relative path starts in that file itself; else 0 */
};

struct lead {
    enum naming naming;
    struct lead_end original, copy;
    const char *path;       /* of the object; NULL for a raw file */
    uint64_t offset, bytes; /* of a raw file's part */
    const char *holder;     /* the object of the input at which the way began */
};

/* Start with a zeroed one that has the survey. */
struct leads {
    struct survey *survey;
    const char *holder; /* of those that are added now */

    /* private */
    struct lead *items;
    size_t count, capacity;
    struct names seen;
    struct arena arena;
};

/* Copies its texts, and sets its holder. */
int leads_add(struct leads *leads, struct lead lead);

/* Makes the lead of a soft or external link and its counterpart, from ends that have their places
 * and groups. False if the two name different objects. */
bool lead_through_links(struct lead *lead, const struct link *original, const struct link *copy);

/* Follows them all. It fails where the copy's reader would get something else, and tells the survey
 * what it cannot check. */
int leads_follow(struct leads *leads);

void leads_free(struct leads *leads);

#endif

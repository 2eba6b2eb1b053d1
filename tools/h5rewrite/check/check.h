/* Whether a reader gets the same from the copy as from the original. The check makes a walk of its
 * own, and what it cannot compare becomes a remark, never a pass. */
#ifndef H5REWRITE_CHECK_CHECK_H
#define H5REWRITE_CHECK_CHECK_H

#include "h5rewrite/pair/pair.h"
#include "h5rewrite/request/request.h"

/* Reads a finished copy back from `fd`, and compares it with the original. Fails at the first
 * difference, and names it. */
int check_copy(struct survey *survey, int fd, uint64_t seed, struct outcome *outcome);

/* Where HDF5 looks for a file that another one names. */

enum naming { NAMED_BY_LINK, NAMED_AS_SOURCE, NAMED_AS_RAW_FILE };

/* A file that HDF5 finds. The path is absolute, and only its last part may be a symbolic link. */
struct found_file {
    const char *place;
    bool needs_working_directory; /* and readers have their own */
    const struct found_file *next;
};

/* Those that a link or a virtual dataset of `naming_file` may lead to, in the order in which HDF5
 * tries them and in the current arena; or NULL. The outputs of `pending` count as being there. */
const struct found_file *find_named_file(const char *name, enum naming naming,
                                         const char *naming_file, const struct file_pairs *pending);

/* The one that the original's readers get wherever they work, or else from here; or NULL. A path
 * that leads nowhere is also tried from the folders above, where readers may work, for one of the
 * inputs. */
const struct found_file *find_original_file(const char *name, enum naming naming,
                                            const char *naming_file,
                                            const struct file_pairs *pairs);

/* A raw file is looked for in one place only. The first is that, under this environment. The second
 * is that of a reader who works in the file's folder, or gives HDF5 the prefix ${ORIGIN}. */
const char *raw_file_here(const char *name, const char *naming_file);
const char *raw_file_beside(const char *name, const char *naming_file);

/* What a reader gets through the names that a file holds: links, virtual sources and raw files.
 *
 * The same name may lead elsewhere from the copy's folder, and people delete their originals. So
 * each name is followed from the original's place, and from the copy's, where it must not lead to
 * an input. Where the two ways end in different files, those are compared. The names that are met
 * there are followed in turn. */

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

/* Makes it the lead of the raw file with that number, with texts in the current arena. */
int raw_file_read(hid_t creation, unsigned number, struct lead *lead);

/* Fails unless that part of the two is the same. HDF5 reads zeros past a raw file's end. */
int raw_files_compare(const char *original, const char *copy, uint64_t offset, uint64_t bytes);

#endif

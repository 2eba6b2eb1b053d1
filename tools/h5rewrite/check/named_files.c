#include "h5rewrite/check/check.h"

#include "base/paths.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ORIGIN "${ORIGIN}"

struct file_search {
    const struct file_pairs *pending;
    const struct found_file **end; /* of the list so far */
};

static void try_path(struct file_search *search, const char *path, bool needs_working_directory)
{
    if (search->pending ? !file_pairs_leave(search->pending, path) : access(path, F_OK) != 0)
        return;

    struct found_file *found = arena_new(arena_current(), 1, sizeof *found);
    if (!found)
        return;

    found->place = path_join(path_resolved(path_folder(path)), path_name(path));
    found->needs_working_directory = needs_working_directory;
    *search->end = found;
    search->end = &found->next;
}

static const char *with_origin(const char *prefix, const char *naming_file)
{
    if (strncmp(prefix, ORIGIN, strlen(ORIGIN)) != 0)
        return prefix;
    return text_format("%s/%s", path_folder(naming_file), prefix + strlen(ORIGIN));
}

/* The variable is a list of folders. For sources, it is also tried as a whole. */
static void try_prefixes(struct file_search *search, const char *name, enum naming naming,
                         const char *naming_file)
{
    const char *prefixes = getenv(naming == NAMED_BY_LINK ? "HDF5_EXT_PREFIX" : "HDF5_VDS_PREFIX");
    if (!prefixes || !*prefixes)
        return;

    for (const char *next = prefixes; *next; next += strspn(next, ":")) {
        int length = (int)strcspn(next, ":");
        try_path(search, text_format("%.*s/%s", length, next, name), false);
        next += length;
    }
    if (naming == NAMED_AS_SOURCE)
        try_path(search, path_join(with_origin(prefixes, naming_file), name), false);
}

const struct found_file *find_named_file(const char *name, enum naming naming,
                                         const char *naming_file, const struct file_pairs *pending)
{
    const struct found_file *first = NULL;
    struct file_search search = {pending, &first};

    if (*name == '/') {
        try_path(&search, name, false);
        name = path_name(name);
    }

    try_prefixes(&search, name, naming, naming_file);
    try_path(&search, path_join(path_folder(naming_file), name), false);
    try_path(&search, name, true);
    try_path(&search, path_join(path_folder(path_resolved(naming_file)), name), false);
    return first;
}

const struct found_file *find_original_file(const char *name, enum naming naming,
                                            const char *naming_file, const struct file_pairs *pairs)
{
    const struct found_file *found = find_named_file(name, naming, naming_file, NULL);
    if (found)
        return found->needs_working_directory && found->next ? found->next : found;

    struct file_search search = {.end = &found};
    const char *folder = path_resolved(path_folder(naming_file));
    while (!found && strchr(name, '/') && *folder == '/' && folder[1]) {
        folder = path_folder(folder);
        if (file_pairs_find_input(pairs, path_join(folder, name)))
            try_path(&search, path_join(folder, name), false);
    }
    return found;
}

const char *raw_file_here(const char *name, const char *naming_file)
{
    const char *prefix = getenv("HDF5_EXTFILE_PREFIX");

    return prefix ? path_join(with_origin(prefix, naming_file), name) : name;
}

const char *raw_file_beside(const char *name, const char *naming_file)
{
    return path_join(path_folder(naming_file), name);
}

int raw_file_read(hid_t creation, unsigned number, struct lead *lead)
{
    char name[PATH_MAX] = "";
    off_t offset;
    hsize_t bytes;
    if (H5Pget_external(creation, number, sizeof name - 1, name, &offset, &bytes) < 0)
        return h5_fail("cannot read its external storage");

    lead->naming = NAMED_AS_RAW_FILE;
    lead->original.file = lead->copy.file = arena_text(arena_current(), name);
    lead->offset = (uint64_t)offset;
    lead->bytes = bytes;
    return 0;
}

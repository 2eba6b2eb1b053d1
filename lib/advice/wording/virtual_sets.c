/* One h5rewrite command for a virtual dataset's sources, after which a copy of its file, the
 * master, reads the new ones. */
#include "advice/wording/wording.h"
#include "base/paths.h"

#include <glob.h>
#include <unistd.h>

#define MOST_SPELT_FILES 4
#define MOST_NAMES 8

/* Each is named as it is from here, if it lies beside the master. */
struct members {
    struct names files, names;
    bool are_beside; /* and the master has just their names */
};

/* A source that is missing reads as the fill value, in the copy too. */
static void add_members(struct members *members, const struct virtual_mapping *mapping,
                        const char *master)
{
    for (uint64_t i = 0; i < mapping->series_length; i++) {
        const char *file = virtual_name_in_series(mapping->file_pattern, i);
        const char *name = virtual_name_in_series(mapping->name_pattern, i);
        const char *path = virtual_source_path(file, master);
        if (access(path, F_OK))
            continue;

        members->are_beside &= !strchr(file, '/') && !paths_are_one_file(path, master) &&
                               paths_are_one_file(path_folder(path), path_folder(master));
        if (!paths_are_one_file(path, master))
            (void)names_add(&members->files, path);
        (void)names_add(&members->names, text_format("%s%s", *name == '/' ? "" : "/", name));
    }
}

/* What they all start and end with, if that matches no other file; or NULL. */
static const char *as_pattern(const struct names *files)
{
    const char *first = files->texts[0];
    size_t start = strlen(first), end = start;

    for (size_t i = 1; i < files->count; i++) {
        const char *other = files->texts[i];
        size_t same = 0;
        while (same < start && first[same] == other[same])
            same++;
        start = same;

        size_t room = min_u64(end, min_u64(strlen(first), strlen(other)) - start);
        for (same = 0;
             same < room && first[strlen(first) - 1 - same] == other[strlen(other) - 1 - same];)
            same++;
        end = same;
    }

    const char *before = text_format("%.*s", (int)start, first),
               *after = first + strlen(first) - end;
    glob_t found;
    if (!*before || strpbrk(first, "*?[\\") ||
        glob(text_format("%s*%s", before, after), 0, NULL, &found))
        return NULL;

    bool is_exact = found.gl_pathc == files->count;
    for (size_t i = 0; i < found.gl_pathc; i++)
        is_exact &= names_find(files, found.gl_pathv[i]) >= 0;
    globfree(&found);
    return is_exact ? text_format("%s*%s", path_argument(before), *after ? text_shell(after) : "")
                    : NULL;
}

static const char *file_arguments(const struct names *files)
{
    const char *text = files->count > MOST_SPELT_FILES ? as_pattern(files) : NULL;
    if (text)
        return text;

    text = "";
    for (size_t i = 0; i < files->count; i++)
        text = text_join(text, " ", path_argument(files->texts[i]));
    return text;
}

/* One folder takes all their copies. */
static bool names_differ(const struct names *files, const char *master)
{
    struct names names = {0};
    (void)names_add(&names, path_name(master));
    for (size_t i = 0; i < files->count; i++)
        (void)names_add(&names, path_name(files->texts[i]));

    bool differ = names.count == files->count + 1;
    names_free(&names);
    return differ;
}

const struct virtual_set *virtual_set_of(const struct virtual_mappings *mappings,
                                         const struct dataset *virtual, bool is_readable)
{
    if (!has_local_file(virtual) || mappings->count < mappings->all)
        return NULL;

    const char *master = rewritten_file(virtual);
    struct members members = {.are_beside = true};
    for (size_t i = 0; i < mappings->count; i++)
        add_members(&members, &mappings->items[i], master);

    bool is_possible = members.names.count > 0 && (is_readable || members.are_beside) &&
                       names_differ(&members.files, master);
    struct virtual_set *set = is_possible ? arena_new(arena_current(), 1, sizeof *set) : NULL;
    if (set) {
        set->files = text_format("%s%s %s", members.are_beside ? "--master " : "",
                                 path_argument(master), file_arguments(&members.files));
        set->names = members.names.count > MOST_NAMES ? "*" : "";
        for (size_t i = 0; i < members.names.count && members.names.count <= MOST_NAMES; i++)
            set->names = text_join(set->names, "\n", members.names.texts[i]);
    }

    names_free(&members.files);
    names_free(&members.names);
    return set;
}

const char *fix_virtual_set(const struct shape *chunk, const struct program *program,
                            const char **master)
{
    const char *command = "h5rewrite", *folder = rechunked_folder();

    for (const char *name = program->virtual_set->names; *name; name += *name == '\n') {
        int length = (int)strcspn(name, "\n");
        command = text_format("%s --dataset %s --chunk %s", command,
                              text_shell(text_format("%.*s", length, name)),
                              label_shape(chunk, "x").text);
        name += length;
    }

    *master = path_join(folder, path_name(program->virtual_file));
    return text_format("%s --into %s %s\n# %s then reads the new sources.", command, folder,
                       program->virtual_set->files, text_safe(*master));
}

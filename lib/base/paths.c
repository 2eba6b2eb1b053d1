#include "base/paths.h"

#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    if (slash == path)
        return "/";

    return text_format("%.*s", (int)(slash - path), path);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

const char *path_join(const char *folder, const char *name)
{
    if (*name == '/' || !*folder || strcmp(folder, ".") == 0)
        return name;
    return text_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each part that does not exist */
const char *path_resolved(const char *path)
{
    char *real = realpath(path, NULL);
    if (real) {
        const char *resolved = text_format("%s", real);
        free(real);
        return resolved;
    }
    if (strlen(path) >= PATH_MAX || strcmp(path_folder(path), path) == 0)
        return path;

    const char *folder = path_resolved(path_folder(path));
    const char *name = path_name(path);
    if (!*name || strcmp(name, ".") == 0)
        return folder;
    return strcmp(name, "..") == 0 ? path_folder(folder) : path_join(folder, name);
}

bool path_holds(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0)
        return false;

    bool is_root = length == 1;
    return is_root || path[length] == '\0' || path[length] == '/';
}

bool paths_are_one_file(const char *a, const char *b)
{
    struct stat of_a, of_b;

    return stat(a, &of_a) == 0 && stat(b, &of_b) == 0 && of_a.st_dev == of_b.st_dev &&
           of_a.st_ino == of_b.st_ino;
}

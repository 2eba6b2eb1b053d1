#include "folder.h"

#include "base/error.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

bool has_extension(const char *name, const char *extension)
{
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

int folder_list(const char *folder, const char *extension, struct names *files)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return fail_errno("cannot list '%s'", folder);

    int result = 0;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;

        if (*name != '.' && has_extension(name, extension) && names_add(files, name) < 0)
            result = -1;
        free(entries[i]);
    }

    free(entries);
    return result;
}

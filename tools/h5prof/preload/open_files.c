#include "open_files.h"

#include "base/map.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static struct map by_number; /* its values are pointers to files */

struct open_file *open_files_find(const struct hdf5_library *library, uint64_t number)
{
    uint64_t value = map_get(&by_number, library_key(library, number));

    return (struct open_file *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr) */
}

static struct open_file *add_new(const struct hdf5_library *library, uint64_t number)
{
    struct open_file *file = calloc(1, sizeof *file);
    uint64_t *value = file ? map_at(&by_number, library_key(library, number)) : NULL;
    if (!value) {
        free(file);
        return NULL;
    }

    *value = (uintptr_t)file;
    return file;
}

struct open_file *open_files_add(const struct hdf5_library *library, uint64_t number,
                                 const char *name)
{
    struct open_file *file = open_files_find(library, number);
    if (!file)
        file = add_new(library, number);

    char path[PATH_MAX];
    if (file && name && !file->path)
        file->path = strdup(realpath(name, path) ? path : "");
    return file;
}

bool open_files_remove(const struct hdf5_library *library, uint64_t number)
{
    struct open_file *file = open_files_find(library, number);
    if (!file)
        return false;

    bool had_ids = file->dataset_ids > 0;
    map_remove(&by_number, library_key(library, number));
    free(file->path);
    free(file);
    return had_ids;
}

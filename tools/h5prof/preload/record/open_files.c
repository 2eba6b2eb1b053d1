#include "h5prof/preload/record/record.h"

#include "base/map.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static struct map by_number; /* its values are pointers to files */

struct file_access file_access_read(const struct hdf5_library *library, hid_t list)
{
    struct file_access access = {0};
    if (list == ABI_DEFAULT_LIST)
        list = list_class_id(&library->default_file_access);
    if (!library_is_list_of(library, list, list_class_id(&library->file_access)))
        return access;

    size_t slots, bytes;
    if (library->H5Pget_cache(list, NULL, &slots, &bytes, &access.cache.w0) >= 0) {
        access.cache.bytes = min_u64(bytes, MAX_SIZE);
        access.cache.slots = min_u64(slots, MAX_SLOTS);
    }

    access.has_page_buffer = library->H5Pget_page_buffer_size(list, &bytes, NULL, NULL) >= 0 &&
                             page_buffer_is_set(bytes);
    return access;
}

struct open_file *open_files_find(const struct hdf5_library *library, uint64_t number)
{
    return map_get_pointer(&by_number, library_key(library, number));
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
    if (file && name && !file->name) {
        file->name = strdup(name);
        file->path = file->name ? strdup(realpath(name, path) ? path : "") : NULL;
    }
    return file;
}

bool open_files_remove(const struct hdf5_library *library, uint64_t number)
{
    struct open_file *file = open_files_find(library, number);
    if (!file)
        return false;

    bool had_ids = file->dataset_ids > 0;
    map_remove(&by_number, library_key(library, number));
    free(file->name);
    free(file->path);
    free(file);
    return had_ids;
}

#include "location.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define FILE_KEY_SEED 1 /* not ANY_FILE */
#define USUAL_NAME_BYTES 1024

uint64_t location_file_key(const struct hdf5_library *library, hid_t id)
{
    char name[PATH_MAX];
    if (library->H5Fget_name(id, name, sizeof name) < 0)
        return FILE_KEY_SEED;

    char path[PATH_MAX];
    return hash_text(FILE_KEY_SEED, realpath(name, path) ? path : name);
}

bool location_find(const struct hdf5_library *library, hid_t id, struct location *location)
{
    herr_t (*get_info)(hid_t, struct abi_object_info *, unsigned) =
        library->H5Oget_info3 ? library->H5Oget_info3 : library->H5Oget_info2;

    struct abi_object_info info;
    if (!get_info || get_info(id, &info, ABI_OBJECT_INFO_BASIC) < 0)
        return false;

    *location = (struct location){
        .file_key = location_file_key(library, id),
        .file_number = info.file_number,
        .address = info.address,
    };
    return true;
}

/* In the current arena; "" if there is none. */
static const char *read_name(ssize_t (*get_name)(hid_t, char *, size_t), hid_t id)
{
    char start[USUAL_NAME_BYTES];
    ssize_t length = get_name(id, start, sizeof start);
    if (length <= 0)
        return "";
    if ((size_t)length < sizeof start)
        return arena_text(arena_current(), start);

    size_t bytes = (size_t)length + 1;
    char *whole = arena_new(arena_current(), bytes, 1);
    return whole && get_name(id, whole, bytes) > 0 ? whole : "";
}

void location_name_file(const struct hdf5_library *library, hid_t id, struct dataset *dataset)
{
    dataset->file = read_name(library->H5Fget_name, id);

    char path[PATH_MAX];
    dataset->path = realpath(dataset->file, path) ? arena_text(arena_current(), path) : "";
}

char *location_object_name(const struct hdf5_library *library, hid_t id)
{
    ARENA_SCOPE;
    const char *name = read_name(library->H5Iget_name, id);

    return *name ? strdup(name) : NULL;
}

#include "location.h"

#include <limits.h>
#include <stdlib.h>

#define FILE_KEY_SEED 1 /* not 0, which stands for no file */
#define USUAL_NAME_BYTES 1024

uint64_t location_file_key(const struct hdf5_library *library, hid_t id)
{
    char name[PATH_MAX];
    if (library->H5Fget_name(id, name, sizeof name) < 0)
        return FILE_KEY_SEED;

    char path[PATH_MAX];
    return hash_text(FILE_KEY_SEED, realpath(name, path) ? path : name);
}

bool location_address(const struct hdf5_library *library, hid_t id, uint64_t *address)
{
    herr_t (*get_info)(hid_t, struct abi_object_info *, unsigned) =
        library->H5Oget_info3 ? library->H5Oget_info3 : library->H5Oget_info2;

    struct abi_object_info info;
    if (!get_info || get_info(id, &info, ABI_OBJECT_INFO_BASIC) < 0)
        return false;

    *address = info.address;
    return true;
}

/* "" if there is none. It does not ask for the length first, since for a dataset that was opened by
 * reference each question searches the whole file. */
static const char *read_name(ssize_t (*get_name)(hid_t, char *, size_t), hid_t id,
                             struct arena *arena)
{
    char start[USUAL_NAME_BYTES];
    ssize_t length = get_name(id, start, sizeof start);
    if (length <= 0)
        return "";
    if ((size_t)length < sizeof start)
        return arena_text(arena, start);

    size_t bytes = (size_t)length + 1;
    char *whole = arena_new(arena, bytes, 1);
    return whole && get_name(id, whole, bytes) > 0 ? whole : "";
}

void location_name(const struct hdf5_library *library, hid_t id, struct arena *arena,
                   struct dataset *dataset)
{
    dataset->file = read_name(library->H5Fget_name, id, arena);

    const char *name = read_name(library->H5Iget_name, id, arena);
    dataset->name = *name ? name : "(anonymous)";

    char path[PATH_MAX];
    dataset->path = realpath(dataset->file, path) ? arena_text(arena, path) : "";
}

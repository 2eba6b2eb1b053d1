#include "h5boost/preload/virtual/internal.h"

#include "base/text.h"
#include "preload/independent.h"

#include <stdlib.h>

#define OWN_FILE "."

static bool has_no_prefix(const struct hdf5_library *library, hid_t id)
{
    hid_t access = library->calls.H5Dget_access_plist(id);
    if (access < 0)
        return false;

    bool result = library->H5Pget_virtual_prefix(access, NULL, 0) == 0;
    return library->calls.H5Pclose(access) >= 0 && result;
}

/* Another driver might fetch a file anew for each open, or take its name for something else. */
bool source_is_findable(const struct read *read)
{
    const struct hdf5_library *library = read->library;
    struct file_mode mode;

    return !getenv("HDF5_VDS_PREFIX") && independent_file(library, read->id, &mode) &&
           !(mode.flags & (ABI_WRITABLE | ABI_SWMR)) &&
           mode.driver == library_local_driver(library) && independent_has_access_list(library) &&
           has_no_prefix(library, read->id);
}

/* In HDF5's order: as it is if absolute; then beside the virtual dataset's file; and then in the
 * working folder. */
static hid_t open_file(const struct read *read, const char *name, hid_t access)
{
    const struct hdf5_library *library = read->library;
    struct file_mode mode;
    hid_t file = -1;

    if (name[0] == '/') {
        file = library->H5Fopen(name, ABI_READ_ONLY, access);
        name = strrchr(name, '/') + 1;
    }
    if (file < 0 && independent_file(library, read->id, &mode) && mode.folder)
        file = library->H5Fopen(text_format("%s/%s", mode.folder, name), ABI_READ_ONLY, access);
    return file < 0 ? library->H5Fopen(name, ABI_READ_ONLY, access) : file;
}

static hid_t open_other_file(const struct read *read, hid_t own_file, const char *name)
{
    const struct hdf5_library *library = read->library;
    hid_t access = library->H5Fget_access_plist(own_file);
    if (access < 0)
        return -1;

    hid_t file = library->H5Pset_fclose_degree(access, ABI_CLOSE_WEAKLY) < 0
                     ? -1
                     : open_file(read, name, access);
    (void)library->calls.H5Pclose(access);
    return file;
}

/* If ours is its only open, the name no longer leads to the file that HDF5 has. */
static bool is_held_for_reading(const struct hdf5_library *library, hid_t file)
{
    struct file_mode mode;

    return independent_file(library, file, &mode) && mode.opens > 1 && !(mode.flags & ABI_WRITABLE);
}

hid_t source_open(const struct read *read, const char *file_name, const char *name)
{
    const struct hdf5_library *library = read->library;
    hid_t own_file = library->H5Iget_file_id(read->id);
    if (own_file < 0)
        return -1;

    hid_t source = -1;
    if (strcmp(file_name, OWN_FILE) == 0) {
        source = library->H5Dopen2(own_file, name, ABI_DEFAULT_LIST);
    } else {
        hid_t file = open_other_file(read, own_file, file_name);
        if (file >= 0 && is_held_for_reading(library, file))
            source = library->H5Dopen2(file, name, ABI_DEFAULT_LIST);
        if (file >= 0)
            (void)library->H5Fclose(file);
    }

    (void)library->H5Fclose(own_file);
    return source;
}

#include "h5prof/merge/merge.h"

#include "base/paths.h"
#include "base/text.h"
#include "dataset/input.h"
#include "dataset/inspect.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static struct names newer_files;

static hid_t forgive(const char *path)
{
    if (error_is_newer_format())
        (void)names_add(&newer_files, path);
    error_clear();
    return H5I_INVALID_HID;
}

hid_t reopen_file(const char *path)
{
    hid_t file = *path ? input_open(path, NULL) : H5I_INVALID_HID;

    return file < 0 ? forgive(path) : file;
}

hid_t reopen_named(const char *path, const char *name)
{
    H5_AUTO hid_t file = reopen_file(path);
    hid_t id = file < 0 ? H5I_INVALID_HID : H5Dopen2(file, name, H5P_DEFAULT);
    if (file < 0 || id >= 0)
        return id;

    h5_record("cannot open '%s'", name);
    return forgive(path);
}

void warn_of_newer_files(struct messages *messages)
{
    ARENA_SCOPE;
    size_t count = newer_files.count;

    if (count > 0)
        messages_warn(
            messages,
            "'%s'%s needs a newer HDF5 than this build's %s, so some findings about it may "
            "be missing; %s",
            newer_files.texts[0],
            count > 1 ? text_format(" (and %s more)", label_count((double)count - 1).text) : "",
            h5_version(), NEWER_HDF5_ADVICE);
    names_free(&newer_files);
}

const char *present_path(const char *path)
{
    const char *stem = path;

    for (const char *dot; access(stem, F_OK) && (dot = strrchr(path_name(stem), '.'));)
        stem = text_format("%.*s", (int)(dot - stem), stem);
    return access(stem, F_OK) == 0 ? stem : path;
}

hid_t reopen_dataset(const struct dataset *dataset)
{
    ARENA_SCOPE;
    hid_t id = reopen_named(present_path(dataset->path), dataset->name);
    if (id < 0)
        return id;

    struct dataset found = {0};
    if (inspect_dataset(&linked_hdf5, id, INSPECT_LEAVING_EXTENT, arena_current(), &found) ||
        dataset_signature(&found) != dataset_signature(dataset) ||
        found.layout.shape.rank != dataset->layout.shape.rank)
        (void)h5_close(&id);
    return id;
}

int forgive_missing_input(void)
{
    if (error_is_hdf5s() || error_cause() == ENOENT)
        error_clear();
    return error_status() ? -1 : 0;
}

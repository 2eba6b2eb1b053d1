#include "named_files.h"

#include "app/output.h"
#include "base/names.h"
#include "base/paths.h"
#include "dataset/input.h"
#include "dataset/virtual.h"
#include "inventory.h"

#include <string.h>
#include <unistd.h>

#define LONGEST_SERIES_GAP 100 /* a reader may tell HDF5 to look past missing files */

/* The files that were reached, of which one is being searched. */
struct file_search {
    struct names *reached;
    const char *path;
};

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

const char *find_beside(const char *name, const char *naming_file)
{
    if (*name == '/' && exists(name))
        return name;

    const char *relative = *name == '/' ? path_name(name) : name;
    const char *beside = path_join(path_folder(naming_file), relative);
    if (exists(beside))
        return beside;

    beside = path_join(path_folder(path_resolved(naming_file)), relative);
    return exists(beside) ? beside : NULL;
}

static int each_later_in_series(const struct virtual_mapping *mapping, const char *naming_file,
                                int (*each)(const void *context, const char *name),
                                const void *context)
{
    for (uint64_t number = 1, missing = 0; missing < LONGEST_SERIES_GAP; number++) {
        ARENA_SCOPE;
        const char *name = virtual_series_file(mapping, number);
        if (strcmp(name, mapping->file) == 0)
            break;

        missing = find_beside(name, naming_file) || exists(name) ? 0 : missing + 1;
        if (missing == 0 && each(context, name))
            return -1;
    }
    return error_status() ? -1 : 0;
}

int each_virtual_source(hid_t creation, const char *naming_file,
                        int (*each)(const void *context, const char *name), const void *context)
{
    size_t count;
    if (H5Pget_virtual_count(creation, &count) < 0)
        return h5_fail("cannot read its sources");

    for (size_t i = 0; i < count; i++) {
        ARENA_SCOPE;
        struct virtual_mapping mapping;
        if (virtual_mapping_names(creation, i, &mapping))
            return -1;
        if (strcmp(mapping.file, ".") == 0)
            continue;

        if (each(context, mapping.file) ||
            each_later_in_series(&mapping, naming_file, each, context))
            return -1;
    }
    return 0;
}

int protect_raw_files(hid_t creation, const char *naming_file)
{
    int count = H5Pget_external_count(creation);

    for (int i = 0; i < count; i++) {
        char name[PATH_MAX] = "";
        if (H5Pget_external(creation, (unsigned)i, sizeof name - 1, name, NULL, NULL) < 0)
            return h5_fail("cannot read its external storage");

        output_protect(name);
        output_protect(find_beside(name, naming_file));
    }
    return count < 0 ? h5_fail("cannot read its external storage") : 0;
}

static int reach(const void *context, const char *name)
{
    ARENA_SCOPE;
    const struct file_search *search = context;
    const char *found = find_beside(name, search->path);

    output_protect(found ? found : name);
    return found && names_add(search->reached, path_resolved(found)) < 0 ? -1 : 0;
}

static int search_dataset(const struct file_search *search, const struct inventory *inventory,
                          size_t object)
{
    H5_AUTO hid_t id = inventory_open(inventory, object);
    H5_AUTO hid_t creation = id < 0 ? -1 : H5Dget_create_plist(id);
    if (creation < 0)
        return h5_fail("cannot read a dataset's layout");

    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        return each_virtual_source(creation, search->path, reach, search);
    return protect_raw_files(creation, search->path);
}

static int search_file(const struct file_search *search)
{
    ARENA_SCOPE;
    struct inventory inventory = {0};
    H5_AUTO hid_t file = input_open(search->path, NULL);
    int result = file < 0 ? -1 : inventory_take(&inventory, file);

    for (size_t i = 0; i < inventory.link_count && result == 0; i++)
        if (inventory.links[i].file)
            result = reach(search, inventory.links[i].file);
    for (size_t i = 0; i < inventory.count && result == 0; i++)
        if (inventory.objects[i].type == H5I_DATASET)
            result = search_dataset(search, &inventory, i);

    inventory_free(&inventory);
    return result;
}

int protect_files_behind(const char *path)
{
    struct names reached = {0};

    (void)names_add(&reached, path);
    for (size_t i = 0; i < reached.count && !error_status(); i++)
        if (search_file(&(struct file_search){&reached, reached.texts[i]}))
            error_clear();

    names_free(&reached);
    return error_status() ? -1 : 0;
}

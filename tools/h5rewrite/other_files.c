#include "other_files.h"

#include "app/output.h"
#include "base/paths.h"
#include "dataset/virtual.h"

#include <string.h>
#include <unistd.h>

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* Where HDF5 finds a file that another one names, or NULL: at an absolute path, and otherwise
 * beside that one. It tries the working directory too, but readers have their own. */
static const char *find_beside(const char *name, const char *naming_file)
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

static bool is_found_from_output(const struct survey *survey, const char *name)
{
    if (*name == '/' && exists(name))
        return true;

    const char *relative = *name == '/' ? path_name(name) : name;
    const char *beside = path_resolved(path_join(path_folder(survey->output), relative));
    return exists(beside) || file_pairs_write(survey->pairs, beside);
}

/* Gives whether the input finds it, and the copy would not. */
static bool protect_and_miss(const struct survey *survey, const char *name)
{
    const char *found = find_beside(name, survey->input);

    output_protect(found ? found : name);
    return found && !is_found_from_output(survey, name);
}

static int refuse_unresolved(const struct survey *survey, const char *what, const char *name)
{
    return fail("%s '%s' would no longer resolve from '%s'; write the copy beside the original, "
                "or rewrite both --into one folder",
                what, name, survey->output);
}

int check_external_links(const struct survey *survey)
{
    const struct inventory *inventory = &survey->inventory;

    for (const struct object *group = inventory->objects;
         group < inventory->objects + inventory->count; group++) {
        for (size_t i = 0; i < group->link_count; i++) {
            ARENA_SCOPE;
            const struct link *link = &inventory->links[group->first_link + i];
            if (!link->file || !protect_and_miss(survey, link->file))
                continue;

            (void)refuse_unresolved(survey, "its external link to", link->file);
            return error_locate("'%s' in '%s'", link_path(group, link), survey->input);
        }
    }
    return error_status() ? -1 : 0;
}

static int check_virtual_sources(const struct survey *survey, hid_t creation)
{
    size_t count;
    if (H5Pget_virtual_count(creation, &count) < 0)
        return h5_fail("cannot read its sources");

    for (size_t i = 0; i < count; i++) {
        ARENA_SCOPE;
        struct virtual_mapping mapping;
        if (virtual_mapping_names(creation, i, &mapping))
            return -1;
        if (strcmp(mapping.file, ".") != 0 && protect_and_miss(survey, mapping.file))
            return refuse_unresolved(survey, "its virtual source", mapping.file);
    }
    return 0;
}

/* HDF5 looks for these from the working directory, so where the copy lies changes nothing. */
static int check_raw_files(const struct survey *survey, hid_t creation, bool stays)
{
    int count = H5Pget_external_count(creation);

    for (int i = 0; i < count; i++) {
        char name[PATH_MAX] = "";
        if (H5Pget_external(creation, (unsigned)i, sizeof name - 1, name, NULL, NULL) < 0)
            return h5_fail("cannot read its external storage");

        output_protect(name);
        output_protect(find_beside(name, survey->input));
    }

    if (stays)
        messages_note(survey->messages,
                      "'%s' keeps data in external raw files, which '%s' shares: a write to either "
                      "changes both. --chunk brings such data into the copy.",
                      survey->input, survey->output);
    return count < 0 ? h5_fail("cannot read its external storage") : 0;
}

int check_dataset_sources(const struct survey *survey, const struct dataset *dataset, hid_t id,
                          bool stays)
{
    if (dataset->storage != STORAGE_VIRTUAL && dataset->storage != STORAGE_EXTERNAL)
        return 0;

    /* They would be addresses in the original, and to map them would write the raw files. */
    if (stays && dataset->storage == STORAGE_EXTERNAL && datatype_holds_addresses(&dataset->type))
        return fail("its external storage holds addresses in the file; give it a --chunk, which "
                    "brings its data into the copy");

    H5_AUTO hid_t creation = H5Dget_create_plist(id);
    if (creation < 0)
        return h5_fail("cannot read its layout");
    if (dataset->storage == STORAGE_VIRTUAL)
        return check_virtual_sources(survey, creation);
    return check_raw_files(survey, creation, stays);
}

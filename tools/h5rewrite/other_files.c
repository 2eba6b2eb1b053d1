#include "other_files.h"

#include "app/output.h"
#include "base/paths.h"
#include "named_files.h"

#include <unistd.h>

static bool is_found_from_output(const struct survey *survey, const char *name, const char *found)
{
    if (*name == '/' && access(name, F_OK) == 0)
        return true;

    const char *relative = *name == '/' ? path_name(name) : name;
    const char *beside = path_resolved(path_join(path_folder(survey->output), relative));
    if (file_pairs_write(survey->pairs, beside))
        return true;
    if (access(beside, F_OK))
        return false;

    /* It may be a copy that an earlier run has made. */
    if (!paths_are_one_file(found, beside))
        messages_warn(survey->messages,
                      "files that '%s' refers to have namesakes beside '%s', and the copy reads "
                      "those; they were not compared",
                      survey->input, survey->output);
    return true;
}

/* Gives whether the input finds it, and the copy would not. */
static bool protect_and_miss(const struct survey *survey, const char *name)
{
    const char *found = find_beside(name, survey->input);
    bool is_new = found && !output_is_protected(found);

    output_protect(found ? found : name);
    if (is_new && survey->pairs->replaces_files && protect_files_behind(found))
        return false;
    return found && !is_found_from_output(survey, name, found);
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

static int check_virtual_source(const void *survey, const char *name)
{
    if (protect_and_miss(survey, name))
        return refuse_unresolved(survey, "its virtual source", name);
    return error_status() ? -1 : 0;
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
        return each_virtual_source(creation, survey->input, check_virtual_source, survey);

    /* HDF5 looks for these from the working directory, so where the copy lies changes nothing. */
    if (stays)
        messages_note(survey->messages,
                      "'%s' keeps data in external raw files, which '%s' shares: a write to either "
                      "changes both. --chunk brings such data into the copy.",
                      survey->input, survey->output);
    return protect_raw_files(creation, survey->input);
}

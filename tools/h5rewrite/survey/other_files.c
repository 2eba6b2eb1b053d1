#include "h5rewrite/survey/internal.h"

#include "app/output.h"
#include "base/paths.h"
#include "dataset/virtual.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The pair whose output the copy has to name in its place, or NULL if the name will do. */
static const struct file_pair *pair_to_name(const struct survey *survey, const char *name,
                                            enum naming naming)
{
    const struct file_pairs *pairs = survey->pairs;
    const struct found_file *original = find_original_file(name, naming, survey->input, pairs);
    const struct file_pair *pair = original ? file_pairs_find_input(pairs, original->place) : NULL;
    if (!pair)
        return NULL;

    const struct found_file *found = find_named_file(name, naming, survey->output, pairs);
    bool will_do = found && !found->needs_working_directory &&
                   file_pairs_find_output(pairs, found->place) == pair;
    return will_do ? NULL : pair;
}

struct link link_in_copy(const struct survey *survey, const struct link *link)
{
    const struct file_pair *pair =
        link->file ? pair_to_name(survey, link->file, NAMED_BY_LINK) : NULL;
    struct link copied = *link;

    /* A soft link stays right when the copy is renamed. */
    if (pair && pair->output == survey->output) {
        copied.type = H5L_TYPE_SOFT;
        copied.file = NULL;
        copied.path = path_join("/", link->path);
    } else if (pair) {
        copied.file = path_name(pair->output);
    }
    return copied;
}

static const char *source_in_copy(const struct survey *survey,
                                  const struct virtual_mapping *mapping)
{
    const char *stored = mapping->file_pattern;
    const struct file_pair *pair =
        strcmp(stored, ".") == 0 ? NULL : pair_to_name(survey, mapping->file, NAMED_AS_SOURCE);

    if (!pair || virtual_names_series(stored))
        return pair ? path_name(stored) : stored;
    return pair->output == survey->output ? "." : virtual_name_stored(path_name(pair->output));
}

int rename_sources(const struct survey *survey, hid_t original, hid_t creation)
{
    size_t count;
    H5_AUTO hid_t own = H5Dget_create_plist(original);
    if (own < 0 || H5Pget_virtual_count(own, &count) < 0)
        return h5_fail("cannot read its sources");

    const char **files = arena_new(arena_current(), count, sizeof *files);
    bool any_changes = false;
    for (size_t i = 0; files && i < count; i++) {
        struct virtual_mapping mapping;
        if (virtual_mapping_names(&linked_hdf5, own, i, &mapping))
            return -1;

        files[i] = source_in_copy(survey, &mapping);
        any_changes |= strcmp(files[i], mapping.file_pattern) != 0;
    }
    return !files ? -1 : any_changes ? virtual_mappings_copy(own, files, creation) : 0;
}

static struct lead lead_of_input(const struct survey *survey)
{
    return (struct lead){.original.place = survey->input, .copy.place = survey->output};
}

static int survey_link(struct survey *survey, const struct object *group, const struct link *link,
                       struct leads *leads)
{
    ARENA_SCOPE;
    struct link copied = link_in_copy(survey, link);
    if (copied.file != link->file)
        remarks_add(&survey->remarks, REMARK_RENAMED, link->file);

    struct lead lead = lead_of_input(survey);
    (void)lead_through_links(&lead, link, &copied);
    leads->holder = link_path(group, link);
    return leads_add(leads, lead);
}

/* A reference of HDF5 1.12 has another file's name and an address there, and no copy has that. */
static int survey_foreign_references(const struct survey *survey)
{
    const struct names *files = &survey->inventory.foreign_files;

    for (size_t i = 0; i < files->count; i++) {
        ARENA_SCOPE;
        output_protect(files->texts[i]);
        if (file_pairs_find_input(survey->pairs, files->texts[i]))
            return fail("'%s' has references into the input '%s', so its copy would depend on an "
                        "original; leave that file as it is",
                        survey->input, files->texts[i]);
    }
    return 0;
}

int survey_links(struct survey *survey, struct leads *leads)
{
    const struct inventory *inventory = &survey->inventory;

    for (const struct object *group = inventory->objects;
         group < inventory->objects + inventory->count; group++) {
        for (size_t i = 0; i < group->link_count; i++) {
            const struct link *link = &inventory->links.items[group->first_link + i];
            if (link->file && survey_link(survey, group, link, leads))
                return -1;
        }
    }
    return survey_foreign_references(survey);
}

static int survey_virtual(struct survey *survey, hid_t creation, struct leads *leads)
{
    size_t count;
    if (H5Pget_virtual_count(creation, &count) < 0)
        return h5_fail("cannot read its sources");

    for (size_t i = 0; i < count; i++) {
        ARENA_SCOPE;
        struct virtual_mapping mapping;
        if (virtual_mapping_names(&linked_hdf5, creation, i, &mapping))
            return -1;

        struct lead lead = lead_of_input(survey);
        lead.naming = NAMED_AS_SOURCE;
        lead.path = mapping.name_pattern;
        lead.original.file = mapping.file_pattern;
        lead.copy.file = source_in_copy(survey, &mapping);
        if (strcmp(lead.original.file, lead.copy.file) != 0)
            remarks_add(&survey->remarks, REMARK_RENAMED, mapping.file);
        if (leads_add(leads, lead))
            return -1;
    }
    return 0;
}

/* One whose values come into the copy is an input like any other. HDF5 takes it from our working
 * directory, which need not be its readers'. */
static int take_in_raw_file(struct survey *survey, const struct lead *lead)
{
    const char *here = raw_file_here(lead->original.file, survey->input);
    const char *beside = raw_file_beside(lead->original.file, survey->input);
    output_protect(here);
    output_protect(beside);

    bool is_in_doubt = !getenv("HDF5_EXTFILE_PREFIX") && access(beside, F_OK) == 0;
    if (is_in_doubt && raw_files_compare(beside, here, lead->offset, lead->bytes)) {
        error_clear();
        return fail(
            "HDF5 looks for its raw file '%s' in the working directory, and that is not the "
            "one beside it; set HDF5_EXTFILE_PREFIX to '${ORIGIN}', or to the right folder",
            lead->original.file);
    }
    if (access(here, F_OK))
        return fail("its raw file '%s' is missing", here);
    return watch_file(&survey->watched, here, NULL);
}

static int survey_raw_files(struct survey *survey, hid_t creation, bool stay, struct leads *leads)
{
    int count = H5Pget_external_count(creation);

    for (unsigned i = 0; (int)i < count; i++) {
        ARENA_SCOPE;
        struct lead lead = lead_of_input(survey);
        if (raw_file_read(creation, i, &lead))
            return -1;

        if (stay ? leads_add(leads, lead) : take_in_raw_file(survey, &lead))
            return -1;
    }
    return count < 0 ? h5_fail("cannot read its external storage") : 0;
}

int survey_sources(struct survey *survey, const struct surveyed_dataset *surveyed,
                   const struct dataset *dataset, hid_t id, struct leads *leads)
{
    if (dataset->storage != STORAGE_VIRTUAL && dataset->storage != STORAGE_EXTERNAL)
        return 0;

    /* They would be addresses in the original, and to map them would write the raw files. */
    bool stays = !surveyed->after;
    if (stays && dataset->storage == STORAGE_EXTERNAL && datatype_holds_addresses(&dataset->type))
        return fail("its external storage holds addresses in the file; give it a --chunk, which "
                    "brings its data into the copy");

    H5_AUTO hid_t creation = H5Dget_create_plist(id);
    if (creation < 0)
        return h5_fail("cannot read its layout");

    leads->holder = dataset->name;
    if (dataset->storage == STORAGE_VIRTUAL)
        return survey_virtual(survey, creation, leads);
    if (!stays && surveyed->transfer == TRANSFER_NOTHING)
        return 0;
    return survey_raw_files(survey, creation, stays, leads);
}

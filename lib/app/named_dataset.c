#include "app/named_dataset.h"

#include "app/output.h"
#include "base/text.h"
#include "dataset/input.h"
#include "dataset/inspect.h"
#include "hdf5/walk.h"

#include <limits.h>
#include <string.h>

#define MAX_LISTED 20

struct dataset_list {
    const char *text; /* of the first MAX_LISTED */
    size_t count;
};

struct listing {
    struct walk walk;
    struct arena *arena; /* of the lists, which outlast each visit */
    enum listed_datasets listed;
    struct dataset_list preferred;
    struct dataset_list others;
};

static void add_dataset(struct listing *listing, const char *path, const struct dataset *dataset)
{
    bool is_preferred = dataset->storage == STORAGE_CHUNKED ||
                        dataset->storage == STORAGE_VIRTUAL || listing->listed == LIST_ALL;
    struct dataset_list *list = is_preferred ? &listing->preferred : &listing->others;

    list->count++;
    if (list->count > MAX_LISTED)
        return;

    if (is_preferred && dataset->layout.shape.rank > 0)
        path = text_format("%s (%s)", path, label_shape(&dataset->layout.shape, "x").text);
    list->text = arena_text(listing->arena, text_join(list->text, ", ", path));
}

static int visit_object(struct walk *walk, const char *path, hid_t object)
{
    if (object > 0 && H5Iget_type(object) == H5I_DATASET) {
        struct dataset dataset = {0};

        if (inspect_dataset(&linked_hdf5, object, 0, arena_current(), &dataset) == 0)
            add_dataset((struct listing *)walk, path, &dataset);
    }

    /* A damaged object is only left out of the list. One that is too new may be the one that is
     * meant. */
    if (error_is_newer_format())
        add_dataset((struct listing *)walk, text_format("%s (for a newer HDF5)", path),
                    &(struct dataset){.storage = STORAGE_CHUNKED});
    if (error_is_hdf5s())
        error_clear();
    return error_status() ? -1 : 0;
}

/* `asked_name` is NULL if the user gave none. */
static int fail_listing_datasets(hid_t file, const char *path, const char *asked_name,
                                 enum listed_datasets listed)
{
    struct listing listing = {
        .walk.visit = visit_object,
        .arena = arena_current(),
        .listed = listed,
        .preferred.text = "",
        .others.text = "",
    };
    if (input_walk(file, &listing.walk))
        return -1;

    bool has_preferred = listing.preferred.count > 0;
    const struct dataset_list *list = has_preferred ? &listing.preferred : &listing.others;
    if (list->count == 0)
        return fail_usage("--dataset: '%s' has no datasets", path);

    const char *problem = asked_name ? text_format("'%s' has no dataset '%s'", path, asked_name)
                                     : text_format("choose a dataset of '%s'", path);
    const char *heading = has_preferred ? "its chunked ones are" : "none is chunked, but it has";
    if (listed == LIST_ALL)
        heading = "it has";

    const char *rest = "";
    if (list->count > MAX_LISTED)
        rest = text_format(" and %zu more, which overhead --file lists", list->count - MAX_LISTED);

    return fail_usage("--dataset: %s; %s: %s%s", problem, heading, list->text, rest);
}

/* Opens the dataset that the user called `name`. `*id` stays negative if there is no such object.
 */
static int open_named(hid_t file, const struct dataset *dataset, const char *name, hid_t *id)
{
    *id = H5Oopen(file, dataset->name, H5P_DEFAULT);
    if (*id >= 0)
        return 0;

    h5_record("cannot open '%s' in '%s'", name, dataset->file);
    if (!error_is_hdf5s() || H5Oexists_by_name(file, dataset->name, H5P_DEFAULT) > 0)
        return -1;

    error_clear();
    return 0;
}

static int follow_link(hid_t id, hid_t *file, struct dataset *dataset)
{
    char path[PATH_MAX];
    if (H5Fget_name(id, path, sizeof path) < 0)
        return h5_fail("cannot tell which file holds '%s'", dataset->name);
    if (strcmp(path, dataset->file) == 0)
        return 0;

    char name[PATH_MAX];
    if (H5Iget_name(id, name, sizeof name) <= 0)
        return h5_fail("cannot follow the link '%s'", dataset->name);

    dataset->file = arena_text(arena_current(), path);
    dataset->name = arena_text(arena_current(), name);
    output_protect(path);

    if (h5_close(file))
        return -1;
    *file = input_open(path, NULL);
    return *file < 0 ? -1 : 0;
}

int named_dataset_inspect(const char *path, const char *name, enum listed_datasets listed,
                          hid_t *file, struct dataset *dataset)
{
    dataset->file = path;
    *file = input_open(path, NULL);
    if (*file < 0)
        return -1;
    if (!name)
        return fail_listing_datasets(*file, path, NULL, listed);

    dataset->name = input_meant_path(*file, name[0] == '/' ? name : text_format("/%s", name));
    H5_AUTO hid_t id = H5I_INVALID_HID;
    if (open_named(*file, dataset, name, &id))
        return -1;
    if (id < 0 || H5Iget_type(id) != H5I_DATASET)
        return fail_listing_datasets(*file, path, name, listed);

    if (follow_link(id, file, dataset))
        return -1;
    if (inspect_dataset(&linked_hdf5, id, INSPECT_INDEX, arena_current(), dataset))
        return -1;

    dataset->framework = input_framework(*file, dataset->name);
    dataset->netcdf_version = netcdf_version_of(*file);
    dataset->has_index = input_has_index(*file, dataset->framework, dataset->name);
    return 0;
}

#include "dataset_listing.h"

#include "base/text.h"
#include "dataset/linked.h"
#include "dataset/walk.h"

#define MAX_LISTED 20

struct dataset_list {
    const char *text; /* of the first MAX_LISTED */
    size_t count;
};

struct listing {
    struct walk walk;
    struct arena *arena; /* of the lists, which outlast each visit */
    struct dataset_list chunked;
    struct dataset_list unchunked;
};

static void add_dataset(struct listing *listing, const char *path, const struct dataset *dataset)
{
    bool is_chunked = dataset->storage == STORAGE_CHUNKED;
    struct dataset_list *list = is_chunked ? &listing->chunked : &listing->unchunked;

    list->count++;
    if (list->count > MAX_LISTED)
        return;

    if (is_chunked)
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

    /* A damaged object is only left out of the list. */
    if (error_is_hdf5s())
        error_clear();
    return error_status() ? -1 : 0;
}

int fail_listing_datasets(hid_t file, const char *path, const char *asked_name)
{
    struct listing listing = {
        .walk.visit = visit_object,
        .arena = arena_current(),
        .chunked.text = "",
        .unchunked.text = "",
    };
    if (input_walk(file, &listing.walk))
        return -1;

    bool has_chunked = listing.chunked.count > 0;
    const struct dataset_list *list = has_chunked ? &listing.chunked : &listing.unchunked;
    if (list->count == 0)
        return fail_usage("--dataset: '%s' has no datasets", path);

    const char *problem = asked_name ? text_format("'%s' has no dataset '%s'", path, asked_name)
                                     : text_format("choose a dataset of '%s'", path);
    const char *heading = has_chunked ? "its chunked ones are" : "none is chunked, but it has";
    const char *rest = "";
    if (list->count > MAX_LISTED)
        rest = text_format(" and %zu more, which overhead --file lists", list->count - MAX_LISTED);

    return fail_usage("--dataset: %s; %s: %s%s", problem, heading, list->text, rest);
}

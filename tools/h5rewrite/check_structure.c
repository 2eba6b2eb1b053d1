#include "check_structure.h"

#include "attributes.h"
#include "dataset/virtual.h"
#include "file_layout.h"

#include <limits.h>
#include <string.h>

#define MOST_COMPARED_COMMENT_BYTES 1024

static int differs_in(const char *what)
{
    return fail("the copy differs in its %s", what);
}

int check_file_layout(const struct survey *survey, hid_t copy)
{
    const struct file_layout *wanted = &survey->layout;
    struct file_layout found;
    if (file_layout_read(copy, &found))
        return -1;

    /* A file that loses its pages may need no more than the earliest superblock. */
    bool may_be_older = survey->request.page_bytes == NO_PAGES;
    if (found.superblock_version > wanted->superblock_version ||
        (found.superblock_version < wanted->superblock_version && !may_be_older))
        return differs_in("format version");
    if (found.page_bytes != wanted->page_bytes)
        return differs_in("page size");
    return found.user_block_bytes == wanted->user_block_bytes ? 0 : differs_in("user block");
}

static bool texts_equal(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

static bool links_equal(const struct link *a, const struct link *b)
{
    return texts_equal(a->name, b->name) && a->type == b->type && a->encoding == b->encoding &&
           a->object == b->object && texts_equal(a->file, b->file) && texts_equal(a->path, b->path);
}

static int check_links(const struct inventory_pair *files, size_t object)
{
    const struct object *original = &files->original->objects[object];
    const struct object *copied = &files->copy->objects[object];
    if (original->type != copied->type || original->link_count != copied->link_count)
        return differs_in("links");

    for (size_t i = 0; i < original->link_count; i++)
        if (!links_equal(&files->original->links[original->first_link + i],
                         &files->copy->links[copied->first_link + i]))
            return differs_in("links");
    return 0;
}

static int check_comment(hid_t original, hid_t copied)
{
    char of_original[MOST_COMPARED_COMMENT_BYTES] = "";
    char of_copied[MOST_COMPARED_COMMENT_BYTES] = "";

    ssize_t length = H5Oget_comment(original, of_original, sizeof of_original - 1);
    if (length < 0)
        return h5_fail("cannot read its comment");
    if (H5Oget_comment(copied, of_copied, sizeof of_copied - 1) != length ||
        strcmp(of_original, of_copied) != 0)
        return differs_in("comment");
    return 0;
}

int check_object(const struct inventory_pair *files, size_t object)
{
    if (check_links(files, object))
        return -1;

    H5_AUTO hid_t original = inventory_open(files->original, object);
    H5_AUTO hid_t copied = original < 0 ? -1 : inventory_open(files->copy, object);
    if (copied < 0 || check_comment(original, copied))
        return -1;

    bool is_type = files->original->objects[object].type == H5I_DATATYPE;
    if (is_type && types_equal(files, original, copied) <= 0)
        return differs_in("type");
    return attributes_compare(files, original, copied);
}

/* Takes the two ids. */
static bool take_same_selection(hid_t taken, hid_t other_taken)
{
    H5_AUTO hid_t space = taken;
    H5_AUTO hid_t other = other_taken;

    return space >= 0 && other >= 0 && h5_same_selection(space, other) > 0;
}

static int check_mapping(hid_t original, hid_t copied, size_t which)
{
    ARENA_SCOPE;
    struct virtual_mapping a, b;
    if (virtual_mapping_names(original, which, &a) || virtual_mapping_names(copied, which, &b))
        return -1;

    if (!texts_equal(a.file, b.file) || !texts_equal(a.name, b.name) ||
        !take_same_selection(H5Pget_virtual_vspace(original, which),
                             H5Pget_virtual_vspace(copied, which)))
        return differs_in("sources");

    /* HDF5 hands out no selection that is unlimited or empty until it has opened the source. */
    H5_AUTO hid_t in_source = H5Pget_virtual_srcspace(original, which);
    H5_AUTO hid_t in_copys_source = H5Pget_virtual_srcspace(copied, which);
    if (in_source < 0 && in_copys_source < 0)
        return 0;
    return h5_same_selection(in_source, in_copys_source) > 0 ? 0 : differs_in("sources");
}

static int check_mappings(hid_t original, hid_t copied)
{
    size_t count, copied_count;
    if (H5Pget_virtual_count(original, &count) < 0 ||
        H5Pget_virtual_count(copied, &copied_count) < 0)
        return h5_fail("cannot read its sources");
    if (count != copied_count)
        return differs_in("sources");

    for (size_t i = 0; i < count; i++)
        if (check_mapping(original, copied, i))
            return -1;
    return 0;
}

struct raw_file {
    char name[PATH_MAX];
    off_t offset;
    hsize_t bytes;
};

static int check_raw_files(hid_t original, hid_t copied)
{
    int count = H5Pget_external_count(original);
    if (count != H5Pget_external_count(copied))
        return differs_in("external storage");

    for (unsigned i = 0; (int)i < count; i++) {
        struct raw_file a = {0};
        struct raw_file b = {0};
        if (H5Pget_external(original, i, sizeof a.name - 1, a.name, &a.offset, &a.bytes) < 0 ||
            H5Pget_external(copied, i, sizeof b.name - 1, b.name, &b.offset, &b.bytes) < 0)
            return h5_fail("cannot read its external storage");
        if (!texts_equal(a.name, b.name) || a.offset != b.offset || a.bytes != b.bytes)
            return differs_in("external storage");
    }
    return 0;
}

static int check_sources(const struct dataset_pair *pair)
{
    enum storage storage = pair->copy.dataset.storage;
    if (storage != STORAGE_VIRTUAL && storage != STORAGE_EXTERNAL)
        return 0;

    H5_AUTO hid_t original = H5Dget_create_plist(pair->original.id);
    H5_AUTO hid_t copied = H5Dget_create_plist(pair->copy.id);
    if (original < 0 || copied < 0)
        return h5_fail("cannot read its layout");
    return storage == STORAGE_VIRTUAL ? check_mappings(original, copied)
                                      : check_raw_files(original, copied);
}

static bool fills_equal(const struct dataset *a, const struct dataset *b)
{
    if (a->fill.kind != b->fill.kind || a->fill.time != b->fill.time)
        return false;
    if (!a->fill.value || !b->fill.value)
        return a->fill.value == b->fill.value;
    return memcmp(a->fill.value, b->fill.value, a->type.bytes) == 0;
}

/* HDF5 completes the parameters of new filters. */
static bool has_filters(const struct dataset *copied, const struct dataset *wanted, bool are_new)
{
    if (!are_new)
        return filters_equal(&copied->filters, &wanted->filters);
    if (copied->filters.count != wanted->filters.count)
        return false;

    for (size_t i = 0; i < wanted->filters.count; i++)
        if (copied->filters.items[i].id != wanted->filters.items[i].id)
            return false;
    return true;
}

int check_description(const struct inventory_pair *files, const struct dataset_pair *pair)
{
    const struct dataset *original = &pair->original.dataset;
    const struct dataset *copied = &pair->copy.dataset;
    const struct dataset *wanted = pair->surveyed->after ? pair->surveyed->after : original;

    H5_AUTO hid_t original_type = H5Dget_type(pair->original.id);
    H5_AUTO hid_t copied_type = H5Dget_type(pair->copy.id);
    if (types_equal(files, original_type, copied_type) <= 0)
        return differs_in("type");

    if (!shape_equal(&original->layout.shape, &copied->layout.shape) ||
        !shape_equal(&original->max_shape, &copied->max_shape) ||
        original->null_space != copied->null_space)
        return differs_in("shape");
    if (!fills_equal(original, copied))
        return differs_in("fill value");

    if (copied->storage != wanted->storage ||
        copied->layout.raw_edges != wanted->layout.raw_edges ||
        !shape_equal(&copied->layout.chunk, &wanted->layout.chunk))
        return differs_in("layout");

    bool is_encoded_anew = wanted != original || datatype_holds_addresses(&original->type);
    if (!has_filters(copied, wanted, is_encoded_anew))
        return differs_in("filters");
    return check_sources(pair);
}

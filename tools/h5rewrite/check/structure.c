#include "h5rewrite/check/internal.h"

#include "base/memory.h"
#include "contents/held_values.h"
#include "dataset/virtual.h"
#include "hdf5/objects.h"

#include <string.h>

/* Whether two types are equal, and can be paired if they are committed: 1, 0 or -1. */
static int types_equal(struct comparison *comparison, hid_t original, hid_t copied)
{
    htri_t equal = H5Tequal(original, copied);
    htri_t is_committed = H5Tcommitted(original);
    if (equal < 0 || is_committed < 0)
        return h5_fail("cannot compare types");
    if (!equal || is_committed != H5Tcommitted(copied))
        return 0;
    if (!is_committed)
        return 1;

    uint64_t original_address, copied_address;
    if (h5_object_address(original, &original_address) ||
        h5_object_address(copied, &copied_address))
        return -1;
    return comparison_pair(comparison, original_address, copied_address);
}

static bool extents_equal(hid_t a, hid_t b)
{
    struct dims of_a = {{0}};
    struct dims of_b = {{0}};

    return H5Sget_simple_extent_type(a) == H5Sget_simple_extent_type(b) &&
           H5Sget_simple_extent_dims(a, of_a.dim, NULL) ==
               H5Sget_simple_extent_dims(b, of_b.dim, NULL) &&
           memcmp(&of_a, &of_b, sizeof of_a) == 0;
}

static int compare_read(struct comparison *comparison, const struct held_values *original,
                        const struct held_values *copied)
{
    int equal = types_equal(comparison, original->type, copied->type);
    if (equal <= 0)
        return equal < 0 ? -1 : differs_in("type");
    if (!extents_equal(original->space, copied->space))
        return differs_in("shape");

    equal = elements_equal(comparison, original->plan, original->elements, copied->elements,
                           copied->count);
    return equal > 0 ? 0 : differs_in("values");
}

static int compare_attribute(struct comparison *comparison, hid_t original, hid_t copied,
                             struct attribute_names *original_list,
                             struct attribute_names *copied_list, const char *name)
{
    ARENA_SCOPE;
    struct held_values of_original = {0};
    struct held_values of_copied = {0};

    int result = -1;
    if (attribute_read_listed(original, original_list, name, &of_original) == 0 &&
        attribute_read_listed(copied, copied_list, name, &of_copied) == 0)
        result = compare_read(comparison, &of_original, &of_copied);

    result |= held_values_close(&of_original);
    result |= held_values_close(&of_copied);
    return result ? attribute_blame(name) : 0;
}

static bool lists_equal(const struct attribute_names *a, const struct attribute_names *b)
{
    if (a->names.count != b->names.count || a->has_order != b->has_order)
        return false;

    for (size_t i = 0; a->has_order && i < a->names.count; i++)
        if (strcmp(a->names.texts[i], b->names.texts[i]) != 0)
            return false;
    return true;
}

static int attributes_compare(struct comparison *comparison, hid_t original, hid_t copied)
{
    struct attribute_names of_original = {0};
    struct attribute_names of_copied = {0};

    int result =
        attribute_names_list(original, &of_original) || attribute_names_list(copied, &of_copied)
            ? -1
            : 0;
    if (result == 0 && !lists_equal(&of_original, &of_copied))
        result = differs_in("list of attributes");

    for (size_t i = 0; i < of_original.names.count && result == 0; i++)
        result = compare_attribute(comparison, original, copied, &of_original, &of_copied,
                                   of_original.names.texts[i]);

    return attribute_names_close(&of_original) | attribute_names_close(&of_copied) | result;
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

static struct lead lead_from(const struct comparison *comparison)
{
    return (struct lead){.original.place = comparison->original.place,
                         .copy.place = comparison->copy.place};
}

/* A link to the file itself may have become a soft one. Gives 1, 0 or -1. */
static int links_equal(struct comparison *comparison, struct object_pair groups,
                       const struct link *original, const struct link *copied)
{
    ARENA_SCOPE;
    bool is_hard = original->type == H5L_TYPE_HARD;
    if (strcmp(original->name, copied->name) != 0 || original->encoding != copied->encoding ||
        is_hard != (copied->type == H5L_TYPE_HARD))
        return 0;
    if (is_hard)
        return comparison_pair(comparison, original->address, copied->address);

    struct lead lead = lead_from(comparison);
    lead.original.group = groups.original;
    lead.copy.group = groups.copy;
    if (!lead_through_links(&lead, original, copied))
        return 0;
    return leads_add(comparison->leads, lead) ? -1 : 1;
}

static int check_links(struct comparison *comparison, struct object_pair groups, hid_t original,
                       hid_t copied)
{
    ARENA_SCOPE;
    struct links of_original = {0};
    struct links of_copied = {0};

    int equal = -1;
    if (links_add_all(&of_original, original, arena_current()) == 0 &&
        links_add_all(&of_copied, copied, arena_current()) == 0)
        equal = of_original.count == of_copied.count;
    for (size_t i = 0; i < of_original.count && equal > 0; i++)
        equal = links_equal(comparison, groups, &of_original.items[i], &of_copied.items[i]);

    free(of_original.items);
    free(of_copied.items);
    return equal > 0 ? 0 : differs_in("links");
}

static int check_comment(hid_t original, hid_t copied)
{
    const char *of_original = comment_read(original);
    const char *of_copied = of_original ? comment_read(copied) : NULL;

    return of_copied && strcmp(of_original, of_copied) == 0 ? 0 : differs_in("comment");
}

int check_annotations(struct comparison *comparison, hid_t original, hid_t copied)
{
    return check_comment(original, copied) ? -1 : attributes_compare(comparison, original, copied);
}

int check_object(struct comparison *comparison, struct object_pair objects, bool wholly,
                 H5I_type_t *type)
{
    H5_AUTO hid_t original = h5_open_address(comparison->original.id, objects.original);
    if (original < 0)
        return h5_fail("cannot open it");
    H5_AUTO hid_t copied = h5_open_address(comparison->copy.id, objects.copy);
    if (copied < 0)
        return h5_fail("cannot open its copy");

    *type = H5Iget_type(original);
    if (*type != H5Iget_type(copied))
        return differs_in("kind");
    if (*type == H5I_DATATYPE && types_equal(comparison, original, copied) <= 0)
        return differs_in("type");
    if (!wholly)
        return 0;

    if (*type == H5I_GROUP && check_links(comparison, objects, original, copied))
        return -1;
    return check_annotations(comparison, original, copied);
}

/* Takes the two ids. */
static bool take_same_selection(hid_t taken, hid_t other_taken)
{
    H5_AUTO hid_t space = taken;
    H5_AUTO hid_t other = other_taken;

    return space >= 0 && other >= 0 && h5_same_selection(space, other) > 0;
}

static int check_mapping(struct comparison *comparison, hid_t original, hid_t copied, size_t which)
{
    ARENA_SCOPE;
    struct virtual_mapping a, b;
    if (virtual_mapping_names(&linked_hdf5, original, which, &a) ||
        virtual_mapping_names(&linked_hdf5, copied, which, &b))
        return -1;

    if (strcmp(a.name_pattern, b.name_pattern) != 0 ||
        !take_same_selection(H5Pget_virtual_vspace(original, which),
                             H5Pget_virtual_vspace(copied, which)))
        return differs_in("sources");

    struct lead lead = lead_from(comparison);
    lead.naming = NAMED_AS_SOURCE;
    lead.original.file = a.file_pattern;
    lead.copy.file = b.file_pattern;
    lead.path = a.name_pattern;
    if (leads_add(comparison->leads, lead))
        return -1;

    /* HDF5 hands out no selection that is unlimited or empty until it has opened the source. */
    H5_AUTO hid_t in_source = H5Pget_virtual_srcspace(original, which);
    H5_AUTO hid_t in_copys_source = H5Pget_virtual_srcspace(copied, which);
    if (in_source < 0 && in_copys_source < 0)
        return 0;
    return h5_same_selection(in_source, in_copys_source) > 0 ? 0 : differs_in("sources");
}

static int check_mappings(struct comparison *comparison, hid_t original, hid_t copied)
{
    size_t count, copied_count;
    if (H5Pget_virtual_count(original, &count) < 0 ||
        H5Pget_virtual_count(copied, &copied_count) < 0)
        return h5_fail("cannot read its sources");
    if (count != copied_count)
        return differs_in("sources");

    for (size_t i = 0; i < count; i++)
        if (check_mapping(comparison, original, copied, i))
            return -1;
    return 0;
}

static int check_raw_files(struct comparison *comparison, hid_t original, hid_t copied)
{
    int count = H5Pget_external_count(original);
    if (count != H5Pget_external_count(copied))
        return differs_in("external storage");

    for (unsigned i = 0; (int)i < count; i++) {
        ARENA_SCOPE;
        struct lead lead = lead_from(comparison);
        struct lead of_copied;
        if (raw_file_read(original, i, &lead) || raw_file_read(copied, i, &of_copied))
            return -1;
        if (lead.offset != of_copied.offset || lead.bytes != of_copied.bytes)
            return differs_in("external storage");

        lead.copy.file = of_copied.copy.file;
        if (leads_add(comparison->leads, lead))
            return -1;
    }
    return 0;
}

int check_sources(struct comparison *comparison, const struct dataset_pair *pair)
{
    enum storage storage = pair->copy.dataset.storage;
    if (storage != STORAGE_VIRTUAL && storage != STORAGE_EXTERNAL)
        return 0;

    H5_AUTO hid_t original = H5Dget_create_plist(pair->original.id);
    H5_AUTO hid_t copied = H5Dget_create_plist(pair->copy.id);
    if (original < 0 || copied < 0)
        return h5_fail("cannot read its layout");
    return storage == STORAGE_VIRTUAL ? check_mappings(comparison, original, copied)
                                      : check_raw_files(comparison, original, copied);
}

static int compare_fill_values(struct comparison *comparison, const struct dataset_pair *pair)
{
    ARENA_SCOPE;
    struct held_values original = {0};
    struct held_values copied = {0};

    int equal = -1;
    if (fill_value_read(pair->original.id, &pair->original.dataset, &original) == 0 &&
        fill_value_read(pair->copy.id, &pair->copy.dataset, &copied) == 0)
        equal = elements_equal(comparison, original.plan, original.elements, copied.elements, 1);
    return held_values_close(&original) | held_values_close(&copied) ? -1 : equal;
}

int check_fill(struct comparison *comparison, const struct dataset_pair *pair)
{
    const struct fill *a = &pair->original.dataset.fill;
    const struct fill *b = &pair->copy.dataset.fill;

    int equal = a->kind == b->kind && a->time == b->time;
    if (equal && a->value)
        equal = memcmp(a->value, b->value, pair->original.dataset.type.bytes) == 0;
    else if (equal && a->kind == FILL_USER_DEFINED)
        equal = compare_fill_values(comparison, pair);
    return equal > 0 ? 0 : differs_in("fill value");
}

/* HDF5 completes the parameters of new filters. */
static bool has_filters(const struct dataset *copied, const struct dataset *wanted, bool are_new)
{
    if (!are_new)
        return filters_decode_alike(&copied->filters, &wanted->filters);
    if (copied->filters.count != wanted->filters.count)
        return false;

    for (size_t i = 0; i < wanted->filters.count; i++)
        if (copied->filters.items[i].id != wanted->filters.items[i].id)
            return false;
    return true;
}

int check_type_and_shape(struct comparison *comparison, const struct dataset_pair *pair)
{
    const struct dataset *original = &pair->original.dataset;
    const struct dataset *copied = &pair->copy.dataset;

    H5_AUTO hid_t original_type = H5Dget_type(pair->original.id);
    H5_AUTO hid_t copied_type = H5Dget_type(pair->copy.id);
    if (types_equal(comparison, original_type, copied_type) <= 0)
        return differs_in("type");

    bool is_equal = shape_equal(&original->layout.shape, &copied->layout.shape) &&
                    original->null_space == copied->null_space;
    return is_equal ? 0 : differs_in("shape");
}

int check_description(struct comparison *comparison, const struct dataset_pair *pair)
{
    const struct dataset *original = &pair->original.dataset;
    const struct dataset *copied = &pair->copy.dataset;
    const struct dataset *wanted = pair->surveyed->after ? pair->surveyed->after : original;

    if (check_type_and_shape(comparison, pair) || check_fill(comparison, pair))
        return -1;
    if (!shape_equal(&original->max_shape, &copied->max_shape))
        return differs_in("shape");

    if (copied->storage != wanted->storage ||
        copied->layout.raw_edges != wanted->layout.raw_edges ||
        !shape_equal(&copied->layout.chunk, &wanted->layout.chunk))
        return differs_in("layout");

    if (!has_filters(copied, wanted, pair->surveyed->transfer != TRANSFER_AS_STORED))
        return differs_in("filters");
    return check_sources(comparison, pair);
}

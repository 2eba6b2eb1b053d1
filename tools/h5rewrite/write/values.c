/* Values that go into the copy through memory, with their references mapped: all attributes, and
 * the data that has no chunks to move or holds addresses in the file. */
#include "h5rewrite/write/internal.h"

#include "contents/held_values.h"
#include "hdf5/objects.h"

/* Makes it the same thing in the copy. */
static int find_in_copy(struct copy *copy, enum reference_kind kind, const void *reference,
                        struct referent *referent)
{
    size_t object = inventory_find(&copy->survey->inventory, referent->address);
    if (object == NO_OBJECT)
        referent->kind = REFERENT_LOST;
    else if (reference_follow(copy->survey->file, kind, reference, referent))
        return -1;
    if (referent->kind == REFERENT_LOST)
        return 0;

    int result = copy_provide(copy, object);
    referent->address = copy_address(copy, object);
    return result;
}

static int map_reference(void *context, enum reference_kind kind, void *reference)
{
    ARENA_SCOPE;
    struct copy *copy = context;
    struct referent referent;

    int result = reference_locate(copy->survey->file, kind, reference, &referent);
    if (result == 0 && referent.kind == REFERENT_IN_FILE)
        result = find_in_copy(copy, kind, reference, &referent);
    if (result == 0 && referent.kind != REFERENT_ELSEWHERE) {
        copy->lost_references += referent.kind == REFERENT_LOST ? 1 : 0;
        result = reference_replace(copy->file, kind, reference, &referent);
    }
    return h5_close(&referent.region) ? -1 : result;
}

int elements_map_references(struct copy *copy, const struct value_plan *plan, void *elements,
                            size_t count)
{
    return each_reference(plan, elements, count, map_reference, copy);
}

static int write_attribute(struct copy *copy, hid_t object, const char *name,
                           const struct held_values *original)
{
    H5_AUTO hid_t type = copy_type(copy, original->type);
    if (type < 0 ||
        elements_map_references(copy, original->plan, original->elements, original->count))
        return -1;

    H5_AUTO hid_t creation = H5Aget_create_plist(original->attribute);
    H5_AUTO hid_t memory_type = H5Tcopy(original->type);
    if (creation < 0 || memory_type < 0)
        return h5_fail("cannot read it");

    H5_AUTO hid_t id = H5Acreate2(object, name, type, original->space, creation, H5P_DEFAULT);
    if (id < 0 || (original->count > 0 && H5Awrite(id, memory_type, original->elements) < 0))
        return h5_fail("cannot write its copy");
    return h5_close(&id);
}

static int copy_attribute(struct copy *copy, hid_t original, hid_t copied, const char *name)
{
    ARENA_SCOPE;
    struct held_values attribute = {0};

    int result = attribute_read(original, name, &attribute);
    if (result == 0)
        result = write_attribute(copy, copied, name, &attribute);
    return held_values_close(&attribute) || result ? attribute_blame(name) : 0;
}

int attributes_copy(struct copy *copy, hid_t original, hid_t copied)
{
    struct attribute_names list = {0};
    int result = attribute_names_list(original, &list);

    for (size_t i = 0; i < list.names.count && result == 0; i++)
        result = copy_attribute(copy, original, copied, list.names.texts[i]);
    names_free(&list.names);
    return result;
}

static int write_box(void *context, const struct box *box, const struct read_box *read)
{
    const struct value_visit *visit = context;

    if (elements_map_references(visit->context, visit->leading.plan, read->elements, read->count))
        return -1;
    return box_write(&visit->leading, box, read, visit->other.store);
}

int copy_by_value(struct copy *copy, const struct dataset_pair *pair, progress_listener listener)
{
    struct value_visit visit = {.each = write_box, .context = copy};
    if (dataset_pair_visit_values(&visit, pair, NULL, listener))
        return -1;

    /* Chunks that are only in the cache would not count toward its size. */
    if (pair->copy.dataset.storage == STORAGE_CHUNKED && H5Dflush(pair->copy.id) < 0)
        return h5_fail("cannot write its copy");
    return 0;
}

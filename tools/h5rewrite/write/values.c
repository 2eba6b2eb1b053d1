/* Values that go into the copy through memory, with their references mapped: the data that has no
 * chunks to move, or holds addresses in the file. */
#include "h5rewrite/write/internal.h"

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

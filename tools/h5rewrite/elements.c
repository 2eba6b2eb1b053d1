#include "elements.h"

#include <string.h>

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

static bool strings_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* A reference to an object is only an address, so it is HDF5 that says whether one is there. */
static bool leads_nowhere(hid_t file, const struct referent *referent)
{
    if (referent->kind != REFERENT_IN_FILE)
        return referent->kind != REFERENT_ELSEWHERE;

    H5_AUTO hid_t object = reference_open(file, referent->address);
    return object < 0;
}

static int referents_equal(struct comparison *comparison, const struct referent *original,
                           const struct referent *copied)
{
    bool is_known =
        original->kind == REFERENT_IN_FILE && comparison_has(comparison, original->address);
    if (!is_known && leads_nowhere(comparison->original.id, original))
        return leads_nowhere(comparison->copy.id, copied);

    if (original->kind != copied->kind || !strings_equal(original->attribute, copied->attribute))
        return 0;

    int equal = original->region == copied->region;
    if (original->region > 0 && copied->region > 0)
        equal = h5_same_selection(original->region, copied->region);
    return equal > 0 ? comparison_pair(comparison, original->address, copied->address) : equal;
}

static int references_equal(struct comparison *comparison, enum reference_kind kind,
                            const void *original, const void *copied)
{
    ARENA_SCOPE;
    struct referent of_original = {0};
    struct referent of_copied = {0};

    if (reference_locate(comparison->original.id, kind, original, &of_original) ||
        reference_locate(comparison->copy.id, kind, copied, &of_copied))
        return -1;
    if (of_original.kind == REFERENT_IN_FILE && of_copied.kind == REFERENT_NONE &&
        comparison->remains && set_has(comparison->remains, of_original.address))
        return 1;

    int equal = -1;
    if (reference_follow(comparison->original.id, kind, original, &of_original) == 0 &&
        reference_follow(comparison->copy.id, kind, copied, &of_copied) == 0)
        equal = of_original.kind == REFERENT_ELSEWHERE && of_copied.kind == REFERENT_ELSEWHERE
                    ? references_lead_alike(original, copied)
                    : referents_equal(comparison, &of_original, &of_copied);

    int closed = h5_close(&of_original.region) | h5_close(&of_copied.region);
    return closed || error_status() ? -1 : equal;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the type, which inspect_type limits */

static int element_equal(struct comparison *comparison, const struct value_plan *plan,
                         const uint8_t *a, const uint8_t *b)
{
    int equal = 1;

    switch (plan->type_class) {
    case H5T_STRING:
        return strings_equal(string_at(a), string_at(b));
    case H5T_REFERENCE:
        return references_equal(comparison, plan->reference_kind, a, b);
    case H5T_VLEN:
        if (sequence_at(a).len != sequence_at(b).len)
            return 0;
        return elements_equal(comparison, plan->inner, sequence_at(a).p, sequence_at(b).p,
                              sequence_at(a).len);
    case H5T_ARRAY:
        return elements_equal(comparison, plan->inner, a, b, plan->bytes / plan->inner->bytes);
    default:
        for (const struct value_plan *part = plan->inner; part && equal > 0; part = part->next)
            equal = elements_equal(comparison, part, a + part->offset, b + part->offset, 1);
        return equal;
    }
}

int elements_equal(struct comparison *comparison, const struct value_plan *plan,
                   const void *original, const void *copied, size_t count)
{
    if (!plan->has_values && !plan->has_references)
        return count == 0 || memcmp(original, copied, count * plan->bytes) == 0;

    int equal = 1;
    for (size_t i = 0; i < count && equal > 0; i++)
        equal = element_equal(comparison, plan, (const uint8_t *)original + i * plan->bytes,
                              (const uint8_t *)copied + i * plan->bytes);
    return equal;
}

/* NOLINTEND(misc-no-recursion) */

#include "elements.h"

#include <string.h>

typedef int (*reference_visitor)(void *context, enum reference_kind kind, void *reference);

/* A packed compound leaves its members unaligned. */
static hvl_t sequence_at(const void *at)
{
    hvl_t sequence;

    memcpy(&sequence, at, sizeof sequence);
    return sequence;
}

static const char *string_at(const void *at)
{
    const char *string;

    memcpy(&string, at, sizeof string);
    return string;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the type, which inspect_type limits */

static int each_reference(const struct value_plan *plan, uint8_t *elements, size_t count,
                          reference_visitor each, void *context);

static int each_reference_in(const struct value_plan *plan, uint8_t *at, reference_visitor each,
                             void *context)
{
    switch (plan->type_class) {
    case H5T_REFERENCE:
        return each(context, plan->reference_kind, at);
    case H5T_VLEN:
        return each_reference(plan->inner, sequence_at(at).p, sequence_at(at).len, each, context);
    case H5T_ARRAY:
        return each_reference(plan->inner, at, plan->bytes / plan->inner->bytes, each, context);
    default:
        for (const struct value_plan *member = plan->inner; member; member = member->next)
            if (each_reference(member, at + member->offset, 1, each, context))
                return -1;
        return 0;
    }
}

static int each_reference(const struct value_plan *plan, uint8_t *elements, size_t count,
                          reference_visitor each, void *context)
{
    for (size_t i = 0; plan->has_references && i < count; i++)
        if (each_reference_in(plan, elements + i * plan->bytes, each, context))
            return -1;
    return 0;
}

/* NOLINTEND(misc-no-recursion) */

/* Sets `object` to the index of what it points to, or to NO_OBJECT. */
static int follow(const struct inventory *inventory, enum reference_kind kind,
                  const void *reference, struct referent *referent, size_t *object)
{
    if (reference_follow(inventory->file, kind, reference, referent))
        return -1;

    bool is_in_file = referent->kind == REFERENT_IN_FILE;
    *object = is_in_file ? inventory_find(inventory, referent->address) : NO_OBJECT;
    if (is_in_file && *object == NO_OBJECT)
        referent->kind = REFERENT_LOST;
    return 0;
}

static int map_reference(void *context, enum reference_kind kind, void *reference)
{
    ARENA_SCOPE;
    struct copy *copy = context;
    struct referent referent;
    size_t object;

    int result = follow(&copy->survey->inventory, kind, reference, &referent, &object);
    if (result == 0 && referent.kind != REFERENT_ELSEWHERE) {
        referent.address = object == NO_OBJECT ? 0 : copy_address(copy, object);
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

static int release_reference(void *context, enum reference_kind kind, void *reference)
{
    (void)context;
    return reference_release(kind, reference);
}

int elements_release_references(const struct value_plan *plan, void *elements, size_t count)
{
    return each_reference(plan, elements, count, release_reference, NULL);
}

/* Every kind of reference begins with an address, which is 0 in a null one. */
static int stop_unless_null(void *context, enum reference_kind kind, void *reference)
{
    (void)context, (void)kind;

    return memcmp(reference, &(hobj_ref_t){0}, sizeof(hobj_ref_t)) != 0;
}

bool element_refers(const struct value_plan *plan, void *element)
{
    return each_reference(plan, element, 1, stop_unless_null, NULL) != 0;
}

static bool strings_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static int referents_equal(const struct referent *original, const struct referent *copied)
{
    if (original->kind == REFERENT_LOST)
        return copied->kind == REFERENT_NONE;
    if (original->kind != copied->kind || !strings_equal(original->attribute, copied->attribute))
        return 0;
    if (original->region > 0 && copied->region > 0)
        return h5_same_selection(original->region, copied->region);
    return original->region == copied->region;
}

static int references_equal(const struct inventory_pair *files, enum reference_kind kind,
                            const void *original, const void *copied)
{
    ARENA_SCOPE;
    struct referent of_original = {0};
    struct referent of_copied = {0};
    size_t original_object, copied_object;

    int equal = -1;
    if (follow(files->original, kind, original, &of_original, &original_object) == 0 &&
        follow(files->copy, kind, copied, &of_copied, &copied_object) == 0)
        equal = original_object == copied_object ? referents_equal(&of_original, &of_copied) : 0;

    int closed = h5_close(&of_original.region) | h5_close(&of_copied.region);
    return closed ? -1 : equal;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the type, which inspect_type limits */

static int element_equal(const struct inventory_pair *files, const struct value_plan *plan,
                         const uint8_t *a, const uint8_t *b)
{
    int equal = 1;

    switch (plan->type_class) {
    case H5T_STRING:
        return strings_equal(string_at(a), string_at(b));
    case H5T_REFERENCE:
        return references_equal(files, plan->reference_kind, a, b);
    case H5T_VLEN:
        if (sequence_at(a).len != sequence_at(b).len)
            return 0;
        return elements_equal(files, plan->inner, sequence_at(a).p, sequence_at(b).p,
                              sequence_at(a).len);
    case H5T_ARRAY:
        return elements_equal(files, plan->inner, a, b, plan->bytes / plan->inner->bytes);
    default:
        for (const struct value_plan *part = plan->inner; part && equal > 0; part = part->next)
            equal = elements_equal(files, part, a + part->offset, b + part->offset, 1);
        return equal;
    }
}

int elements_equal(const struct inventory_pair *files, const struct value_plan *plan,
                   const void *original, const void *copied, size_t count)
{
    if (!plan->has_values && !plan->has_references)
        return count == 0 || memcmp(original, copied, count * plan->bytes) == 0;

    int equal = 1;
    for (size_t i = 0; i < count && equal > 0; i++)
        equal = element_equal(files, plan, (const uint8_t *)original + i * plan->bytes,
                              (const uint8_t *)copied + i * plan->bytes);
    return equal;
}

/* NOLINTEND(misc-no-recursion) */

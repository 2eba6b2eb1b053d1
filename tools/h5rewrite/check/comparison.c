#include "h5rewrite/check/internal.h"

#include "base/memory.h"

#include <string.h>

bool comparison_has(const struct comparison *comparison, uint64_t original)
{
    return map_get(&comparison->partners, original) != 0;
}

int comparison_pair(struct comparison *comparison, uint64_t original, uint64_t copy)
{
    if (comparison_has(comparison, original))
        return map_get(&comparison->partners, original) == copy + 1;

    int is_new = set_add(&comparison->copy_set, copy);
    if (is_new <= 0)
        return is_new;

    uint64_t *partner = map_at(&comparison->partners, original);
    if (!partner || memory_reserve(&comparison->pairs, &comparison->capacity, comparison->count + 1,
                                   sizeof *comparison->pairs))
        return -1;

    *partner = copy + 1;
    comparison->pairs[comparison->count++] = (struct object_pair){original, copy};
    return 1;
}

bool comparison_next(struct comparison *comparison, struct object_pair *pair)
{
    if (comparison->taken == comparison->count)
        return false;

    *pair = comparison->pairs[comparison->taken++];
    return true;
}

void comparison_free(struct comparison *comparison)
{
    free(comparison->pairs);
    map_free(&comparison->partners);
    map_free(&comparison->copy_set);
}

int differs_in(const char *what)
{
    return fail("the copy differs in its %s", what);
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

#include "dataset/value_plan.h"

#include "dataset/inspect.h"

#include <string.h>

/* NOLINTBEGIN(misc-no-recursion): as deep as the type, which inspect_type limits */

static int make_plan(hid_t type, struct value_plan **made);

static int plan_members(hid_t type, struct value_plan *plan)
{
    int count = H5Tget_nmembers(type);
    if (count < 0)
        return h5_fail("cannot read a datatype");

    int result = 1;
    for (unsigned i = 0; i < (unsigned)count; i++) {
        H5_AUTO hid_t member_type = H5Tget_member_type(type, i);
        struct value_plan *member;
        int made =
            member_type < 0 ? h5_fail("cannot read a datatype") : make_plan(member_type, &member);
        if (made < 0)
            return -1;

        member->offset = H5Tget_member_offset(type, i);
        member->next = plan->inner;
        plan->inner = member;
        result &= made;
    }
    return result;
}

static int plan_items(hid_t type, struct value_plan *plan)
{
    H5_AUTO hid_t item_type = H5Tget_super(type);
    struct value_plan *item = NULL;
    int made = item_type < 0 ? h5_fail("cannot read a datatype") : make_plan(item_type, &item);

    plan->inner = item;
    return made;
}

static int make_plan(hid_t type, struct value_plan **made)
{
    struct value_plan *plan = *made = arena_new(arena_current(), 1, sizeof *plan);
    struct datatype described;
    if (!plan || inspect_type(&linked_hdf5, type, &described, &plan->stored_bytes))
        return -1;

    plan->type_class = H5Tget_class(type);
    plan->bytes = described.bytes;
    plan->has_values = described.variable_length;
    if (plan->type_class == H5T_REFERENCE) {
        plan->has_references = true;
        plan->reference_kind = reference_kind_of(type);
        return plan->reference_kind == REFERENCE_TO_OBJECT;
    }
    if (!datatype_holds_addresses(&described) || plan->type_class == H5T_STRING)
        return 1;

    int result =
        plan->type_class == H5T_COMPOUND ? plan_members(type, plan) : plan_items(type, plan);
    for (const struct value_plan *part = plan->inner; part; part = part->next)
        plan->has_references |= part->has_references;
    return result;
}

/* NOLINTEND(misc-no-recursion) */

int value_plan_make(hid_t type, const struct value_plan **plan)
{
    struct value_plan *made;
    int result = make_plan(type, &made);

    *plan = made;
    return result;
}

/* A packed compound leaves its members unaligned. */
hvl_t sequence_at(const void *at)
{
    hvl_t sequence;

    memcpy(&sequence, at, sizeof sequence);
    return sequence;
}

const char *string_at(const void *at)
{
    const char *string;

    memcpy(&string, at, sizeof string);
    return string;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the type, which inspect_type limits */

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

int each_reference(const struct value_plan *plan, void *elements, size_t count,
                   reference_visitor each, void *context)
{
    for (size_t i = 0; i < count && plan->has_references; i++)
        if (each_reference_in(plan, (uint8_t *)elements + i * plan->bytes, each, context))
            return -1;
    return 0;
}

/* NOLINTEND(misc-no-recursion) */

static int release_reference(void *context, enum reference_kind kind, void *reference)
{
    (void)context;
    return reference_release(kind, reference);
}

int release_references(const struct value_plan *plan, void *elements, size_t count)
{
    return each_reference(plan, elements, count, release_reference, NULL);
}

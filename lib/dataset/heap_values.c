#include "dataset/heap_values.h"

#include "dataset/inspect.h"
#include "dataset/linked.h"

#include <string.h>

/* Each value in the heap has a header, and is padded. */
#define VALUE_HEADER_BYTES 16
#define VALUE_ALIGNMENT 8

struct value_plan {
    H5T_class_t type_class;
    bool has_values;
    size_t offset;                /* within a compound */
    uint64_t bytes, stored_bytes; /* of one, in memory and in the file */

    const struct value_plan *inner; /* the first member, or the type of the items */
    const struct value_plan *next;  /* member */
};

/* NOLINTBEGIN(misc-no-recursion): as deep as the type, which inspect_type limits */

static int make_plan(hid_t type, struct value_plan **made);

static int plan_members(hid_t type, struct value_plan *plan)
{
    int count = H5Tget_nmembers(type);
    if (count < 0)
        return h5_fail("cannot read a datatype");

    for (unsigned i = 0; i < (unsigned)count; i++) {
        H5_AUTO hid_t member_type = H5Tget_member_type(type, i);
        struct value_plan *member;
        int made =
            member_type < 0 ? h5_fail("cannot read a datatype") : make_plan(member_type, &member);
        if (made <= 0)
            return made;

        member->offset = H5Tget_member_offset(type, i);
        member->next = plan->inner;
        plan->inner = member;
    }
    return 1;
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
    if (plan->type_class == H5T_REFERENCE)
        return H5Tequal(type, H5T_STD_REF_OBJ) > 0;

    if (plan->has_values && plan->type_class == H5T_COMPOUND)
        return plan_members(type, plan);
    if (plan->has_values && plan->type_class != H5T_STRING)
        return plan_items(type, plan);
    return 1;
}

int value_plan_make(hid_t type, const struct value_plan **plan)
{
    struct value_plan *made;
    int result = make_plan(type, &made);

    *plan = made;
    return result;
}

uint64_t value_plan_item_bytes(const struct value_plan *plan)
{
    if (plan->type_class == H5T_STRING)
        return 1;
    return plan->type_class == H5T_VLEN && !plan->inner->has_values ? plan->inner->stored_bytes : 0;
}

void heap_count_value(uint64_t bytes, struct heap_footprint *heap)
{
    heap->items++;
    heap->value_bytes += bytes;
    heap->longest_bytes = max_u64(heap->longest_bytes, bytes);
    heap->bytes += VALUE_HEADER_BYTES + ceil_div(bytes, VALUE_ALIGNMENT) * VALUE_ALIGNMENT;
}

/* A packed compound leaves its members unaligned. */
static void count_element(const struct value_plan *plan, const char *at,
                          struct heap_footprint *heap)
{
    const char *text;
    hvl_t sequence;

    switch (plan->type_class) {
    case H5T_STRING:
        memcpy(&text, at, sizeof text);
        if (text)
            heap_count_value(strlen(text), heap);
        break;
    case H5T_VLEN:
        memcpy(&sequence, at, sizeof sequence);
        if (sequence.len > 0)
            heap_count_value(sequence.len * plan->inner->stored_bytes, heap);
        value_plan_count(plan->inner, sequence.p, sequence.len, heap);
        break;
    case H5T_ARRAY:
        value_plan_count(plan->inner, at, plan->bytes / plan->inner->bytes, heap);
        break;
    default:
        for (const struct value_plan *member = plan->inner; member; member = member->next)
            value_plan_count(member, at + member->offset, 1, heap);
    }
}

void value_plan_count(const struct value_plan *plan, const void *elements, size_t count,
                      struct heap_footprint *heap)
{
    for (size_t i = 0; plan->has_values && i < count; i++)
        count_element(plan, (const char *)elements + i * plan->bytes, heap);
}

/* NOLINTEND(misc-no-recursion) */

#include "space/heap_values.h"

#include <string.h>

/* Each value in the heap has a header, and is padded. */
#define VALUE_HEADER_BYTES 16
#define VALUE_ALIGNMENT 8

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

/* NOLINTBEGIN(misc-no-recursion): as deep as the type, which inspect_type limits */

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

#include "space/heap.h"

#include <endian.h>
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

static void heap_count_value(uint64_t bytes, struct heap_footprint *heap)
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

#define USUAL_SLAB_ELEMENTS 65536
#define MOST_SLAB_ELEMENTS (2 * MIB)

/* A variable-length element as the file format has it, with the usual size of addresses. */
struct __attribute__((packed)) stored_element {
    uint32_t length;             /* in items, little-endian */
    uint64_t collection_address; /* 0 if there is no value */
    uint32_t index;
};

/* HDF5 hands a conversion the elements as they are stored. This one leaves them so. */
static herr_t keep_as_stored(hid_t from, hid_t to, H5T_cdata_t *state, size_t count, size_t stride,
                             size_t background_stride, void *elements, void *background, hid_t list)
{
    (void)count, (void)stride, (void)background_stride, (void)elements, (void)background,
        (void)list;

    if (state->command != H5T_CONV_INIT)
        return 0;

    state->need_bkg = H5T_BKG_NO;
    return H5Tget_size(from) == H5Tget_size(to) ? 0 : -1;
}

static int register_conversion(hid_t opaque)
{
    static bool is_registered;
    if (is_registered)
        return 0;

    H5_AUTO hid_t sequence = H5Tvlen_create(H5T_NATIVE_UCHAR);
    if (sequence < 0 ||
        H5Tregister(H5T_PERS_SOFT, "as stored", sequence, opaque, keep_as_stored) < 0)
        return h5_fail("cannot register a conversion");

    is_registered = true;
    return 0;
}

/* Gives 1, 0 if HDF5 will not read it that way, or -1. */
static int count_slab(hid_t id, hid_t opaque, const struct shape *slab, uint64_t first_row,
                      uint64_t item_bytes, struct heap_footprint *heap)
{
    ARENA_SCOPE;
    uint64_t count = shape_elements(slab);
    struct stored_element *elements = arena_new(arena_current(), count, sizeof *elements);
    H5_AUTO hid_t memory = h5_space(slab);
    if (!elements || memory < 0)
        return -1;

    struct dims start = {.dim = {first_row}};
    H5_AUTO hid_t space = H5Dget_space(id);
    if (space < 0 ||
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start.dim, NULL, h5_dims(slab).dim, NULL) < 0)
        return h5_fail("cannot read variable-length data");
    if (H5Dread(id, opaque, memory, space, H5P_DEFAULT, elements) < 0)
        return 0;

    for (uint64_t i = 0; i < count; i++)
        if (elements[i].collection_address)
            heap_count_value(le32toh(elements[i].length) * item_bytes, heap);
    return 1;
}

int heap_count_lengths(hid_t id, const struct layout *layout, uint64_t item_bytes,
                       struct heap_footprint *heap)
{
    /* A slab has whole chunks, so that each is decoded once. */
    uint64_t rows = layout->shape.dim[0];
    uint64_t row_elements = shape_elements(&layout->shape) / rows;
    uint64_t step = layout->chunk.rank ? min_u64(rows, layout->chunk.dim[0]) : 1;
    if (step * row_elements > MOST_SLAB_ELEMENTS)
        return 0;
    step *= max_u64(1, USUAL_SLAB_ELEMENTS / (step * row_elements));

    H5_AUTO hid_t opaque = H5Tcreate(H5T_OPAQUE, sizeof(struct stored_element));
    if (opaque < 0)
        return h5_fail("cannot make a datatype");
    if (register_conversion(opaque))
        return -1;

    struct shape slab = layout->shape;
    for (uint64_t first_row = 0; first_row < rows; first_row += step) {
        slab.dim[0] = min_u64(step, rows - first_row);
        int counted = count_slab(id, opaque, &slab, first_row, item_bytes, heap);
        if (counted <= 0)
            return counted;
    }
    return 1;
}

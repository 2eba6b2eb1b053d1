#include "audit.h"

#include "access/visit.h"

/* In a dataset with holes, the allocated edge chunks must be found. HDF5 1.10 cannot list chunks,
 * and takes time in proportion to a chunk's number to fetch it by number; a look-up by place is
 * always quick. */
#define MOST_BY_NUMBER 4000
#define MOST_BY_PLACE 4000000

static uint64_t padding_of(const struct layout *layout, const uint64_t *at)
{
    uint64_t inside = layout->element_bytes;
    for (unsigned i = 0; i < layout->chunk.rank; i++)
        inside *= layout_inside(layout, i, at[i]);
    return layout_chunk_bytes(layout) - inside;
}

/* Each edge chunk is counted on the first axis on which it is partial. */
static int count_by_place(hid_t dataset, struct audited *audited)
{
    const struct layout *layout = &audited->description.layout;
    struct shape rest = layout_grid(layout);
    for (unsigned axis = 0; axis < rest.rank && shape_elements(&rest); axis++) {
        if (layout->shape.dim[axis] % layout->chunk.dim[axis] == 0)
            continue;
        struct shape face = rest;
        uint64_t at[MAX_RANK] = {0}, last = --rest.dim[axis], bytes;
        face.dim[axis] = 1;
        do {
            at[axis] = last;
            if (h5_stored_bytes(dataset, layout, at, &bytes))
                return -1;
            audited->padding_bytes += bytes ? padding_of(layout, at) : 0;
            at[axis] = 0;
        } while (shape_step(&face, at));
    }
    return 0;
}

static int count_by_number(hid_t dataset, struct audited *audited)
{
    const struct layout *layout = &audited->description.layout;
    H5_AUTO hid_t space = H5Dget_space(dataset);
    for (uint64_t number = 0; number < audited->allocation.chunks; number++) {
        hsize_t offset[MAX_RANK];
        uint64_t at[MAX_RANK];
        if (space < 0 || H5Dget_chunk_info(dataset, space, number, offset, &(unsigned){0},
                                           &(haddr_t){0}, &(hsize_t){0}) < 0)
            return h5_fail("cannot list the chunks");
        for (unsigned i = 0; i < layout->chunk.rank; i++)
            at[i] = offset[i] / layout->chunk.dim[i];
        audited->padding_bytes += padding_of(layout, at);
    }
    return 0;
}

int padding_count(hid_t dataset, struct audited *audited)
{
    const struct layout *layout = &audited->description.layout;
    uint64_t allocated = audited->allocation.chunks, possible = layout_chunks(layout), whole = 1;
    if (!allocated)
        return 0;
    for (unsigned i = 0; i < layout->chunk.rank; i++)
        whole = capped_product(whole, layout->shape.dim[i] / layout->chunk.dim[i]);
    if (allocated == possible) {
        audited->padding_bytes = allocated * layout_chunk_bytes(layout) - layout_bytes(layout);
        return 0;
    }
    /* Listing gives wrong places for an extensible array whose unlimited axis is not the first. */
    bool listable = allocated <= MOST_BY_NUMBER &&
                    (audited->description.unlimited <= 1 || *audited->description.index != 'e');
    uint64_t edges = possible == UINT64_MAX ? UINT64_MAX : possible - whole;
    if (listable && allocated * allocated / 200 < edges)
        return count_by_number(dataset, audited);
    if (edges <= MOST_BY_PLACE)
        return count_by_place(dataset, audited);
    audited->padding_bytes = UINT64_MAX;
    return 0;
}

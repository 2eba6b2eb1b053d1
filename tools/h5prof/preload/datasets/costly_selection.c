#include "h5prof/preload/datasets/internal.h"

#include "base/bits.h"

/* Only chunked data suffers from it. */
static bool buffer_has_other_shape(const struct open_dataset *dataset, hid_t memory_space,
                                   hid_t file_space)
{
    const struct hdf5_library *library = dataset->library;

    if (!dataset->traits.chunk_bytes || !library->H5Sselect_shape_same)
        return false;
    if (!space_is_id(memory_space) || !space_is_id(file_space))
        return false;
    return library->H5Sselect_shape_same(memory_space, file_space) == 0;
}

bool costly_selection_study(const struct open_dataset *dataset, const struct selection *selection,
                            uint64_t elements, hid_t memory_space, hid_t file_space,
                            struct costly *costly)
{
    struct selection_form form = selection_read_form(dataset, file_space, elements, selection);
    uint32_t axes = form.listed ? form.listed : form.stepped;
    bool is_box = form.kind == FORM_BY_AXES && !axes;
    bool is_certain =
        dataset->library->calls.H5Sget_select_type(file_space) == ABI_SELECTION_POINTS ||
        (selection->rank > 1 && buffer_has_other_shape(dataset, memory_space, file_space));
    if (is_box && !is_certain)
        return false;

    uint64_t start[MAX_RANK];
    struct shape box;
    selection_bounds(selection, start, &box);
    uint64_t box_elements = shape_elements(&box);

    *costly = (struct costly){
        .form = form,
        .is_certain = is_certain,
        .box_bytes = min_u64(MAX_SIZE, capped_product(box_elements, dataset->traits.element_bytes)),
        .pieces = is_box                              ? 1
                  : selection->kind == SELECT_REGULAR ? elements
                                                      : selection->items,
    };
    if (form.kind != FORM_BY_AXES || is_box)
        return true;

    unsigned axis = (unsigned)lowest_set_bit(axes);
    costly->pieces = selection->kind == SELECT_REGULAR && selection->elements == elements
                         ? axis_length(&selection->axis[axis])
                         : ceil_div(elements, box_elements / box.dim[axis]);
    return true;
}

#include "h5prof/preload/datasets/costly_selection.h"

/* Generous allowances for HDF5's own work, so that what is left over is the selection's. */
#define NS_PER_SYSTEM_CALL 5000
#define COPY_NS_PER_BYTE 2
#define DECODE_NS_PER_BYTE 8
#define ENCODE_NS_PER_BYTE 80

/* Mapping element by element takes at least this. */
#define MAPPING_NS_PER_CALL 1000000
#define MAPPING_NS_PER_ELEMENT 12

/* Where it is certain, it outweighs the call itself from so many elements on. */
#define LEAST_MAPPED_ELEMENTS 10000

/* A selection with gaps could be read as its bounding box, if that is at most so many times larger;
 * or block by block, if its rows are at least so long. */
#define MOST_BOX_EXCESS 16
#define LEAST_BLOCK_ELEMENTS 64

static uint64_t explained_ns(const struct call *call, const struct dataset_traits *traits,
                             uint64_t elements)
{
    const struct file_io *io = &call->io;
    uint64_t ns = call->time.io_ns + NS_PER_SYSTEM_CALL * file_io_calls(io) +
                  COPY_NS_PER_BYTE * elements * traits->element_bytes;
    if (!traits->filtered || call->time.filters_ns > 0)
        return ns + call->time.filters_ns;

    /* The filters may have run unseen. */
    uint64_t filter_ns_per_byte =
        DECODE_NS_PER_BYTE * io->read_calls + ENCODE_NS_PER_BYTE * io->write_calls;
    return ns + filter_ns_per_byte * traits->chunk_bytes;
}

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

/* Points always are. So is a selection from chunks of several axes that is unlike its buffer. */
static bool is_mapped_by_element(const struct open_dataset *dataset, hid_t memory_space,
                                 hid_t file_space)
{
    if (dataset->library->H5Sget_select_type(file_space) == ABI_SELECTION_POINTS)
        return true;
    return dataset->traits.rank > 1 && buffer_has_other_shape(dataset, memory_space, file_space);
}

bool transfer_is_slow(const struct call *call, const struct open_dataset *dataset,
                      uint64_t elements, hid_t memory_space, hid_t file_space)
{
    /* The time of a conversion cannot be told from that of the selection. */
    if (dataset->memory_element_bytes || dataset->traits.type.variable_length ||
        !space_is_id(file_space))
        return false;

    uint64_t ns = call->ns + call->selecting_ns;
    bool is_mostly_mapping = 2 * (call->time.library_ns + call->selecting_ns) > ns;
    if (is_mostly_mapping && elements >= LEAST_MAPPED_ELEMENTS &&
        is_mapped_by_element(dataset, memory_space, file_space))
        return true;

    return ns > explained_ns(call, &dataset->traits, elements) + MAPPING_NS_PER_CALL +
                    MAPPING_NS_PER_ELEMENT * elements;
}

uint64_t box_bytes(const struct open_dataset *dataset, const struct selection *selection)
{
    uint64_t start[MAX_RANK];
    struct shape box;

    selection_bounds(selection, start, &box);
    return min_u64(MAX_SIZE, capped_product(shape_elements(&box), dataset->traits.element_bytes));
}

/* However sparse a list is, its box may take less time to move than the list did to build. */
static bool box_is_quicker(const struct call *call, const struct open_dataset *dataset,
                           const struct selection *selection)
{
    uint64_t ns_per_byte = dataset->traits.filtered ? DECODE_NS_PER_BYTE : COPY_NS_PER_BYTE;

    return box_bytes(dataset, selection) * ns_per_byte < call->selecting_ns + call->time.library_ns;
}

bool selection_has_plainer_form(const struct call *call, const struct open_dataset *dataset,
                                const struct selection *selection,
                                const struct selection_form *form, uint64_t elements,
                                hid_t memory_space, hid_t file_space)
{
    uint64_t start[MAX_RANK];
    struct shape box;
    selection_bounds(selection, start, &box);
    bool is_listed = form->kind != FORM_BY_AXES || form->listed;

    if (!is_listed && !form->stepped)
        return buffer_has_other_shape(dataset, memory_space, file_space);
    if (shape_elements(&box) <= MOST_BOX_EXCESS * elements ||
        (is_listed && box_is_quicker(call, dataset, selection)))
        return true;
    return selection->kind == SELECT_REGULAR && selection->elements == elements &&
           selection->axis[selection->rank - 1].block >= LEAST_BLOCK_ELEMENTS;
}

/* What a hole reads as depends on the fill value, the fill time and HDF5's version. So HDF5 is
 * asked to read one element of the first hole, and all the others get what that got. */
#include "holes.h"

#include "base/memory.h"
#include "lock.h"

#define SELECT_SET 0 /* H5S_SELECT_SET */

/* Into both halves of `values`. They differ beforehand in every bit. */
static int read_twice(struct read *probe, uint8_t *values, size_t element_bytes)
{
    memset(values, 0, element_bytes);
    memset(values + element_bytes, UINT8_MAX, element_bytes);

    probe->buffer = values;
    if (read_by_hdf5(probe) < 0)
        return -1;
    probe->buffer = values + element_bytes;
    return read_by_hdf5(probe) < 0 ? -1 : 0;
}

static int probe_element(const struct read *read, const uint64_t *element, uint8_t *values,
                         size_t element_bytes)
{
    const struct hdf5_library *library = read->library;
    struct read probe = *read;
    probe.memory_space = library->H5Screate_simple(1, (hsize_t[]){1}, NULL);
    probe.file_space = library->calls.H5Dget_space(read->id);

    int result = -1;
    if (probe.memory_space >= 0 && probe.file_space >= 0 &&
        library->H5Sselect_elements(probe.file_space, SELECT_SET, 1, element) >= 0)
        result = read_twice(&probe, values, element_bytes);

    if (probe.memory_space >= 0 && library->calls.H5Sclose(probe.memory_space) < 0)
        result = -1;
    if (probe.file_space >= 0 && library->calls.H5Sclose(probe.file_space) < 0)
        result = -1;
    return result;
}

/* HOLE_UNKNOWN if only some of the bytes were written. */
static enum hole_kind kind_of(const uint8_t *values, size_t element_bytes)
{
    if (memcmp(values, values + element_bytes, element_bytes) == 0)
        return HOLE_FILLED;

    for (size_t i = 0; i < element_bytes; i++)
        if (values[i] != 0 || values[element_bytes + i] != UINT8_MAX)
            return HOLE_UNKNOWN;
    return HOLE_UNTOUCHED;
}

/* With no lock. `row` is filled if the hole is. */
static enum hole_kind ask_hdf5(const struct gathering *gathering, const uint64_t *element,
                               uint8_t *row, size_t row_bytes)
{
    size_t element_bytes = gathering->dataset->grid.layout.element_bytes;
    uint8_t *values = memory_new(2, element_bytes);

    enum hole_kind kind = HOLE_UNKNOWN;
    if (values && probe_element(gathering->read, element, values, element_bytes) == 0)
        kind = kind_of(values, element_bytes);
    if (kind == HOLE_FILLED)
        elements_fill(row, row_bytes, values, element_bytes);

    free(values);
    return kind;
}

static void learn_kind(const struct gathering *gathering, const uint64_t *element)
{
    struct served_dataset *dataset = gathering->dataset;
    const struct layout *layout = &dataset->grid.layout;
    size_t row_bytes = layout->chunk.dim[layout->chunk.rank - 1] * layout->element_bytes;

    lock_release();
    uint8_t *row = memory_untouched(row_bytes);
    enum hole_kind kind = row ? ask_hdf5(gathering, element, row, row_bytes) : HOLE_UNKNOWN;
    lock_take();

    /* Another thread may have been first. */
    if (kind == HOLE_UNKNOWN || dataset->hole_kind != HOLE_UNKNOWN) {
        free(row);
        return;
    }
    dataset->hole_kind = kind;
    dataset->fill_row = row;
}

int hole_fill(const struct gathering *gathering, const struct box *part)
{
    const struct served_dataset *dataset = gathering->dataset;
    const struct placement *placement = gathering->placement;

    if (dataset->hole_kind == HOLE_UNKNOWN)
        learn_kind(gathering, part->start);
    if (dataset->hole_kind != HOLE_FILLED)
        return dataset->hole_kind == HOLE_UNTOUCHED ? 0 : -1;

    struct strides same_row = {0};
    same_row.bytes[part->size.rank - 1] = dataset->grid.layout.element_bytes;

    lock_release();
    box_copy(placement_of(placement, part), &placement->strides, dataset->fill_row, &same_row,
             &part->size);
    lock_take();
    return 0;
}

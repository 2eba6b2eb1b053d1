/* What a hole reads as depends on the fill value, the fill time and HDF5's version. So HDF5 is
 * asked to read one element of the first hole, and all the others get what that got. */
#include "holes.h"

#include "base/memory.h"
#include "lock.h"

/* Into both halves of `values`. They differ beforehand in every bit. */
static int read_twice(const struct read *read, const struct box *part, uint8_t *values,
                      size_t element_bytes)
{
    struct box element = *part;
    for (unsigned i = 0; i < element.size.rank; i++)
        element.size.dim[i] = 1;

    memset(values, 0, element_bytes);
    memset(values + element_bytes, UINT8_MAX, element_bytes);
    if (read_box_by_hdf5(read, &element, &element.size, values))
        return -1;
    return read_box_by_hdf5(read, &element, &element.size, values + element_bytes);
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

static void learn_kind(const struct gathering *gathering, const struct box *part)
{
    struct served_dataset *dataset = gathering->dataset;
    size_t element_bytes = dataset->grid.layout.element_bytes;

    lock_release();
    uint8_t *values = memory_new(2, element_bytes);
    enum hole_kind kind = HOLE_UNKNOWN;
    if (values && read_twice(gathering->read, part, values, element_bytes) == 0)
        kind = kind_of(values, element_bytes);
    lock_take();

    /* Another thread may have been first. */
    if (kind == HOLE_UNKNOWN || dataset->hole_kind != HOLE_UNKNOWN) {
        free(values);
        return;
    }
    dataset->hole_kind = kind;
    dataset->fill_value = values;
}

int hole_fill(const struct gathering *gathering, const struct box *part)
{
    const struct served_dataset *dataset = gathering->dataset;
    const struct placement *placement = gathering->placement;

    if (dataset->hole_kind == HOLE_UNKNOWN)
        learn_kind(gathering, part);
    if (dataset->hole_kind != HOLE_FILLED)
        return dataset->hole_kind == HOLE_UNTOUCHED ? 0 : -1;

    lock_release();
    box_fill(placement_of(placement, part), &placement->strides, &part->size, dataset->fill_value,
             dataset->grid.layout.element_bytes);
    lock_take();
    return 0;
}

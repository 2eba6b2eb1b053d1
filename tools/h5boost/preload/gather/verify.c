#include "h5boost/preload/gather/gather.h"

#include "base/memory.h"
#include "h5boost/preload/process/process.h"

#include <limits.h>
#include <unistd.h>

#define MOST_SHOWN_BYTES 16

/* Only the selected elements are touched: other threads may be filling those between them. */
static void pack(uint8_t *packed, const struct strides *dense, const struct placement *placement)
{
    box_copy(packed, dense, placement->first, &placement->strides, &placement->box.size);
}

static const char *name_of(ssize_t (*get_name)(hid_t, char *, size_t), hid_t id)
{
    char name[PATH_MAX] = "";

    return get_name(id, name, sizeof name - 1) > 0 ? text_safe(text_format("%s", name)) : "?";
}

static _Noreturn void stop(const struct read *read, const char *difference)
{
    const struct hdf5_library *library = read->library;

    (void)dprintf(STDERR_FILENO, "h5boost: --verify: '%s' in '%s': %s\n",
                  name_of(library->H5Iget_name, read->id), name_of(library->H5Fget_name, read->id),
                  difference);
    count_difference();
    _exit(STATUS_FLAGGED);
}

static const char *in_hex(const uint8_t *bytes, size_t size)
{
    const char *text = "";

    for (size_t i = 0; i < min_u64(size, MOST_SHOWN_BYTES); i++)
        text = text_join(text, " ", text_format("%02x", bytes[i]));
    return text;
}

static const char *describe_difference(const struct gathering *gathering, const uint8_t *ours,
                                       const uint8_t *theirs)
{
    const struct box *box = &gathering->placement->box;
    size_t element_bytes = gathering->dataset->grid.layout.element_bytes;

    size_t first = 0;
    while (ours[first] == theirs[first])
        first++;

    struct shape element = {.rank = box->size.rank};
    grid_place(&box->size, first / element_bytes, element.dim);
    for (unsigned i = 0; i < element.rank; i++)
        element.dim[i] += box->start[i];

    size_t rest = element_bytes - first % element_bytes;
    return text_format("from byte %zu of element [%s], h5boost read %s and HDF5 %s",
                       first % element_bytes, label_shape(&element, ", ").text,
                       in_hex(ours + first, rest), in_hex(theirs + first, rest));
}

/* Both have room for the read's elements. */
static int read_both_ways(struct gathering *gathering, uint8_t *ours, uint8_t *theirs)
{
    ARENA_SCOPE;
    const struct placement *placement = gathering->placement;
    const struct shape *size = &placement->box.size;
    struct strides dense = strides_of(size, gathering->dataset->grid.layout.element_bytes);

    pack(theirs, &dense, placement);
    if (gather(gathering))
        return -1;
    pack(ours, &dense, placement);

    lock_take();
    history_before_bypass(gathering->read, gathering->dataset);
    lock_release();

    /* HDF5 finds the buffer as we did, so it shows if we wrote an element that it does not. */
    box_copy(placement->first, &placement->strides, theirs, &dense, size);
    if (read_by_hdf5(gathering->read) < 0)
        stop(gathering->read, "h5boost served a read that HDF5 fails");
    pack(theirs, &dense, placement);

    if (memcmp(ours, theirs, placement->bytes) != 0)
        stop(gathering->read, describe_difference(gathering, ours, theirs));
    return 0;
}

int verify_gathering(struct gathering *gathering)
{
    uint8_t *ours = memory_untouched(gathering->placement->bytes);
    uint8_t *theirs = memory_untouched(gathering->placement->bytes);

    int result = ours && theirs ? read_both_ways(gathering, ours, theirs) : -1;
    free(ours);
    free(theirs);
    return result;
}

#include "attribute_heap.h"

#include "base/memory.h"
#include "hdf5/objects.h"

#define FIRST_OWNERS 1000
#define SAMPLED_OWNERS 1000
#define DOUBTED_DIVISOR 4 /* a sample may fall short by one part in so many */

int attribute_owners_add(struct attribute_owners *owners, uint64_t address)
{
    if (memory_reserve(&owners->addresses, &owners->capacity, owners->count + 1,
                       sizeof *owners->addresses))
        return -1;

    owners->addresses[owners->count++] = address;
    return 0;
}

static int add_owner(hid_t file, uint64_t address, struct heap_footprint *sum)
{
    struct heap_footprint heap = {.is_unknown = true};
    H5_AUTO hid_t object = h5_open_address(file, address);
    if (object >= 0 && heap_measure_attributes(object, &heap))
        return -1;

    heap_footprint_add(sum, &heap, 1);
    return 0;
}

/* Takes one at random from each `step` of them. */
static int add_owners(hid_t file, const uint64_t *addresses, size_t count, size_t step,
                      struct heap_footprint *sum)
{
    for (size_t i = 0; i < count && !sum->is_unknown; i += step)
        if (add_owner(file, addresses[i + mix64(i) % min_u64(step, count - i)], sum))
            return -1;
    return 0;
}

int attribute_owners_measure(const struct attribute_owners *owners, hid_t file,
                             struct heap_footprint *heap)
{
    size_t first = min_u64(owners->count, FIRST_OWNERS);
    if (add_owners(file, owners->addresses, first, 1, heap))
        return -1;
    if (owners->count == first || heap->is_unknown)
        return 0;

    size_t rest = owners->count - first;
    size_t step = ceil_div(rest, SAMPLED_OWNERS);
    struct heap_footprint sample = {0};
    if (add_owners(file, owners->addresses + first, rest, step, &sample))
        return -1;

    /* That there are none is too much to conclude from a sample. */
    if (sample.bytes == 0 && !sample.is_unknown && step > 1)
        return add_owners(file, owners->addresses + first, rest, 1, heap);

    if (step > 1)
        sample.doubt_bytes += sample.bytes / DOUBTED_DIVISOR;
    heap_footprint_add(heap, &sample, (double)rest / (double)ceil_div(rest, step));
    return 0;
}

void attribute_owners_free(struct attribute_owners *owners)
{
    free(owners->addresses);
    *owners = (struct attribute_owners){0};
}

/* The variable-length values of a file: its attributes' from a sample, or all of them one by one.
 * A sample can miss a few very long ones, which would then pass for free space. */
#include "overhead/audit/internal.h"

#include "app/progress.h"
#include "base/memory.h"
#include "contents/value_boxes.h"
#include "hdf5/objects.h"

#define FEW_ATTRIBUTES 8 /* which lie in the header */
#define FIRST_OWNERS 1000
#define SAMPLED_OWNERS 1000
#define DOUBTED_DIVISOR 4 /* a sample may fall short by one part in so many */

int attribute_owners_add(struct attribute_owners *owners, hid_t id, const struct object_size *size)
{
    struct heap_footprint heap = {.is_unknown = size->attributes > 0};
    bool is_looked_at = heap.is_unknown && size->attributes <= FEW_ATTRIBUTES && !owners->has_heap;
    if (is_looked_at && heap_measure_attributes(id, &heap))
        return -1;
    if (heap.bytes == 0 && !heap.is_unknown)
        return 0;

    owners->has_heap |= is_looked_at;
    return ARRAY_APPEND(owners->addresses, owners->count, owners->capacity, size->address);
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

struct heap_count {
    const struct value_plan *plan;
    struct heap_footprint heap;
};

static int count_box(void *context, const struct box *box, const struct read_box *read)
{
    struct heap_count *count = context;
    (void)box;

    value_plan_count(count->plan, read->elements, read->count, &count->heap);
    return 0;
}

static int measure_dataset(hid_t file, uint64_t address, struct heap_footprint *heap)
{
    ARENA_SCOPE;
    struct dataset dataset;
    H5_AUTO hid_t id = open_inspected(file, address, VALUE_READER_CACHE_BYTES, &dataset);
    if (id < 0 || !dataset.type.variable_length || dataset_elements(&dataset) == 0)
        return id < 0 ? -1 : 0;

    struct store store;
    struct value_reader reader = {0};
    int result = store_open(&store, &dataset, id) || store_find_chunks(&store) ||
                         value_reader_open(&reader, &store)
                     ? -1
                     : 0;

    struct heap_count count = {.plan = reader.plan};
    if (result == 0)
        result = values_visit_stored(&reader, &store, count_box, &count, NULL);
    heap_doubt_collection_ends(&count.heap);
    heap_footprint_add(heap, &count.heap, 1);

    store_close(&store);
    return value_reader_close(&reader) ? -1 : result;
}

static int measure_object(const struct inventory *inventory, size_t index,
                          struct heap_footprint *heap)
{
    struct heap_footprint of_attributes;
    H5_AUTO hid_t id = inventory_open(inventory, index);
    if (id < 0 || heap_measure_attributes(id, &of_attributes) || h5_close(&id))
        return -1;

    heap_footprint_add(heap, &of_attributes, 1);
    if (inventory->objects[index].type != H5I_DATASET)
        return 0;
    return measure_dataset(inventory->file, inventory->objects[index].address, heap);
}

int whole_heap_measure(const struct inventory *inventory, struct heap_footprint *heap)
{
    *heap = (struct heap_footprint){0};

    for (size_t i = 0; i < inventory->count && !heap->is_unknown; i++) {
        progress_show((double)i / (double)inventory->count);
        if (measure_object(inventory, i, heap))
            heap->is_unknown = true;
    }

    if (error_is_hdf5s())
        error_clear();
    return error_status() ? -1 : 0;
}

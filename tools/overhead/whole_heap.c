#include "whole_heap.h"

#include "app/progress.h"
#include "contents/value_boxes.h"
#include "space/heap.h"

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

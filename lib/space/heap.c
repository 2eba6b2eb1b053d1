#include "space/heap.h"

#include "dataset/input.h"
#include "dataset/inspect.h"
#include "gauge/gauge.h"

#include <math.h>

/* A few elements tell how many the budget allows, and those are taken in runs all along. */
#define PROBED_ELEMENTS 8
#define SAMPLE_RUNS 64

/* A sample is taken to fall short by at most so many standard errors, and this share. */
#define DOUBTED_ERRORS 3
#define DOUBTED_SHARE 0.1

/* Values are kept in collections of at least this, whose ends may stay empty. */
#define COLLECTION_BYTES 4096

void heap_footprint_add(struct heap_footprint *sum, const struct heap_footprint *part, double times)
{
    sum->bytes += (uint64_t)fmin((double)MAX_SIZE, times * (double)part->bytes);
    sum->items += (uint64_t)fmin((double)MAX_SIZE, times * (double)part->items);
    sum->value_bytes += (uint64_t)fmin((double)MAX_SIZE, times * (double)part->value_bytes);
    sum->doubt_bytes += (uint64_t)fmin((double)MAX_SIZE, times * (double)part->doubt_bytes);
    sum->bytes = min_u64(MAX_SIZE, sum->bytes);

    sum->longest_bytes = max_u64(sum->longest_bytes, part->longest_bytes);
    sum->is_sampled |= part->is_sampled || times > 1;
    sum->is_unknown |= part->is_unknown;
}

void heap_doubt_collection_ends(struct heap_footprint *heap)
{
    uint64_t mean_bytes = heap->bytes / max_u64(1, heap->items);

    if (mean_bytes < COLLECTION_BYTES)
        heap->doubt_bytes += heap->bytes / COLLECTION_BYTES * mean_bytes;
}

/* A damaged value tells nothing, and the rest of the audit stands. */
static int settle(int result, struct heap_footprint *heap)
{
    if (result > 0) {
        heap_doubt_collection_ends(heap);
        return 0;
    }

    *heap = (struct heap_footprint){.is_unknown = true};
    if (error_is_hdf5s())
        error_clear();
    return error_status() ? -1 : 0;
}

struct sampler {
    hid_t id, type, space;
    const struct shape *shape;
    uint64_t elements, element_bytes;
    const struct value_plan *plan;
    struct heap_budget *budget;
};

static int select_run(const struct sampler *sampler, uint64_t first, uint64_t count)
{
    const struct shape *shape = sampler->shape;
    if (count == sampler->elements)
        return H5Sselect_all(sampler->space);

    hsize_t *points = arena_new(arena_current(), count, shape->rank * sizeof *points);
    if (!points)
        return -1;

    for (uint64_t i = 0; i < count; i++) {
        uint64_t number = first + i;
        for (unsigned axis = shape->rank; axis-- > 0; number /= shape->dim[axis])
            points[i * shape->rank + axis] = number % shape->dim[axis];
    }
    return H5Sselect_elements(sampler->space, H5S_SELECT_SET, count, points);
}

/* So many elements, in row-major order. */
static int count_run(const struct sampler *sampler, uint64_t first, uint64_t count,
                     struct heap_footprint *run)
{
    ARENA_SCOPE;
    void *elements = arena_new(arena_current(), count, sampler->element_bytes);
    H5_AUTO hid_t memory = h5_space(&(struct shape){.rank = 1, .dim = {count}});
    if (!elements || memory < 0)
        return -1;
    if (select_run(sampler, first, count) < 0 ||
        H5Dread(sampler->id, sampler->type, memory, sampler->space, H5P_DEFAULT, elements) < 0)
        return h5_fail("cannot read variable-length data");

    *run = (struct heap_footprint){0};
    value_plan_count(sampler->plan, elements, count, run);

    struct heap_budget *budget = sampler->budget;
    budget->elements -= min_u64(budget->elements, count);
    budget->bytes -= min_u64(budget->bytes, run->bytes);
    return h5_reclaim(sampler->type, memory, elements);
}

/* Each run lies at random in its own stretch of the dataset, and stands for that. */
static int count_runs(const struct sampler *sampler, uint64_t runs, uint64_t length,
                      struct heap_footprint *heap)
{
    uint64_t stretch = sampler->elements / runs;
    double times = (double)sampler->elements / (double)(runs * length);
    struct gauge_stats spread = {0};
    struct heap_footprint sum = {0};

    for (uint64_t i = 0; i < runs; i++) {
        struct heap_footprint run;
        if (count_run(sampler, i * stretch + mix64(i + 1) % (stretch - length + 1), length, &run))
            return -1;

        heap_footprint_add(&sum, &run, 1);
        gauge_stats_add(&spread, (double)run.bytes);
    }

    if (times > 1)
        sum.doubt_bytes =
            (uint64_t)(DOUBTED_ERRORS * gauge_stats_stddev(&spread) * sqrt((double)runs) +
                       DOUBTED_SHARE * (double)sum.bytes);
    *heap = (struct heap_footprint){0};
    heap_footprint_add(heap, &sum, times);
    return 0;
}

static int sample(const struct sampler *sampler, struct heap_footprint *heap)
{
    uint64_t elements = sampler->elements;
    if (elements <= PROBED_ELEMENTS)
        return count_run(sampler, 0, elements, heap);
    if (count_runs(sampler, PROBED_ELEMENTS, 1, heap))
        return -1;

    const struct heap_budget *budget = sampler->budget;
    uint64_t mean_bytes = heap->bytes / elements + sampler->element_bytes;
    uint64_t allowed = min_u64(min_u64(budget->elements, MOST_HEAP_SAMPLE_ELEMENTS),
                               min_u64(budget->bytes, MOST_HEAP_SAMPLE_BYTES) / mean_bytes);
    if (allowed >= elements)
        return count_run(sampler, 0, elements, heap);
    if (allowed <= PROBED_ELEMENTS)
        return 0;

    uint64_t runs = min_u64(allowed, SAMPLE_RUNS);
    return count_runs(sampler, runs, allowed / runs, heap);
}

/* Gives 1, 0 if it cannot be told, or -1. */
static int measure_dataset(hid_t id, const struct dataset *dataset, struct heap_budget *budget,
                           struct heap_footprint *heap)
{
    ARENA_SCOPE;
    if (input_missing_filter(&dataset->filters))
        return 0;

    H5_AUTO hid_t type = H5Dget_type(id);
    H5_AUTO hid_t space = type < 0 ? H5I_INVALID_HID : H5Dget_space(id);
    if (space < 0)
        return h5_fail("cannot read variable-length data");

    struct sampler sampler = {
        .id = id,
        .type = type,
        .space = space,
        .shape = &dataset->layout.shape,
        .elements = dataset_elements(dataset),
        .element_bytes = dataset->type.bytes,
        .budget = budget,
    };
    int planned = value_plan_make(type, &sampler.plan);
    if (planned <= 0)
        return planned;

    uint64_t item_bytes = value_plan_item_bytes(sampler.plan);
    if (item_bytes && sampler.elements > PROBED_ELEMENTS && sampler.elements <= budget->lengths) {
        budget->lengths -= sampler.elements;
        int counted = heap_count_lengths(id, &dataset->layout, item_bytes, heap);
        if (counted != 0)
            return counted;

        *heap = (struct heap_footprint){0};
    }
    return sample(&sampler, heap) ? -1 : 1;
}

int heap_measure_dataset(hid_t id, const struct dataset *dataset, struct heap_budget *budget,
                         struct heap_footprint *heap)
{
    *heap = (struct heap_footprint){0};

    /* A virtual dataset keeps its mapping there. */
    if (dataset->storage == STORAGE_VIRTUAL)
        return settle(0, heap);
    if (!dataset->type.variable_length || dataset_elements(dataset) == 0)
        return 0;
    if (dataset->storage == STORAGE_EXTERNAL)
        return settle(0, heap);
    return settle(measure_dataset(id, dataset, budget, heap), heap);
}

/* Gives 1, 0 if it cannot be told, or -1. */
static int count_attribute(hid_t attribute, struct heap_footprint *heap)
{
    ARENA_SCOPE;
    struct datatype described;
    uint64_t stored_bytes;

    H5_AUTO hid_t type = H5Aget_type(attribute);
    if (type < 0)
        return h5_fail("cannot read an attribute");
    if (inspect_type(&linked_hdf5, type, &described, &stored_bytes))
        return -1;
    if (!described.variable_length)
        return 1;

    const struct value_plan *plan;
    int planned = value_plan_make(type, &plan);
    if (planned <= 0)
        return planned;

    H5_AUTO hid_t space = H5Aget_space(attribute);
    hssize_t count = space < 0 ? -1 : H5Sget_simple_extent_npoints(space);
    if (count <= 0)
        return count < 0 ? h5_fail("cannot read an attribute") : 1;
    if (capped_product((uint64_t)count, described.bytes) > MOST_HEAP_SAMPLE_BYTES)
        return 0;

    void *elements = arena_new(arena_current(), (size_t)count, described.bytes);
    if (!elements || H5Aread(attribute, type, elements) < 0)
        return h5_fail("cannot read an attribute");

    value_plan_count(plan, elements, (size_t)count, heap);
    return h5_reclaim(type, space, elements) ? -1 : 1;
}

static herr_t visit_attribute(hid_t object, const char *name, const H5A_info_t *info, void *heap)
{
    (void)info;

    H5_AUTO hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    int counted =
        attribute < 0 ? h5_fail("cannot open an attribute") : count_attribute(attribute, heap);
    return counted > 0 ? H5_ITER_CONT : H5_ITER_STOP;
}

int heap_measure_attributes(hid_t object, struct heap_footprint *heap)
{
    *heap = (struct heap_footprint){0};

    herr_t result = H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit_attribute, heap);
    return settle(result == H5_ITER_CONT, heap);
}

#include "access/trace_fields.h"

#include "base/memory.h"

#include <string.h>

#define MAX_VERSION_PART 1000

#define SCATTERED_BIT (1U << RECORD_SCATTERED_SHIFT)
#define KIND_MASK (SCATTERED_BIT - 1)

static void require(struct cursor *body, bool truth)
{
    if (!truth)
        body->bad = true;
}

static const char *take_text(struct cursor *body, struct arena *arena)
{
    size_t length = take_number(body, MAX_TRACED_TEXT);
    require(body, length <= (size_t)(body->end - body->at));
    if (body->bad)
        return "";

    char *text = arena_new(arena, length + 1, 1);
    if (!text)
        return "";

    memcpy(text, body->at, length);
    body->at += length;
    return text;
}

static double take_millionths(struct cursor *body, uint64_t most)
{
    return (double)take_number(body, most * MILLION) / MILLION;
}

void trace_take_extent(struct cursor *body, struct shape *extent)
{
    for (unsigned i = 0; i < extent->rank; i++)
        extent->dim[i] = take_number(body, MAX_SIZE);
}

static void take_shapes(struct cursor *body, struct layout *layout)
{
    layout->shape.rank = (unsigned)take_number(body, MAX_RANK);
    layout->chunk.rank = (unsigned)take_number(body, MAX_RANK);
    trace_take_extent(body, &layout->shape);
    trace_take_extent(body, &layout->chunk);

    uint64_t chunk_bytes = layout_chunk_bytes(layout);
    require(body, chunk_bytes > 0 && chunk_bytes <= MAX_SIZE);
    require(body, layout_bytes(layout) <= MAX_SIZE);
    require(body, !layout->chunk.rank || layout->chunk.rank == layout->shape.rank);
}

static enum framework framework_of(uint64_t flags)
{
    if (flags & DATASET_NETCDF)
        return FRAMEWORK_NETCDF;
    if (flags & DATASET_PANDAS)
        return FRAMEWORK_PANDAS;
    return flags & DATASET_PYTABLES ? FRAMEWORK_PYTABLES : FRAMEWORK_NONE;
}

static void apply_flags(uint64_t flags, struct dataset *dataset,
                        struct trace_conditions *conditions)
{
    dataset->layout.filtered = flags & DATASET_FILTERED;
    dataset->layout.raw_edges = flags & DATASET_RAW_EDGES;
    dataset->layout.fills = flags & DATASET_FILLS;
    dataset->type.variable_length = flags & DATASET_VARIABLE;
    dataset->framework = framework_of(flags);
    dataset->has_index = flags & DATASET_HAS_INDEX;

    conditions->fresh = flags & DATASET_FRESH;
    conditions->partial = flags & DATASET_PARTIAL;
    conditions->reopened = flags & DATASET_REOPENED;
    conditions->direct_chunks = flags & DATASET_DIRECT_CHUNKS;
    conditions->updates_index = flags & DATASET_UPDATES_INDEX;
    conditions->reopens_file = flags & DATASET_REOPENS_FILE;
}

static struct hdf5_version take_version(struct cursor *body, unsigned format)
{
    struct hdf5_version version = {.minor = UNKNOWN_MINOR_VERSION};

    version.major = (uint16_t)take_number(body, MAX_VERSION_PART);
    if (format == 1)
        return version;

    version.minor = (uint16_t)take_number(body, MAX_VERSION_PART);
    version.release = (uint16_t)take_number(body, MAX_VERSION_PART);
    return version;
}

int trace_take_dataset(struct cursor *body, unsigned format, struct arena *arena,
                       struct dataset *dataset, struct trace_conditions *conditions)
{
    *dataset = (struct dataset){0};
    dataset->file = take_text(body, arena);
    dataset->path = take_text(body, arena);
    dataset->name = take_text(body, arena);
    const char *type_name = take_text(body, arena);
    const char *filter_names = take_text(body, arena);

    conditions->hdf5 = take_version(body, format);
    uint64_t flags = take_number(body, UINT32_MAX);
    dataset->layout.element_bytes = take_number(body, UINT32_MAX);
    conditions->cache.bytes = take_number(body, MAX_SIZE);
    conditions->cache.slots = take_number(body, MAX_SLOTS);
    conditions->cache.w0 = take_millionths(body, 1);
    conditions->size_ratio = take_millionths(body, MILLION);
    take_shapes(body, &dataset->layout);

    /* A trace does not tell the layouts without chunks apart. */
    dataset->storage = dataset->layout.chunk.rank ? STORAGE_CHUNKED : STORAGE_CONTIGUOUS;
    dataset->type = datatype_from_name(type_name, dataset->layout.element_bytes);

    /* Format 1 does not tell, and advice for a program that closes its file is safe for any. */
    apply_flags(format == 1 ? flags | DATASET_REOPENS_FILE : flags, dataset, conditions);
    return filters_from_text(filter_names, arena, &dataset->filters);
}

static struct axis take_axis(struct cursor *body, uint64_t extent)
{
    struct axis axis = {.start = take_number(body, MAX_SIZE), .stride = 1, .count = 1};
    uint64_t block_and_repeats = take_number(body, 2 * MAX_SIZE);

    axis.block = block_and_repeats >> 1;
    if (block_and_repeats & 1) {
        axis.count = take_number(body, MAX_SIZE);
        axis.stride = take_number(body, MAX_SIZE);
        require(body, axis.count >= 2 && axis.stride > axis.block);
    }

    uint64_t to_last_block = capped_product(axis.count - 1, axis.stride);
    require(body, axis.block > 0 && to_last_block <= MAX_SIZE);
    require(body, axis.start + to_last_block + axis.block <= extent);
    return axis;
}

static void take_regular(struct cursor *body, const struct shape *extent,
                         struct selection *selection)
{
    selection->elements = 1;

    for (unsigned i = 0; i < extent->rank; i++) {
        struct axis axis = take_axis(body, extent->dim[i]);
        selection->axis[i] = axis;
        selection->elements =
            capped_product(selection->elements, capped_product(axis.count, axis.block));
    }
}

/* Reads a point, or a block's two corners, into `first`. Returns its elements. */
static uint64_t take_item(struct cursor *body, const struct shape *extent, size_t numbers,
                          uint64_t *first)
{
    const uint64_t *last = first + numbers - extent->rank;
    uint64_t elements = 1;

    for (size_t i = 0; i < numbers; i++)
        first[i] = take_number(body, MAX_SIZE);
    for (size_t i = 0; i < extent->rank; i++) {
        require(body, first[i] <= last[i] && last[i] < extent->dim[i]);
        elements *= last[i] - first[i] + 1;
    }
    return elements;
}

static int take_listed(struct cursor *body, const struct shape *extent,
                       struct decoded_access *decoded)
{
    struct selection *selection = &decoded->access.selection;
    bool blocks = selection->kind == SELECT_BLOCKS;
    size_t numbers = blocks ? 2 * (size_t)extent->rank : extent->rank;

    /* Each number takes a byte at least, so a false count cannot ask for much memory. */
    uint64_t most_numbers = min_u64(MAX_LISTED_NUMBERS, (uint64_t)(body->end - body->at));
    selection->items = take_number(body, numbers ? most_numbers / numbers : 0);
    require(body, selection->items > 0);
    if (memory_reserve(&decoded->list, &decoded->list_capacity, selection->items * numbers,
                       sizeof *decoded->list))
        return -1;

    selection->list = decoded->list;
    selection->elements = 0;
    for (size_t item = 0; item < selection->items; item++) {
        selection->elements += take_item(body, extent, numbers, decoded->list + item * numbers);
        require(body, selection->elements <= MAX_SIZE);
    }

    /* Points may repeat, but blocks do not overlap. */
    require(body, !blocks || selection->elements <= shape_elements(extent));
    return 0;
}

int trace_take_access(struct cursor *body, enum operation operation, struct shape *extent,
                      struct decoded_access *decoded)
{
    struct access *access = &decoded->access;
    struct selection *selection = &access->selection;

    access->operation = operation;
    if (operation == OP_RESIZE) {
        trace_take_extent(body, extent);
        selection_box(selection, NULL, extent);
    }
    if (!operation_transfers(operation))
        return 0;

    uint64_t manner = take_number(body, (uint64_t)UINT32_MAX << RECORD_ELEMENT_BYTES_SHIFT);
    selection->kind = (enum selection_kind)(manner & KIND_MASK);
    selection->rank = extent->rank;
    access->scattered = manner & SCATTERED_BIT;
    access->memory_element_bytes = manner >> RECORD_ELEMENT_BYTES_SHIFT;
    require(body, selection->kind <= SELECT_POINTS);

    if (selection->kind != SELECT_REGULAR)
        return take_listed(body, extent, decoded);
    take_regular(body, extent, selection);
    return 0;
}

#include "access/visit.h"

#include "base/map.h"
#include "base/memory.h"

/* A list may come back to a chunk, but HDF5 visits each once. So the list is first added up. */
struct selected_chunks {
    struct shape grid;
    struct map elements; /* by chunk number */
};

static int add_elements(void *context, const struct visit *visit)
{
    struct selected_chunks *chunks = context;

    uint64_t *elements = map_at(&chunks->elements, grid_number(&chunks->grid, visit->at));
    if (!elements)
        return -1;

    *elements += visit->elements;
    return 0;
}

static int add_items(struct selected_chunks *chunks, const struct selection *selection,
                     const struct layout *layout)
{
    for (size_t item = 0; item < selection->items; item++) {
        struct selection box;

        selection_item(selection, item, &box);
        if (visit_chunks(&box, layout, add_elements, chunks))
            return -1;
    }
    return 0;
}

static int by_key(const void *left, const void *right)
{
    const struct map_cell *a = left;
    const struct map_cell *b = right;

    if (a->key == b->key)
        return 0;
    return a->key < b->key ? -1 : 1;
}

/* Sorts the map's cells where they are, after which it can only be freed. */
static int visit_in_order(struct selected_chunks *chunks, visitor each, void *context)
{
    struct map *map = &chunks->elements;
    if (!map->cells)
        return 0;

    qsort(map->cells, map->capacity, sizeof *map->cells, by_key);

    /* The free cells have come first. */
    for (size_t i = map->capacity - map->count; i < map->capacity; i++) {
        const struct map_cell *cell = &map->cells[i];
        struct visit visit = {.elements = cell->value};
        grid_place(&chunks->grid, cell->key - 1, visit.at);

        int result = each(context, &visit);
        if (result)
            return result;
    }
    return 0;
}

int visit_listed(const struct selection *selection, const struct layout *layout, visitor each,
                 void *context)
{
    struct selected_chunks chunks = {.grid = layout_grid(layout)};

    int result = add_items(&chunks, selection, layout);
    if (result == 0)
        result = visit_in_order(&chunks, each, context);

    map_free(&chunks.elements);
    return result;
}

uint64_t visit_most_chunks(const struct selection *selection, const struct layout *layout)
{
    if (selection->kind == SELECT_POINTS)
        return min_u64(selection->elements, selection->items);
    if (selection->kind == SELECT_BLOCKS)
        return min_u64(selection->elements,
                       capped_product(selection->items, layout_chunks(layout)));

    uint64_t chunks = 1;
    for (unsigned i = 0; i < layout->chunk.rank; i++) {
        const struct axis *axis = &selection->axis[i];
        uint64_t last = axis->start + (axis->count - 1) * axis->stride + axis->block - 1;
        uint64_t spanned = last / layout->chunk.dim[i] - axis->start / layout->chunk.dim[i] + 1;
        chunks *= min_u64(axis_length(axis), spanned);
    }
    return chunks;
}

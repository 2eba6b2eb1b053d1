#include "access/visit.h"

#include "base/map.h"
#include "base/memory.h"

struct tally {
    struct shape grid;
    struct map elements; /* by chunk number */
};

static int count_elements(void *context, const struct visit *visit)
{
    struct tally *tally = context;
    uint64_t *elements = map_at(&tally->elements, grid_number(&tally->grid, visit->at));
    if (!elements)
        return -1;
    *elements += visit->elements;
    return 0;
}

static int by_key(const void *left, const void *right)
{
    const struct map_cell *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

int visit_listed(const struct selection *selection, const struct layout *layout, visitor each,
                 void *context)
{
    struct tally tally = {.grid = layout_grid(layout)};

    int result = 0;
    for (size_t item = 0; !result && item < selection->items; item++) {
        struct selection box;
        selection_item(selection, item, &box);
        result = visit_chunks(&box, layout, count_elements, &tally);
    }
    if (tally.elements.cells)
        qsort(tally.elements.cells, tally.elements.capacity, sizeof *tally.elements.cells, by_key);
    for (size_t i = 0; !result && tally.elements.cells && i < tally.elements.capacity; i++) {
        const struct map_cell *cell = &tally.elements.cells[i];
        if (!cell->key)
            continue;
        struct visit visit = {.elements = cell->value};
        grid_place(&tally.grid, cell->key - 1, visit.at);
        result = each(context, &visit);
    }
    map_free(&tally.elements);
    return result;
}

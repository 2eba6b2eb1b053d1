#include "dataset/grid.h"

void grid_make(struct grid *grid, const struct layout *layout, const struct shape *period)
{
    *grid = (struct grid){
        .layout = *layout,
        .counts.rank = layout->shape.rank,
        .strides = strides_of(&layout->chunk, layout->element_bytes),
        .chunk_bytes = layout_chunk_bytes(layout),
    };

    for (unsigned i = 0; i < layout->shape.rank; i++) {
        if (period && period->dim[i] < layout->shape.dim[i]) {
            grid->period[i] = period->dim[i];
            grid->chunks_per_period[i] = ceil_div(period->dim[i], layout->chunk.dim[i]);
        }
        grid->counts.dim[i] = grid_place_along(grid, i, layout->shape.dim[i] - 1) + 1;
    }
}

void grid_box(const struct grid *grid, uint64_t number, struct box *box)
{
    box->size.rank = grid_rank(grid);

    for (unsigned i = grid_rank(grid); i-- > 0;) {
        uint64_t place = number % grid->counts.dim[i];
        number /= grid->counts.dim[i];

        box->start[i] = grid_start_along(grid, i, place);
        box->size.dim[i] = grid_start_along(grid, i, place + 1) - box->start[i];
    }
}

void overlap_start(struct overlap *overlap, const struct grid *grid, const struct box *box)
{
    overlap->rank = grid_rank(grid);

    for (unsigned i = 0; i < overlap->rank; i++) {
        overlap->first[i] = grid_place_along(grid, i, box->start[i]);
        overlap->last[i] = grid_place_along(grid, i, box->start[i] + box->size.dim[i] - 1);
        overlap->at[i] = overlap->first[i];
    }
}

struct layout layout_in_runs(const struct layout *layout, const struct shape *unit,
                             uint64_t most_bytes)
{
    struct layout runs = *layout;

    runs.chunk.rank = layout->shape.rank;
    for (unsigned i = 0; i < runs.chunk.rank; i++)
        runs.chunk.dim[i] = unit ? unit->dim[i] : 1;

    for (unsigned i = runs.chunk.rank; i-- > 0;) {
        uint64_t all = ceil_div(layout->shape.dim[i], runs.chunk.dim[i]);
        uint64_t fitting = max_u64(1, most_bytes / layout_chunk_bytes(&runs));

        runs.chunk.dim[i] *= ceil_div(all, ceil_div(all, fitting));
        if (fitting < all)
            break;
    }
    return runs;
}

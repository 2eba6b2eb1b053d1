#include "read_map.h"

#define MAX_MAP_VISITS 20000000

static struct map_side side_of(unsigned axis, uint64_t chunks)
{
    uint64_t cell_chunks = ceil_div(chunks, MAX_MAP_CELLS);

    return (struct map_side){
        .axis = axis,
        .chunks = chunks,
        .cell_chunks = cell_chunks,
        .cells = ceil_div(chunks, cell_chunks),
    };
}

static void choose_sides(struct read_map *map, const struct shape *grid)
{
    if (grid->rank == 1) {
        map->down = side_of(0, 1);
        map->across = side_of(0, grid->dim[0]);
        return;
    }

    unsigned longest = 0;
    unsigned second = 1;
    for (unsigned i = 1; i < grid->rank; i++) {
        if (grid->dim[i] > grid->dim[longest]) {
            second = longest;
            longest = i;
        } else if (grid->dim[i] > grid->dim[second]) {
            second = i;
        }
    }

    unsigned slower = longest < second ? longest : second;
    unsigned faster = longest < second ? second : longest;
    map->down = side_of(slower, grid->dim[slower]);
    map->across = side_of(faster, grid->dim[faster]);
}

/* A cell holds the sum of its reads until divide_by_chunks. */
static void count_reads(void *context, const uint64_t *at, uint64_t calls)
{
    struct read_map *map = context;
    bool has_one_axis = map->down.axis == map->across.axis;
    uint64_t y = has_one_axis ? 0 : at[map->down.axis] / map->down.cell_chunks;
    uint64_t x = at[map->across.axis] / map->across.cell_chunks;

    map->reads_per_chunk[y][x] += (double)calls;
}

static uint64_t chunks_in_cell(const struct map_side *side, uint64_t cell)
{
    return min_u64(side->cell_chunks, side->chunks - cell * side->cell_chunks);
}

static void divide_by_chunks(struct read_map *map, const struct shape *grid)
{
    double depth = (double)shape_elements(grid) / (double)(map->down.chunks * map->across.chunks);

    for (uint64_t y = 0; y < map->down.cells; y++) {
        for (uint64_t x = 0; x < map->across.cells; x++) {
            uint64_t area = chunks_in_cell(&map->down, y) * chunks_in_cell(&map->across, x);
            map->reads_per_chunk[y][x] /= depth * (double)area;
        }
    }
}

int read_map_model(const struct chunk_workload *workload, struct read_map *map)
{
    struct model_setup setup = workload_setup(workload, 0);
    setup.on_read = count_reads;
    setup.context = map;
    setup.visit_limit = MAX_MAP_VISITS;

    struct shape grid = layout_grid(&setup.layout);
    *map = (struct read_map){.name = workload_stream_title(workload, 0)};
    choose_sides(map, &grid);

    struct traffic traffic;
    if (access_run(workload->streams[0].source, model_new(&setup), &traffic))
        return -1;

    map->accesses = traffic.accesses;
    map->sampled = traffic.sampled;
    divide_by_chunks(map, &grid);
    return 0;
}

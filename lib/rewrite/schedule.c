#include "rewrite/schedule.h"

#include "chunkio/jobs.h"
#include "rewrite/batch.h"

#include <math.h>

/* All tasks take only a share of a small memory. */
#define MEMORY_PER_TASK_BYTE 32

/* A block stops growing at so few decodes of a chunk. It will do if there are no more than so many
 * on average, and so many for a chunk on its corner. */
#define GOOD_DECODES 1.1
#define MOST_MEAN_DECODES 3.0
#define MOST_DECODES 8.0

/* Small blocks are batched, so that threads seldom wait for each other. */
#define LEAST_BATCH_BYTES (16 * MIB)
#define BATCHED_TASKS_PER_THREAD 16

/* Blocks for the scratch file grow until they have this much in common. */
#define GOOD_SHARED_BYTES (4 * MIB)
#define MOST_TILE_PADDING 1.125

/* One pass, from chunks of one grid to those of another. */
struct planning {
    const struct grid *from, *to;
    uint64_t room_bytes;
};

/* UINT64_MAX where that overflows. */
static uint64_t least_common_multiple(uint64_t a, uint64_t b)
{
    return capped_product(a / greatest_common_divisor(a, b), b);
}

/* The most chunks that a block has, if it starts where one does. */
static uint64_t chunks_in(const struct grid *grid, const struct shape *block)
{
    uint64_t chunks = 1;

    for (unsigned i = 0; i < block->rank; i++) {
        uint64_t along = ceil_div(block->dim[i], grid->layout.chunk.dim[i]);
        chunks = capped_product(chunks, min_u64(along, grid->counts.dim[i]));
    }
    return chunks;
}

static double bytes_per_new_chunk(const struct planning *planning)
{
    double sources = (double)chunks_in(planning->from, &planning->to->layout.chunk);

    return (double)planning->to->chunk_bytes + BYTES_PER_BATCHED_CHUNK +
           sources * BYTES_PER_BATCHED_SOURCE;
}

static double block_bytes(const struct planning *planning, const struct shape *block)
{
    return (double)chunks_in(planning->to, block) * bytes_per_new_chunk(planning);
}

static bool block_fits(const struct planning *planning, const struct shape *block)
{
    return block_bytes(planning, block) <= (double)planning->room_bytes;
}

/* Each edge between blocks that is no edge between old chunks cuts some in two. */
static double mean_decodes(const struct grid *from, const struct shape *block)
{
    double decodes = 1;

    for (unsigned i = 0; i < block->rank; i++) {
        uint64_t last = from->layout.shape.dim[i] - 1;
        uint64_t common = least_common_multiple(block->dim[i], from->layout.chunk.dim[i]);
        uint64_t cuts = last / block->dim[i] - last / common;
        decodes *= 1 + (double)cuts / (double)from->counts.dim[i];
    }
    return decodes;
}

static double most_decodes(const struct grid *from, const struct shape *block)
{
    double decodes = 1;

    for (unsigned i = 0; i < block->rank; i++) {
        uint64_t length = from->layout.chunk.dim[i];
        uint64_t shared = greatest_common_divisor(length, block->dim[i]);
        uint64_t blocks = ceil_div(length - shared, block->dim[i]) + 1;
        decodes *= (double)min_u64(blocks, ceil_div(from->layout.shape.dim[i], block->dim[i]));
    }
    return decodes;
}

/* The block with at most that length along one axis: a whole number of chunks that fits. */
static struct shape lengthened(const struct planning *planning, const struct shape *block,
                               unsigned axis, uint64_t length)
{
    uint64_t unit = planning->to->layout.chunk.dim[axis];
    uint64_t chunks_now = block->dim[axis] / unit;
    double fitting = (double)planning->room_bytes / block_bytes(planning, block);

    uint64_t chunks = min_u64(length / unit, planning->to->counts.dim[axis]);
    chunks = (uint64_t)fmin((double)chunks, fitting * (double)chunks_now);

    struct shape longer = *block;
    longer.dim[axis] = max_u64(chunks, chunks_now) * unit;
    return longer;
}

/* Takes the step that saves most decoding for its memory. False if there is none. */
static bool grow_block(const struct planning *planning, struct shape *block)
{
    const struct shape present = *block;
    double best_gain = 0;

    for (unsigned axis = 0; axis < present.rank; axis++) {
        uint64_t aligned = least_common_multiple(planning->from->layout.chunk.dim[axis],
                                                 planning->to->layout.chunk.dim[axis]);
        const uint64_t lengths[] = {capped_product(2, present.dim[axis]), aligned, UINT64_MAX};

        for (size_t i = 0; i < COUNT_OF(lengths); i++) {
            struct shape longer = lengthened(planning, &present, axis, lengths[i]);
            if (longer.dim[axis] == present.dim[axis])
                continue;

            double saved =
                mean_decodes(planning->from, &present) / mean_decodes(planning->from, &longer);
            double gain = log(saved) / log((double)longer.dim[axis] / (double)present.dim[axis]);
            if (gain > best_gain) {
                best_gain = gain;
                *block = longer;
            }
        }
    }
    return best_gain > 0;
}

static bool decodes_too_often(const struct grid *from, const struct shape *block, double mean)
{
    return mean_decodes(from, block) > mean || most_decodes(from, block) > MOST_DECODES;
}

/* Gives the memory that the pass takes. */
static uint64_t make_pass(const struct planning *planning, const struct shape *block,
                          const struct schedule *schedule, struct pass *pass)
{
    uint64_t largest_bytes = max_u64(planning->from->chunk_bytes, planning->to->chunk_bytes);
    uint64_t wanted_bytes =
        max_u64(largest_bytes, schedule->task_bytes) * schedule->threads * BATCHED_TASKS_PER_THREAD;
    wanted_bytes = min_u64(max_u64(wanted_bytes, LEAST_BATCH_BYTES), planning->room_bytes);

    uint64_t chunks = (uint64_t)((double)wanted_bytes / bytes_per_new_chunk(planning));
    chunks = max_u64(chunks, chunks_in(planning->to, block));

    *pass = (struct pass){*block, min_u64(chunks, grid_chunks(planning->to))};
    return (uint64_t)((double)pass->batch_chunks * bytes_per_new_chunk(planning));
}

static uint64_t length_inside(const struct grid *grid, const struct shape *block, unsigned axis)
{
    return min_u64(block->dim[axis], grid->layout.shape.dim[axis]);
}

/* Doubles the block where it falls furthest short of the other. False if it cannot. */
static bool grow_toward(const struct planning *planning, struct shape *block,
                        const struct shape *other)
{
    const struct shape present = *block;
    double furthest = 1;

    for (unsigned axis = 0; axis < present.rank; axis++) {
        double shortfall = (double)length_inside(planning->to, other, axis) /
                           (double)length_inside(planning->to, &present, axis);
        struct shape longer = lengthened(planning, &present, axis, 2 * present.dim[axis]);

        if (shortfall > furthest && longer.dim[axis] > present.dim[axis]) {
            furthest = shortfall;
            *block = longer;
        }
    }
    return furthest > 1;
}

static struct layout shared_part(const struct grid *grid, const struct shape *a,
                                 const struct shape *b)
{
    struct layout part = {.shape = grid->layout.shape,
                          .chunk.rank = a->rank,
                          .element_bytes = grid->layout.element_bytes};

    for (unsigned i = 0; i < a->rank; i++)
        part.chunk.dim[i] = min_u64(length_inside(grid, a, i), b->dim[i]);
    return part;
}

/* Tiles start anew in each block of old chunks. */
static void make_tiles(struct schedule *schedule, const struct grid *from,
                       const struct shape *old_block, const struct shape *new_block)
{
    struct layout tile = shared_part(from, old_block, new_block);
    tile =
        layout_in_runs(&(struct layout){.shape = tile.chunk, .element_bytes = tile.element_bytes},
                       NULL, schedule->task_bytes);
    tile.shape = from->layout.shape;

    for (unsigned i = 0; i < tile.chunk.rank; i++) {
        uint64_t length = length_inside(from, old_block, i);
        uint64_t tiles = ceil_div(length, tile.chunk.dim[i]);

        if ((double)(tiles * tile.chunk.dim[i]) > MOST_TILE_PADDING * (double)length)
            tile.chunk.dim[i] = ceil_div(length, tiles);
    }
    grid_make(&schedule->tiles, &tile, old_block);
}

static uint64_t plan_through_scratch(struct schedule *schedule, const struct planning *whole)
{
    /* Each kind of block leaves half the room for what tiles add to it. */
    struct planning of_old = {whole->from, whole->from, whole->room_bytes / 2};
    struct planning of_new = {whole->to, whole->to, whole->room_bytes / 2};
    struct shape old_block = whole->from->layout.chunk;
    struct shape new_block = whole->to->layout.chunk;

    for (bool grew = true; grew;) {
        struct layout shared = shared_part(whole->from, &old_block, &new_block);
        if (layout_chunk_bytes(&shared) >= GOOD_SHARED_BYTES)
            break;

        grew = grow_toward(&of_old, &old_block, &new_block);
        grew |= grow_toward(&of_new, &new_block, &old_block);
    }

    schedule->uses_scratch = true;
    schedule->decodes = 1;
    make_tiles(schedule, whole->from, &old_block, &new_block);

    struct planning first = {whole->from, &schedule->tiles, whole->room_bytes};
    struct planning second = {&schedule->tiles, whole->to, whole->room_bytes};
    return max_u64(make_pass(&first, &old_block, schedule, &schedule->to_scratch),
                   make_pass(&second, &new_block, schedule, &schedule->to_target));
}

/* A thread has what it fetched and a coder's two buffers. Encoded tasks wait in slots. */
static uint64_t bytes_per_thread(const struct schedule *schedule, const struct store *source,
                                 const struct grid *target, const struct filters *filters)
{
    uint64_t fetched_bytes = max_u64(source->grid.chunk_bytes, schedule->task_bytes);
    uint64_t coded_bytes = source->dataset->layout.filtered ? source->grid.chunk_bytes : 0;
    if (filters->count == 0)
        return fetched_bytes + 2 * coded_bytes;

    return fetched_bytes + 2 * max_u64(coded_bytes, target->chunk_bytes) +
           SLOTS_PER_THREAD * max_u64(target->chunk_bytes, schedule->task_bytes) +
           coder_state_bytes(filters, target->chunk_bytes);
}

void schedule_make(struct schedule *schedule, const struct store *source, const struct grid *target,
                   const struct filters *filters, const struct resources *resources)
{
    uint64_t memory_bytes = resources->memory_bytes - store_address_bytes(source);
    uint64_t task_bytes = memory_bytes / MEMORY_PER_TASK_BYTE / resources->threads;
    *schedule = (struct schedule){.task_bytes = max_u64(1, min_u64(task_bytes, USUAL_TASK_BYTES))};

    /* Threads take up to half of the memory, and the allowance. */
    uint64_t thread_bytes = bytes_per_thread(schedule, source, target, filters);
    uint64_t threads = (memory_bytes / 2 + MEMORY_ALLOWANCE_BYTES) / thread_bytes;
    schedule->threads = (unsigned)max_u64(1, min_u64(threads, resources->threads));

    uint64_t chunk_workers_bytes = schedule->threads * thread_bytes;
    uint64_t counted_bytes =
        chunk_workers_bytes - min_u64(chunk_workers_bytes, MEMORY_ALLOWANCE_BYTES);
    struct planning planning = {&source->grid, target,
                                memory_bytes - min_u64(memory_bytes, counted_bytes)};

    struct shape block = target->layout.chunk;
    while (block_fits(&planning, &block) && decodes_too_often(planning.from, &block, GOOD_DECODES))
        if (!grow_block(&planning, &block))
            break;

    schedule->decodes = mean_decodes(planning.from, &block);
    schedule->memory_bytes = chunk_workers_bytes + store_address_bytes(source);
    if (decodes_too_often(planning.from, &block, MOST_MEAN_DECODES))
        schedule->memory_bytes += plan_through_scratch(schedule, &planning);
    else
        schedule->memory_bytes += make_pass(&planning, &block, schedule, &schedule->to_target);
}

int schedule_scratch_bytes(const struct schedule *schedule, const struct store *source,
                           uint64_t *bytes)
{
    struct chunk_set tiles = {0};
    if (schedule->uses_scratch &&
        chunk_set_project(&source->chunks, &source->grid, &schedule->tiles, &tiles))
        return -1;

    *bytes = capped_product(tiles.count, schedule->tiles.chunk_bytes);
    chunk_set_free(&tiles);
    return 0;
}

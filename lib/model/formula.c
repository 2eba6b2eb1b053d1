#include "model/formula.h"

#include "base/memory.h"
#include "model/bypass.h"

#include <math.h>

/* Of a larger box of chunks, the first so many stand for all. */
#define MAX_HASHED_CHUNKS (4 * MIB)

enum slot_state { SLOT_EMPTY, SLOT_HAS_ONE, SLOT_HAS_SEVERAL };

uint64_t nearest_count(double count)
{
    return (uint64_t)fmin(fmax(0, round(count)), (double)MAX_SIZE);
}

/* The share of a box of chunks that have a slot to themselves, or -1. */
static double share_alone_in_slot(const struct shape *box, const struct model_setup *setup)
{
    uint64_t slots = setup->cache.slots;
    uint8_t *states = memory_new(slots, sizeof *states); /* enum slot_state */
    if (!states)
        return -1;

    unsigned bits[MAX_RANK] = {0};
    key_bits(&setup->layout, bits);

    uint64_t at[MAX_RANK] = {0};
    uint64_t hashed = 0;
    uint64_t alone = 0;
    do {
        uint8_t *state = &states[chunk_key(box->rank, bits, at) % slots];
        if (*state == SLOT_EMPTY) {
            *state = SLOT_HAS_ONE;
            alone++;
        } else if (*state == SLOT_HAS_ONE) {
            *state = SLOT_HAS_SEVERAL;
            alone--;
        }
        hashed++;
    } while (hashed < MAX_HASHED_CHUNKS && shape_step(box, at));

    free(states);
    return (double)alone / (double)hashed;
}

double formula_miss_share(const struct tiling *tiling, unsigned levels,
                          const struct model_setup *setup, enum slot_collisions collisions,
                          double *held)
{
    double capacity = (double)cache_capacity(&setup->cache, &setup->layout);
    double share = 1;

    for (unsigned n = levels; n-- > 0;) {
        const struct tiling_level *level = &tiling->level[n];
        if (level->visits == level->chunks)
            continue; /* no chunk is met twice along it */

        struct shape working_set = tiling_working_set(tiling, n);
        double needed = (double)shape_elements(&working_set);
        if (needed > capacity)
            break;

        double kept =
            collisions == COLLISIONS_COUNTED ? share_alone_in_slot(&working_set, setup) : 1;
        if (kept < 0)
            return -1;

        /* A chunk that is kept misses once along this level, and any other at each visit. */
        share *= 1 - kept + kept * (double)level->chunks / (double)level->visits;
        *held = needed;
    }
    return share;
}

double formula_shuffled_misses(const struct tiling *tiling, const struct layout *layout,
                               double capacity, double *held)
{
    double touched = tiling_touched_chunks(tiling, layout);

    /* A chunk's first visit misses, and a later one does unless it is among those held. */
    *held = fmin(capacity, touched);
    return touched + (tiling->visits - touched) * (1 - *held / touched);
}

/* The share of chunks that one window overwrites whole, and that need not be read. */
static double share_overwritten(const struct tiling *tiling, const struct layout *layout,
                                const struct shape *window)
{
    double share = 1;

    for (unsigned n = 0; n < tiling->rank; n++) {
        const struct tiling_level *level = &tiling->level[n];
        uint64_t chunk_extent = layout->chunk.dim[level->axis];
        if (window->dim[level->axis] < chunk_extent)
            return 0;

        /* A chunk is cut by a window's edge, or by the dataset's. */
        uint64_t cut = level->visits - level->chunks;
        if (layout->shape.dim[level->axis] % chunk_extent != 0)
            cut++;
        share *= fmax(0, 1 - (double)cut / (double)level->chunks);
    }
    return share;
}

void formula_set_traffic(struct traffic *traffic, const struct tiling *tiling,
                         const struct model_setup *setup, const struct pattern *pattern,
                         double misses)
{
    const struct layout *layout = &setup->layout;
    bool fresh = setup->stored.extent == STORED_NONE;
    double touched = tiling_touched_chunks(tiling, layout);

    misses = fmax(touched, fmin(misses, tiling->visits));

    double reads = fresh ? 0 : misses;
    double writes = 0;
    if (pattern->operation == OP_WRITE) {
        /* A chunk's first miss reads nothing if the chunk is new or is overwritten. */
        double unread_share = fresh ? 1 : share_overwritten(tiling, layout, &pattern->window);

        reads = misses - touched * unread_share;
        writes = misses;
    }

    double chunk_bytes = (double)layout_chunk_bytes(layout);
    double stored_bytes = chunk_bytes * (layout->filtered ? setup->stored.size_ratio : 1);

    traffic->misses = nearest_count(misses);
    traffic->hits = nearest_count(tiling->visits - misses);
    traffic->read_calls = nearest_count(reads);
    traffic->write_calls = nearest_count(writes);
    traffic->read_bytes = nearest_count(reads * stored_bytes);
    traffic->written_bytes = nearest_count(writes * stored_bytes);
    traffic->moved_bytes = nearest_count((reads + writes) * chunk_bytes);
    traffic->filter_reads = layout->filtered ? traffic->read_calls : 0;
    traffic->filter_writes = layout->filtered ? traffic->write_calls : 0;
}

/* A piece is what a visit selects along the last axis. It takes in the axis before that too, for as
 * long as the window and the chunk are equally wide. */
static double count_pieces(const struct tiling *tiling, const struct layout *layout,
                           const struct pattern *pattern)
{
    double pieces = tiling->elements;

    for (unsigned i = tiling->rank; i-- > 0;) {
        const struct tiling_level *level = &tiling->level[tiling_level_of(pattern, i)];
        double extent =
            fmin((double)layout->shape.dim[i], (double)(level->windows * pattern->window.dim[i]));

        pieces /= extent / (double)level->visits;
        if (layout->chunk.dim[i] != pattern->window.dim[i])
            break;
    }
    return pieces;
}

static uint64_t typical_reach(const struct layout *layout, const struct pattern *pattern)
{
    uint64_t inside[MAX_RANK];

    for (unsigned i = 0; i < pattern->shape.rank; i++)
        inside[i] = min_u64(layout->chunk.dim[i], pattern->window.dim[i]);
    return piece_reach(layout, inside);
}

struct traffic forecast_roughly(const struct model_setup *setup, const struct pattern *pattern)
{
    const struct layout *layout = &setup->layout;
    struct tiling tiling;
    tiling_init(&tiling, pattern, layout);

    double held = 1;
    double misses;
    if (tiling.shuffled) {
        double capacity = (double)cache_capacity(&setup->cache, layout);
        misses = formula_shuffled_misses(&tiling, layout, capacity, &held);
    } else {
        double share = formula_miss_share(&tiling, tiling.rank, setup, COLLISIONS_IGNORED, &held);
        misses = tiling.visits * share;
    }

    double pieces = count_pieces(&tiling, layout, pattern);
    struct traffic traffic = {
        .accesses = nearest_count(tiling.windows),
        .requested_bytes = nearest_count(tiling.elements * (double)layout->element_bytes),
        .pieces = nearest_count(pieces),
        .piece_reach = nearest_count(pieces * (double)typical_reach(layout, pattern)),
        .peak_entries = nearest_count(held),
    };
    formula_set_traffic(&traffic, &tiling, setup, pattern, misses);
    return traffic;
}

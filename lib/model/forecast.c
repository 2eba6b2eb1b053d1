#include "model/forecast.h"

#include "base/memory.h"
#include "model/bypass.h"

#include <math.h>

#define MAX_HASHED (4 * MIB)

/* How a tiling meets the chunks along each axis, slowest first. A chunk is met `visits / chunks`
 * times along an axis, and read only once if the cache holds all that is touched in between. */
struct tiling {
    unsigned rank;

    struct level {
        unsigned axis;
        uint64_t windows, visits, chunks, span, period;
    } level[MAX_RANK];

    double windows, visits, chunks, elements;
    bool scattered;
};

static uint64_t gcd(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void tile(struct tiling *tiling, const struct pattern *pattern, const struct layout *layout)
{
    uint64_t windows = pattern_windows(pattern),
             left = pattern->order == ORDER_RANDOM ? UINT64_MAX : windows;
    double covered = 1;
    tiling->rank = pattern->shape.rank;
    tiling->windows = (double)windows;
    tiling->visits = tiling->chunks = tiling->elements = 1;
    tiling->scattered = pattern->order == ORDER_RANDOM;
    for (unsigned n = tiling->rank; n-- > 0;) {
        unsigned i = pattern->order == ORDER_COLMAJ ? tiling->rank - 1 - n : n;
        uint64_t window = pattern->window.dim[i], chunk = layout->chunk.dim[i],
                 common = gcd(window, chunk);
        uint64_t count = min_u64(left, ceil_div(pattern->shape.dim[i], window)),
                 extent = min_u64(pattern->shape.dim[i], count * window);
        uint64_t chunks = ceil_div(extent, chunk), period = chunk / common;
        /* Each chunk edge that is not also a window's edge adds a visit. */
        tiling->level[n] = (struct level){
            i,
            count,
            count + chunks - 1 - (extent - 1) / capped_product(window, period),
            chunks,
            count == 1 ? chunks : min_u64(chunks, (window - 1 + chunk - common) / chunk + 1),
            min_u64(period, count)};
        left = ceil_div(left, count);
        covered *= (double)count;
        tiling->visits *= (double)tiling->level[n].visits;
        tiling->chunks *= (double)chunks;
        tiling->elements *= (double)extent;
    }
    tiling->visits *= tiling->windows / covered;
    tiling->elements *= tiling->windows / covered;
    tiling->chunks = fmin(tiling->chunks, tiling->visits);
}

static double touched_chunks(const struct tiling *tiling, const struct layout *layout)
{
    /* Scattered windows draw visits without putting them back, so a chunk may be missed by all of
     * them. */
    double all = (double)layout_chunks(layout), visits = 1;
    if (!tiling->scattered)
        return tiling->chunks;
    for (unsigned n = 0; n < tiling->rank; n++)
        visits *= (double)tiling->level[n].visits;
    return fmin(tiling->visits,
                all * -expm1(visits / all * log1p(-fmin(1, tiling->visits / visits))));
}

double pattern_visits(const struct pattern *pattern, const struct layout *layout)
{
    struct tiling tiling;
    tile(&tiling, pattern, layout);
    return tiling.visits;
}

double pattern_chunks(const struct pattern *pattern, const struct layout *layout)
{
    struct tiling tiling;
    tile(&tiling, pattern, layout);
    return touched_chunks(&tiling, layout);
}

/* The box of chunks that is touched between two steps along level `n`. */
static struct shape working_set(const struct tiling *tiling, unsigned n)
{
    struct shape box = {.rank = tiling->rank};
    for (unsigned m = 0; m < tiling->rank; m++)
        box.dim[tiling->level[m].axis] = m <= n ? tiling->level[m].span : tiling->level[m].chunks;
    return box;
}

/* The share of a box of chunks that have a slot to themselves, or -1. */
static double unshared(const struct shape *box, const struct model_setup *setup)
{
    unsigned bits[MAX_RANK];
    uint64_t at[MAX_RANK] = {0}, slots = setup->cache.slots, seen = 0, alone = 0;
    unsigned char *counts = memory_new(slots, 1);
    if (!counts)
        return -1;
    key_bits(&setup->layout, bits);
    do {
        unsigned char *count = &counts[chunk_key(box->rank, bits, at) % slots];
        alone += *count == 0 ? 1 : *count == 1 ? UINT64_MAX : 0;
        *count = *count ? 2 : 1;
    } while (++seen < MAX_HASHED && shape_step(box, at));
    free(counts);
    return (double)alone / (double)seen;
}

/* The share of misses that remain once the cache has kept what it can along the `levels` slowest
 * axes. Sets `held` to the chunks that this takes. Gives -1 on failure. */
static double outer_misses(const struct tiling *tiling, unsigned levels,
                           const struct model_setup *setup, bool collisions, double *held)
{
    double capacity = (double)cache_capacity(&setup->cache, &setup->layout), share = 1;
    for (unsigned n = levels; n-- > 0;) {
        const struct level *level = &tiling->level[n];
        if (level->visits == level->chunks)
            continue;
        struct shape box = working_set(tiling, n);
        if ((double)shape_elements(&box) > capacity)
            break;
        double kept = collisions ? unshared(&box, setup) : 1;
        if (kept < 0)
            return -1;
        share *= 1 - kept + kept * (double)level->chunks / (double)level->visits;
        *held = (double)shape_elements(&box);
    }
    return share;
}

static uint64_t whole(double count)
{
    return (uint64_t)fmin(fmax(0, round(count)), (double)MAX_SIZE);
}

/* Derives the rest of the traffic of a tiling from its misses, for chunks that are moved whole. */
static void derive(struct traffic *traffic, const struct tiling *tiling,
                   const struct model_setup *setup, const struct pattern *pattern, double misses)
{
    const struct layout *layout = &setup->layout;
    double chunk_bytes = (double)layout_chunk_bytes(layout),
           touched = touched_chunks(tiling, layout), covered = 1;
    double stored = chunk_bytes * (layout->filtered ? setup->stored.size_ratio : 1);
    bool writing = pattern->operation == OP_WRITE, fresh = setup->stored.extent == STORED_NONE;
    misses = fmax(touched, fmin(misses, tiling->visits));
    /* The share of chunks that one window overwrites whole, and that need not be read. */
    for (unsigned n = 0; n < tiling->rank; n++) {
        const struct level *level = &tiling->level[n];
        double cut =
            (double)(level->visits - level->chunks +
                     (layout->shape.dim[level->axis] % layout->chunk.dim[level->axis] != 0));
        covered *= pattern->window.dim[level->axis] < layout->chunk.dim[level->axis]
                       ? 0
                       : fmax(0, 1 - cut / (double)level->chunks);
    }
    double reads = writing ? misses - touched * (fresh ? 1 : covered)
                   : fresh ? 0
                           : misses,
           writes = writing ? misses : 0;
    traffic->misses = whole(misses);
    traffic->hits = whole(tiling->visits - misses);
    traffic->read_calls = whole(reads);
    traffic->write_calls = whole(writes);
    traffic->read_bytes = whole(reads * stored);
    traffic->written_bytes = whole(writes * stored);
    traffic->moved_bytes = whole((reads + writes) * chunk_bytes);
    traffic->filter_reads = layout->filtered ? traffic->read_calls : 0;
    traffic->filter_writes = layout->filtered ? traffic->write_calls : 0;
}

static double scattered_misses(const struct tiling *tiling, const struct layout *layout,
                               double capacity, double *held)
{
    double touched = touched_chunks(tiling, layout);
    *held = fmin(capacity, touched);
    return touched + (tiling->visits - touched) * (1 - *held / touched);
}

struct traffic forecast_roughly(const struct model_setup *setup, const struct pattern *pattern)
{
    const struct layout *layout = &setup->layout;
    struct tiling tiling;
    tile(&tiling, pattern, layout);
    double held = 1, capacity = (double)cache_capacity(&setup->cache, layout),
           pieces = tiling.elements;
    struct traffic traffic = {.accesses = whole(tiling.windows),
                              .requested_bytes =
                                  whole(tiling.elements * (double)layout->element_bytes)};
    derive(&traffic, &tiling, setup, pattern,
           tiling.scattered
               ? scattered_misses(&tiling, layout, capacity, &held)
               : tiling.visits * outer_misses(&tiling, tiling.rank, setup, false, &held));
    for (unsigned i = tiling.rank; i-- > 0;) {
        const struct level *level =
            &tiling.level[pattern->order == ORDER_COLMAJ ? tiling.rank - 1 - i : i];
        pieces /=
            fmin((double)layout->shape.dim[i], (double)(level->windows * pattern->window.dim[i])) /
            (double)level->visits;
        if (layout->chunk.dim[i] != pattern->window.dim[i])
            break;
    }
    uint64_t inside[MAX_RANK];
    for (unsigned i = 0; i < tiling.rank; i++)
        inside[i] = min_u64(layout->chunk.dim[i], pattern->window.dim[i]);
    traffic.pieces = whole(pieces);
    traffic.piece_reach = whole(pieces * (double)piece_reach(layout, inside));
    traffic.peak_entries = whole(held);
    return traffic;
}

static void scale(struct traffic *traffic, double factor)
{
    uint64_t *counts[] = {&traffic->read_bytes,
                          &traffic->written_bytes,
                          &traffic->read_calls,
                          &traffic->write_calls,
                          &traffic->hits,
                          &traffic->misses,
                          &traffic->capacity_evictions,
                          &traffic->collision_evictions,
                          &traffic->accesses,
                          &traffic->requested_bytes,
                          &traffic->pieces,
                          &traffic->piece_reach,
                          &traffic->bypasses,
                          &traffic->filter_reads,
                          &traffic->filter_writes,
                          &traffic->moved_bytes};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        *counts[i] = whole((double)*counts[i] * factor);
    traffic->sampled = true;
    traffic->estimated = ESTIMATED_ALL;
}

/* How many first windows to model: whole sweeps of the fastest axes, and whole periods of the next.
 * Sets `outer` to the number of slower levels, whose reuse the sample does not show. */
static uint64_t sample_windows(const struct tiling *tiling, double budget, unsigned *outer)
{
    double cost = tiling->visits / tiling->windows;
    uint64_t windows = 1;
    for (*outer = tiling->rank; *outer > 0; --*outer) {
        const struct level *level = &tiling->level[*outer - 1];
        uint64_t affordable = (uint64_t)(budget / (cost * (double)windows));
        if (affordable < level->period)
            break;
        if (affordable < level->windows) {
            --*outer;
            return windows * (affordable / level->period * level->period);
        }
        windows *= level->windows;
    }
    return windows;
}

static int sample_tiling(const struct model_setup *setup, const struct pattern *pattern,
                         const struct tiling *tiling, uint64_t budget, struct traffic *traffic)
{
    struct pattern_source sample;
    struct pattern first = *pattern;
    unsigned outer = 0;
    first.limit = tiling->scattered
                      ? whole(fmax(1, (double)budget * tiling->windows / tiling->visits))
                      : sample_windows(tiling, (double)budget, &outer);
    if (access_run(pattern_open(&sample, &first), model_new(setup), traffic))
        return -1;
    double held = (double)traffic->peak_entries,
           capacity = (double)cache_capacity(&setup->cache, &setup->layout);
    double visits = (double)(traffic->hits + traffic->misses),
           missed = (double)traffic->misses / visits;
    double collided = (double)traffic->collision_evictions /
                      fmax(1, (double)(traffic->collision_evictions + traffic->capacity_evictions));
    scale(traffic, tiling->visits / visits);
    traffic->accesses = whole(tiling->windows);
    traffic->requested_bytes = whole(tiling->elements * (double)setup->layout.element_bytes);
    if (traffic->bypasses || (capacity == 0 && !setup->layout.filtered))
        return 0;
    double misses = tiling->scattered
                        ? scattered_misses(tiling, &setup->layout,
                                           fmin(capacity, (double)setup->cache.slots), &held)
                        : tiling->visits * missed * outer_misses(tiling, outer, setup, true, &held);
    derive(traffic, tiling, setup, pattern, misses);
    traffic->peak_entries = max_u64(traffic->peak_entries, whole(held));
    double evictions = capacity > 0 ? (double)traffic->misses - (double)traffic->peak_entries : 0;
    traffic->collision_evictions = whole(evictions * collided);
    traffic->capacity_evictions = whole(evictions * (1 - collided));
    return misses < 0 ? -1 : 0;
}

/* The first windows of a dataset with holes may meet nothing else. So the sample takes it to be
 * full, and its reads are then thinned by the share of the chunks that are there. */
static int sample_with_holes(const struct model_setup *setup, const struct pattern *pattern,
                             const struct tiling *tiling, uint64_t budget, struct traffic *traffic)
{
    struct model_setup full = *setup;
    full.stored = (struct stored_chunks){STORED_ALL, .size_ratio = setup->stored.size_ratio};
    int result = sample_tiling(&full, pattern, tiling, budget, traffic);
    uint64_t *reads[] = {&traffic->read_calls, &traffic->read_bytes, &traffic->filter_reads,
                         &traffic->moved_bytes};
    for (size_t i = 0; pattern->operation == OP_READ && i < COUNT_OF(reads); i++)
        *reads[i] = whole((double)*reads[i] * setup->stored.fraction);
    return result;
}

int forecast(const struct model_setup *setup, struct source *source, uint64_t visits,
             struct traffic *traffic)
{
    const struct pattern *pattern = source->pattern;
    struct model_setup limited = *setup;
    struct tiling tiling;
    if (pattern && pattern->order != ORDER_DIAG && pattern->partitions < 2) {
        tile(&tiling, pattern, &setup->layout);
        if (visits && tiling.visits > (double)visits)
            return (setup->stored.extent == STORED_SOME ? sample_with_holes : sample_tiling)(
                setup, pattern, &tiling, visits, traffic);
    } else {
        limited.visit_limit = visits;
    }
    if (access_run(source, model_new(&limited), traffic))
        return -1;
    if (traffic->sampled)
        scale(traffic, (double)source->length / (double)traffic->accesses);
    return 0;
}

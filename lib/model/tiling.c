#include "model/tiling.h"

#include <math.h>

/* The level at which so many windows cover the first `extent` indices of an axis. */
static struct tiling_level sweep(unsigned axis, uint64_t windows, uint64_t extent,
                                 uint64_t window_extent, uint64_t chunk_extent)
{
    uint64_t common = greatest_common_divisor(window_extent, chunk_extent);
    uint64_t period = chunk_extent / common;
    uint64_t chunks = ceil_div(extent, chunk_extent);

    /* Each chunk edge that is not also a window's edge adds a visit. */
    uint64_t common_edges = (extent - 1) / capped_product(window_extent, period);
    uint64_t visits = windows + (chunks - 1) - common_edges;

    /* The window that starts furthest into its chunk meets the most. */
    uint64_t span = chunks;
    if (windows != 1) {
        uint64_t furthest_start = chunk_extent - common;
        span = min_u64(chunks, (furthest_start + window_extent - 1) / chunk_extent + 1);
    }

    struct tiling_level level = {
        .axis = axis,
        .windows = windows,
        .visits = visits,
        .chunks = chunks,
        .span = span,
        .period = min_u64(period, windows),
    };

    /* Each window starts so much further into its chunk than the one before. */
    uint64_t shift = window_extent % chunk_extent;
    if (shift > common && chunk_extent / shift < windows) {
        double narrow_span = (double)ceil_div(window_extent, chunk_extent);
        double wide_windows = (double)(shift - common) / (double)chunk_extent;

        level.first_wide = chunk_extent / shift;
        level.wide_share = wide_windows * (narrow_span + 1) / (narrow_span + wide_windows);
    }
    return level;
}

void tiling_init(struct tiling *tiling, const struct pattern *pattern, const struct layout *layout)
{
    uint64_t all_windows = pattern_windows(pattern);

    tiling->rank = pattern->shape.rank;
    tiling->shuffled = pattern->order == ORDER_RANDOM;
    tiling->windows = (double)all_windows;
    tiling->visits = 1;
    tiling->chunks = 1;
    tiling->elements = 1;

    /* Under a limit the fastest axes fill up first, but shuffled windows fall anywhere. */
    uint64_t windows_left = tiling->shuffled ? UINT64_MAX : all_windows;
    double box_windows = 1;
    for (unsigned n = tiling->rank; n-- > 0;) {
        unsigned axis = tiling_level_of(pattern, n);
        uint64_t window_extent = pattern->window.dim[axis];
        uint64_t windows = min_u64(windows_left, ceil_div(pattern->shape.dim[axis], window_extent));
        uint64_t extent = min_u64(pattern->shape.dim[axis], windows * window_extent);

        tiling->level[n] = sweep(axis, windows, extent, window_extent, layout->chunk.dim[axis]);
        windows_left = ceil_div(windows_left, windows);

        box_windows *= (double)windows;
        tiling->visits *= (double)tiling->level[n].visits;
        tiling->chunks *= (double)tiling->level[n].chunks;
        tiling->elements *= (double)extent;
    }

    /* The levels make a box of windows, which the pattern may not fill. */
    double filled = tiling->windows / box_windows;
    tiling->visits *= filled;
    tiling->elements *= filled;
    tiling->chunks = fmin(tiling->chunks, tiling->visits);
}

double tiling_touched_chunks(const struct tiling *tiling, const struct layout *layout)
{
    if (!tiling->shuffled)
        return tiling->chunks;

    double all_chunks = (double)layout_chunks(layout);
    double all_visits = 1;
    for (unsigned n = 0; n < tiling->rank; n++)
        all_visits *= (double)tiling->level[n].visits;

    /* Shuffled windows draw visits without putting them back, so a chunk may be missed by all of
     * them. It is touched with a chance of 1 - (1 - drawn) ^ visits_per_chunk. */
    double drawn = fmin(1, tiling->visits / all_visits);
    double visits_per_chunk = all_visits / all_chunks;
    double chance = -expm1(visits_per_chunk * log1p(-drawn));
    return fmin(tiling->visits, all_chunks * chance);
}

struct shape tiling_working_set(const struct tiling *tiling, unsigned level)
{
    struct shape box = {.rank = tiling->rank};

    /* The faster levels make a whole sweep, while the others stay under one window. */
    for (unsigned n = 0; n < tiling->rank; n++) {
        const struct tiling_level *each = &tiling->level[n];
        box.dim[each->axis] = n > level ? each->chunks : each->span;
    }
    return box;
}

double pattern_visits(const struct pattern *pattern, const struct layout *layout)
{
    struct tiling tiling;

    tiling_init(&tiling, pattern, layout);
    return tiling.visits;
}

double pattern_chunks(const struct pattern *pattern, const struct layout *layout)
{
    struct tiling tiling;

    tiling_init(&tiling, pattern, layout);
    return tiling_touched_chunks(&tiling, layout);
}

/* How windows that tile a dataset meet its chunks, worked out without walking them. */
#ifndef MODEL_TILING_H
#define MODEL_TILING_H

#include "access/pattern.h"

/* One sweep of the windows along one axis. A chunk is met `visits / chunks` times in it, and read
 * only once if the cache holds all that is touched in between. */
struct tiling_level {
    unsigned axis;
    uint64_t windows;
    uint64_t visits; /* pairs of a window and a chunk that it meets */
    uint64_t chunks;
    uint64_t span;   /* the most chunks that one window meets */
    uint64_t period; /* the windows after which they meet the chunks in the same way again */

    /* A window that starts late in its chunk is wide: it meets one chunk more than the first does.
     */
    uint64_t first_wide; /* its number, or 0 if there is none */
    double wide_share;   /* of the visits, over a period */
};

struct tiling {
    unsigned rank;
    struct tiling_level level[MAX_RANK]; /* slowest first */

    /* Over all axes. Those of a pattern with a limit are in proportion, and so not whole. */
    double windows;
    double visits;
    double chunks;
    double elements;

    bool shuffled; /* the windows come in random order */
};

void tiling_init(struct tiling *tiling, const struct pattern *pattern, const struct layout *layout);

/* The level of an axis; and, since the order is either kept or reversed, the axis of a level. */
static inline unsigned tiling_level_of(const struct pattern *pattern, unsigned axis)
{
    return pattern->order == ORDER_COLMAJ ? pattern->shape.rank - 1 - axis : axis;
}

/* How many different chunks it visits. */
double tiling_touched_chunks(const struct tiling *tiling, const struct layout *layout);

/* The box of chunks that is touched between two steps along a level. */
struct shape tiling_working_set(const struct tiling *tiling, unsigned level);

/* About how many visits to chunks a pattern makes. */
double pattern_visits(const struct pattern *pattern, const struct layout *layout);

/* About how many different chunks it visits. */
double pattern_chunks(const struct pattern *pattern, const struct layout *layout);

#endif

#include "split_ratios.h"

#include <math.h>

#define SEARCH_MAX_CHUNKS 5000 /* enough for three levels of nodes */

/* The same kind of experiment with a version 1 B-tree and at most so many chunks. */
static struct experiment scaled_down(const struct experiment *experiment, uint64_t max_chunks)
{
    struct dataset full = experiment_dataset(experiment);
    struct experiment small = *experiment;

    small.index = INDEX_BTREE1;
    small.chunks = min_u64(max_chunks, layout_chunks(&full.layout));
    small.dataset.layout.shape.rank = 0;
    small.flushes_each_chunk = false;
    small.keeps_file = false;
    small.skips_lookups = true;

    /* The index does not depend on what is in the chunks, except that their size decides how many
     * a cache holds back. */
    dataset_set_filters(&small.dataset, &(struct filters){0});
    if (!small.cached)
        for (unsigned i = 0; i < small.dataset.layout.chunk.rank; i++)
            small.dataset.layout.chunk.dim[i] = 1;
    return small;
}

static int measure_overhead(const struct experiment *experiment, double *bytes_per_chunk)
{
    struct experiment_result result;
    if (experiment_run(experiment, &result, NULL))
        return -1;

    *bytes_per_chunk = result.skipped ? NAN : result.bytes_per_chunk;
    return 0;
}

int split_ratios_curve(const struct experiment *experiment, struct split_curve *curve)
{
    struct experiment small = scaled_down(experiment, SPLIT_CURVE_MAX_CHUNKS);

    for (size_t i = 0; i < SPLIT_CURVE_POINTS; i++) {
        double ratio = (double)i / (SPLIT_CURVE_POINTS - 1);

        small.ratios = (struct split_ratios){.side = {ratio, ratio, ratio}};
        curve->points[i].ratio = ratio;
        if (measure_overhead(&small, &curve->points[i].bytes_per_chunk))
            return -1;
    }
    return 0;
}

/* Changes one ratio at a time, and keeps a change only if it gains. */
int split_ratios_search(const struct experiment *experiment, struct split_ratios *best)
{
    static const double candidates[] = {0, 0.1, 0.3, 0.5, 0.7, 0.9, 1};
    struct experiment small = scaled_down(experiment, SEARCH_MAX_CHUNKS);

    double least_bytes;
    if (measure_overhead(&small, &least_bytes))
        return -1;
    *best = small.ratios;

    for (size_t side = 0; side < SPLIT_SIDES; side++) {
        for (size_t i = 0; i < COUNT_OF(candidates); i++) {
            small.ratios = *best;
            small.ratios.side[side] = candidates[i];

            double bytes;
            if (measure_overhead(&small, &bytes))
                return -1;
            if (bytes < least_bytes) {
                least_bytes = bytes;
                *best = small.ratios;
            }
        }
    }
    return 0;
}

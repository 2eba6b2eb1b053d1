#include "advice/search/search.h"

/* The speed-ups that are worth a line of code, and a rewrite of the file. */
#define CACHE_WORTH 1.1
#define REWRITE_WORTH 1.1

/* A good cache has an I/O time within such a factor of the best one's: the wider, if the whole
 * time would gain less than CACHE_WORTH. */
#define NARROW_IO_MARGIN 1.01
#define WIDE_IO_MARGIN 1.5

int tuning_search(const struct model_workload *workload, struct tuning *tuning)
{
    if (predict_workload(workload, &workload->setup, &tuning->present))
        return -1;
    if (best_cache(workload, &workload->setup, &tuning->cached, &tuning->edge_bytes))
        return -1;

    tuning->rechunked = tuning->cached;
    tuning->harms.count = 0;
    if (workload->keeps_chunks)
        return 0;

    if (best_shape(workload, &tuning->rechunked))
        return -1;
    if (!tuning_rechunk_pays(tuning))
        return 0;
    return harms_predict(workload, &tuning->rechunked.setup.layout.chunk, &tuning->harms);
}

bool tuning_cache_is_good(const struct tuning *tuning, uint64_t memory_bytes)
{
    const struct prediction *present = &tuning->present;
    if (prediction_peak_bytes(present) > min_u64(memory_bytes, present->setup.cache.bytes))
        return false;

    bool gains_little = present->seconds < CACHE_WORTH * tuning->cached.seconds;
    double margin = gains_little ? WIDE_IO_MARGIN : NARROW_IO_MARGIN;
    return present->io_seconds <= margin * tuning->cached.io_seconds;
}

bool tuning_rechunk_pays(const struct tuning *tuning)
{
    if (shape_equal(&tuning->rechunked.setup.layout.chunk, &tuning->present.setup.layout.chunk))
        return false;
    return tuning->cached.seconds > REWRITE_WORTH * tuning->rechunked.seconds;
}

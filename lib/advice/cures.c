#include "advice/cures.h"

#include "advice/best_cache.h"
#include "advice/best_shape.h"

/* The speed-ups that are worth a line of code, and a rewrite of the file. */
#define CACHE_WORTH 1.1
#define REWRITE_WORTH 1.1

/* A good cache has an I/O time within such a factor of the best one's: the wider, if the whole
 * time would gain less than CACHE_WORTH. */
#define NARROW_IO_MARGIN 1.01
#define WIDE_IO_MARGIN 1.5

int cures_search(const struct model_workload *workload, struct cures *cures)
{
    if (predict_workload(workload, &workload->setup, &cures->present))
        return -1;
    if (best_cache(workload, &workload->setup, &cures->cached, &cures->edge_bytes))
        return -1;

    cures->rechunked = cures->cached;
    cures->harms.count = 0;
    if (workload->keeps_chunks)
        return 0;

    if (best_shape(workload, &cures->rechunked))
        return -1;
    if (!cures_rechunk_pays(cures))
        return 0;
    return harms_predict(workload, &cures->rechunked.setup.layout.chunk, &cures->harms);
}

bool cures_cache_is_good(const struct cures *cures, uint64_t memory_bytes)
{
    const struct prediction *present = &cures->present;
    if (prediction_peak_bytes(present) > min_u64(memory_bytes, present->setup.cache.bytes))
        return false;

    bool gains_little = present->seconds < CACHE_WORTH * cures->cached.seconds;
    double margin = gains_little ? WIDE_IO_MARGIN : NARROW_IO_MARGIN;
    return present->io_seconds <= margin * cures->cached.io_seconds;
}

bool cures_rechunk_pays(const struct cures *cures)
{
    if (shape_equal(&cures->rechunked.setup.layout.chunk, &cures->present.setup.layout.chunk))
        return false;
    return cures->cached.seconds > REWRITE_WORTH * cures->rechunked.seconds;
}

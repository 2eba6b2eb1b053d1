/* How small a file could be, by a sample of its values. */
#include "overhead/audit/internal.h"

#include "rewrite/estimate.h"

#include <math.h>

/* The walk leaves a cache that suits one pass, and a sample goes to and fro in the indexes. */
#define SAMPLING_CACHE_BYTES (8 * MIB)

#define EMPTY_PAGES 1.5 /* nearly all of the last one of metadata, and half the last of data */

/* A copy has no free space, but the same pages. It is never larger. */
static double bytes_after(const struct audit *audit, const struct shrink_forecast *forecast)
{
    const struct file_footprint *file = &audit->file->footprint;
    uint64_t free_bytes = file_footprint_free_bytes(file);
    double gaps_bytes = forecast->page_padding_bytes + EMPTY_PAGES * (double)audit->page_bytes;
    double dropped_bytes = free_bytes == UNKNOWN ? 0 : (double)free_bytes - gaps_bytes;
    double saved_bytes = fmax(0, dropped_bytes + forecast->saved_bytes);
    double unit_bytes = fmax(1, (double)audit->page_bytes);

    return fmax(0, (double)file->file_bytes - round(saved_bytes / unit_bytes) * unit_bytes);
}

static struct shrunk_file shrunk_of(const struct sampled_file *sampled)
{
    const struct shrink_forecast *forecast = &sampled->forecast;
    bool recodes = forecast->plain_bytes > 0;

    return (struct shrunk_file){
        .is_known = true,
        .sampled_bytes = sampled->sampled_bytes,
        .file_bytes = sampled->bytes_after,
        .doubt_bytes = forecast->doubt_bytes,
        .untried_bytes = forecast->untried_bytes,
        .rewrite_s = sampled->rewrite_s,
        .decode_s_before = recodes ? forecast->decode_s_before : NAN,
        .decode_s_after = recodes ? forecast->decode_s_after : NAN,
    };
}

int values_audit(struct audit *audit, hid_t file_id, const struct dataset *whole)
{
    struct shrink_plan *plan = &audit->shrinking;
    const struct file_footprint *footprint = &audit->file->footprint;
    uint64_t budget_bytes = audit->settings->sample_bytes;
    struct sampled_file sampled = {whole, .file_bytes = footprint->file_bytes};

    /* h5rewrite refuses such a file. */
    if (audit->file->unreadable_objects > 0)
        return 0;

    plan->page_bytes = audit->page_bytes;
    if (h5_size_metadata_cache(file_id, SAMPLING_CACHE_BYTES) ||
        shrink_probe(plan, file_id, budget_bytes) ||
        shrink_forecast(plan, file_id, budget_bytes, &sampled.forecast))
        return -1;

    sampled.forecast.doubt_bytes += (double)audit->page_bytes;
    sampled.sampled_bytes = sampled.forecast.sampled_bytes;
    sampled.bytes_after = bytes_after(audit, &sampled.forecast);
    sampled.rewrite_s = sampled.forecast.rewrite_s + 2 * estimate_heap_s(&footprint->heap) +
                        2 * estimate_objects_s(audit->walk.found, audit->attributes);
    audit->file->shrunk = shrunk_of(&sampled);

    if (shrink_find_wide_types(plan, file_id, budget_bytes, least_wide_bytes(footprint->file_bytes),
                               &sampled.wide_types))
        return -1;
    return audit_values(audit->findings, &sampled);
}

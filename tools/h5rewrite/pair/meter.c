#include "h5rewrite/pair/pair.h"

#include "app/progress.h"

#include <math.h>

/* A dataset counts by its stored bytes, and for this much more just by being there. */
#define BYTES_PER_DATASET (64.0 * KIB)
#define RECHUNKED_WEIGHT 10

#define STORING_STEP_BYTES (32 * MIB)

static struct {
    const struct staged_file *output;
    double total_weight, finished_weight;
    uint64_t bytes_since_storing;

    /* Of the present dataset. */
    double weight, work_bytes, done_bytes;
} meter;

static double weight_of(const struct surveyed_dataset *surveyed)
{
    return BYTES_PER_DATASET +
           (double)surveyed->stored_bytes * (surveyed->after ? RECHUNKED_WEIGHT : 1);
}

void meter_start(const struct survey *survey, const struct staged_file *output)
{
    meter.output = output;
    meter.total_weight = 0;
    meter.finished_weight = 0;
    meter.weight = 0;

    for (size_t i = 0; i < survey->dataset_count; i++)
        meter.total_weight += weight_of(&survey->datasets[i]);
}

void meter_begin_dataset(const struct surveyed_dataset *surveyed, double work_bytes)
{
    meter.finished_weight += meter.weight;
    meter.weight = weight_of(surveyed);
    meter.work_bytes = fmax(1, work_bytes);
    meter.done_bytes = 0;
    meter_advance(0);
}

void meter_advance(uint64_t bytes)
{
    meter.done_bytes += (double)bytes;
    double share = fmin(1, meter.done_bytes / meter.work_bytes);
    progress_show((meter.finished_weight + share * meter.weight) / meter.total_weight);

    meter.bytes_since_storing += bytes;
    if (meter.output && meter.bytes_since_storing >= STORING_STEP_BYTES) {
        staged_file_start_storing(meter.output);
        meter.bytes_since_storing = 0;
    }
}

double store_plain_bytes(const struct store *store)
{
    return (double)store->chunks.count * (double)store->grid.chunk_bytes;
}

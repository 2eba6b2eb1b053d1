#include "advice/diagnosis.h"

#include "advice/best_cache.h"
#include "advice/best_shape.h"

/* A cure counts when it cuts the cost of calls, bytes and filters by such a factor. New chunks must
 * also cut the whole time. */
#define CACHE_GAIN 1.8
#define INTERRUPTION_GAIN 1.8
#define SHAPE_GAIN 3.0
#define SHAPE_WHOLE_TIME_GAIN 1.5

/* And it must save this much, from a workload of some size. */
#define LEAST_SAVED_BYTES MIB
#define LEAST_SAVED_CALLS 1000
#define LEAST_SAVED_STORAGE_S 0.1
#define LEAST_CALLS 8

#define NEARLY_WHOLE_SHARE 0.75 /* of a dataset, in a cache */
#define LEAST_FLUSHES 20

/* The advice is to keep one flush in 10, 100 or 1000: the fewest that leave so many. */
#define FLUSH_INTERVAL_STEP 10
#define MOST_FLUSH_INTERVAL 1000
#define LEAST_KEPT_FLUSHES 10

/* The same goes for closes, as far as the steps between them fit in this much memory. */
#define MOST_GATHERED_BYTES (256.0 * MIB)

bool is_much_better(const struct prediction *present, const struct prediction *cured, double factor)
{
    bool saves_bytes = present->moved_bytes - cured->moved_bytes >= (double)LEAST_SAVED_BYTES;
    bool saves_calls = present->calls - cured->calls >= LEAST_SAVED_CALLS;
    bool saves_waits = present->storage_seconds - cured->storage_seconds >= LEAST_SAVED_STORAGE_S;

    if (present->calls < LEAST_CALLS || !(saves_bytes || saves_calls || saves_waits))
        return false;
    return present->io_seconds >= factor * cured->io_seconds;
}

static bool holds_a_chunk(const struct prediction *prediction)
{
    return cache_capacity(&prediction->setup.cache, &prediction->setup.layout) > 0;
}

const struct prediction *best_with_present_chunks(const struct diagnosis *diagnosis)
{
    const struct cures *cures = &diagnosis->cures;

    return holds_a_chunk(&cures->cached) ? &cures->cached : &cures->present;
}

uint64_t flush_interval_for(uint64_t flushes)
{
    uint64_t interval = FLUSH_INTERVAL_STEP;

    while (interval < MOST_FLUSH_INTERVAL &&
           flushes / (interval * FLUSH_INTERVAL_STEP) >= LEAST_KEPT_FLUSHES)
        interval *= FLUSH_INTERVAL_STEP;
    return interval;
}

uint64_t close_interval_for(uint64_t closes, double requested_bytes)
{
    double step_bytes = requested_bytes / (double)max_u64(1, closes);
    uint64_t interval = flush_interval_for(closes);

    while (interval > FLUSH_INTERVAL_STEP && (double)interval * step_bytes > MOST_GATHERED_BYTES)
        interval /= FLUSH_INTERVAL_STEP;
    return interval;
}

/* The recording has been mended of that interruption. Gives whether this cures it, or -1. */
static int try_mended(const struct model_workload *workload, enum interruption interruption,
                      struct diagnosis *diagnosis)
{
    if (best_cache(workload, &workload->setup, &diagnosis->uninterrupted, NULL))
        return -1;
    if (!holds_a_chunk(&diagnosis->uninterrupted))
        return 0;
    if (!is_much_better(best_with_present_chunks(diagnosis), &diagnosis->uninterrupted,
                        INTERRUPTION_GAIN))
        return 0;

    diagnosis->interruption = interruption;
    return 1;
}

static void mend_closes(struct recording *recording, double requested_bytes)
{
    if (!recording->writes || !recording->conditions.reopens_file) {
        recording->close_interval = NO_CLOSES;
        return;
    }

    /* A flush that comes with each close, as in netCDF, goes with it. pandas' come with appends. */
    recording->close_interval = close_interval_for(recording->closes, requested_bytes);
    if (recording->flushes <= recording->closes && recording->dataset.framework != FRAMEWORK_PANDAS)
        recording->flush_interval = recording->close_interval;
}

static int find_interruption(const struct model_workload *workload, struct recording *recording,
                             struct diagnosis *diagnosis)
{
    diagnosis->flushes = recording->flushes;
    diagnosis->closes = recording->closes;
    int cured = 0;

    /* A program that reopens a dataset which others resize does so to see their data. */
    if (recording->conditions.reopened && (recording->writes || !recording->resizes)) {
        mend_closes(recording, diagnosis->cures.present.requested_bytes);
        cured = try_mended(workload, INTERRUPTED_BY_CLOSES, diagnosis);
        if (cured == 0)
            recording->close_interval = recording->flush_interval = 0;
    }

    if (cured == 0 && recording->flushes >= LEAST_FLUSHES) {
        recording->flush_interval = flush_interval_for(recording->flushes);
        cured = try_mended(workload, INTERRUPTED_BY_FLUSHES, diagnosis);
        if (cured == 0)
            recording->flush_interval = 0;
    }
    return cured < 0 ? -1 : 0;
}

/* The same settings, at this workload's costs. */
static int reprice(const struct model_workload *workload, const struct cures *from,
                   struct cures *to)
{
    if (predict_workload(workload, &workload->setup, &to->present))
        return -1;
    if (predict_workload(workload, &from->cached.setup, &to->cached))
        return -1;

    to->harms = from->harms;
    return predict_workload(workload, &from->rechunked.setup, &to->rechunked);
}

static int judge_cache(const struct model_workload *workload, struct diagnosis *diagnosis)
{
    const struct cures *cures = &diagnosis->cures;
    struct model_setup setup = workload->setup;
    uint64_t capacity = cache_capacity(&setup.cache, &setup.layout);

    diagnosis->cache_helps = holds_a_chunk(&cures->cached) &&
                             is_much_better(&cures->present, &cures->cached, CACHE_GAIN);
    if (!diagnosis->cache_helps || capacity == 0)
        return 0;

    setup.cache.slots = max_u64(setup.cache.slots, ample_slots(workload, &setup.layout, capacity));
    return predict_workload(workload, &setup, &diagnosis->uncollided);
}

static void judge_shape(struct diagnosis *diagnosis)
{
    const struct prediction *kept = best_with_present_chunks(diagnosis);
    const struct prediction *rechunked = &diagnosis->cures.rechunked;

    diagnosis->shape_helps = is_much_better(kept, rechunked, SHAPE_GAIN) &&
                             kept->seconds >= SHAPE_WHOLE_TIME_GAIN * rechunked->seconds;
}

int diagnose(const struct model_workload *workload, const struct cures *cures,
             struct recording *recording, struct diagnosis *diagnosis)
{
    *diagnosis = (struct diagnosis){.cures = *cures, .memory_bytes = workload->memory_bytes};

    if (recording && find_interruption(workload, recording, diagnosis))
        return -1;
    if (diagnosis->interruption != INTERRUPTED_NEVER)
        return 0;

    struct costs costs = usual_costs_on(&workload->costs->storage);
    struct model_workload usual = *workload;
    usual.costs = &costs;
    if (workload->costs->is_calibrated && reprice(&usual, cures, &diagnosis->cures))
        return -1;

    judge_shape(diagnosis);
    return judge_cache(&usual, diagnosis);
}

static bool cure_holds_whole_dataset(const struct model_workload *workload, uint64_t copies,
                                     const struct diagnosis *diagnosis)
{
    bool reopens = diagnosis->interruption == INTERRUPTED_BY_CLOSES;
    if (!reopens && !diagnosis->cache_helps)
        return false;

    const struct prediction *cure = reopens ? &diagnosis->uninterrupted : &diagnosis->cures.cached;
    return copies > 1 && workload->streams[0].typical.order == ORDER_RANDOM &&
           cure->setup.cache.bytes > workload->setup.cache.bytes &&
           (double)prediction_peak_bytes(cure) >=
               NEARLY_WHOLE_SHARE * (double)layout_bytes(&workload->setup.layout);
}

int diagnose_without_large_cache(const struct model_workload *workload, uint64_t copies,
                                 struct recording *recording, struct diagnosis *diagnosis)
{
    if (workload->keeps_chunks || recording->writes || workload->setup.cache.bytes == 0 ||
        !cure_holds_whole_dataset(workload, copies, diagnosis))
        return 0;

    struct model_workload frugal = *workload;
    frugal.memory_bytes = workload->setup.cache.bytes;
    recording->close_interval = 0;

    const struct prediction *present = &diagnosis->cures.present;
    struct diagnosis other = {
        .cures = {.present = *present, .cached = *present},
        .memory_bytes = frugal.memory_bytes,
        .needs_whole_dataset = true,
    };
    if (best_shape(&frugal, &other.cures.rechunked) ||
        harms_predict(workload, &other.cures.rechunked.setup.layout.chunk, &other.cures.harms))
        return -1;

    judge_shape(&other);
    if (other.shape_helps)
        *diagnosis = other;
    return 0;
}

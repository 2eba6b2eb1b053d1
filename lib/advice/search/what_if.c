#include "advice/search/search.h"

#define LEAST_SLOTS_GAIN 1.3      /* for which they are named as the cause */
#define LEAST_WHOLE_TIME_GAIN 1.5 /* of new chunks, which may lengthen the copying */
#define NEARLY_WHOLE_SHARE 0.75   /* of a dataset, in a cache */

/* The advice is to keep one flush in 10, 100 or 1000: the fewest that leave so many. */
#define FLUSH_INTERVAL_STEP 10
#define MOST_FLUSH_INTERVAL 1000
#define LEAST_KEPT_FLUSHES 10

/* The same goes for closes, as far as the steps between them fit in this much memory. */
#define MOST_GATHERED_BYTES (256.0 * MIB)

struct counted_work prediction_work(const struct prediction *prediction)
{
    return (struct counted_work){
        .requests = prediction->calls,
        .bytes = prediction->moved_bytes,
        .seconds = prediction->io_seconds,
        .storage_seconds = prediction->storage_seconds,
    };
}

static bool is_much_better(const struct prediction *present, const struct prediction *cured)
{
    return gate_passes_counts(prediction_work(present), prediction_work(cured));
}

static bool holds_a_chunk(const struct prediction *prediction)
{
    return cache_capacity(&prediction->setup.cache, &prediction->setup.layout) > 0;
}

const struct prediction *best_with_present_chunks(const struct what_if *what_if)
{
    const struct tuning *tuning = &what_if->tuning;

    return holds_a_chunk(&tuning->cached) ? &tuning->cached : &tuning->present;
}

uint64_t flush_interval_for(uint64_t flushes)
{
    uint64_t interval = FLUSH_INTERVAL_STEP;
    if (flushes < 2 * interval)
        return 1;

    while (interval < MOST_FLUSH_INTERVAL &&
           flushes / (interval * FLUSH_INTERVAL_STEP) >= LEAST_KEPT_FLUSHES)
        interval *= FLUSH_INTERVAL_STEP;
    return interval;
}

uint64_t close_interval_for(uint64_t closes, double requested_bytes)
{
    double step_bytes = requested_bytes / (double)max_u64(1, closes);
    uint64_t interval = max_u64(FLUSH_INTERVAL_STEP, flush_interval_for(closes));

    while (interval > FLUSH_INTERVAL_STEP && (double)interval * step_bytes > MOST_GATHERED_BYTES)
        interval /= FLUSH_INTERVAL_STEP;
    return interval;
}

/* The recording has been mended of that interruption. Gives whether this tuning it, or -1. */
static int try_mended(const struct model_workload *workload, enum interruption interruption,
                      struct what_if *what_if)
{
    if (best_cache(workload, &workload->setup, &what_if->uninterrupted, NULL))
        return -1;
    if (!holds_a_chunk(&what_if->uninterrupted))
        return 0;
    if (what_if->tuning.present.calls < LEAST_PROVING_REQUESTS ||
        !is_much_better(best_with_present_chunks(what_if), &what_if->uninterrupted))
        return 0;

    what_if->interruption = interruption;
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
                             struct what_if *what_if)
{
    what_if->flushes = recording->flushes;
    what_if->closes = recording->closes;
    int cured = 0;

    /* A program that reopens a dataset which others resize does so to see their data. */
    if (recording->conditions.reopened && (recording->writes || !recording->resizes)) {
        mend_closes(recording, what_if->tuning.present.requested_bytes);
        cured = try_mended(workload, INTERRUPTED_BY_CLOSES, what_if);
        if (cured == 0)
            recording->close_interval = recording->flush_interval = 0;
    }

    if (cured == 0 && flush_interval_for(recording->flushes) > 1) {
        recording->flush_interval = flush_interval_for(recording->flushes);
        cured = try_mended(workload, INTERRUPTED_BY_FLUSHES, what_if);
        if (cured == 0)
            recording->flush_interval = 0;
    }
    return cured < 0 ? -1 : 0;
}

/* The same settings, at this workload's costs. */
static int reprice(const struct model_workload *workload, const struct tuning *from,
                   struct tuning *to)
{
    if (predict_workload(workload, &workload->setup, &to->present))
        return -1;
    if (predict_workload(workload, &from->cached.setup, &to->cached))
        return -1;

    to->harms = from->harms;
    return predict_workload(workload, &from->rechunked.setup, &to->rechunked);
}

static int judge_cache(const struct model_workload *workload, struct what_if *what_if)
{
    const struct tuning *tuning = &what_if->tuning;
    struct model_setup setup = workload->setup;
    uint64_t capacity = cache_capacity(&setup.cache, &setup.layout);

    what_if->cache_helps =
        holds_a_chunk(&tuning->cached) && is_much_better(&tuning->present, &tuning->cached);
    if (!what_if->cache_helps || capacity == 0)
        return 0;

    setup.cache.slots = max_u64(setup.cache.slots, ample_slots(workload, &setup.layout, capacity));

    struct prediction uncollided;
    if (predict_workload(workload, &setup, &uncollided))
        return -1;

    what_if->slots_help = tuning->present.io_seconds >= LEAST_SLOTS_GAIN * uncollided.io_seconds;
    return 0;
}

static void judge_shape(struct what_if *what_if)
{
    const struct prediction *kept = best_with_present_chunks(what_if);
    const struct prediction *rechunked = &what_if->tuning.rechunked;

    /* A cache leaves next to nothing to cure. */
    if (what_if->cache_helps && kept->calls < LEAST_PROVING_REQUESTS)
        return;

    what_if->shape_helps = is_much_better(kept, rechunked) &&
                           kept->io_seconds >= LEAST_RECHUNKING_GAIN * rechunked->io_seconds &&
                           kept->seconds >= LEAST_WHOLE_TIME_GAIN * rechunked->seconds;
}

int what_if_try(const struct model_workload *workload, const struct tuning *tuning,
                struct recording *recording, struct what_if *what_if)
{
    *what_if = (struct what_if){.tuning = *tuning, .memory_bytes = workload->memory_bytes};

    struct costs costs = usual_costs_on(&workload->costs->storage);
    struct model_workload usual = *workload;
    usual.costs = &costs;
    if (workload->costs->is_calibrated && reprice(&usual, tuning, &what_if->tuning))
        return -1;

    if (judge_cache(&usual, what_if))
        return -1;

    judge_shape(what_if);
    return recording ? find_interruption(&usual, recording, what_if) : 0;
}

static bool cure_holds_whole_dataset(const struct model_workload *workload, uint64_t copies,
                                     const struct what_if *what_if)
{
    bool reopens = what_if->interruption == INTERRUPTED_BY_CLOSES;
    if (!reopens && !what_if->cache_helps)
        return false;

    const struct prediction *cure = reopens ? &what_if->uninterrupted : &what_if->tuning.cached;
    return copies > 1 && workload->streams[0].typical.order == ORDER_RANDOM &&
           cure->setup.cache.bytes > workload->setup.cache.bytes &&
           (double)prediction_peak_bytes(cure) >=
               NEARLY_WHOLE_SHARE * (double)layout_bytes(&workload->setup.layout);
}

int what_if_without_large_cache(const struct model_workload *workload, uint64_t copies,
                                struct recording *recording, struct what_if *what_if)
{
    if (workload->keeps_chunks || recording->writes || workload->setup.cache.bytes == 0 ||
        !cure_holds_whole_dataset(workload, copies, what_if))
        return 0;

    struct model_workload frugal = *workload;
    frugal.memory_bytes = workload->setup.cache.bytes;
    recording->close_interval = 0;

    const struct prediction *present = &what_if->tuning.present;
    struct what_if other = {
        .tuning = {.present = *present, .cached = *present},
        .memory_bytes = frugal.memory_bytes,
        .needs_whole_dataset = true,
    };
    if (best_shape(&frugal, &other.tuning.rechunked) ||
        harms_predict(workload, &other.tuning.rechunked.setup.layout.chunk, &other.tuning.harms))
        return -1;

    judge_shape(&other);
    if (other.shape_helps)
        *what_if = other;
    return 0;
}

/* What filters make of one member's sample: whether to shuffle, which level of gzip, and whether
 * its frames belong together. */
#include "shrink/internal.h"

#include <math.h>

/* The usual tools compress with zlib at this level. The quickest level of ours that stores hardly
 * more is taken. */
#define USUAL_LEVEL 4
#define MOST_SIZE_OVER_USUAL 1.012

/* Chunks that shrink so many times more or less than the probe did are not typical. */
#define MOST_TUNED_SPREAD 2
#define NEGLIGIBLE_SHARE 0.01

static const struct {
    unsigned level;
    enum effort effort;
} levels[] = {{1, EFFORT_RUNS},
              {1, EFFORT_LEAST},
              {2, EFFORT_USUAL},
              {USUAL_LEVEL, EFFORT_USUAL},
              {6, EFFORT_USUAL}};

static int try_filters(const struct trying *trying, const struct filters *filters,
                       enum effort effort, double *share)
{
    struct filter_trial trial;
    if (filter_trial_run(&trying->taken->sample, filters, AS_REWRITES_DO,
                         (struct trial_limit){.seconds = INFINITY, .effort = &effort}, &trial))
        return -1;

    *share = trial.stored_bytes / (double)trying->member->held_bytes;
    return 0;
}

static int try_squeeze(const struct trying *trying, struct squeeze *squeeze)
{
    struct filters filters = member_filters(trying->member, &trying->taken->dataset, squeeze);

    return try_filters(trying, &filters, squeeze->effort, &squeeze->share);
}

struct squeeze squeeze_of(const struct probe *probe)
{
    return (struct squeeze){
        .share = fmin(probe->shuffled, probe->unshuffled),
        .present_share = probe->present,
        .shuffles = probe->shuffled < probe->unshuffled,
        .level = USUAL_LEVEL,
        .chunk_share = 1,
    };
}

int try_both_ways(const struct trying *trying, struct probe *probe)
{
    const struct shrink_member *member = trying->member;
    const struct dataset *dataset = &trying->taken->dataset;
    struct squeeze plain = {.level = USUAL_LEVEL};
    if (try_squeeze(trying, &plain))
        return -1;

    struct squeeze shuffled = plain;
    shuffled.shuffles = true;
    if (!member->asked && dataset->layout.element_bytes > 1 && try_squeeze(trying, &shuffled))
        return -1;

    *probe = (struct probe){plain.share, shuffled.share,
                            (double)member->stored_bytes / (double)member->held_bytes};
    if (dataset->layout.filtered &&
        chunks_are_tiny(&dataset->layout, member->chunks, member->stored_bytes))
        return try_filters(trying, &dataset->filters, EFFORT_USUAL, &probe->present);
    return 0;
}

/* Level 1 is much quicker than the next only by the efforts that a large dataset gets. */
static bool can_take(const struct trying *trying, const struct squeeze *squeeze)
{
    struct filters filters = member_filters(trying->member, &trying->taken->dataset, squeeze);

    return squeeze->level > 1 ||
           (trying->member->held_bytes >= LEAST_BYTES_FOR_EFFORTS && coder_has_efforts(&filters));
}

/* If none is small enough, the smallest. A rewrite takes the smaller of level 1's two efforts. */
static int choose_level(const struct trying *trying, struct squeeze *squeeze)
{
    struct squeeze usual = *squeeze, quickest = {.share = INFINITY};
    usual.effort = EFFORT_STOCK;
    if (try_squeeze(trying, &usual))
        return -1;

    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        struct squeeze other = *squeeze;
        other.level = levels[i].level;
        other.effort = levels[i].effort;
        if (!can_take(trying, &other))
            continue;
        if (other.level != USUAL_LEVEL && try_squeeze(trying, &other))
            return -1;

        quickest = other.share < quickest.share ? other : quickest;
        if (other.effort != EFFORT_RUNS && quickest.share <= MOST_SIZE_OVER_USUAL * usual.share)
            break;
    }

    *squeeze = quickest;
    return 0;
}

/* Shuffling can gain in short chunks and lose in long ones, whose planes pass gzip's window. Data
 * that has filters is encoded anew only for its size, so it keeps the usual level. */
int tune_on(const struct trying *trying, struct tuning *tuning)
{
    const struct squeeze *probed = &trying->member->squeeze;
    struct probe probe;
    if (try_both_ways(trying, &probe))
        return -1;

    struct squeeze tuned = squeeze_of(&probe);
    if (fmax(tuned.share, probed->share) >
        MOST_TUNED_SPREAD * fmin(tuned.share, probed->share) + NEGLIGIBLE_SHARE)
        return 0;

    tuned.chunk_share = probed->share;
    if (!trying->member->asked && !trying->taken->dataset.layout.filtered &&
        choose_level(trying, &tuned))
        return -1;

    *tuning = (struct tuning){probed->shuffles, 1, tuned};
    return 0;
}

int try_frames_together(const struct trying *trying, size_t frame_bytes, struct tuning *tuning)
{
    const struct squeeze *probed = &trying->member->squeeze;
    const struct sample *sample = &trying->taken->sample;
    struct split_sizes sizes[2];

    for (size_t shuffles = 0; shuffles < COUNT_OF(sizes); shuffles++) {
        struct squeeze squeeze = {.shuffles = shuffles, .level = USUAL_LEVEL};
        struct filters filters = member_filters(trying->member, &trying->taken->dataset, &squeeze);
        if (sample_split_sizes(sample, &filters, EFFORT_USUAL, frame_bytes, &sizes[shuffles]))
            return -1;
    }

    bool shuffles = sizes[1].whole < sizes[0].whole;
    double apart = fmin(sizes[0].in_parts, sizes[1].in_parts), together = sizes[shuffles].whole;
    if (2 * together <= apart &&
        apart - together >= NEGLIGIBLE_SHARE * (double)(sample->count * sample->chunk_bytes))
        *tuning = (struct tuning){probed->shuffles,
                                  together / apart,
                                  {probed->share, .shuffles = shuffles, .level = USUAL_LEVEL,
                                   .chunk_share = REPEATING_FRAMES}};
    return 0;
}

#include "h5prof/evidence/internal.h"

#include "access/boost_rules.h"
#include "app/filter_values.h"
#include "base/text.h"
#include "dataset/inspect.h"
#include "rewrite/filter_trial.h"

#include <math.h>

#include <string.h>

#define MOST_SIZE_RATIO 1.25
#define MOST_FAST_SIZE_RATIO 1.5

#define SAMPLE_BYTES MIB
#define MOST_DECODED_BYTES (32 * MIB) /* to get it */
#define MOST_TIMED_CHUNKS 256

static int measure(const struct sample *sample, const struct filters *filters, enum trial_path path,
                   struct filter_trial *trial)
{
    struct trial_limit limit = {.seconds = INFINITY, .chunks = MOST_TIMED_CHUNKS};

    return filter_trial_run(sample, filters, path, limit, trial);
}

/* A checksum stays. The fast codecs are built in, and their plugins may not be here. */
static int measure_choice(const struct sample *sample, const char *name, enum trial_path path,
                          struct filter_trial *trial)
{
    struct filters filters;

    if (filters_find(&sample->source->dataset->filters, FILTER_FLETCHER32))
        name = text_join(strcmp(name, "none") ? name : "", "+", "fletcher32");
    return parse_filters("filter", name, &filters) ? -1 : measure(sample, &filters, path, trial);
}

static double time_for(const struct usage *usage, const struct filter_trial *trial)
{
    return (double)usage->io.write_calls * trial->write_byte_s +
           (double)usage->io.read_calls * trial->read_byte_s;
}

/* The quicker of two runs, since the first has to get its memory. */
static int try_boosted(const struct sample *sample, const struct filter_trial *present,
                       struct codec_trial *best)
{
    const struct filters *filters = &sample->source->dataset->filters;
    struct filter_trial first, second;
    if (measure(sample, filters, AS_REWRITES_DO, &first) ||
        measure(sample, filters, AS_REWRITES_DO, &second))
        return -1;

    best->boosted_ratio =
        fmin(1, fmin(first.read_byte_s, second.read_byte_s) / present->read_byte_s);
    return 0;
}

/* With the effort that h5boost would come to. */
static int try_boosted_writes(const struct sample *sample, const struct filter_trial *present,
                              struct codec_trial *best)
{
    const struct dataset *dataset = sample->source->dataset;
    struct filters ahead = boost_filters_ahead(dataset);
    if (ahead.count == 0)
        return 0;

    const struct filter *compressor = &ahead.items[ahead.count - 1];
    double plain_bytes = (double)layout_bytes(&dataset->layout);
    best->is_left_to_stock = true;

    for (enum effort effort = boost_first_effort(compressor); effort != LEFT_TO_STOCK;
         effort = boost_effort_after(compressor, effort)) {
        struct trial_limit limit = {INFINITY, MOST_TIMED_CHUNKS, .effort = &effort};
        struct filter_trial ours;
        if (filter_trial_run(sample, &dataset->filters, AS_REWRITES_DO, limit, &ours))
            return -1;
        if (boost_is_small_enough(compressor, effort, ours.stored_bytes / plain_bytes,
                                  present->stored_bytes / plain_bytes)) {
            best->boosted_write_ratio = ours.write_byte_s / present->write_byte_s;
            best->is_left_to_stock = false;
            return 0;
        }
    }
    return 0;
}

struct contest {
    const struct sample *sample;
    const struct usage *usage;
    const struct filter_trial *present;
};

/* One that this build lacks is no choice. */
static struct other_filters quickest_of(const struct contest *contest, const char *const *names,
                                        enum trial_path path, double most_size_ratio)
{
    struct other_filters best = {0};

    for (struct filter_trial trial; *names; names++) {
        if (measure_choice(contest->sample, *names, path, &trial)) {
            error_clear();
            continue;
        }

        struct other_filters other = {
            *names, time_for(contest->usage, &trial) / time_for(contest->usage, contest->present),
            trial.stored_bytes / contest->present->stored_bytes};
        if (other.size_ratio <= most_size_ratio &&
            (!best.name || other.time_ratio < best.time_ratio))
            best = other;
    }
    return best;
}

static int try_choices(const struct sample *sample, const struct subject *subject,
                       struct codec_trial *best)
{
    const struct usage *usage = &subject->data.usage;
    struct filter_choices choices = filter_choices_of(&subject->program);

    /* The first run only warms things up. */
    struct filter_trial present;
    if (measure_choice(sample, choices.portable[0], AS_PROGRAMS_DO, &present) ||
        measure(sample, &sample->source->dataset->filters, AS_PROGRAMS_DO, &present))
        return -1;

    struct contest contest = {sample, usage, &present};
    best->sample_bytes = present.chunks * sample->chunk_bytes;
    best->portable = quickest_of(&contest, choices.portable, AS_PROGRAMS_DO, MOST_SIZE_RATIO);
    best->fast = quickest_of(&contest, choices.fast, AS_REWRITES_DO, MOST_FAST_SIZE_RATIO);

    if (usage->writes > 0)
        return try_boosted_writes(sample, &present, best);
    return usage->reads > 0 ? try_boosted(sample, &present, best) : 0;
}

static int try_on_dataset(hid_t id, const struct subject *subject, struct codec_trial *best)
{
    struct dataset dataset = {0};
    if (inspect_dataset(&linked_hdf5, id, INSPECT_ALL, arena_current(), &dataset))
        return -1;
    if (!sample_is_possible(&dataset))
        return 0;

    AUTO(store_close) struct store store;
    if (store_open(&store, &dataset, id) || store_find_chunks(&store))
        return -1;

    AUTO(sample_free) struct sample sample;
    struct sample_limits limits = {SAMPLE_BYTES, MOST_DECODED_BYTES, .threads = 1};
    if (sample_take(&sample, &store, &dataset.layout.chunk, &limits))
        return -1;
    return sample.count > 0 ? try_choices(&sample, subject, best) : 0;
}

/* Filters that round the data have done that to the sample already, so it tells nothing of them. */
static bool can_be_tried(const struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->filters.count; i++) {
        int id = dataset->filters.items[i].id;
        if (id == FILTER_NBIT || id == FILTER_SCALEOFFSET ||
            filter_is_lossy(&dataset->filters.items[i]) || !filter_available(id))
            return false;
    }
    return dataset->layout.filtered && layout_chunk_bytes(&dataset->layout) <= MOST_DECODED_BYTES;
}

int codec_trial_run(const struct subject *subject, struct codec_trial *best)
{
    const struct dataset *dataset = &subject->dataset;
    ARENA_SCOPE;
    if (!can_be_tried(dataset))
        return 0;

    H5_AUTO hid_t id = reopen_dataset(dataset);
    if (id >= 0 && try_on_dataset(id, subject, best))
        *best = (struct codec_trial){0};
    return forgive_missing_input();
}

#include "h5rewrite/check/internal.h"

#include "app/forked.h"
#include "app/progress.h"
#include "base/memory.h"
#include "gauge/gauge.h"
#include "hdf5/counting.h"
#include "hdf5/objects.h"
#include "rewrite/rechunk.h"

#define MOST_PROCESSES 16 /* each takes some memory of its own */

struct checking {
    const struct survey *survey;
    struct comparison comparison;
    struct resources resources; /* of this process */
    uint64_t seed;
    struct outcome *outcome;

    struct object_pair *put_off; /* small datasets */
    size_t put_off_count, put_off_capacity;
};

struct sample_check {
    const struct dataset_pair *pair;
    uint64_t seed;
    bool has_failed;
};

static int run_sample_check(void *context)
{
    struct sample_check *sample = context;

    sample->has_failed = check_sample(sample->pair, sample->seed) != 0;
    return sample->has_failed ? -1 : 0;
}

static int check_rechunked(const struct checking *checking, const struct dataset_pair *pair,
                           uint64_t source_sum)
{
    const struct store *copied = &pair->copy.store;
    const struct layout *layout = &copied->grid.layout;
    meter_begin_dataset(pair->surveyed, store_plain_bytes(copied));

    struct value_summer summer;
    if (value_summer_make(&summer, &layout->shape, layout->element_bytes, copied->fill,
                          arena_current()))
        return -1;

    /* Chunks that have addresses are fetched with no HDF5, which is then free for the sample. */
    struct sample_check sample = {pair, .seed = checking->seed};
    struct summing summing = {copied, &checking->resources, meter_advance, .summer = &summer};
    if (copied->addresses)
        summing.aside = (struct aside){run_sample_check, &sample};

    if (store_sum_values(&summing))
        return sample.has_failed ? -1 : error_locate("in the copy");
    if (summing.sum != source_sum)
        return fail("the copy differs in its values%s",
                    filters_need_plugin(&pair->copy.dataset.filters) ? "; is its filter lossy?"
                                                                     : "");
    return copied->addresses ? 0 : run_sample_check(&sample);
}

/* The same bytes under the same filters are the same values, so no plugin is asked. But chunks that
 * our coder can decode are decoded, so that a damaged one is not passed on. */
static int check_as_stored(const struct checking *checking, const struct dataset_pair *pair)
{
    const struct store *source = &pair->original.store;
    bool decodes = store_filters(source)->count > 0;
    meter_begin_dataset(pair->surveyed, (double)pair->surveyed->stored_bytes +
                                            (decodes ? store_plain_bytes(source) : 0));

    struct summing decoding = {source, &checking->resources, .listener = meter_advance};
    if (compare_as_stored(pair, meter_advance))
        return -1;
    if (decodes && store_sum_values(&decoding))
        return -1;
    return filters_need_plugin(&source->dataset->filters) ? 0 : check_sample(pair, checking->seed);
}

static int check_data(struct checking *checking, const struct dataset_pair *pair,
                      const struct dataset_outcome *outcome)
{
    switch (pair->surveyed->transfer) {
    case TRANSFER_RECHUNKED:
        return check_rechunked(checking, pair, outcome->source_sum);
    case TRANSFER_AS_STORED:
        return check_as_stored(checking, pair);
    case TRANSFER_BY_VALUE:
        meter_begin_dataset(pair->surveyed, store_plain_bytes(&pair->original.store));
        return compare_by_value(&checking->comparison, pair, meter_advance);
    default:
        return 0;
    }
}

static int check_dataset(struct checking *checking, const struct surveyed_dataset *surveyed,
                         uint64_t copy_address)
{
    uint64_t begun_ns = gauge_tic();
    struct dataset_outcome *outcome =
        &checking->outcome->datasets[surveyed - checking->survey->datasets];

    struct dataset_pair pair;
    int result = dataset_pair_open_surveyed(&pair, checking->survey, surveyed,
                                            checking->comparison.copy.id, copy_address, true);
    if (result == 0)
        result = check_annotations(&checking->comparison, pair.original.id, pair.copy.id);
    if (result == 0)
        result = check_description(&checking->comparison, &pair);
    if (result == 0)
        result = check_data(checking, &pair, outcome);

    outcome->elapsed_s += (double)gauge_toc(begun_ns) / NS_PER_S;
    return dataset_pair_close(&pair, result);
}

static int check_pair(struct checking *checking, struct object_pair objects)
{
    ARENA_SCOPE;
    const struct survey *survey = checking->survey;
    size_t object = inventory_find(&survey->inventory, objects.original);
    if (object == NO_OBJECT)
        return fail("'%s' in '%s' was not copied", unlinked_name(objects.original), survey->input);

    H5I_type_t type;
    const struct surveyed_dataset *surveyed = survey_find_dataset(survey, object);
    checking->comparison.leads->holder = survey->inventory.objects[object].path;
    if (surveyed ? check_dataset(checking, surveyed, objects.copy)
                 : check_object(&checking->comparison, objects, true, &type))
        return survey_blame(survey, object);
    return 0;
}

static const struct surveyed_dataset *surveyed_at(const struct survey *survey, uint64_t address)
{
    return survey_find_dataset(survey, inventory_find(&survey->inventory, address));
}

/* In a process of its own. Gives its seconds, or 0 if it is wrong or leads to anything more. */
static double check_apart(void *context, size_t index)
{
    struct checking *checking = context;
    const struct comparison *comparison = &checking->comparison;
    size_t found = comparison->count + comparison->leads->count;
    uint64_t begun_ns = gauge_tic();

    checking->resources.threads = 1;
    if (check_pair(checking, checking->put_off[index]) ||
        comparison->count + comparison->leads->count != found)
        return 0;
    return (double)(gauge_toc(begun_ns) + 1) / NS_PER_S;
}

static void show_begun(void *context, size_t begun)
{
    progress_show((double)begun / (double)((const struct checking *)context)->put_off_count);
}

static int check_put_off(struct checking *checking)
{
    const struct survey *survey = checking->survey;
    unsigned processes = (unsigned)min_u64(survey->options->resources.threads, MOST_PROCESSES);
    double *seconds =
        forked_run(checking->put_off_count, processes, check_apart, show_begun, checking);
    int result = seconds ? 0 : -1;

    for (size_t i = 0; i < checking->put_off_count && result == 0; i++) {
        const struct surveyed_dataset *surveyed =
            surveyed_at(survey, checking->put_off[i].original);
        checking->outcome->datasets[surveyed - survey->datasets].elapsed_s += seconds[i];
        if (seconds[i] == 0)
            result = check_pair(checking, checking->put_off[i]);
    }

    free(seconds);
    checking->put_off_count = 0;
    return result;
}

/* Small datasets take their time in HDF5 itself, so they are gathered for several processes. */
static int check_all_pairs(struct checking *checking)
{
    const struct survey *survey = checking->survey;

    for (struct object_pair next; comparison_next(&checking->comparison, &next);) {
        do {
            const struct surveyed_dataset *surveyed = surveyed_at(survey, next.original);
            bool waits =
                surveyed && surveyed->haste != HASTE_NONE && survey->options->resources.threads > 1;
            if (waits ? ARRAY_APPEND(checking->put_off, checking->put_off_count,
                                     checking->put_off_capacity, next)
                      : check_pair(checking, next))
                return -1;
        } while (comparison_next(&checking->comparison, &next));

        if (checking->put_off_count > 0 && check_put_off(checking))
            return -1;
    }
    return 0;
}

static int check_contents(struct checking *checking)
{
    const struct survey *survey = checking->survey;
    struct comparison *comparison = &checking->comparison;
    if (check_file_layout(survey, comparison->copy.id))
        return survey_blame(survey, 0);

    struct object_pair next;
    if (h5_size_metadata_cache(comparison->copy.id, survey->inventory.cache_bytes) ||
        h5_object_address(comparison->original.id, &next.original) ||
        h5_object_address(comparison->copy.id, &next.copy) ||
        comparison_pair(comparison, next.original, next.copy) < 0)
        return -1;

    meter_start(survey, NULL);
    if (check_all_pairs(checking))
        return -1;

    if (comparison->count != survey->inventory.count)
        return fail("a reader of the copy of '%s' gets to %zu objects, not %zu", survey->input,
                    comparison->count, survey->inventory.count);
    return leads_follow(comparison->leads);
}

int check_copy(struct survey *survey, int fd, uint64_t seed, struct outcome *outcome)
{
    H5_AUTO hid_t access = descriptor_access(fd, NULL);
    if (access < 0 || first_bytes_compare(survey, fd, survey->layout.user_block_bytes))
        return -1;

    H5_AUTO hid_t file = H5Fopen(survey->output, H5F_ACC_RDONLY, access);
    if (file < 0)
        return h5_fail("cannot read the copy of '%s' back", survey->input);

    struct leads leads = {.survey = survey};
    struct checking checking = {
        .survey = survey,
        .comparison = {.original = {survey->file, survey->input},
                       .copy = {file, survey->output},
                       .leads = &leads,
                       .remains = &survey->inventory.remains},
        .resources = survey->options->resources,
        .seed = seed,
        .outcome = outcome,
    };
    int result = check_contents(&checking);

    free(checking.put_off);
    comparison_free(&checking.comparison);
    leads_free(&leads);
    return h5_close(&file) ? -1 : result;
}

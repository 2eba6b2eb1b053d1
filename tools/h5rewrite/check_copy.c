#include "check_copy.h"

#include "as_stored.h"
#include "by_value.h"
#include "check_sample.h"
#include "check_structure.h"
#include "dataset/counting.h"
#include "file_layout.h"
#include "gauge/gauge.h"
#include "meter.h"
#include "rewrite/rechunk.h"

struct checking {
    const struct survey *survey;
    struct inventory_pair files;
    uint64_t seed;
};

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

    uint64_t sum;
    if (store_sum_values(copied, &checking->survey->options->resources, meter_advance, &summer,
                         &sum))
        return error_locate("in the copy");
    if (sum != source_sum)
        return fail("the copy differs in its values%s",
                    filters_need_plugin(&pair->copy.dataset.filters) ? "; is its filter lossy?"
                                                                     : "");
    return check_sample(pair, checking->seed);
}

/* Chunks that our coder can decode are decoded too, so that a damaged one is not passed on. */
static int check_as_stored(const struct checking *checking, const struct dataset_pair *pair)
{
    const struct store *source = &pair->original.store;
    bool decodes = store_filters(source)->count > 0;
    meter_begin_dataset(pair->surveyed, (double)pair->surveyed->stored_bytes +
                                            (decodes ? store_plain_bytes(source) : 0));

    uint64_t no_sum;
    if (compare_as_stored(pair, meter_advance))
        return -1;
    if (decodes && store_sum_values(source, &checking->survey->options->resources, meter_advance,
                                    NULL, &no_sum))
        return -1;
    return check_sample(pair, checking->seed);
}

static int check_data(const struct checking *checking, const struct dataset_pair *pair,
                      const struct dataset_outcome *outcome)
{
    switch (pair->surveyed->transfer) {
    case TRANSFER_RECHUNKED:
        return check_rechunked(checking, pair, outcome->source_sum);
    case TRANSFER_AS_STORED:
        return check_as_stored(checking, pair);
    case TRANSFER_BY_VALUE:
        meter_begin_dataset(pair->surveyed, store_plain_bytes(&pair->original.store));
        return compare_by_value(&checking->files, pair, meter_advance);
    default:
        return 0;
    }
}

static int check_dataset(const struct checking *checking, const struct surveyed_dataset *surveyed,
                         struct dataset_outcome *outcome)
{
    ARENA_SCOPE;
    uint64_t begun_ns = gauge_tic();

    const struct inventory *copy = checking->files.copy;
    struct dataset_pair pair;
    int result = dataset_pair_open(&pair, checking->survey, surveyed, copy->file,
                                   copy->objects[surveyed->object].address, true);
    if (result == 0)
        result = check_description(&checking->files, &pair);
    if (result == 0)
        result = check_data(checking, &pair, outcome);

    outcome->elapsed_s += (double)gauge_toc(begun_ns) / NS_PER_S;
    return dataset_pair_close(&pair, result);
}

/* No link leads to a type with no name, so those are taken from where they were put. */
static int take_inventory(const struct copy *copy, hid_t file, struct inventory *inventory)
{
    const struct inventory *original = &copy->survey->inventory;
    if (inventory_take(inventory, file))
        return error_locate("cannot read the copy of '%s' back", copy->survey->input);

    for (size_t i = inventory->count; i < original->count && original->objects[i].depth == 0; i++)
        if (inventory_add_unnamed_type(inventory, copy_address(copy, i)))
            return -1;

    if (inventory->count != original->count)
        return fail("the copy of '%s' has %zu objects, not %zu", copy->survey->input,
                    inventory->count, original->count);
    return 0;
}

static int check_contents(const struct checking *checking, struct outcome *outcome)
{
    const struct survey *survey = checking->survey;
    if (check_file_layout(survey, checking->files.copy->file))
        return survey_blame(survey, 0);

    for (size_t i = 0; i < survey->inventory.count; i++)
        if (check_object(&checking->files, i))
            return survey_blame(survey, i);

    meter_start(survey, NULL);
    for (size_t i = 0; i < survey->dataset_count; i++)
        if (check_dataset(checking, &survey->datasets[i], &outcome->datasets[i]))
            return survey_blame(survey, survey->datasets[i].object);
    return 0;
}

int check_copy(const struct copy *copy, int fd, uint64_t seed, struct outcome *outcome)
{
    const struct survey *survey = copy->survey;
    H5_AUTO hid_t access = descriptor_access(fd);
    if (access < 0 || user_block_compare(survey, fd))
        return -1;

    H5_AUTO hid_t file = H5Fopen(survey->output, H5F_ACC_RDONLY, access);
    if (file < 0)
        return h5_fail("cannot read the copy of '%s' back", survey->input);

    struct inventory inventory;
    struct checking checking = {survey, {&survey->inventory, &inventory}, seed};
    int result = take_inventory(copy, file, &inventory);
    if (result == 0)
        result = check_contents(&checking, outcome);

    inventory_free(&inventory);
    return h5_close(&file) ? -1 : result;
}

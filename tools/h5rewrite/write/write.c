#include "h5rewrite/write/internal.h"

#include "app/progress.h"
#include "app/scratch.h"
#include "gauge/gauge.h"
#include "hdf5/objects.h"
#include "rewrite/rechunk.h"

#include <fcntl.h>
#include <unistd.h>

/* Its name is removed at once, so that nothing stays however the run ends. */
static int open_scratch(const char *dir)
{
    const char *path = scratch_file(dir);
    if (!path)
        return -1;

    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        (void)fail_errno("cannot create a scratch file in '%s'", dir);
    if (scratch_remove(path) == 0 || fd < 0)
        return fd;

    (void)close(fd);
    return -1;
}

static int run_rechunking(struct rechunking *rechunking)
{
    if (!rechunking->schedule->uses_scratch)
        return rechunk(rechunking);

    rechunking->scratch_fd = open_scratch(rechunking->scratch_dir);
    if (rechunking->scratch_fd < 0)
        return -1;

    int result = rechunk(rechunking);
    if (close(rechunking->scratch_fd))
        return fail_errno("cannot write a scratch file in '%s'", rechunking->scratch_dir);
    return result;
}

static int copy_rechunked(const struct survey *survey, struct dataset_pair *pair,
                          struct outcome *outcome, struct dataset_outcome *own)
{
    const struct store *source = &pair->original.store;
    const struct layout *layout = &source->grid.layout;

    struct schedule schedule;
    uint64_t scratch_bytes;
    schedule_make(&schedule, source, &pair->copy.store.grid, &pair->copy.dataset.filters,
                  &survey->options->resources);
    if (schedule_scratch_bytes(&schedule, source, &scratch_bytes))
        return -1;

    outcome->memory_bytes = max_u64(outcome->memory_bytes, schedule.memory_bytes);
    outcome->scratch_bytes = max_u64(outcome->scratch_bytes, scratch_bytes);
    meter_begin_dataset(pair->surveyed, (schedule.decodes + 1) * store_plain_bytes(source) +
                                            2 * (double)scratch_bytes);
    progress_detail("%s: %u threads, blocks of %s, each chunk decoded %.2f times, %s of scratch",
                    pair->surveyed->name, schedule.threads,
                    label_shape(&schedule.to_target.block, "x").text, schedule.decodes,
                    label_bytes((double)scratch_bytes).text);

    struct value_summer summer;
    if (value_summer_make(&summer, &layout->shape, layout->element_bytes, source->fill,
                          arena_current()))
        return -1;

    struct rechunking rechunking = {
        .source = source,
        .target = &pair->copy.store,
        .schedule = &schedule,
        .listener = meter_advance,
        .scratch_dir = scratch_folder_for(survey),
        .summer = survey->options->verifies ? &summer : NULL,
    };
    int result = run_rechunking(&rechunking);
    own->source_sum = rechunking.source_sum;
    return result;
}

static int move_data(struct copy *copy, struct dataset_pair *pair, struct dataset_outcome *own)
{
    switch (pair->surveyed->transfer) {
    case TRANSFER_RECHUNKED:
        return copy_rechunked(copy->survey, pair, copy->outcome, own);
    case TRANSFER_AS_STORED:
        meter_begin_dataset(pair->surveyed, (double)pair->surveyed->stored_bytes);
        return copy_as_stored(pair, meter_advance);
    default:
        meter_begin_dataset(pair->surveyed, store_plain_bytes(&pair->original.store));
        return copy_by_value(copy, pair, meter_advance);
    }
}

static struct dataset_outcome *outcome_of(const struct copy *copy,
                                          const struct surveyed_dataset *surveyed)
{
    return &copy->outcome->datasets[surveyed - copy->survey->datasets];
}

/* The pair has been prepared with that result. */
static int copy_data(struct copy *copy, struct surveyed_dataset *surveyed,
                     struct dataset_pair *pair, int result, uint64_t begun_ns)
{
    struct dataset_outcome *own = outcome_of(copy, surveyed);

    if (result == 0 && surveyed->transfer == TRANSFER_AS_STORED && !can_copy_as_stored(pair)) {
        surveyed->transfer = TRANSFER_RECHUNKED;
        pair->original.dataset.name = surveyed->name;
        result = check_encoding_anew(copy->survey, &pair->original.store);
    }
    if (result == 0)
        result = move_data(copy, pair, own);

    own->stored_bytes = result == 0 ? H5Dget_storage_size(pair->copy.id) : UNKNOWN;
    result = dataset_pair_close(pair, error_status() ? -1 : result);
    own->elapsed_s = (double)gauge_toc(begun_ns) / NS_PER_S;
    return result;
}

int dataset_finish(struct copy *copy, struct surveyed_dataset *surveyed, hid_t original,
                   const struct dataset *before, hid_t copied)
{
    uint64_t begun_ns = gauge_tic();
    if (copy->survey->inventory.objects[surveyed->object].has_attributes &&
        attributes_copy(copy, original, copied))
        return -1;
    if (surveyed->transfer == TRANSFER_NOTHING)
        return 0;
    if (H5Iinc_ref(original) < 0 || H5Iinc_ref(copied) < 0)
        return h5_fail("cannot open it");

    struct dataset_pair pair = {.original = {original, .dataset = *before}, .copy.id = copied};
    int result = inspect_opened(copied, &pair.copy.dataset)
                     ? -1
                     : dataset_pair_prepare(&pair, copy->survey, surveyed, false);
    return copy_data(copy, surveyed, &pair, result, begun_ns);
}

static int open_and_copy_attributes(struct copy *copy, size_t object)
{
    H5_AUTO hid_t original = inventory_open(&copy->survey->inventory, object);
    if (original < 0)
        return -1;

    H5_AUTO hid_t copied = h5_open_address(copy->file, copy_address(copy, object));
    if (copied < 0)
        return h5_fail("cannot open its copy");
    return attributes_copy(copy, original, copied) ? -1 : h5_close(&copied);
}

static int copy_all_attributes(struct copy *copy)
{
    const struct inventory *inventory = &copy->survey->inventory;

    for (size_t i = 0; i < inventory->count; i++) {
        const struct surveyed_dataset *surveyed = survey_find_dataset(copy->survey, i);
        if (!inventory->objects[i].has_attributes || (surveyed && surveyed->haste != HASTE_NONE))
            continue;

        progress_show((double)i / (double)inventory->count);
        if (open_and_copy_attributes(copy, i))
            return survey_blame(copy->survey, i);
    }
    return 0;
}

static int copy_all_data(struct copy *copy)
{
    const struct survey *survey = copy->survey;

    for (size_t i = 0; i < survey->dataset_count; i++) {
        ARENA_SCOPE;
        struct surveyed_dataset *surveyed = &survey->datasets[i];
        if (surveyed->transfer == TRANSFER_NOTHING || surveyed->haste != HASTE_NONE)
            continue;

        uint64_t begun_ns = gauge_tic();
        struct dataset_pair pair;
        int result = dataset_pair_open_surveyed(&pair, survey, surveyed, copy->file,
                                                copy_address(copy, surveyed->object), false);
        if (copy_data(copy, surveyed, &pair, result, begun_ns))
            return survey_blame(survey, surveyed->object);
    }
    return 0;
}

/* All objects come first, since references need their addresses. That also keeps the metadata
 * together, at the start of the file. */
static int fill_file(struct copy *copy, const struct staged_file *output)
{
    const struct survey *survey = copy->survey;
    if (h5_size_metadata_cache(copy->file, survey->inventory.cache_bytes))
        return -1;

    meter_start(survey, output);
    step_begin("copying the structure of %s", survey->input);
    if (step_end(structure_create(copy) || copy_all_attributes(copy) ? -1 : 0))
        return -1;

    step_begin("rewriting %s", survey->input);
    return step_end(copy_all_data(copy));
}

int write_copy(struct survey *survey, const struct staged_file *output, struct outcome *outcome)
{
    AUTO(structure_free) struct copy copy = {.survey = survey, .outcome = outcome};

    copy.file = file_layout_create(survey, output->fd);
    if (copy.file < 0)
        return -1;

    int result = fill_file(&copy, output);

    /* With an object still open, HDF5 would put off the close, and its last writes. */
    if (result == 0 && H5Fget_obj_count(copy.file, H5F_OBJ_ALL | H5F_OBJ_LOCAL) != 1)
        result = fail("cannot close '%s': an object in it is still open", survey->output);
    if (h5_close(&copy.file) || result || attributes_join(&copy, output->fd))
        return -1;

    outcome->lost_references = copy.lost_references;
    return first_bytes_copy(survey, output->fd, survey->layout.user_block_bytes);
}

int write_same_bytes(struct survey *survey, const struct staged_file *output,
                     struct outcome *outcome)
{
    if (ftruncate(output->fd, 0))
        return fail_errno("cannot write '%s'", survey->output);

    for (size_t i = 0; i < survey->dataset_count; i++) {
        struct surveyed_dataset *surveyed = &survey->datasets[i];
        if (surveyed->after)
            surveyed->reason = "Left alone: the copy as a whole would have been no smaller.";
        surveyed->after = NULL;
        outcome->datasets[i].stored_bytes = surveyed->stored_bytes;
    }

    outcome->lost_references = 0;
    messages_note(survey->messages,
                  "A rewrite of '%s' came out larger, so its copy has the very same bytes.",
                  survey->input);
    return first_bytes_copy(survey, output->fd, survey->input_bytes);
}

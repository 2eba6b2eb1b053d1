#include "h5rewrite/survey/internal.h"

#include "base/memory.h"
#include "chunkio/stored.h"
#include "dataset/input.h"
#include "hdf5/objects.h"

#define MOST_SMALL_BYTES (64 * KIB)
#define LEAST_HASTENED_DATASETS 100

static enum transfer transfer_for(const struct dataset *dataset, bool changes)
{
    if (dataset->storage == STORAGE_VIRTUAL || dataset_elements(dataset) == 0)
        return TRANSFER_NOTHING;
    if (dataset->storage == STORAGE_EXTERNAL && !changes)
        return TRANSFER_NOTHING;

    if (datatype_holds_addresses(&dataset->type))
        return TRANSFER_BY_VALUE;
    if (changes)
        return TRANSFER_RECHUNKED;
    return dataset->storage == STORAGE_CHUNKED ? TRANSFER_AS_STORED : TRANSFER_BY_VALUE;
}

/* HDF5 has had faults in copying attributes that lie outside the header. Gives 1, 0 or -1. */
static int has_attribute_index(const struct object *object, hid_t id)
{
    struct object_header header = {.is_old = true};
    struct object_size size = {0};

    if ((object->has_attributes && h5_object_header(id, &header)) ||
        (!header.is_old && h5_object_size(id, &size)))
        return -1;
    return size.attribute_bytes > 0;
}

/* The plugins' stand-ins are in place while datasets are created, so none may have to run. */
static bool needs_no_plugin(const struct filters *filters)
{
    return !filters_need_plugin(filters) || coder_handles(filters);
}

static int choose_haste(const struct survey *survey, struct surveyed_dataset *surveyed,
                        const struct dataset *dataset, hid_t id)
{
    const struct object *object = &survey->inventory.objects[surveyed->object];
    const struct dataset *after = surveyed->after;
    bool is_chunked = dataset->storage == STORAGE_CHUNKED;
    if (object->may_refer || surveyed->object >= survey->inventory.linked_count ||
        dataset->storage == STORAGE_VIRTUAL || dataset->storage == STORAGE_EXTERNAL ||
        surveyed->stored_bytes > MOST_SMALL_BYTES ||
        layout_bytes(&dataset->layout) > USUAL_TASK_BYTES)
        return 0;

    if (datatype_holds_addresses(&dataset->type)) {
        surveyed->haste = is_chunked || after ? HASTE_NONE : HASTE_WHILE_OPEN;
        return 0;
    }

    struct filters new_filters = {0};
    if (after && filters_complete(&after->filters, &after->layout.chunk,
                                  after->layout.element_bytes, arena_current(), &new_filters))
        return -1;
    if (needs_no_plugin(&dataset->filters) && needs_no_plugin(&new_filters))
        surveyed->haste = HASTE_WHILE_OPEN;

    if (after || survey->layout.renews_objects ||
        (is_chunked &&
         !stored_sizes_are_known(&linked_hdf5, id, dataset, layout_chunks(&dataset->layout))))
        return 0;

    int has_index = has_attribute_index(object, id);
    if (has_index == 0)
        surveyed->haste = HASTE_BY_HDF5;
    return has_index < 0 ? -1 : 0;
}

static void hasten_only_many(struct survey *survey)
{
    size_t hastened = 0;

    for (size_t i = 0; i < survey->dataset_count; i++)
        hastened += survey->datasets[i].haste != HASTE_NONE;
    for (size_t i = 0; hastened < LEAST_HASTENED_DATASETS && i < survey->dataset_count; i++)
        survey->datasets[i].haste = HASTE_NONE;
}

static int survey_dataset(struct survey *survey, struct surveyed_dataset *surveyed,
                          struct skipped_changes *skipped, struct space_needs *needs,
                          struct leads *leads)
{
    ARENA_SCOPE;
    struct dataset dataset;
    const struct object *object = &survey->inventory.objects[surveyed->object];
    H5_AUTO hid_t id = open_inspected(survey->file, object->address, 0, &dataset);
    if (id < 0)
        return -1;

    dataset.file = survey->input;
    dataset.name = object->path;
    dataset.framework = survey->framework;
    if (decide_change(survey, surveyed, &dataset, id, skipped))
        return -1;

    surveyed->sets_fill_anew =
        dataset.fill.kind == FILL_USER_DEFINED &&
        (datatype_holds_addresses(&dataset.type) || survey->layout.shares_messages);
    surveyed->transfer = transfer_for(&dataset, surveyed->after != NULL);
    if (check_feasible(survey, surveyed, &dataset, id, needs) ||
        choose_haste(survey, surveyed, &dataset, id))
        return -1;
    return survey_sources(survey, surveyed, &dataset, id, leads);
}

static int list_datasets(struct survey *survey)
{
    const struct inventory *inventory = &survey->inventory;

    survey->datasets = memory_new(inventory->count, sizeof *survey->datasets);
    if (!survey->datasets)
        return -1;

    for (size_t i = 0; i < inventory->count; i++)
        if (inventory->objects[i].type == H5I_DATASET)
            survey->datasets[survey->dataset_count++] =
                (struct surveyed_dataset){.object = i, .name = inventory->objects[i].path};
    return 0;
}

static int survey_datasets(struct survey *survey, struct leads *leads)
{
    if (list_datasets(survey) || match_rules(survey))
        return -1;

    struct skipped_changes skipped = {0};
    struct space_needs needs = {0};
    int result = 0;
    for (size_t i = 0; i < survey->dataset_count && result == 0; i++)
        if (survey_dataset(survey, &survey->datasets[i], &skipped, &needs, leads))
            result = survey_blame(survey, survey->datasets[i].object);

    hasten_only_many(survey);
    skipped_changes_finish(&skipped, survey);
    return result ? -1 : check_space(survey, &needs);
}

static int choose_pages(struct survey *survey, bool *needs_1_10)
{
    struct file_layout *layout = &survey->layout;
    uint64_t page_bytes = survey->request.page_bytes;
    if (page_bytes == UNKNOWN || page_bytes == layout->page_bytes)
        return 0;

    *needs_1_10 = page_bytes != NO_PAGES && layout->page_bytes == NO_PAGES &&
                  layout->superblock_version < SUPERBLOCK_OF_1_10;
    if (*needs_1_10 && survey->request.format == FORMAT_KEEP)
        return fail_usage("--page-size needs the format of HDF5 1.10, and '%s' has an older one; "
                          "give --file-format latest",
                          survey->input);
    if (page_bytes != NO_PAGES && layout->user_block_bytes % page_bytes != 0)
        return fail("'%s' has a user block of %zu bytes, which must be a multiple of --page-size",
                    survey->input, layout->user_block_bytes);

    layout->page_bytes = page_bytes;
    return 0;
}

static int file_layout_choose(struct survey *survey)
{
    struct file_layout *layout = &survey->layout;
    bool needs_1_10 = false;

    if (file_layout_read(survey->file, layout) || choose_pages(survey, &needs_1_10))
        return -1;
    if (!needs_1_10 && survey->request.format != FORMAT_LATEST)
        return 0;

    if (layout->superblock_version < SUPERBLOCK_OF_1_10)
        messages_note(survey->messages, "Readers of the new format need HDF5 1.10 or later.");
    layout->least_version = H5F_LIBVER_V110;
    layout->superblock_version = SUPERBLOCK_OF_1_10;
    layout->renews_objects = true;
    return 0;
}

static int take_inventory(struct survey *survey)
{
    struct inventory *inventory = &survey->inventory;
    const struct rewrite_options *options = survey->options;
    if (inventory_take(inventory, survey->file) ||
        inventory_follow_references(inventory, &options->resources, options->drops_unlinked))
        return error_cause() != 0 ? -1 : error_locate("cannot read '%s'", survey->input);

    /* A type needs no link, so nothing is to be said of one. */
    for (size_t i = inventory->linked_count; i < inventory->count; i++)
        if (inventory->objects[i].type != H5I_DATATYPE)
            remarks_add(&survey->remarks, REMARK_UNLINKED, inventory->objects[i].path);
    for (size_t i = 0; i < inventory->unreadable.count; i++)
        remarks_add(&survey->remarks, REMARK_UNREADABLE_OBJECT, inventory->unreadable.texts[i]);
    for (size_t i = 0; i < inventory->dropped.count; i++)
        remarks_add(&survey->remarks, REMARK_DROPPED, inventory->dropped.texts[i]);
    return 0;
}

int survey_take(struct survey *survey)
{
    if (watch_file(&survey->watched, survey->input, &survey->input_bytes))
        return -1;

    survey->file = input_open(survey->input, NULL);
    if (survey->file < 0)
        return -1;
    if (input_is_being_written(survey->file))
        remarks_add(&survey->remarks, REMARK_BEING_WRITTEN, survey->input);

    survey->framework = input_framework(survey->file, NULL);
    if (take_inventory(survey) || file_layout_choose(survey))
        return -1;

    AUTO(leads_free) struct leads leads = {.survey = survey};
    if (survey_links(survey, &leads) || survey_datasets(survey, &leads))
        return -1;
    return leads_follow(&leads) ? -1 : 0;
}

void survey_close(struct survey *survey)
{
    free(survey->datasets);
    free(survey->needs.items);
    remarks_free(&survey->remarks);
    watched_files_free(&survey->watched);
    inventory_free(&survey->inventory);
    arena_free(&survey->arena);
    (void)h5_close(&survey->file);
}

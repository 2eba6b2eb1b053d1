#include "h5rewrite/survey/internal.h"

#include "base/memory.h"
#include "dataset/input.h"
#include "hdf5/objects.h"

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

/* Once its change is decided. */
static int choose_way(struct survey *survey, struct surveyed_dataset *surveyed,
                      const struct dataset *dataset, hid_t id, struct space_needs *needs)
{
    surveyed->sets_fill_anew =
        dataset->fill.kind == FILL_USER_DEFINED &&
        (datatype_holds_addresses(&dataset->type) || survey->layout.shares_messages);
    surveyed->transfer = transfer_for(dataset, surveyed->after != NULL);
    surveyed->haste = HASTE_NONE;
    return check_feasible(survey, surveyed, dataset, id, needs);
}

static int list_dataset(struct survey *survey, size_t object)
{
    struct surveyed_dataset surveyed = {object, .name = survey->inventory.objects[object].path};

    return ARRAY_APPEND(survey->datasets, survey->dataset_count, survey->dataset_capacity,
                        surveyed);
}

/* A small one is surveyed at once as if it stayed, since to open it again would take longer. */
static int list_open_dataset(void *context, size_t object, hid_t id)
{
    ARENA_SCOPE;
    struct survey *survey = context;
    struct dataset dataset;
    if (list_dataset(survey, object))
        return -1;
    if (survey->has_globs && !survey->request.shrinks)
        return 0;

    if (inspect_opened(id, &dataset) || (survey->request.shrinks && auto_add(survey, &dataset, id)))
        return -1;
    if (!is_small_and_plain(&survey->inventory.objects[object], &dataset) ||
        datatype_holds_addresses(&dataset.type))
        return 0;

    struct surveyed_dataset *surveyed = &survey->datasets[survey->dataset_count - 1];
    if (choose_way(survey, surveyed, &dataset, id, &(struct space_needs){0}))
        return -1;
    return choose_haste(survey, surveyed, &dataset, id);
}

static int survey_dataset(struct survey *survey, struct surveyed_dataset *surveyed,
                          struct skipped_changes *skipped, struct space_needs *needs,
                          struct leads *leads)
{
    if (survey->request.shrinks && auto_decide(survey, surveyed))
        return -1;

    /* Nothing can stand in the way of gzip, or of other chunks, for so little data. */
    bool is_settled =
        surveyed->haste != HASTE_NONE && !surveyed->layout_rule && !surveyed->filter_rule;
    if (is_settled && !surveyed->after) {
        needs->least_output_bytes += surveyed->stored_bytes;
        return 0;
    }
    if (is_settled && layout_is_small(&surveyed->after->layout)) {
        surveyed->transfer = TRANSFER_RECHUNKED;
        surveyed->haste = HASTE_WHILE_OPEN;
        return 0;
    }

    ARENA_SCOPE;
    struct dataset dataset;
    const struct object *object = &survey->inventory.objects[surveyed->object];
    H5_AUTO hid_t id = open_inspected(survey->file, object->address, 0, &dataset);
    if (id < 0)
        return -1;

    dataset.file = survey->input;
    dataset.name = object->path;
    dataset.framework = survey->framework;
    if (decide_change(survey, surveyed, &dataset, id, skipped) ||
        choose_way(survey, surveyed, &dataset, id, needs))
        return -1;

    bool is_linked = surveyed->object < survey->inventory.linked_count;
    if (is_linked && choose_haste(survey, surveyed, &dataset, id))
        return -1;
    return survey_sources(survey, surveyed, &dataset, id, leads);
}

static int survey_datasets(struct survey *survey, struct leads *leads)
{
    const struct inventory *inventory = &survey->inventory;
    for (size_t i = inventory->linked_count; i < inventory->count; i++)
        if (inventory->objects[i].type == H5I_DATASET && list_dataset(survey, i))
            return -1;
    if (match_rules(survey) || (survey->request.shrinks && auto_probe(survey)))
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
    if (inventory_take(inventory, survey->file,
                       &(struct dataset_watcher){list_open_dataset, survey}) ||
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
    survey->has_globs = request_has_globs(&survey->request);
    if (file_layout_choose(survey))
        return -1;

    auto_start(survey);
    if (take_inventory(survey))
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
    shrink_plan_free(&survey->shrinking);
    names_free(&survey->reasons);
    remarks_free(&survey->remarks);
    watched_files_free(&survey->watched);
    inventory_free(&survey->inventory);
    arena_free(&survey->arena);
    (void)h5_close(&survey->file);
}

#include "survey.h"

#include "base/memory.h"
#include "changes.h"
#include "dataset/input.h"
#include "dataset/linked.h"
#include "feasibility.h"
#include "file_layout.h"
#include "other_files.h"
#include "rule_matching.h"

#define CACHE_SLOTS 16381 /* a prime */

hid_t open_inspected(hid_t file, uint64_t address, uint64_t cache_bytes, struct dataset *dataset)
{
    uint64_t slots = cache_bytes == 0 ? 0 : CACHE_SLOTS;
    H5_AUTO hid_t access = h5_cache_list(&(struct cache){cache_bytes, slots, USUAL_W0});
    if (access < 0)
        return -1;

    /* This is the one call that takes both an address and an access list. */
    hid_t id = H5Rdereference2(file, access, H5R_OBJECT, &(hobj_ref_t){address});
    if (id < 0)
        return h5_fail("cannot open it");

    *dataset = (struct dataset){0};
    if (inspect_dataset(&linked_hdf5, id, INSPECT_ALL | INSPECT_LEAVING_EXTENT, arena_current(),
                        dataset))
        (void)h5_close(&id);
    return id;
}

int survey_blame(const struct survey *survey, size_t object)
{
    /* A failed system call has named its own file. */
    if (error_cause() != 0)
        return -1;
    return error_locate("'%s' in '%s'", survey->inventory.objects[object].path, survey->input);
}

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

static int survey_dataset(struct survey *survey, struct surveyed_dataset *surveyed,
                          struct skipped_changes *skipped, struct space_needs *needs)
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

    surveyed->transfer = transfer_for(&dataset, surveyed->after != NULL);
    if (check_feasible(survey, surveyed, &dataset, id, needs))
        return -1;
    return check_dataset_sources(survey, &dataset, id, !surveyed->after);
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

static int survey_datasets(struct survey *survey)
{
    if (list_datasets(survey) || match_rules(survey))
        return -1;

    struct skipped_changes skipped = {0};
    struct space_needs needs = {0};
    int result = 0;
    for (size_t i = 0; i < survey->dataset_count && result == 0; i++)
        if (survey_dataset(survey, &survey->datasets[i], &skipped, &needs))
            result = survey_blame(survey, survey->datasets[i].object);

    skipped_changes_finish(&skipped, survey);
    return result ? -1 : check_space(survey, &needs);
}

int survey_take(struct survey *survey)
{
    if (stat(survey->input, &survey->status))
        return fail_errno("cannot open '%s'", survey->input);

    survey->file = input_open(survey->input, NULL);
    if (survey->file < 0)
        return -1;
    if (input_is_being_written(survey->file))
        messages_note(survey->messages,
                      "'%s' is marked open for SWMR writing, so it was read as a SWMR reader does.",
                      survey->input);

    survey->framework = input_framework(survey->file, NULL);
    if (inventory_take(&survey->inventory, survey->file))
        return error_cause() != 0 ? -1 : error_locate("cannot read '%s'", survey->input);

    if (file_layout_choose(survey) || check_external_links(survey))
        return -1;
    return survey_datasets(survey);
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

int survey_check_unchanged(const struct survey *survey)
{
    const struct stat *before = &survey->status;
    struct stat now;

    bool is_there = stat(survey->input, &now) == 0;
    if (!is_there && errno != ENOENT)
        return fail_errno("cannot read '%s'", survey->input);
    if (is_there && now.st_ino == before->st_ino && now.st_size == before->st_size &&
        same_time(now.st_mtim, before->st_mtim) && same_time(now.st_ctim, before->st_ctim))
        return 0;

    error_clear();
    return fail("'%s' changed while it was being read, so no copy was kept; wait for its writer",
                survey->input);
}

void survey_close(struct survey *survey)
{
    free(survey->datasets);
    inventory_free(&survey->inventory);
    arena_free(&survey->arena);
    (void)h5_close(&survey->file);
}

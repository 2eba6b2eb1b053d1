#include "h5rewrite/survey/internal.h"

#include "chunkio/stored.h"
#include "hdf5/objects.h"

#define MOST_SMALL_BYTES (64 * KIB)

/* HDF5 is also the quicker to copy a larger one, if that has many little chunks. */
#define MOST_COPIED_BYTES (4 * MIB)
#define MOST_COPIED_STORED_BYTES (512 * KIB)
#define MOST_LITTLE_CHUNK_BYTES (16 * KIB)

#define LEAST_HASTENED_DATASETS 100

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

static bool has_little_chunks(const struct dataset *dataset)
{
    return dataset->storage == STORAGE_CHUNKED &&
           layout_chunk_bytes(&dataset->layout) <= MOST_LITTLE_CHUNK_BYTES;
}

bool is_small_and_plain(const struct object *object, const struct dataset *dataset)
{
    uint64_t most_bytes = has_little_chunks(dataset) ? MOST_COPIED_BYTES : USUAL_TASK_BYTES;

    return !object->may_refer && dataset->storage != STORAGE_VIRTUAL &&
           dataset->storage != STORAGE_EXTERNAL && layout_bytes(&dataset->layout) <= most_bytes;
}

int choose_haste(const struct survey *survey, struct surveyed_dataset *surveyed,
                 const struct dataset *dataset, hid_t id)
{
    const struct object *object = &survey->inventory.objects[surveyed->object];
    const struct dataset *after = surveyed->after;
    bool is_chunked = dataset->storage == STORAGE_CHUNKED;
    bool is_tiny = layout_bytes(&dataset->layout) <= USUAL_TASK_BYTES &&
                   surveyed->stored_bytes <= MOST_SMALL_BYTES;
    bool is_copied =
        !after && has_little_chunks(dataset) && surveyed->stored_bytes <= MOST_COPIED_STORED_BYTES;
    if (!is_small_and_plain(object, dataset) || !(is_tiny || is_copied))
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

void hasten_only_many(struct survey *survey)
{
    size_t hastened = 0;

    for (size_t i = 0; i < survey->dataset_count; i++)
        hastened += survey->datasets[i].haste != HASTE_NONE;
    for (size_t i = 0; hastened < LEAST_HASTENED_DATASETS && i < survey->dataset_count; i++)
        survey->datasets[i].haste = HASTE_NONE;
}

#include "h5prof/preload/datasets/datasets.h"

#include "base/map.h"
#include "h5prof/preload/record/record.h"

#include <stdlib.h>

/* Their values are pointers to datasets. */
static struct map by_id;
static struct map by_place;

static struct open_dataset *dataset_in(uint64_t value)
{
    return (struct open_dataset *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr) */
}

static uint64_t id_key(const struct hdf5_library *library, hid_t id)
{
    return library_key(library, (uint64_t)id);
}

static uint64_t place_key(const struct hdf5_library *library, uint64_t file_number,
                          uint64_t address)
{
    return mix64(library_key(library, file_number)) + address;
}

static uint64_t place_key_of(const struct open_dataset *dataset)
{
    return place_key(dataset->library, dataset->location.file_number, dataset->location.address);
}

static struct open_file *file_of(const struct open_dataset *dataset)
{
    return open_files_find(dataset->library, dataset->location.file_number);
}

static bool enter(struct map *map, uint64_t key, struct open_dataset *dataset)
{
    uint64_t *value = map_at(map, key);

    if (value)
        *value = (uintptr_t)dataset;
    return value != NULL;
}

struct open_dataset *handles_at(const struct hdf5_library *library, uint64_t file_number,
                                uint64_t address)
{
    return dataset_in(map_get(&by_place, place_key(library, file_number, address)));
}

struct open_dataset *handles_add(struct hdf5_library *library, hid_t id,
                                 const struct location *location, bool created)
{
    /* Two threads may come upon an id that neither saw opened. */
    struct open_dataset *dataset = handles_hold(library, id);
    if (dataset)
        return dataset;

    dataset = created ? NULL : handles_at(library, location->file_number, location->address);
    if (!dataset) {
        dataset = malloc(sizeof *dataset);
        if (!dataset)
            return NULL;
        *dataset =
            (struct open_dataset){.library = library, .location = *location, .created = created};
    }

    dataset->hold_count++;
    if (!enter(&by_id, id_key(library, id), dataset)) {
        handles_release(dataset);
        return NULL;
    }

    struct open_file *file = file_of(dataset);
    if (file)
        file->dataset_ids++;

    dataset->id_count++;
    (void)enter(&by_place, place_key_of(dataset), dataset); /* it only tells whose a write is */
    return dataset;
}

struct open_dataset *handles_hold(const struct hdf5_library *library, hid_t id)
{
    struct open_dataset *dataset = dataset_in(map_get(&by_id, id_key(library, id)));

    if (dataset)
        dataset->hold_count++;
    return dataset;
}

struct open_dataset *handles_remove(const struct hdf5_library *library, hid_t id)
{
    struct open_dataset *dataset = handles_hold(library, id);
    if (!dataset)
        return NULL;

    map_remove(&by_id, id_key(library, id));
    dataset->id_count--;

    struct open_file *file = file_of(dataset);
    if (file)
        file->dataset_ids--;

    uint64_t key = place_key_of(dataset);
    if (dataset->id_count == 0 && dataset_in(map_get(&by_place, key)) == dataset)
        map_remove(&by_place, key);
    return dataset;
}

void handles_release(struct open_dataset *dataset)
{
    if (!dataset)
        return;

    dataset->hold_count--;
    if (dataset->hold_count > 0 || dataset->id_count > 0)
        return;

    free(dataset->name);
    free(dataset->inspection);
    free(dataset->unclaimed);
    free(dataset);
}

hid_t *handles_list(const struct hdf5_library *library, enum which_ids which, size_t *count)
{
    *count = 0;
    hid_t *ids = by_id.count ? malloc(by_id.count * sizeof *ids) : NULL;
    if (!ids)
        return NULL;

    for (const struct map_cell *cell = by_id.cells; cell < by_id.cells + by_id.capacity; cell++) {
        const struct open_dataset *dataset = dataset_in(cell->value);
        if (!dataset || dataset->library != library)
            continue;

        const struct open_file *file = file_of(dataset);
        if (which == ALL_IDS || !file || !file->watched)
            ids[(*count)++] = (hid_t)(cell->key - 1 - library_key(library, 0));
    }
    return ids;
}

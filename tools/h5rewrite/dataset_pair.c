#include "dataset_pair.h"

#define CACHES_IN_MEMORY 3 /* one for each of the two, and as much for the values */

int dataset_pair_open(struct dataset_pair *pair, hid_t original_file, hid_t copy_file,
                      struct object_pair objects, uint64_t cache_bytes)
{
    *pair = (struct dataset_pair){0};

    pair->original.id =
        open_inspected(original_file, objects.original, cache_bytes, &pair->original.dataset);
    if (pair->original.id < 0)
        return -1;

    pair->copy.id = open_inspected(copy_file, objects.copy, cache_bytes, &pair->copy.dataset);
    return pair->copy.id < 0 ? -1 : 0;
}

int dataset_pair_open_stores(struct dataset_pair *pair, bool is_written)
{
    struct open_dataset *original = &pair->original;
    struct open_dataset *copy = &pair->copy;

    if (store_open(&original->store, &original->dataset, original->id) ||
        store_open(&copy->store, &copy->dataset, copy->id) || store_find_chunks(&original->store))
        return -1;
    return is_written ? store_find_chunks(&copy->store) : 0;
}

int dataset_pair_open_surveyed(struct dataset_pair *pair, const struct survey *survey,
                               const struct surveyed_dataset *surveyed, hid_t copy_file,
                               uint64_t copy_address, bool is_written)
{
    struct object_pair objects = {survey->inventory.objects[surveyed->object].address,
                                  copy_address};

    /* HDF5 looks values up one box at a time, and a box may take only a part of a chunk. */
    uint64_t cache_bytes = 0;
    if (surveyed->transfer == TRANSFER_BY_VALUE)
        cache_bytes = survey->options->resources.memory_bytes / CACHES_IN_MEMORY;

    int result = dataset_pair_open(pair, survey->file, copy_file, objects, cache_bytes);
    pair->surveyed = surveyed;
    if (result || surveyed->transfer == TRANSFER_NOTHING)
        return result;
    return dataset_pair_open_stores(pair, is_written);
}

int dataset_pair_close(struct dataset_pair *pair, int result)
{
    store_close(&pair->original.store);
    store_close(&pair->copy.store);

    int closed = h5_close(&pair->original.id);
    closed |= h5_close(&pair->copy.id);
    return closed ? -1 : result;
}

#include "dataset_pair.h"

#define CACHES_IN_MEMORY 3 /* one for each of the two, and as much for the values */

bool dataset_pair_has_stores(const struct dataset_pair *pair)
{
    return pair->surveyed->transfer != TRANSFER_NOTHING &&
           pair->original.dataset.layout.shape.rank > 0;
}

int dataset_pair_open(struct dataset_pair *pair, const struct survey *survey,
                      const struct surveyed_dataset *surveyed, hid_t copy_file,
                      uint64_t copy_address, bool is_written)
{
    struct open_dataset *original = &pair->original;
    struct open_dataset *copy = &pair->copy;
    uint64_t address = survey->inventory.objects[surveyed->object].address;
    *pair = (struct dataset_pair){.surveyed = surveyed};

    /* HDF5 looks values up one box at a time, and a box may take only a part of a chunk. */
    uint64_t cache_bytes = 0;
    if (surveyed->transfer == TRANSFER_BY_VALUE)
        cache_bytes = survey->options->resources.memory_bytes / CACHES_IN_MEMORY;

    original->id = open_inspected(survey->file, address, cache_bytes, &original->dataset);
    copy->id = original->id < 0
                   ? -1
                   : open_inspected(copy_file, copy_address, cache_bytes, &copy->dataset);
    if (copy->id < 0)
        return -1;
    if (!dataset_pair_has_stores(pair))
        return 0;

    if (store_open(&original->store, &original->dataset, original->id) ||
        store_open(&copy->store, &copy->dataset, copy->id) || store_find_chunks(&original->store))
        return -1;
    return is_written ? store_find_chunks(&copy->store) : 0;
}

int dataset_pair_close(struct dataset_pair *pair, int result)
{
    store_close(&pair->original.store);
    store_close(&pair->copy.store);

    int closed = h5_close(&pair->original.id);
    closed |= h5_close(&pair->copy.id);
    return closed ? -1 : result;
}

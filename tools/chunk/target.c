#include "target.h"

#include "access/dataspace.h"
#include "app/named_dataset.h"
#include "base/text.h"
#include "dataset/input.h"
#include "made_up_data.h"

#include <string.h>

/* Room for the chunks that one chunk of another shape is copied from. The slots are a prime. */
static const struct cache copying_cache = {.bytes = 256 * MIB, .slots = 65521, .w0 = USUAL_W0};

static int open_file(struct target *target)
{
    if (target->file_id <= 0)
        target->file_id = input_open(target->dataset.file, NULL);
    return target->file_id < 0 ? -1 : 0;
}

int target_from_file(struct target *target, const char *path, const char *name)
{
    struct dataset *dataset = &target->dataset;

    target->is_file = true;
    if (named_dataset_inspect(path, name, LIST_CHUNKED_IF_ANY, &target->file_id, dataset))
        return -1;
    target->is_being_written = input_is_being_written(target->file_id);

    if (dataset_imitate(dataset, arena_current(), &target->imitation))
        return -1;
    return target_use_default_cache(target);
}

int target_use_default_cache(struct target *target)
{
    const struct dataset *dataset = &target->dataset;
    struct cache hdf5s;
    if (h5_default_cache(&hdf5s))
        return -1;

    target->default_cache = framework_default_cache(dataset, &hdf5s);
    return 0;
}

void target_use_cache(struct target *target, const struct cache *cache)
{
    target->default_cache = (struct default_cache){.usual = *cache, .most = *cache};
}

void target_from_made_up(struct target *target, const struct dataset *dataset)
{
    target->dataset = *dataset;
    target->imitation = *dataset;
}

static const char *uncached_reason(const struct dataset *dataset)
{
    if (dataset_elements(dataset) == 0)
        return "is empty: it has no elements to read";
    if (dataset->layout.shape.rank == 0)
        return "is a scalar: one value, which cannot be chunked";

    switch (dataset->storage) {
    case STORAGE_COMPACT:
        return "is compact: its data lies in its header, and is read once with it as metadata";
    case STORAGE_CONTIGUOUS:
        return "is contiguous: it has no chunks, and small reads go through HDF5's 64 KiB sieve "
               "buffer instead";
    case STORAGE_VIRTUAL:
        return "is virtual: it has no chunks of its own, and each source dataset has its own "
               "cache; give one of those";
    case STORAGE_EXTERNAL:
        return "is stored unchunked in external files";
    case STORAGE_CHUNKED:
        break;
    }
    return NULL;
}

const char *target_why_uncached(const struct target *target)
{
    const char *reason = uncached_reason(&target->dataset);
    if (!reason)
        return NULL;

    return text_format("The chunk cache does not apply, because '%s' %s.", target->dataset.name,
                       reason);
}

int target_borrow(struct target *target)
{
    if (target->dataset_id > 0)
        return 0;

    H5_AUTO hid_t access = h5_cache_list(&copying_cache);
    if (access < 0 || open_file(target))
        return -1;

    target->dataset_id = H5Dopen2(target->file_id, target->dataset.name, access);
    if (target->dataset_id < 0)
        return h5_fail("cannot open '%s' in '%s'", target->dataset.name, target->dataset.file);
    return 0;
}

int target_release(struct target *target)
{
    int result = h5_close(&target->dataset_id);

    result |= h5_close(&target->file_id);
    return result;
}

int target_values(struct target *target, const struct selection *selection, void *buffer)
{
    if (!target->is_file)
        return made_up_values(&target->imitation, target->seed, selection->elements, buffer);
    if (target_borrow(target))
        return -1;

    struct shape packed = selection_shape(selection);
    H5_AUTO hid_t type = H5Dget_type(target->dataset_id);
    H5_AUTO hid_t file_space = H5Dget_space(target->dataset_id);
    H5_AUTO hid_t memory_space = h5_space(&packed);
    if (type < 0 || file_space < 0 || memory_space < 0)
        return h5_fail("cannot read '%s'", target->dataset.name);

    if (h5_select(file_space, selection) ||
        H5Dread(target->dataset_id, type, memory_space, file_space, H5P_DEFAULT, buffer) < 0)
        return h5_fail("cannot read '%s'", target->dataset.name);
    return 0;
}

void target_close(struct target *target)
{
    (void)target_release(target);
    map_free(&target->filtered_sizes);
}

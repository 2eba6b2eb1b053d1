/* The format in which the copy, and each of its objects, is created. */
#include "h5rewrite/write/internal.h"

#include "hdf5/counting.h"
#include "hdf5/objects.h"
#include "space/pages.h"

#include <math.h>

#define UNPAGED_PAGE_BYTES 4096 /* what a list has that was never given a size */
#define ARRAY_INDEX_ENTRY_BYTES 8
#define HARMLESS_INDEX_BYTES (8 * MIB)

static int set_pages(hid_t creation, uint64_t page_bytes)
{
    H5F_fspace_strategy_t strategy;
    hbool_t persists;
    hsize_t threshold;
    if (H5Pget_file_space_strategy(creation, &strategy, &persists, &threshold) < 0)
        return h5_fail("cannot set the page size");
    if (page_bytes == NO_PAGES && strategy != H5F_FSPACE_STRATEGY_PAGE)
        return 0;

    bool is_paged = page_bytes != NO_PAGES;
    strategy = is_paged ? H5F_FSPACE_STRATEGY_PAGE : H5F_FSPACE_STRATEGY_FSM_AGGR;
    if (H5Pset_file_space_strategy(creation, strategy, persists, threshold) < 0 ||
        H5Pset_file_space_page_size(creation, is_paged ? page_bytes : UNPAGED_PAGE_BYTES) < 0)
        return h5_fail("cannot set the page size");
    return 0;
}

hid_t file_layout_create(const struct survey *survey, int fd)
{
    H5_AUTO hid_t access = descriptor_access(fd, NULL);
    H5_AUTO hid_t root = access < 0 ? -1 : inventory_open(&survey->inventory, 0);
    if (root < 0)
        return -1;

    /* HDF5 takes the oldest version of each structure that can hold it, whatever the upper bound.
     */
    H5_AUTO hid_t creation = H5Fget_create_plist(survey->file);
    if (creation < 0 ||
        H5Pset_libver_bounds(access, survey->layout.least_version, H5F_LIBVER_LATEST) < 0)
        return h5_fail("cannot describe '%s'", survey->output);
    if (copy_group_settings(root, creation) || set_pages(creation, survey->layout.page_bytes))
        return -1;

    /* Where small pieces of data and metadata come in turns, each block for data would end in a
     * gap. */
    if (H5Pset_small_data_block_size(access, 0) < 0)
        return h5_fail("cannot describe '%s'", survey->output);

    hid_t file = H5Fcreate(survey->output, H5F_ACC_TRUNC, creation, access);
    return file < 0 ? h5_fail("cannot create '%s'", survey->output) : file;
}

/* Unless two axes are unlimited, 1.10 indexes chunks by an array with an entry for each, written or
 * not. For a huge sparse dataset that takes gigabytes, and minutes to walk. */
static bool array_index_would_be_huge(const struct dataset *dataset, uint64_t stored_bytes)
{
    const struct layout *layout = &dataset->layout;
    double index_bytes = ARRAY_INDEX_ENTRY_BYTES;

    for (unsigned i = 0; i < layout->chunk.rank; i++) {
        bool is_unlimited = dataset_is_unlimited(dataset, i);
        uint64_t length = is_unlimited ? layout->shape.dim[i] : dataset->max_shape.dim[i];

        index_bytes *= ceil((double)length / (double)layout->chunk.dim[i]);
    }
    return newest_index(dataset) != INDEX_BTREE2 &&
           index_bytes > (double)max_u64(HARMLESS_INDEX_BYTES, stored_bytes);
}

static int version_like(const struct file_layout *layout, hid_t object,
                        const struct dataset *dataset, H5F_libver_t *version)
{
    struct object_header header;
    if (h5_object_header(object, &header))
        return -1;

    bool is_chunked = dataset && dataset->storage == STORAGE_CHUNKED;
    bool is_of_1_10 = is_chunked ? dataset->index != INDEX_BTREE1
                                 : !header.is_old && layout->least_version == H5F_LIBVER_V110;

    if (layout->renews_objects || is_of_1_10)
        *version = H5F_LIBVER_V110;
    else
        *version = header.is_old ? H5F_LIBVER_EARLIEST : H5F_LIBVER_V18;
    return 0;
}

int version_for_object(const struct survey *survey, hid_t object, H5F_libver_t *version)
{
    return version_like(&survey->layout, object, NULL, version);
}

int version_for_dataset(const struct survey *survey, const struct surveyed_dataset *surveyed,
                        hid_t id, const struct dataset *before, H5F_libver_t *version)
{
    if (version_like(&survey->layout, id, before, version))
        return -1;

    bool has_new_index = surveyed->after || before->index == INDEX_BTREE1;
    const struct dataset *after = surveyed->after ? surveyed->after : before;
    if (*version != H5F_LIBVER_V110 || !has_new_index ||
        !array_index_would_be_huge(after, surveyed->stored_bytes))
        return 0;

    *version = H5F_LIBVER_V18;
    messages_note(survey->messages,
                  "Huge sparse datasets get the chunk index of HDF5 1.8, since that of 1.10 has an "
                  "entry for each unwritten chunk too.");
    return 0;
}

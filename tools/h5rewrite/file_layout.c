#include "file_layout.h"

#include "base/system.h"
#include "creation_list.h"
#include "hdf5/counting.h"
#include "hdf5/objects.h"
#include "space/pages.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#define SUPERBLOCK_OF_1_8 2
#define SUPERBLOCK_OF_1_10 3
#define UNPAGED_PAGE_BYTES 4096 /* what a list has that was never given a size */
#define ARRAY_INDEX_ENTRY_BYTES 8
#define HARMLESS_INDEX_BYTES (8 * MIB)
#define USER_BLOCK_PIECE_BYTES (64 * KIB)

int file_layout_read(hid_t file, struct file_layout *layout)
{
    H5F_info2_t info;
    hsize_t user_block_bytes;

    H5_AUTO hid_t creation = H5Fget_create_plist(file);
    if (creation < 0 || H5Fget_info2(file, &info) < 0 ||
        H5Pget_userblock(creation, &user_block_bytes) < 0)
        return h5_fail("cannot read a file's format");

    struct object_header root;
    uint64_t page_bytes;
    if (h5_object_header(file, &root) || file_page_bytes(file, &page_bytes))
        return -1;

    *layout = (struct file_layout){
        .least_version = H5F_LIBVER_EARLIEST,
        .superblock_version = info.super.version,
        .page_bytes = page_bytes,
        .user_block_bytes = user_block_bytes,
    };

    /* Some settings bring 1.8's superblock to a file that is otherwise in the earliest format. */
    if (info.super.version >= SUPERBLOCK_OF_1_10)
        layout->least_version = H5F_LIBVER_V110;
    else if (info.super.version == SUPERBLOCK_OF_1_8 && !root.is_old)
        layout->least_version = H5F_LIBVER_V18;
    return 0;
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

int file_layout_choose(struct survey *survey)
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

static int visit_user_block(const struct survey *survey, int input, int copy, bool compares)
{
    ARENA_SCOPE;
    uint8_t *pieces = arena_new(arena_current(), 2, USER_BLOCK_PIECE_BYTES);
    if (!pieces)
        return -1;

    uint8_t *copied = pieces + USER_BLOCK_PIECE_BYTES;
    for (uint64_t at = 0; at < survey->layout.user_block_bytes; at += USER_BLOCK_PIECE_BYTES) {
        size_t bytes = min_u64(USER_BLOCK_PIECE_BYTES, survey->layout.user_block_bytes - at);
        if (system_read(input, pieces, bytes, at) < 0)
            return fail_errno("cannot read '%s'", survey->input);

        if (!compares && system_write(copy, pieces, bytes, at))
            return fail_errno("cannot write '%s'", survey->output);
        if (compares && system_read(copy, copied, bytes, at) < 0)
            return fail_errno("cannot read '%s'", survey->output);
        if (compares && memcmp(pieces, copied, bytes) != 0)
            return fail("the copy of '%s' differs in its user block", survey->input);
    }
    return 0;
}

static int with_input_open(const struct survey *survey, int copy, bool compares)
{
    if (survey->layout.user_block_bytes == 0)
        return 0;

    int input = open(survey->input, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return fail_errno("cannot open '%s'", survey->input);

    int result = visit_user_block(survey, input, copy, compares);
    return close(input) ? fail_errno("cannot read '%s'", survey->input) : result;
}

int user_block_copy(const struct survey *survey, int fd)
{
    return with_input_open(survey, fd, false);
}

int user_block_compare(const struct survey *survey, int fd)
{
    return with_input_open(survey, fd, true);
}

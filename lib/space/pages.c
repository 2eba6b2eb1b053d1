#include "space/pages.h"

#include "dataset/input.h"
#include "dataset/inspect.h"
#include "hdf5/objects.h"
#include "hdf5/walk.h"
#include "space/footprint.h"

#include <math.h>
#include <sys/stat.h>

/* In the format of 1.10, beside what the old header holds. Above so many links or attributes, an
 * object gets a heap and a B-tree for them. */
#define NEW_GROUP_BYTES 100
#define MOST_COMPACT_ITEMS 8
#define DENSE_STORAGE_BYTES 1300
#define COMPACT_LINK_BYTES 12
#define DENSE_LINK_BYTES 32

#define MOST_MANAGED_ATTRIBUTE_BYTES (8 * KIB) /* on average; larger ones are raw data */

#define INDEX_HEADER_BYTES 50
#define ADDRESS_BYTES 8
#define SIZE_AND_MASK_BYTES 7 /* of a filtered chunk */
#define BTREE2_FILL 0.98      /* it shares entries out among neighbours before it splits */

struct page_survey {
    struct walk walk;
    struct file_contents *contents;
    double claimed_bytes; /* of the file as it is */
    bool has_heap;
    uint64_t checked_links;
};

static unsigned unlimited_axes(const struct dataset *dataset)
{
    unsigned count = 0;

    for (unsigned i = 0; i < dataset->layout.shape.rank; i++)
        count += dataset_is_unlimited(dataset, i);
    return count;
}

enum chunk_index newest_index(const struct dataset *dataset)
{
    if (unlimited_axes(dataset) > 1)
        return INDEX_BTREE2;
    if (unlimited_axes(dataset) == 1)
        return INDEX_EXTENSIBLE_ARRAY;
    return shape_equal(&dataset->layout.chunk, &dataset->layout.shape) ? INDEX_SINGLE
                                                                       : INDEX_FIXED_ARRAY;
}

double newest_index_entry_bytes(const struct dataset *dataset)
{
    double bytes = ADDRESS_BYTES + (dataset->layout.filtered ? SIZE_AND_MASK_BYTES : 0);

    if (newest_index(dataset) != INDEX_BTREE2)
        return bytes;
    return (bytes + ADDRESS_BYTES * dataset->layout.shape.rank) / BTREE2_FILL;
}

/* Nothing small crosses the edge of a page, and anything large starts a new one. Where sizes vary,
 * that leaves half a chunk, or half a page, on average. */
double chunks_per_page(double chunk_bytes, bool sizes_vary, uint64_t page_bytes)
{
    double fitting = (double)page_bytes / chunk_bytes;

    if (fitting <= 1)
        return 1 / (sizes_vary ? 1 / fitting + 0.5 : ceil(1 / fitting));
    return sizes_vary ? fmax(1, fitting - 0.5) : floor(fitting);
}

void file_contents_add_data(struct file_contents *contents, const struct dataset *dataset,
                            double chunks, double stored_bytes)
{
    if (chunks == 0 || stored_bytes == 0)
        return;

    contents->raw_bytes += stored_bytes;
    contents->squared_bytes += stored_bytes * (stored_bytes / chunks);
    if (stored_bytes / chunks <= TINY_PIECE_BYTES)
        contents->tiny_bytes += stored_bytes;

    for (size_t i = 0; i < PAGE_SIZES; i++)
        contents->raw_pages[i] +=
            chunks / chunks_per_page(stored_bytes / chunks, dataset->layout.filtered, page_size(i));

    if (dataset->storage == STORAGE_CHUNKED)
        contents->index_bytes +=
            copysign(INDEX_HEADER_BYTES, chunks) + chunks * newest_index_entry_bytes(dataset);
}

static int add_dataset(struct page_survey *survey, hid_t id)
{
    struct dataset dataset = {0};
    struct footprint footprint;
    if (inspect_dataset(&linked_hdf5, id, 0, arena_current(), &dataset))
        return -1;

    survey->contents->reaches_other_files |= dataset.storage == STORAGE_VIRTUAL;
    survey->has_heap |= dataset.type.variable_length;
    if (dataset.storage != STORAGE_CHUNKED && dataset.storage != STORAGE_CONTIGUOUS)
        return 0;
    if (footprint_measure(id, &dataset, &footprint))
        return -1;

    survey->claimed_bytes += (double)footprint.stored_bytes;
    file_contents_add_data(survey->contents, &dataset, (double)max_u64(1, footprint.chunks),
                           (double)footprint.stored_bytes);
    return 0;
}

static int add_old_group(struct file_contents *contents, hid_t id)
{
    H5G_info_t info;
    if (H5Gget_info(id, &info) < 0)
        return h5_fail("cannot count a group's links");

    double links = (double)info.nlinks;
    contents->object_bytes += NEW_GROUP_BYTES;
    contents->object_bytes += links > MOST_COMPACT_ITEMS
                                  ? DENSE_STORAGE_BYTES + links * DENSE_LINK_BYTES
                                  : links * COMPACT_LINK_BYTES;
    return 0;
}

static int note_link(void *context, hid_t group, const struct link_facts *link)
{
    struct file_contents *contents = context;
    (void)group;

    contents->reaches_other_files |= link->type != H5L_TYPE_HARD && link->type != H5L_TYPE_SOFT;
    return 0;
}

static void add_attributes(struct file_contents *contents, const struct object_size *size)
{
    if (size->attribute_bytes > size->attributes * MOST_MANAGED_ATTRIBUTE_BYTES) {
        file_contents_add_data(contents, &(struct dataset){0}, (double)size->attributes,
                               (double)size->attribute_bytes);
        contents->object_bytes += DENSE_STORAGE_BYTES;
        return;
    }

    contents->object_bytes += (double)size->attribute_bytes;
    if (size->has_old_header && size->attributes > MOST_COMPACT_ITEMS)
        contents->object_bytes += DENSE_STORAGE_BYTES;
}

static int add_object(struct page_survey *survey, hid_t id)
{
    struct file_contents *contents = survey->contents;
    struct object_size size;
    if (h5_object_size(id, &size))
        return -1;

    survey->claimed_bytes +=
        (double)(size.header_bytes + size.index_bytes + size.heap_bytes + size.attribute_bytes);
    contents->object_bytes += (double)size.header_bytes;
    add_attributes(contents, &size);

    /* The walk has just listed it. */
    bool has_other_links = survey->walk.other_links > survey->checked_links;
    survey->checked_links = survey->walk.other_links;
    if (has_other_links && h5_list_links(id, H5_INDEX_NAME, note_link, contents))
        return -1;

    if (H5Iget_type(id) == H5I_DATASET)
        return add_dataset(survey, id);
    if (H5Iget_type(id) == H5I_GROUP && size.has_old_header)
        return add_old_group(contents, id);

    contents->object_bytes += (double)(size.index_bytes + size.heap_bytes);
    return 0;
}

static int visit_object(struct walk *walk, const char *path, hid_t id)
{
    struct page_survey *survey = (struct page_survey *)walk;
    (void)path;

    if (id >= 0 && add_object(survey, id) == 0)
        return 0;
    if (!error_is_hdf5s())
        return -1;

    /* h5rewrite refuses a damaged file. */
    survey->contents->can_be_paged = false;
    error_clear();
    return 0;
}

int file_page_bytes(hid_t file, uint64_t *page_bytes)
{
    H5F_fspace_strategy_t strategy;
    hsize_t size;

    H5_AUTO hid_t creation = H5Fget_create_plist(file);
    if (creation < 0 || H5Pget_file_space_strategy(creation, &strategy, NULL, NULL) < 0 ||
        H5Pget_file_space_page_size(creation, &size) < 0)
        return h5_fail("cannot read a file's page size");

    *page_bytes = strategy == H5F_FSPACE_STRATEGY_PAGE ? size : 0;
    return 0;
}

static int read_settings(hid_t file, const char *path, struct file_contents *contents)
{
    hsize_t user_block_bytes;
    H5_AUTO hid_t creation = H5Fget_create_plist(file);
    if (creation < 0 || H5Pget_userblock(creation, &user_block_bytes) < 0)
        return h5_fail("cannot read the superblock of '%s'", path);

    struct stat status;
    if (stat(path, &status))
        return fail_errno("cannot size '%s'", path);

    /* A user block must be whole pages, which none of the usual size is. */
    *contents = (struct file_contents){
        .file_bytes = (uint64_t)status.st_size,
        .can_be_paged = user_block_bytes == 0 && !input_is_being_written(file),
    };
    return file_page_bytes(file, &contents->page_bytes);
}

int file_contents_survey(const char *path, struct file_contents *contents)
{
    H5_AUTO hid_t file = input_open(path, NULL);
    if (file < 0 || read_settings(file, path, contents))
        return -1;

    struct page_survey survey = {.walk.visit = visit_object, .contents = contents};
    if (input_walk(file, &survey.walk))
        return -1;

    /* The heap of variable-length values counts as raw data. Attributes alone seldom fill much. */
    double heap_bytes = fmax(0, (double)contents->file_bytes - survey.claimed_bytes);
    contents->tiny_bytes += heap_bytes;
    if (!survey.has_heap)
        return 0;

    contents->raw_bytes += heap_bytes;
    for (size_t i = 0; i < PAGE_SIZES; i++)
        contents->raw_pages[i] += heap_bytes / (double)page_size(i);
    return 0;
}

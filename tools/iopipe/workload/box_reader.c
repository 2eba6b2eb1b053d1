#include "iopipe/workload/workload.h"

#include "access/dataspace.h"
#include "base/memory.h"
#include "base/resource_limits.h"
#include "dataset/input.h"

#define MOST_BOX_CHUNKS 256 /* HDF5 takes several kB for each chunk of a selection */

void boxes_of(const struct user_dataset *user, uint64_t box_bytes, struct grid *boxes)
{
    const struct layout *part = &user->part;
    bool is_chunked = part->chunk.rank > 0;

    if (is_chunked)
        box_bytes = min_u64(box_bytes, MOST_BOX_CHUNKS * layout_chunk_bytes(part));

    struct layout runs = layout_in_runs(part, is_chunked ? &part->chunk : NULL, box_bytes);
    grid_make(boxes, &runs, NULL);
}

static int make_buffer(struct box_reader *reader)
{
    const char *name = reader->user->dataset.name;

    reader->type = H5Dget_type(reader->dataset);
    reader->file_space = H5Dget_space(reader->dataset);
    size_t element_bytes = reader->type < 0 ? 0 : H5Tget_size(reader->type);
    if (element_bytes == 0 || reader->file_space < 0)
        return h5_fail("cannot inspect '%s'", name);

    /* A named type would keep its file open, and so warm. */
    H5_AUTO hid_t of_file = reader->type;
    reader->type = H5Tcopy(of_file);
    if (reader->type < 0)
        return h5_fail("cannot inspect '%s'", name);

    struct box first;
    grid_box(&reader->boxes, 0, &first);
    uint64_t bytes = capped_product(shape_elements(&first.size), element_bytes);
    if (system_need_memory("one request", bytes))
        return -1;

    reader->buffer = memory_pages(bytes);
    return reader->buffer ? 0 : -1;
}

int box_reader_init(struct box_reader *reader, const struct user_dataset *user, uint64_t box_bytes)
{
    *reader = (struct box_reader){.user = user};
    boxes_of(user, box_bytes, &reader->boxes);

    int result = box_reader_open(reader, NULL, NULL);
    if (result == 0)
        result = make_buffer(reader);
    return box_reader_close(reader) ? -1 : result;
}

int box_reader_open(struct box_reader *reader, struct io_counts *counts, const struct cache *cache)
{
    const struct dataset *dataset = &reader->user->dataset;

    H5_AUTO hid_t access = h5_cache_list(cache);
    if (access < 0)
        return -1;

    reader->file = input_open(dataset->file, counts);
    if (reader->file < 0)
        return -1;

    reader->dataset = H5Dopen2(reader->file, dataset->name, access);
    return reader->dataset < 0 ? h5_fail("cannot open '%s'", dataset->name) : 0;
}

int box_reader_read(struct box_reader *reader, uint64_t number)
{
    const struct dataset *dataset = &reader->user->dataset;
    struct box box;
    struct selection selection;

    grid_box(&reader->boxes, number, &box);
    selection_box(&selection, box.start, &box.size);
    if (h5_select(reader->file_space, &selection))
        return -1;
    if (h5_fit_space(&reader->memory_space, &reader->memory_shape, &selection))
        return -1;

    if (H5Dread(reader->dataset, reader->type, reader->memory_space, reader->file_space,
                H5P_DEFAULT, reader->buffer) < 0)
        return h5_fail("cannot read '%s'", dataset->name);
    if (dataset->type.variable_length)
        return h5_reclaim(reader->type, reader->memory_space, reader->buffer);
    return 0;
}

int box_reader_close(struct box_reader *reader)
{
    return H5_CLOSE(&reader->dataset, &reader->file);
}

void box_reader_free(struct box_reader *reader)
{
    (void)box_reader_close(reader);
    (void)H5_CLOSE(&reader->type, &reader->file_space, &reader->memory_space);

    free(reader->buffer);
    *reader = (struct box_reader){0};
}

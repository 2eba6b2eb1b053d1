#include "dataset/request_counts.h"

#include "dataset/input.h"
#include "dataset/versions.h"

/* Those since it was last asked. */
static struct request_count take_count(struct io_counts *counts)
{
    struct request_count count = {
        .requests = (double)(counts->metadata.read_calls + counts->raw.read_calls),
        .bytes = (double)(counts->metadata.read_bytes + counts->raw.read_bytes),
    };

    *counts = (struct io_counts){0};
    return count;
}

int requests_to_list(const char *path, struct request_count *opening, struct request_count *listing)
{
    struct io_counts counts = {0};
    H5_AUTO hid_t file = input_open(path, &counts);
    if (file < 0)
        return -1;

    *opening = take_count(&counts);
    if (h5_visit_headers(file))
        return -1;

    *listing = take_count(&counts);
    return 0;
}

int requests_to_find(const struct dataset *dataset, const uint64_t *chunks, size_t count,
                     struct request_count *opening, struct request_count *index)
{
    struct io_counts counts = {0};
    H5_AUTO hid_t file = input_open(dataset->file, &counts);
    if (file < 0)
        return -1;

    H5_AUTO hid_t id = H5Dopen2(file, dataset->name, H5P_DEFAULT);
    if (id < 0)
        return h5_fail("cannot open '%s'", dataset->name);
    *opening = take_count(&counts);

    struct shape grid = layout_grid(&dataset->layout);
    for (size_t i = 0; i < count; i++) {
        uint64_t at[MAX_RANK], bytes;

        grid_place(&grid, chunks[i], at);
        if (h5_stored_bytes(id, &dataset->layout, at, &bytes))
            return -1;
    }

    *index = take_count(&counts);
    return 0;
}

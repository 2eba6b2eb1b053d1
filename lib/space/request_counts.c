#include "space/request_counts.h"

#include "chunkio/stored.h"
#include "dataset/input.h"
#include "hdf5/h5.h"
#include "space/pages.h"

static void add_request(struct request_count *count, uint64_t bytes)
{
    count->requests++;
    count->bytes += (double)bytes;
}

/* The walk has a small cache, and may read a block again that a reader's would keep. */
static void note_listed(void *context, const struct driver_read *read)
{
    struct listing_count *count = context;
    if (!count->walk->is_listing)
        return;

    uint64_t *seen = map_at(&count->blocks, mix64(mix64(read->address) + read->bytes) >> 1);
    if (!seen || (*seen)++ > 0)
        return;

    add_request(&count->total.listing, read->bytes);
    if (count->page_bytes > 0)
        count->total.pages += set_add(&count->met_pages, read->address / count->page_bytes) > 0;
}

/* Those since it was last asked. */
static struct request_count take_count(struct io_counts *counts)
{
    struct request_count count = {
        .requests = (double)(counts->metadata.read_calls + counts->raw.read_calls),
        .bytes = (double)(counts->metadata.read_bytes + counts->raw.read_bytes),
    };

    counts->raw = counts->metadata = (struct io_totals){0};
    return count;
}

hid_t listing_count_open(struct listing_count *count, const char *path, const struct walk *walk,
                         uint64_t page_bytes)
{
    *count = (struct listing_count){
        .total.hdf5 = h5_built_version(), .walk = walk, .page_bytes = page_bytes};
    hid_t file = input_open(path, &count->counts);

    count->total.opening = take_count(&count->counts);
    count->counts = (struct io_counts){.on_read = note_listed, .context = count};
    return file;
}

void listing_count_free(struct listing_count *count)
{
    map_free(&count->blocks);
    map_free(&count->met_pages);
}

int requests_to_find(const struct dataset *dataset, struct chunk_list chunks,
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
    for (size_t i = 0; i < chunks.count; i++) {
        uint64_t at[MAX_RANK], bytes;

        grid_place(&grid, chunks.numbers[i], at);
        if (stored_look_up(&linked_hdf5, id, &dataset->layout, at, &bytes) < 0)
            return -1;
    }

    *index = take_count(&counts);
    return 0;
}

struct paged_reader {
    uint64_t page_bytes;
    unsigned capacity;
    struct page_buffer buffer;
    struct request_count raw, metadata;
};

static void read_through_pages(void *context, const struct driver_read *read)
{
    struct paged_reader *reader = context;
    struct request_count *count = read->is_raw ? &reader->raw : &reader->metadata;
    if (read->bytes >= reader->page_bytes) {
        add_request(count, read->bytes);
        return;
    }

    if (page_buffer_misses(&reader->buffer, reader->capacity, read->address / reader->page_bytes))
        add_request(count, reader->page_bytes);
}

static int read_chunks(hid_t id, const struct layout *layout, struct chunk_list chunks)
{
    struct shape grid = layout_grid(layout);
    struct buffer unread = {0};
    int result = 0;

    for (size_t i = 0; i < chunks.count && result == 0; i++) {
        uint64_t at[MAX_RANK];
        uint32_t skipped;

        grid_place(&grid, chunks.numbers[i], at);
        unread.size = 0;
        result = stored_fetch(&linked_hdf5, id, layout, at, &unread, &skipped);
    }

    buffer_free(&unread);
    return result;
}

int requests_through_pages(const struct dataset *dataset, struct chunk_list chunks,
                           uint64_t page_bytes, uint64_t buffer_bytes, struct request_count *raw,
                           struct request_count *metadata)
{
    struct io_counts counts = {0};
    struct paged_reader reader = {.page_bytes = page_bytes,
                                  .capacity = (unsigned)(buffer_bytes / page_bytes)};
    H5_AUTO hid_t file = input_open(dataset->file, &counts);
    if (file < 0)
        return -1;

    /* The buffer starts after the superblock, and the root group is then read through it. */
    struct hdf5_version reader_version = h5_built_version();
    reader.metadata.requests = paged_open_requests(&reader_version);
    read_through_pages(&reader, &(struct driver_read){0});
    counts = (struct io_counts){.on_read = read_through_pages, .context = &reader};

    H5_AUTO hid_t id = H5Dopen2(file, dataset->name, H5P_DEFAULT);
    if (id < 0)
        return h5_fail("cannot open '%s'", dataset->name);

    counts.skips_raw_reads = true;
    if (read_chunks(id, &dataset->layout, chunks))
        return -1;

    *raw = reader.raw;
    *metadata = reader.metadata;
    return 0;
}

#include "dataset/direct_chunks.h"

#include <stdlib.h>
#include <string.h>

static void find_offset(const struct layout *layout, const uint64_t *at, hsize_t *offset)
{
    for (unsigned i = 0; i < layout->chunk.rank; i++)
        offset[i] = at[i] * layout->chunk.dim[i];
}

/* Only the oldest index has a size for a chunk with no filter. H5Dget_chunk_storage_size ignores
 * it, but H5Dread_chunk goes by it. Just the sum can be had without a walk for each chunk. */
bool h5_knows_chunk_sizes(hid_t id, const struct dataset *dataset, uint64_t chunks)
{
    if (dataset->layout.filtered || dataset->index > INDEX_BTREE1 ||
        datatype_holds_addresses(&dataset->type))
        return true;
    return H5Dget_storage_size(id) == capped_product(chunks, layout_chunk_bytes(&dataset->layout));
}

int h5_read_chunk(hid_t id, const struct layout *layout, const uint64_t *at, struct buffer *into,
                  uint32_t *skipped)
{
    hsize_t offset[MAX_RANK];
    find_offset(layout, at, offset);

    hsize_t stored_bytes = 0;
    if (H5Dget_chunk_storage_size(id, offset, &stored_bytes) < 0)
        return h5_fail("it cannot be found");
    if (stored_bytes == 0 || stored_bytes > 2 * layout_chunk_bytes(layout) + MIB)
        return fail("the index gives it a size of %zu bytes", (size_t)stored_bytes);

    size_t size = stored_bytes;
    uint8_t *bytes = buffer_extend(into, size);
    if (!bytes)
        return -1;

#if H5_VERSION_GE(2, 0, 0)
    herr_t result = H5Dread_chunk2(id, H5P_DEFAULT, offset, skipped, bytes, &size);
#else
    herr_t result = H5Dread_chunk(id, H5P_DEFAULT, offset, skipped, bytes);
#endif
    if (result < 0)
        return h5_fail("it cannot be read");

    /* H5Dread_chunk2 succeeds even where it had too little room, and read nothing. */
    return size == stored_bytes ? 0 : fail("the index gives it a size of %zu bytes", size);
}

static int write_chunk(hid_t id, const struct layout *layout, const uint64_t *at,
                       struct span stored, uint32_t skipped)
{
    hsize_t offset[MAX_RANK];
    find_offset(layout, at, offset);

    if (H5Dwrite_chunk(id, H5P_DEFAULT, skipped, offset, stored.size, stored.bytes) < 0)
        return h5_fail("cannot write a chunk");
    return 0;
}

/* Where a chunk of just that size was allocated ahead, HDF5 overwrites it and keeps its mask. One
 * of another size in between makes it renew the index's entry. */
int h5_write_chunk(hid_t id, const struct dataset *dataset, const uint64_t *at, struct span stored,
                   uint32_t skipped)
{
    static const uint8_t filler[2];
    const struct layout *layout = &dataset->layout;

    /* Only szip gives up on a chunk of fill values, and no plugin's chunks are allocated ahead. */
    bool may_differ = skipped != 0 || filters_find(&dataset->filters, FILTER_SZIP);
    if (may_differ && layout->filtered && dataset->fill.allocation != ALLOCATE_INCREMENTALLY &&
        write_chunk(id, layout, at, (struct span){filler, stored.size == 1 ? 2 : 1}, skipped))
        return -1;
    return write_chunk(id, layout, at, stored, skipped);
}

/* It does not for an extensible array whose unlimited axis is not the first. */
bool h5_lists_chunks_rightly(const struct dataset *dataset)
{
    if (dataset->index != INDEX_EXTENSIBLE_ARRAY)
        return true;

    for (unsigned axis = 1; axis < dataset->max_shape.rank; axis++)
        if (dataset_is_unlimited(dataset, axis))
            return false;
    return true;
}

#define LISTED_LINE_BYTES (LABEL_BYTES + 128)

struct listing {
    const struct layout *layout;
    chunk_visitor each;
    void *context;

    char line[LISTED_LINE_BYTES];
    size_t line_length;
};

static int visit_offset(const struct listing *listing, const hsize_t *offset, uint64_t address,
                        uint64_t bytes)
{
    struct listed_chunk chunk;

    chunk.address = address;
    chunk.bytes = bytes;
    for (unsigned i = 0; i < listing->layout->chunk.rank; i++)
        chunk.at[i] = offset[i] / listing->layout->chunk.dim[i];
    return listing->each(listing->context, &chunk);
}

#if H5_VERSION_GE(1, 14, 1)
static int take_chunk(const hsize_t *offset, unsigned skipped, haddr_t address, hsize_t bytes,
                      void *listing)
{
    (void)skipped;

    return visit_offset(listing, offset, address, bytes) ? H5_ITER_ERROR : H5_ITER_CONT;
}

static int list_chunks(hid_t id, struct listing *listing)
{
    if (H5Dchunk_iter(id, H5P_DEFAULT, take_chunk, listing) < 0)
        return h5_fail("cannot list the chunks");
    return 0;
}
#else
/* These versions have no iterator, and take as long for one chunk by its number as for all before
 * it. But H5Ddebug prints the mask, size, address and offset of each: "0x00 96 2096 [0, 250, 0]".
 */
static int take_line(const struct listing *listing)
{
    char *next = strchr(listing->line, '[');
    if (!next)
        return 0;

    char *number;
    (void)strtoull(listing->line, &number, 0);
    uint64_t bytes = strtoull(number, &number, 10);
    uint64_t address = strtoull(number, &number, 10);
    if (number + strspn(number, " ") != next)
        return fail("cannot list the chunks: HDF5 printed '%s'", listing->line);

    hsize_t offset[MAX_RANK];
    for (unsigned i = 0; i < listing->layout->chunk.rank; i++) {
        if (*next != '[' && *next != ',')
            return fail("cannot list the chunks: HDF5 printed '%s'", listing->line);
        offset[i] = strtoull(next + 1, &next, 10);
    }
    return visit_offset(listing, offset, address, bytes);
}

static ssize_t take_printed(void *context, const char *text, size_t length)
{
    struct listing *listing = context;

    for (size_t i = 0; i < length && !error_status(); i++) {
        if (text[i] == '\n') {
            listing->line[listing->line_length] = '\0';
            listing->line_length = 0;
            (void)take_line(listing);
        } else if (listing->line_length + 1 < sizeof listing->line) {
            listing->line[listing->line_length++] = text[i];
        }
    }
    return (ssize_t)length;
}

static int list_chunks(hid_t id, struct listing *listing)
{
    FILE *taken = fopencookie(listing, "w", (cookie_io_functions_t){.write = take_printed});
    if (!taken)
        return fail_errno("cannot list the chunks");

    FILE *ours = stdout;
    stdout = taken;
    herr_t result = H5Ddebug(id);
    stdout = ours;

    if (result < 0)
        h5_record("cannot list the chunks");
    if (fclose(taken))
        return fail_errno("cannot list the chunks");
    return error_status() ? -1 : 0;
}
#endif

int h5_each_chunk(hid_t id, const struct layout *layout, chunk_visitor each, void *context)
{
    struct listing listing = {.layout = layout, .each = each, .context = context};

    return list_chunks(id, &listing);
}

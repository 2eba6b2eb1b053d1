#include "hdf5/objects.h"

#include <stdlib.h>
#include <string.h>

#define LISTED_LINE_BYTES (LABEL_BYTES + 128)

struct chunk_listing {
    const struct shape *chunk_shape;
    chunk_visitor each;
    void *context;

    char line[LISTED_LINE_BYTES];
    size_t line_length;
};

static int visit_offset(const struct chunk_listing *listing, const hsize_t *offset,
                        uint64_t address, uint64_t bytes, uint32_t skipped)
{
    struct listed_chunk chunk;

    chunk.address = address;
    chunk.bytes = bytes;
    chunk.skipped = skipped;
    for (unsigned i = 0; i < listing->chunk_shape->rank; i++)
        chunk.at[i] = offset[i] / listing->chunk_shape->dim[i];
    return listing->each(listing->context, &chunk);
}

#if H5_VERSION_GE(1, 14, 1)
static int take_chunk(const hsize_t *offset, unsigned skipped, haddr_t address, hsize_t bytes,
                      void *listing)
{
    return visit_offset(listing, offset, address, bytes, skipped) ? H5_ITER_ERROR : H5_ITER_CONT;
}

static int list_chunks(hid_t id, struct chunk_listing *listing)
{
    if (H5Dchunk_iter(id, H5P_DEFAULT, take_chunk, listing) < 0)
        return h5_fail("cannot list the chunks");
    return 0;
}
#else
/* These versions have no iterator, and take as long for one chunk by its number as for all before
 * it. But H5Ddebug prints the mask, size, address and offset of each: "0x00 96 2096 [0, 250, 0]".
 */
static int take_line(const struct chunk_listing *listing)
{
    char *next = strchr(listing->line, '[');
    if (!next)
        return 0;

    char *number;
    uint32_t skipped = (uint32_t)strtoull(listing->line, &number, 0);
    uint64_t bytes = strtoull(number, &number, 10);
    uint64_t address = strtoull(number, &number, 10);
    if (number + strspn(number, " ") != next)
        return fail("cannot list the chunks: HDF5 printed '%s'", listing->line);

    hsize_t offset[MAX_RANK];
    for (unsigned i = 0; i < listing->chunk_shape->rank; i++) {
        if (*next != '[' && *next != ',')
            return fail("cannot list the chunks: HDF5 printed '%s'", listing->line);
        offset[i] = strtoull(next + 1, &next, 10);
    }
    return visit_offset(listing, offset, address, bytes, skipped);
}

static ssize_t take_printed(void *context, const char *text, size_t length)
{
    struct chunk_listing *listing = context;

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

static int list_chunks(hid_t id, struct chunk_listing *listing)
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

int h5_each_chunk(hid_t id, const struct shape *chunk_shape, chunk_visitor each, void *context)
{
    struct chunk_listing listing = {.chunk_shape = chunk_shape, .each = each, .context = context};

    return list_chunks(id, &listing);
}

/* The selected elements are found by HDF5's own calls, so that a fault in our reading of the
 * selection shows too. No others are touched: other threads may be filling them. */
#include "h5boost/preload/gather/gather.h"

#include "base/memory.h"
#include "h5boost/preload/process/process.h"

#include <limits.h>

#define MOST_SHOWN_BYTES 16

static const char *name_of(ssize_t (*get_name)(hid_t, char *, size_t), hid_t id)
{
    char name[PATH_MAX] = "";

    return get_name(id, name, sizeof name - 1) > 0 ? text_safe(text_format("%s", name)) : "?";
}

static _Noreturn void stop(const struct read *read, const char *difference)
{
    const struct hdf5_library *library = read->library;

    stop_at_difference(text_format("'%s' in '%s': %s", name_of(library->H5Iget_name, read->id),
                                   name_of(library->H5Fget_name, read->id), difference));
}

static const char *in_hex(const uint8_t *bytes, size_t size)
{
    const char *text = "";

    for (size_t i = 0; i < min_u64(size, MOST_SHOWN_BYTES); i++)
        text = text_join(text, " ", text_format("%02x", bytes[i]));
    return text;
}

struct element_search {
    uint64_t preceding;
    struct shape place;
};

static herr_t count_down(void *element, hid_t type, unsigned rank, const hsize_t *at, void *context)
{
    struct element_search *search = context;
    (void)element, (void)type;
    if (search->preceding-- > 0)
        return 0;

    search->place.rank = rank;
    memcpy(search->place.dim, at, rank * sizeof *at);
    return 1;
}

/* In the dataset. */
static struct label place_of(const struct read *read, uint64_t preceding)
{
    const struct hdf5_library *library = read->library;
    struct element_search search = {.preceding = preceding};
    hid_t space =
        space_is_id(read->file_space) ? read->file_space : library->calls.H5Dget_space(read->id);

    (void)library->H5Diterate(read->buffer, read->memory_type, space, count_down, &search);
    return label_shape(&search.place, ", ");
}

static const char *describe_difference(const struct read *read, const uint8_t *ours,
                                       const uint8_t *theirs)
{
    size_t element_bytes = max_u64(1, read->library->calls.H5Tget_size(read->memory_type));
    size_t first = 0;
    while (ours[first] == theirs[first])
        first++;

    size_t rest = element_bytes - first % element_bytes;
    return text_format("from byte %zu of element [%s], h5boost read %s and HDF5 %s",
                       first % element_bytes, place_of(read, first / element_bytes).text,
                       in_hex(ours + first, rest), in_hex(theirs + first, rest));
}

int verification_begin(struct verification *verification, const struct read *read)
{
    const struct hdf5_library *library = read->library;
    *verification = (struct verification){.memory_space = read_memory_space(read)};
    int64_t elements = library->H5Sget_select_npoints(verification->memory_space);
    if (elements <= 0 || library->H5Sselect_valid(verification->memory_space) <= 0)
        return -1;

    verification->bytes =
        capped_product((uint64_t)elements, library->calls.H5Tget_size(read->memory_type));
    verification->before = memory_untouched(verification->bytes);
    verification->ours = memory_untouched(verification->bytes);
    if (!verification->before || !verification->ours)
        return -1;
    return read_pack(read, verification->memory_space, verification->before, verification->bytes);
}

int verification_end(const struct verification *verification, const struct read *read)
{
    ARENA_SCOPE;
    hid_t space = verification->memory_space;
    size_t bytes = verification->bytes;

    /* HDF5 finds the buffer as we did, so it shows if we wrote an element that it does not. */
    uint8_t *theirs = verification->before;
    if (read_pack(read, space, verification->ours, bytes) ||
        read_unpack(read, space, (struct span){theirs, bytes}))
        return -1;
    if (read_by_hdf5(read) < 0)
        stop(read, "h5boost served a read that HDF5 fails");
    if (read_pack(read, space, theirs, bytes))
        return -1;

    if (memcmp(verification->ours, theirs, bytes) != 0)
        stop(read, describe_difference(read, verification->ours, theirs));
    return 0;
}

void verification_free(struct verification *verification, const struct read *read)
{
    if (verification->memory_space >= 0)
        (void)read->library->calls.H5Sclose(verification->memory_space);
    free(verification->before);
    free(verification->ours);
}

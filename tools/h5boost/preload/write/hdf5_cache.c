#include "h5boost/preload/write/internal.h"

#include "base/memory.h"
#include "preload/independent.h"

/* A file in memory is first looked for on disk. */
#define IMPOSSIBLE_PATH "/dev/null/h5boost"

/* Of the dataset that shows where things lie: no other field has such values. */
#define SAMPLE_CHUNK_BYTES ((size_t)251)
#define SAMPLE_SLOTS 1009
#define SAMPLE_CACHE_BYTES 765431
#define SAMPLE_W0 0.6180339887
#define SAMPLE_VALUE 0xa5

#define UNKNOWN_LAYOUT SIZE_MAX

/* Of the cache in a dataset's shared part; 0 until it has been looked for. */
static _Atomic size_t offsets[MAX_LIBRARIES];

struct abi_chunk_cache *hdf5_cache_of(const struct hdf5_library *library, const void *object)
{
    size_t offset = offsets[library->number];

    if (offset == 0 || offset == UNKNOWN_LAYOUT)
        return NULL;
    return (void *)(((const struct abi_dataset *)object)->shared + offset);
}

struct cache_entry hdf5_cache_entry(const struct hdf5_library *library,
                                    const struct abi_cached_chunk *chunk)
{
    if (!chunk)
        return (struct cache_entry){0};

    const void *counts = chunk + 1;
    const uint32_t *narrow = counts;
    const uint64_t *wide = counts;
    if (hdf5_has_wide_chunks(library_version(library)))
        return (struct cache_entry){chunk, (const void *)(wide + 2), wide[1]};
    return (struct cache_entry){chunk, (const void *)(narrow + 2), narrow[1]};
}

/* A dataset of two chunks, in a file in memory. */
struct sample {
    hid_t file, type, space, id;
    const struct abi_dataset *dataset;
};

static hid_t new_list(const struct hdf5_library *library, const char *list_class)
{
    return library->H5Pcreate(library_named_id(library, list_class));
}

/* close_sample is due even after a failure. A call that is given a failed one's id only fails too.
 */
static int open_sample(const struct hdf5_library *library, uint64_t slots, struct sample *sample)
{
    hid_t lists[] = {new_list(library, "H5P_CLS_FILE_ACCESS_ID_g"),
                     new_list(library, "H5P_CLS_DATASET_CREATE_ID_g"),
                     new_list(library, "H5P_CLS_DATASET_ACCESS_ID_g")};
    bool is_open = library->H5Pset_fapl_core(lists[0], KIB, false) >= 0 &&
                   library->H5Pset_chunk(lists[1], 1, &(hsize_t){SAMPLE_CHUNK_BYTES}) >= 0 &&
                   library->H5Pset_chunk_cache(lists[2], slots, SAMPLE_CACHE_BYTES, SAMPLE_W0) >= 0;

    sample->file =
        is_open ? library->H5Fcreate(IMPOSSIBLE_PATH, ABI_TRUNCATE, ABI_DEFAULT_LIST, lists[0])
                : -1;
    sample->type = library->H5Tcreate(TYPE_OPAQUE, 1);
    sample->space = library->H5Screate_simple(1, &(hsize_t){2 * SAMPLE_CHUNK_BYTES}, NULL);
    sample->id =
        library->H5Dcreate_anon(sample->file, sample->type, sample->space, lists[1], lists[2]);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        is_open &= library->calls.H5Pclose(lists[i]) >= 0;

    struct file_mode mode;
    if (!is_open || sample->id < 0 || !independent_file(library, sample->id, &mode))
        return -1;
    sample->dataset = mode.object;
    return 0;
}

static void close_sample(const struct hdf5_library *library, const struct sample *sample)
{
    (void)library->H5Dclose(sample->id);
    (void)library->calls.H5Sclose(sample->space);
    (void)library->calls.H5Tclose(sample->type);
    (void)library->H5Fclose(sample->file);
}

static size_t find_offset(const struct sample *sample)
{
    const struct abi_chunk_cache wanted = {
        .most_bytes = SAMPLE_CACHE_BYTES, .slot_count = SAMPLE_SLOTS, .w0 = SAMPLE_W0};
    size_t first = offsetof(struct abi_chunk_cache, most_bytes);
    size_t bytes = offsetof(struct abi_chunk_cache, oldest) - first;

    for (size_t offset = sizeof(size_t); offset < ABI_MOST_SHARED_BYTES; offset += sizeof(size_t))
        if (memcmp(sample->dataset->shared + offset + first, (const uint8_t *)&wanted + first,
                   bytes) == 0)
            return offset;
    return UNKNOWN_LAYOUT;
}

/* Of the sample, after all but its last element have been written. No pointer is followed until
 * the numbers around it are right. */
static bool is_as_written(const struct hdf5_library *library, const struct abi_chunk_cache *cache)
{
    if (cache->chunks != 2 || cache->bytes != 2 * SAMPLE_CHUNK_BYTES || cache->new_chunks != 1 ||
        cache->misses != 0 || cache->stores != 0 || !cache->oldest || !cache->newest ||
        cache->displaced || cache->latest_lookup[1] != 1 || !cache->slots)
        return false;

    struct cache_entry first = hdf5_cache_entry(library, cache->oldest);
    struct cache_entry second = hdf5_cache_entry(library, cache->newest);
    return first.unwritten_bytes == 0 && second.unwritten_bytes == 1 && second.start->is_dirty &&
           !second.start->is_locked && second.start->at[0] == 1 && second.end->slot == 1 &&
           first.end->next == second.start && !second.end->next && second.end->stored_bytes == 0 &&
           second.end->bytes && second.end->bytes[0] == SAMPLE_VALUE &&
           cache->slots[0] == first.start && cache->slots[1] == second.start;
}

static size_t study_sample(struct hdf5_library *library, const struct sample *sample)
{
    uint8_t values[2 * SAMPLE_CHUNK_BYTES];
    memset(values, SAMPLE_VALUE, sizeof values);

    size_t offset = find_offset(sample);
    struct read write = {library,       sample->id,       sample->type, sample->space,
                         sample->space, ABI_DEFAULT_LIST, values};
    bool is_known = offset != UNKNOWN_LAYOUT &&
                    library->H5Sselect_hyperslab(sample->space, ABI_SELECT_SET, &(hsize_t){0}, NULL,
                                                 &(hsize_t){sizeof values - 1}, NULL) >= 0 &&
                    write_by_hdf5(&write) >= 0 &&
                    is_as_written(library, (const void *)(sample->dataset->shared + offset));
    return is_known ? offset : UNKNOWN_LAYOUT;
}

bool hdf5_cache_has_been_studied(const struct hdf5_library *library)
{
    return offsets[library->number] != 0;
}

void hdf5_cache_study(struct hdf5_library *library)
{
    size_t offset = UNKNOWN_LAYOUT;

    if (hdf5_minds_cached_chunks(library_version(library))) {
        struct sample sample;
        if (open_sample(library, SAMPLE_SLOTS, &sample) == 0)
            offset = study_sample(library, &sample);
        close_sample(library, &sample);
    }
    offsets[library->number] = offset;
}

/* HDF5 frees the table as it closes the dataset, so it has to be one that HDF5 has made. */
int hdf5_cache_set_slots(const struct output *output, uint64_t slots)
{
    struct sample sample;
    int result = open_sample(output->library, slots, &sample);

    if (result == 0) {
        struct abi_chunk_cache *donor = hdf5_cache_of(output->library, sample.dataset);
        struct abi_chunk_cache *cache = output->cache;
        const struct abi_cached_chunk **table = donor->slots;

        donor->slots = cache->slots;
        donor->slot_count = cache->slot_count;
        cache->slots = table;
        cache->slot_count = slots;
    }
    close_sample(output->library, &sample);
    return result;
}

/* A direct read evicts any chunk. Where we can, its request goes no further than H5FD_read. */
static void read_directly(const struct output *output, const uint64_t *at, uint64_t stored_bytes)
{
    struct read read = {(struct hdf5_library *)output->library, .id = output->id};
    struct buffer room = {.size = max_u64(stored_bytes, most_stored_bytes(&output->grid.layout))};
    struct chunk_location location;

    room.bytes = memory_untouched(room.size);
    if (room.bytes)
        (void)locate_chunk(&read, &output->grid, at, room, &location);
    free(room.bytes);
}

/* Asking for its size evicts a chunk that is dirty and has filters. */
int hdf5_cache_evict(const struct output *output, struct cache_entry entry)
{
    const struct layout *layout = &output->grid.layout;
    int chunks = output->cache->chunks;
    uint64_t at[MAX_RANK], stored_bytes = entry.end->stored_bytes;
    memcpy(at, entry.start->at, layout->chunk.rank * sizeof *at);

    if (entry.start->is_dirty && layout->filtered)
        (void)stored_look_up(&output->library->calls, output->id, layout, at, &stored_bytes);
    if (output->cache->chunks == chunks)
        read_directly(output, at, stored_bytes);
    return output->cache->chunks < chunks ? 0 : -1;
}

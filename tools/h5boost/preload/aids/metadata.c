/* HDF5 sizes a file's metadata cache by its rate of hits, which stays high while a group's heap of
 * many megabytes is read anew for each link. We go by what is read again, and raise the cache's
 * least size. A program that has set its own limits keeps them. */
#include "h5boost/preload/aids/aids.h"

#include "h5boost/preload/chunks/chunks.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

#define USUAL_LEAST_BYTES MIB
#define USUAL_FIRST_BYTES (2 * MIB)
#define USUAL_MOST_BYTES (32 * MIB)
#define MOST_CACHE_BYTES (128 * MIB) /* HDF5's own limit */
#define CONFIG_VERSION 1

#define REMEMBERED_READS (128 * KIB)
#define WATCHED_FILES 64

/* A cache doubles once so many times its size has been read again. A request counts as these bytes
 * more. */
#define REREADS_PER_GROWTH 2
#define REQUEST_BYTES (2 * KIB)

/* Of the memory that a cache takes over its nominal size: for a large entry, and for the small
 * ones, which HDF5 unpacks. All take at most a share of --memory. */
#define LARGE_ENTRY_FACTOR 2
#define SMALL_ENTRY_FACTOR 12
#define MEMORY_DIVISOR 2

/* HDF5 reads the heap of variable-length values as raw data, but keeps it with the metadata. */
#define HEAP_SIGNATURE "GCOL\1\0\0" /* and the NUL */

/* Only hints: files may share one. */
static struct watched_file {
    _Atomic uint64_t number;
    _Atomic uint64_t reread_bytes, largest_bytes;
    _Atomic uint64_t due_bytes; /* of the former, before it is looked at again */
} watched[WATCHED_FILES];

static atomic_bool is_any_due;

/* A mark of the latest read whose hash leads to each place. */
static _Atomic uint16_t marks[REMEMBERED_READS];

/* The lock guards them. One with no id is free. */
static struct grown_file {
    const struct hdf5_library *library;
    hid_t id;
    uint64_t number, cache_bytes, memory_bytes;
} grown[WATCHED_FILES];

void metadata_note_read(const struct abi_driver_file *file, int kind, uint64_t address,
                        struct span bytes)
{
    if (kind == ABI_RAW_DATA && (bytes.size < sizeof HEAP_SIGNATURE ||
                                 memcmp(bytes.bytes, HEAP_SIGNATURE, sizeof HEAP_SIGNATURE) != 0))
        return;

    uint64_t hash = mix64(mix64(mix64(file->number) + address) + bytes.size);
    uint16_t mark = (uint16_t)(hash / REMEMBERED_READS) | 1;
    if (atomic_exchange_explicit(&marks[hash % REMEMBERED_READS], mark, memory_order_relaxed) !=
        mark)
        return;

    struct watched_file *watch = &watched[file->number % WATCHED_FILES];
    if (atomic_exchange(&watch->number, file->number) != file->number) {
        watch->reread_bytes = watch->largest_bytes = 0;
        watch->due_bytes = REREADS_PER_GROWTH * USUAL_LEAST_BYTES;
    }

    watch->largest_bytes = max_u64(watch->largest_bytes, bytes.size);
    watch->reread_bytes += bytes.size + REQUEST_BYTES;
    if (watch->reread_bytes >= watch->due_bytes)
        is_any_due = true;
}

bool metadata_is_reread(void)
{
    return atomic_load_explicit(&is_any_due, memory_order_relaxed);
}

/* The record of that file, or else a free one. Those of closed files are freed meanwhile. */
static struct grown_file *find_record(const struct hdf5_library *library, uint64_t number)
{
    struct grown_file *found = NULL;

    for (struct grown_file *file = grown; file < grown + WATCHED_FILES; file++) {
        hid_t id = file->id;
        bool is_own = id > 0 && file->library == library;
        if (is_own && file->number == number)
            return file;

        lock_release();
        bool is_closed = is_own && library->H5Iis_valid(id) <= 0;
        lock_take();
        if (is_closed && file->id == id)
            *file = (struct grown_file){0};
        if (!found && file->id == 0)
            found = file;
    }
    return found;
}

static uint64_t memory_taken(void)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < WATCHED_FILES; i++)
        bytes += grown[i].memory_bytes;
    return bytes;
}

/* Takes the memory for as much of that size as there is, and gives that; or 0. */
static uint64_t take_memory(struct grown_file wanted, uint64_t least_bytes, uint64_t largest_bytes)
{
    struct grown_file *record = find_record(wanted.library, wanted.number);
    if (!record || least_bytes != (record->id ? record->cache_bytes : USUAL_LEAST_BYTES))
        return 0;

    uint64_t left =
        record->memory_bytes + min_u64(settings_memory_bytes() / MEMORY_DIVISOR - memory_taken(),
                                       cache_bytes_left_for_hdf5());
    if (LARGE_ENTRY_FACTOR * largest_bytes >= left)
        return 0;

    uint64_t small_bytes =
        min_u64(wanted.cache_bytes - largest_bytes,
                (left - LARGE_ENTRY_FACTOR * largest_bytes) / SMALL_ENTRY_FACTOR);
    wanted.cache_bytes = largest_bytes + small_bytes;
    wanted.memory_bytes = LARGE_ENTRY_FACTOR * largest_bytes + SMALL_ENTRY_FACTOR * small_bytes;
    if (wanted.cache_bytes <= least_bytes)
        return 0;

    count(COUNT_METADATA_GROWN, record->id == 0);
    *record = wanted;
    cache_set_aside(ASIDE_METADATA, memory_taken());
    return wanted.cache_bytes;
}

/* Gives the bytes that must be read again before the next look. */
static uint64_t grow(const struct hdf5_library *library, hid_t file, struct watched_file *watch)
{
    struct abi_metadata_cache config = {.version = CONFIG_VERSION};
    size_t bytes;
    if (library->H5Fget_mdc_size(file, &bytes, NULL, NULL, NULL) < 0 ||
        library->H5Fget_mdc_config(file, &config) < 0 || !config.evicts ||
        config.most_bytes != max_u64(USUAL_MOST_BYTES, config.least_bytes))
        return UNKNOWN;
    if (watch->reread_bytes < REREADS_PER_GROWTH * bytes)
        return REREADS_PER_GROWTH * bytes;

    uint64_t largest_bytes = min_u64(watch->largest_bytes, MOST_CACHE_BYTES);
    uint64_t wanted_bytes = min_u64(2 * max_u64(bytes, largest_bytes), MOST_CACHE_BYTES);
    lock_take();
    uint64_t least_bytes =
        take_memory((struct grown_file){library, file, watch->number, wanted_bytes, 0},
                    config.least_bytes, largest_bytes);
    lock_release();

    watch->reread_bytes = 0;
    if (least_bytes == 0)
        return REREADS_PER_GROWTH * MOST_CACHE_BYTES;

    config.sets_bytes = true;
    config.least_bytes = least_bytes;
    config.most_bytes = max_u64(USUAL_MOST_BYTES, least_bytes);
    config.bytes = min_u64(max_u64(bytes, least_bytes), config.most_bytes);
    return library->H5Fset_mdc_config(file, &config) < 0 ? UNKNOWN
                                                         : REREADS_PER_GROWTH * config.bytes;
}

/* If another file is the one that is due, its next request says so again. Under SWMR, metadata is
 * read again on purpose. */
void metadata_grow(const struct hdf5_library *library, hid_t id)
{
    struct file_mode mode;
    is_any_due = false;
    if (!independent_file(library, id, &mode))
        return;

    struct watched_file *watch = &watched[mode.number % WATCHED_FILES];
    if (watch->number != mode.number || watch->reread_bytes < watch->due_bytes)
        return;

    unsigned spared = ABI_SWMR | (settings_reads_only() ? ABI_WRITABLE : 0);
    hid_t file = mode.has_mpi || mode.flags & spared ? -1 : library->H5Iget_file_id(id);
    watch->due_bytes = file < 0 ? UNKNOWN : grow(library, file, watch);
    if (file >= 0)
        (void)library->H5Fclose(file);
}

void metadata_show_usual(const struct hdf5_library *library, hid_t file,
                         struct abi_metadata_cache *config)
{
    struct file_mode mode;
    if (config->least_bytes <= USUAL_LEAST_BYTES || !independent_file(library, file, &mode))
        return;

    bool is_ours = false;
    lock_take();
    for (const struct grown_file *record = grown; record < grown + WATCHED_FILES; record++)
        is_ours |= record->library == library && record->number == mode.number &&
                   record->cache_bytes == config->least_bytes;
    lock_release();
    if (!is_ours)
        return;

    config->least_bytes = USUAL_LEAST_BYTES;
    config->bytes = USUAL_FIRST_BYTES;
    config->most_bytes = USUAL_MOST_BYTES;
}

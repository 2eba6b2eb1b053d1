/* A look at a write costs as much as a tiny one takes, and examining a dataset as much as opening
 * it. Only counts decide here, never the clock. A note that is lost or mixed up only costs time. */
#include "h5boost/preload/write/internal.h"

#include "access/boost_rules.h"
#include "h5boost/preload/choice/choice.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

#define NOTES 4096

/* A dataset is examined once it has been given so much, or HDF5 has had to read a chunk back. */
#define EXAMINED_BYTES (64 * KIB)
#define EXAMINED_WRITES 16
#define FEW_ELEMENTS 64 /* count as no bytes, since asking for their size would show */

/* After so many datasets in a row have had no filter, only one in so many is examined for its first
 * write, unless that is large. */
#define PATIENT_DATASETS 8
#define DATASETS_PER_EXAMINED 32
#define LARGE_WRITE_BYTES (4 * MIB)

/* A look pays for so many bytes that are written or read back: where chunks are compressed ahead,
 * where they have other filters, and where they have none. */
#define PAYING_AHEAD_BYTES (4 * KIB)
#define PAYING_FILTERED_BYTES (64 * KIB)
#define PAYING_PLAIN_BYTES (512 * KIB)

/* After so many in a row have not, most writes go unseen. */
#define PATIENT_WRITES 32
#define UNSEEN_WRITES 63

#define ALWAYS UINT32_MAX

#define STORE(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)

static struct note {
    _Atomic uint64_t key;
    _Atomic uint32_t unseen_left; /* or ALWAYS */
    _Atomic uint32_t writes;      /* until it is examined; then those in a row that did not pay */
    _Atomic uint32_t bytes;
    atomic_bool is_examined;
} notes[NOTES];

static atomic_uint plain_in_a_row;

static uint64_t key_of(const struct hdf5_library *library, hid_t id)
{
    return library_key(library, (uint64_t)id) ^ (uint64_t)datasets_restarts(library) << 32;
}

static struct note *place_of(const struct hdf5_library *library, hid_t id)
{
    return &notes[((uint64_t)id + library->number * (NOTES / MAX_LIBRARIES)) % NOTES];
}

bool write_goes_unseen(const struct hdf5_library *library, hid_t id)
{
    struct note *note = place_of(library, id);
    uint32_t left = note->unseen_left;
    if (settings_reads_only())
        return true;
    if (left == 0 || note->key != key_of(library, id) || losses_are_untold())
        return false;

    if (left != ALWAYS)
        STORE(note->unseen_left, left - 1);
    return true;
}

static struct note *note_of(const struct hdf5_library *library, hid_t id)
{
    struct note *note = place_of(library, id);

    if (note->key != key_of(library, id)) {
        STORE(note->unseen_left, 0);
        STORE(note->writes, 0);
        STORE(note->bytes, 0);
        STORE(note->is_examined, false);
        STORE(note->key, key_of(library, id));
    }
    return note;
}

/* H5Iis_valid would deny HDF5's own types. */
static bool is_valid(const struct hdf5_library *library, hid_t id, int kind)
{
    return id_kind(id) == kind && library->H5Iget_type(id) == kind;
}

/* Its dataset is chunked. Gives whether HDF5 would map it element by element. */
static bool measure(const struct read *write, uint64_t *bytes)
{
    const struct hdf5_library *library = write->library;
    bool is_all = write->file_space == ABI_SPACE_ALL;
    hid_t space = is_all ? library->calls.H5Dget_space(write->id) : write->file_space;
    if (!is_valid(library, space, ID_DATASPACE))
        return false;

    uint64_t elements = (uint64_t)library->H5Sget_select_npoints(space);
    if (elements > FEW_ELEMENTS && is_valid(library, write->memory_type, ID_DATATYPE))
        *bytes = capped_product(elements, library->calls.H5Tget_size(write->memory_type));

    bool is_mapped = elements >= LEAST_RESHAPED_ELEMENTS && write->memory_space != ABI_SPACE_ALL &&
                     (!is_valid(library, write->memory_space, ID_DATASPACE) ||
                      library->H5Sselect_shape_same(space, write->memory_space) == 0);
    if (is_all)
        (void)library->calls.H5Sclose(space);
    return is_mapped;
}

static void study_caches(void *library)
{
    struct quiet quiet;

    if (quiet_begin(library, &quiet) == 0) {
        hdf5_cache_study(library);
        (void)quiet_end(library, &quiet);
    }
}

/* NULL unless it is that of a chunked dataset. */
static const struct abi_chunk_cache *cache_of(const struct read *write)
{
    const void *object = written_keys_of(write->library, write->id).in_memory;
    if (!object || !is_valid(write->library, write->id, ID_DATASET))
        return NULL;

    if (!hdf5_cache_has_been_studied(write->library))
        independent_exclusively(write->library, study_caches, write->library);
    const struct abi_chunk_cache *cache = hdf5_cache_of(write->library, object);
    return cache && (cache->slot_count > 0 || cache->w0 > 0) ? cache : NULL;
}

bool attention_is_due(const struct read *write)
{
    if (!datasets_watch_restarts(write->library))
        return false;

    struct note *note = note_of(write->library, write->id);
    if (note->is_examined)
        return is_valid(write->library, write->id, ID_DATASET);

    const struct abi_chunk_cache *cache = cache_of(write);
    if (!cache) {
        STORE(note->unseen_left, ALWAYS);
        return false;
    }

    uint64_t bytes = 0;
    bool is_mapped = measure(write, &bytes);
    STORE(note->bytes, (uint32_t)min_u64(note->bytes + min_u64(bytes, MAX_SIZE), EXAMINED_BYTES));
    STORE(note->writes, note->writes + 1);
    if (is_mapped || bytes >= LARGE_WRITE_BYTES)
        return true;
    if (note->writes > 1)
        return note->bytes == EXAMINED_BYTES || note->writes >= EXAMINED_WRITES ||
               cache->misses > 0;
    return note->bytes == EXAMINED_BYTES &&
           (plain_in_a_row < PATIENT_DATASETS || ++plain_in_a_row % DATASETS_PER_EXAMINED == 0);
}

static uint64_t paying_bytes(const struct output *output)
{
    if (output->ahead_filters)
        return PAYING_AHEAD_BYTES;
    return output->grid.layout.filtered ? PAYING_FILTERED_BYTES : PAYING_PLAIN_BYTES;
}

void attention_note(const struct look *look)
{
    const struct output *output = look->output;
    struct note *note = note_of(look->write->library, look->write->id);
    bool pays = look->was_reshaped;

    if (output && !note->is_examined)
        plain_in_a_row = output->grid.layout.filtered ? 0 : plain_in_a_row + 1;
    if (output) {
        uint64_t bytes = look->placement.bytes +
                         (output->cache->misses - look->before.misses) * output->grid.chunk_bytes;
        pays |= bytes >= paying_bytes(output);

        /* Its next write may be one that has to go past the cache. */
        pays |= output->room.kept_chunks > 0 && output_is_bypassed(output);

        /* In a parallel library, only a write that is looked at gets our codecs. */
        pays |= output->has_mpi && output->grid.layout.filtered;
    }

    STORE(note->writes, pays || !note->is_examined ? 0 : note->writes + 1);
    STORE(note->is_examined, true);
    if (note->writes >= PATIENT_WRITES)
        STORE(note->unseen_left, UNSEEN_WRITES);
}

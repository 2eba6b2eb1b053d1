#include "h5boost/preload/history/history.h"

#include "preload/independent.h"

#define REMEMBERED_IDS 32 /* by each thread, whose stack they come out of */

/* Datasets that share a place count as written together, and a file may lose its own. */
#define DATASET_PLACES 65536
#define FILE_PLACES 256

#define STORE(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)

/* It moves on at each flush. */
static _Atomic uint64_t moment = 1;

static struct {
    _Atomic uint64_t key, moment;
} latest_writes[DATASET_PLACES], latest_flushes[FILE_PLACES];

static atomic_uint generation;

static struct written_keys keys_from(const struct hdf5_library *library, uint64_t file_number,
                                     uint64_t address)
{
    uint64_t file = mix64(library_key(library, file_number)) | 1;

    return (struct written_keys){file, mix64(file + address) | 1, NULL};
}

struct written_keys written_keys_of(const struct hdf5_library *library, hid_t id)
{
    static PER_THREAD struct known_id {
        uint64_t key;
        struct written_keys keys;
    } known_ids[REMEMBERED_IDS];

    struct known_id *known = &known_ids[(uint64_t)id % REMEMBERED_IDS];
    uint64_t key = mix64(library_key(library, (uint64_t)id)) + generation;
    if (known->key == key)
        return known->keys;

    int callers_errno = errno;
    struct file_mode mode;
    bool is_found =
        id_is_located(id) && library->H5Iis_valid(id) > 0 && independent_file(library, id, &mode);
    errno = callers_errno;
    if (!is_found)
        return (struct written_keys){0};

    *known = (struct known_id){key, keys_from(library, mode.number, mode.object_address)};
    known->keys.in_memory = mode.object;
    return known->keys;
}

void written_note_write(struct written_keys keys)
{
    size_t place = (keys.object >> 1) % DATASET_PLACES;
    uint64_t key = latest_writes[place].key;

    /* No dataset's own flush ends a place that several share. */
    STORE(latest_writes[place].key, key == 0 || key == keys.object ? keys.object : UNKNOWN);
    STORE(latest_writes[place].moment, moment);
}

void written_note_flush(struct written_keys keys, bool is_of_file)
{
    size_t place = (keys.object >> 1) % DATASET_PLACES;

    if (is_of_file) {
        place = (keys.file >> 1) % FILE_PLACES;
        latest_flushes[place].key = keys.file;
        latest_flushes[place].moment = moment++;
    } else if (latest_writes[place].key == keys.object) {
        latest_writes[place].key = 0;
    }
}

bool written_since_flush(const struct hdf5_library *library, const struct served_dataset *dataset)
{
    struct written_keys keys = keys_from(library, dataset->file_number, dataset->address);
    size_t place = (keys.object >> 1) % DATASET_PLACES, file = (keys.file >> 1) % FILE_PLACES;
    uint64_t key = latest_writes[place].key;

    return (key == keys.object || key == UNKNOWN) &&
           (latest_flushes[file].key != keys.file ||
            latest_flushes[file].moment < latest_writes[place].moment);
}

void written_forget_ids(void)
{
    generation++;
}

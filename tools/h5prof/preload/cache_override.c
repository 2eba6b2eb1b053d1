#include "cache_override.h"

/* In a dataset's access list, these mean: as the file has it. */
#define INHERITED_SIZE SIZE_MAX
#define INHERITED_W0 (-1.0)

/* A cache as HDF5's property lists have it. */
struct list_cache {
    size_t slots;
    size_t bytes;
    double w0;
};

/* The list of a call that failed. Closing it then would have erased the error stack. */
static PER_THREAD struct {
    const struct hdf5_library *library;
    hid_t list;
} leftover;

static void close_leftover(void)
{
    const struct hdf5_library *library = leftover.library;

    if (library && library->H5Iis_valid(leftover.list) > 0)
        (void)library->calls.H5Pclose(leftover.list);
    leftover.library = NULL;
}

/* Negative unless it is a list of that class. */
static hid_t copy_list(const struct hdf5_library *library, hid_t list, hid_t list_class)
{
    return library_is_list_of(library, list, list_class) ? library->H5Pcopy(list) : -1;
}

static void apply_settings(struct list_cache *cache)
{
    const struct settings *settings = recorder_settings();

    if (settings->slots >= 0)
        cache->slots = (size_t)settings->slots;
    if (settings->cache_bytes >= 0)
        cache->bytes = (size_t)settings->cache_bytes;
    if (settings->w0 >= 0)
        cache->w0 = settings->w0;
}

/* Each of the two overrides makes call->override_list, and says whether that is fit for use. */
static bool override_file(struct call *call, hid_t given)
{
    const struct hdf5_library *library = call->library;
    hid_t list_class = list_class_id(&library->file_access);
    if (list_class <= 0)
        return false;

    hid_t list = given == ABI_DEFAULT_LIST ? library->H5Pcreate(list_class)
                                           : copy_list(library, given, list_class);
    call->override_list = list;

    struct list_cache cache;
    if (list <= 0 || library->H5Pget_cache(list, NULL, &cache.slots, &cache.bytes, &cache.w0) < 0)
        return false;

    apply_settings(&cache);
    return library->H5Pset_cache(list, 0, cache.slots, cache.bytes, cache.w0) >= 0;
}

static bool read_dataset_cache(const struct hdf5_library *library, hid_t list,
                               struct list_cache *cache)
{
    return library->calls.H5Pget_chunk_cache(list, &cache->slots, &cache->bytes, &cache->w0) >= 0;
}

/* An unset list reads back as the library's defaults, which must not replace the file's settings.
 */
static void inherit_defaults(const struct hdf5_library *library, hid_t list_class,
                             struct list_cache *cache)
{
    hid_t unset = library->H5Pcreate(list_class);
    if (unset <= 0)
        return;

    struct list_cache defaults;
    bool known = read_dataset_cache(library, unset, &defaults);
    (void)library->calls.H5Pclose(unset);
    if (!known)
        return;

    if (cache->slots == defaults.slots)
        cache->slots = INHERITED_SIZE;
    if (cache->bytes == defaults.bytes)
        cache->bytes = INHERITED_SIZE;
    if (cache->w0 == defaults.w0)
        cache->w0 = INHERITED_W0;
}

static bool override_dataset(struct call *call, hid_t given)
{
    const struct hdf5_library *library = call->library;
    hid_t list_class = list_class_id(&library->dataset_access);
    if (list_class <= 0)
        return false;

    hid_t list = copy_list(library, given, list_class);
    call->override_list = list;

    struct list_cache cache;
    if (list <= 0 || !read_dataset_cache(library, list, &cache))
        return false;

    inherit_defaults(library, list_class, &cache);
    apply_settings(&cache);
    return library->H5Pset_chunk_cache(list, cache.slots, cache.bytes, cache.w0) >= 0;
}

void cache_override_begin(struct call *call, hid_t *access_list)
{
    const struct settings *settings = recorder_settings();
    if (settings->cache_bytes < 0 && settings->slots < 0 && settings->w0 < 0)
        return;

    /* The classes of lists have no ids until HDF5 has started. */
    if (call->library->H5open() < 0)
        return;
    close_leftover();

    bool ready = call->kind == CALL_OPEN_FILE ? override_file(call, *access_list)
                                              : override_dataset(call, *access_list);
    if (ready)
        *access_list = call->override_list;
}

void cache_override_end(const struct call *call, bool succeeded)
{
    if (succeeded) {
        (void)call->library->calls.H5Pclose(call->override_list);
        return;
    }

    leftover.library = call->library;
    leftover.list = call->override_list;
}

void cache_override_forget(void)
{
    leftover.library = NULL;
}

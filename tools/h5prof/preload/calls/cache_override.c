#include "h5prof/preload/calls/internal.h"

/* Lists of file and of dataset access give these the same names. Unlike H5Pget_chunk_cache, H5Pget
 * keeps the values that mean "as the file has it". */
static bool read_cache(const struct hdf5_library *library, hid_t list, struct list_cache *cache)
{
    return library->H5Pget(list, "rdcc_nslots", &cache->slots) >= 0 &&
           library->H5Pget(list, "rdcc_nbytes", &cache->bytes) >= 0 &&
           library->H5Pget(list, "rdcc_w0", &cache->w0) >= 0;
}

static bool write_cache(const struct hdf5_library *library, hid_t list,
                        const struct list_cache *cache)
{
    return library->H5Pset(list, "rdcc_nslots", &cache->slots) >= 0 &&
           library->H5Pset(list, "rdcc_nbytes", &cache->bytes) >= 0 &&
           library->H5Pset(list, "rdcc_w0", &cache->w0) >= 0;
}

static struct list_cache with_settings(struct list_cache cache)
{
    const struct settings *settings = recorder_settings();

    if (settings->slots >= 0)
        cache.slots = (size_t)settings->slots;
    if (settings->cache_bytes >= 0)
        cache.bytes = (size_t)settings->cache_bytes;
    if (settings->w0 >= 0)
        cache.w0 = settings->w0;
    return cache;
}

/* Not above 0 if the call is to have none. Other threads may be using the program's list, so it is
 * copied; but not where that could copy a communicator, which is collective. */
static hid_t choose_list(const struct call *call, hid_t given)
{
    const struct hdf5_library *library = call->library;
    bool is_for_file = call->kind == CALL_OPEN_FILE;
    hid_t list_class =
        list_class_id(is_for_file ? &library->file_access : &library->dataset_access);
    if (list_class <= 0)
        return -1;

    if (given == ABI_DEFAULT_LIST || given == list_class_id(&library->default_file_access))
        return is_for_file ? library->H5Pcreate(list_class) : -1;
    if (!library_is_list_of(library, given, list_class))
        return -1;
    return library_is_parallel(library) ? given : library->H5Pcopy(given);
}

void cache_override_begin(struct call *call, hid_t *access_list)
{
    const struct settings *settings = recorder_settings();
    const struct hdf5_library *library = call->library;
    if (settings->cache_bytes < 0 && settings->slots < 0 && settings->w0 < 0)
        return;

    /* The classes of lists have no ids until HDF5 has started. */
    hid_t list = library->H5open() < 0 ? -1 : choose_list(call, *access_list);
    if (list <= 0)
        return;

    struct cache_override *override = &call->override;
    override->is_borrowed = list == *access_list;
    bool is_read = read_cache(library, list, &override->programs);
    if (is_read || !override->is_borrowed)
        override->list = list;

    struct list_cache cache = with_settings(override->programs);
    if (is_read && write_cache(library, list, &cache))
        *access_list = list;
}

void cache_override_end(const struct call *call, bool succeeded)
{
    const struct hdf5_library *library = call->library;
    const struct cache_override *override = &call->override;

    /* Any call of ours would erase them. */
    hid_t errors = succeeded ? -1 : library->H5Eget_current_stack();

    if (override->is_borrowed)
        (void)write_cache(library, override->list, &override->programs);
    else
        (void)library->calls.H5Pclose(override->list);

    if (errors > 0)
        (void)library->H5Eset_current_stack(errors);
}

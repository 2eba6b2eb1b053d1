#include "preload/independent.h"

#include "dataset/inspect.h"

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define IS_ONLY_THREAD __libc_single_threaded
#else
#define IS_ONLY_THREAD false
#endif

#define NATIVE_CONNECTOR "native"

struct file_visit {
    const struct hdf5_library *library;
    hid_t id;
    void (*with_file)(const struct file_visit *visit, const struct abi_location *location);
    bool has_happened;

    struct file_mode *mode;
    void (*ask)(void *);
    void *context;
};

static bool has_native_connector(const struct hdf5_library *library, hid_t id)
{
    char name[sizeof NATIVE_CONNECTOR + 1] = "";

    if (!library->H5VLget_connector_name)
        return true;
    return library->H5VLget_connector_name(id, name, sizeof name) == strlen(NATIVE_CONNECTOR) &&
           strcmp(name, NATIVE_CONNECTOR) == 0;
}

/* As a callback of H5Piterate, only so that it runs under HDF5's lock. It stops that at once. */
static herr_t find_file(hid_t list, const char *property, void *context)
{
    struct file_visit *visit = context;
    struct abi_location location = {0};
    (void)list, (void)property;

    visit->has_happened = visit->library->H5G_loc(visit->id, &location) >= 0 && location.object;
    if (visit->has_happened)
        visit->with_file(visit, &location);
    return 1;
}

/* Hands HDF5's own struct of the id's file to with_file, and says whether it did. */
static bool visit_file(struct file_visit *visit)
{
    const struct hdf5_library *library = visit->library;

    if (!library->H5G_loc || !has_native_connector(library, visit->id))
        return false;

    /* Only reading the mode needs nothing of a call of HDF5's but its lock. */
    if (visit->mode && IS_ONLY_THREAD)
        (void)find_file(ABI_DEFAULT_LIST, NULL, visit);
    else
        (void)library->H5Piterate(list_class_id(&library->default_link_access), NULL, find_file,
                                  visit);
    return visit->has_happened;
}

static void ask_independently(const struct file_visit *visit, const struct abi_location *location)
{
    void *file = location->object->file;
    int of_file = ABI_NEVER_COLLECTIVE;
    bool of_call = false;

    /* It swaps, so the second call puts the program's settings back. */
    visit->library->H5F_set_coll_metadata_reads(file, &of_file, &of_call);
    visit->ask(visit->context);
    visit->library->H5F_set_coll_metadata_reads(file, &of_file, &of_call);
}

/* Where that function is missing, only a call with an access list can read collectively. */
void independent_ask(const struct hdf5_library *library, hid_t id, void (*ask)(void *),
                     void *context)
{
    struct file_visit visit = {library, id, ask_independently, .ask = ask, .context = context};

    if (!library->H5F_set_coll_metadata_reads || !visit_file(&visit))
        ask(context);
}

static herr_t only_ask(hid_t list, const char *property, void *context)
{
    const struct file_visit *visit = context;
    (void)list, (void)property;

    visit->ask(visit->context);
    return 1;
}

void independent_exclusively(const struct hdf5_library *library, void (*ask)(void *), void *context)
{
    (void)library->H5Piterate(list_class_id(&library->default_link_access), NULL, only_ask,
                              &(struct file_visit){.ask = ask, .context = context});
}

static void read_mode(const struct file_visit *visit, const struct abi_location *location)
{
    const struct hdf5_library *library = visit->library;
    const void *file = location->object->file;
    unsigned long number = 0;

    (void)library->H5F_get_fileno(file, &number);
    *visit->mode = (struct file_mode){
        .flags = library->H5F_get_intent(file),
        .driver = library->H5F_get_driver_id(file),
        .has_mpi = library->H5F_has_feature(file, ABI_HAS_MPI),
        .number = number,
        .object_address = location->object->address,
        .opens = library->H5F_get_nrefs(file),
        .object_opens = library->H5FO_top_count(file, location->object->address),
        .object = location->object,
        .folder = library->H5F_get_extpath(file),
    };
}

bool independent_file(const struct hdf5_library *library, hid_t id, struct file_mode *mode)
{
    return library->H5F_get_intent && library->H5F_get_driver_id && library->H5F_get_fileno &&
           library->H5F_has_feature && library->H5F_get_nrefs && library->H5F_get_extpath &&
           library->H5FO_top_count &&
           visit_file(&(struct file_visit){library, id, read_mode, .mode = mode});
}

void independent_note_link_access(struct hdf5_library *library, hid_t file_access)
{
    if (!library_is_parallel(library) || file_access == ABI_DEFAULT_LIST)
        return;

    hid_t usual = library->H5Pget_driver(list_class_id(&library->default_file_access));
    if (library->H5Pget_driver(file_access) != usual)
        library->links_may_have_communicator = true;
}

int independent_cache(const struct hdf5_library *library, hid_t id, struct cache *cache)
{
    if (!independent_has_access_list(library))
        return fail("asking for the chunk cache could be collective");
    return inspect_cache(&library->calls, id, cache);
}

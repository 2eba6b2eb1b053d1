#include "preload/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

struct segment_search {
    uintptr_t address;
    struct code_object *found;
};

/* For dl_iterate_phdr: stops at the segment that holds the address. */
static int search_segments(struct dl_phdr_info *loaded, size_t size, void *context)
{
    const struct segment_search *search = context;
    (void)size;

    for (int i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
        struct code_object object = {
            .path = loaded->dlpi_name,
            .bias = loaded->dlpi_addr,
            .start = loaded->dlpi_addr + segment->p_vaddr,
            .end = loaded->dlpi_addr + segment->p_vaddr + segment->p_memsz,
        };

        if (segment->p_type == PT_LOAD && code_object_has(&object, search->address)) {
            *search->found = object;
            return 1;
        }
    }
    return 0;
}

bool code_object_find(uintptr_t address, struct code_object *object)
{
    return dl_iterate_phdr(search_segments, &(struct segment_search){address, object}) != 0;
}

#define PROBE "H5get_libversion" /* which we do not define, so it can only be HDF5's */

#define RELAY "h5gauge_latest_hdf5"

#define MOST_NAMED_OBJECTS 64
#define REMEMBERED_CALLERS 256 /* objects; any further one is looked up at each call */

/* Added to without a lock, since the loader has its own and may call us while it holds it. */
static struct hdf5_library *_Atomic libraries[MAX_LIBRARIES];

/* An object that calls HDF5. It never changes, and its handle is kept, so it stays loaded. */
struct known_caller {
    struct code_object code;
    struct hdf5_library *library;
    void *(*relay)(void); /* in place of that, if the object is another of our libraries */
};

static const struct known_caller *_Atomic known_callers[REMEMBERED_CALLERS];
static PER_THREAD const struct known_caller *latest_caller;
static PER_THREAD struct hdf5_library *latest;
static PER_THREAD bool latest_is_guess; /* unless latest_caller is known */

/* Two of our libraries may be in one process. The first passes its calls to the second, which asks
 * it here for the handle of the HDF5 that they are meant for. */
EXPORTED void *h5gauge_latest_hdf5(void);

void *h5gauge_latest_hdf5(void)
{
    return latest ? latest->handle : NULL;
}

/* It is kept, so that the object is never unloaded under us. NULL for the executable. */
static void *handle_of(const char *path)
{
    return path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static void *handle_defining(const void *symbol)
{
    Dl_info object;

    return symbol && dladdr(symbol, &object) ? handle_of(object.dli_fname) : NULL;
}

static void load_function(void *function_pointer, void *handle, const char *name)
{
    void *symbol = dlsym(handle, name);

    memcpy(function_pointer, &symbol, sizeof symbol);
}

static struct list_class load_list_class(void *handle, const char *name)
{
    return (struct list_class){.own = dlsym(handle, name), .copied = dlsym(RTLD_DEFAULT, name)};
}

void (*library_explain)(const char *what);

#define LOAD_TABLE_CALL(result, name, ...) load_function(&library->calls.name, handle, #name);
#define LOAD_PRELOAD_CALL(result, name, ...) load_function(&library->name, handle, #name);

static struct hdf5_library *load_library(void *handle, const char *const *replaced_names)
{
    size_t count = 0;
    while (replaced_names[count])
        count++;

    struct hdf5_library *library = calloc(1, sizeof *library + count * sizeof *library->replaced);
    if (!library)
        return NULL;

    void *next = handle_defining(dlsym(RTLD_NEXT, RELAY));
    for (size_t i = 0; i < count; i++) {
        const char *name = replaced_names[i];
        bool goes_to_next = next && dlsym(next, name) && dlsym(handle, name);
        load_function(&library->replaced[i], goes_to_next ? next : handle, name);
    }

    INSPECTOR_CALLS(LOAD_TABLE_CALL)
    ENGINE_CALLS(LOAD_TABLE_CALL)
    PRELOAD_CALLS(LOAD_PRELOAD_CALL)
    load_function(&library->calls.read_chunk, handle, "H5Dread_chunk");
    load_function(&library->calls.read_chunk2, handle, "H5Dread_chunk2");
    library->file_access = load_list_class(handle, "H5P_CLS_FILE_ACCESS_ID_g");
    library->dataset_access = load_list_class(handle, "H5P_CLS_DATASET_ACCESS_ID_g");
    library->default_file_access = load_list_class(handle, "H5P_LST_FILE_ACCESS_ID_g");
    library->default_transfer = load_list_class(handle, "H5P_LST_DATASET_XFER_ID_g");
    library->default_link_access = load_list_class(handle, "H5P_LST_LINK_ACCESS_ID_g");

    library->calls.explain = library_explain;
    library->handle = handle;
    (void)code_object_find((uintptr_t)library->H5get_libversion, &library->code);
    return library;
}

/* Fills a free place in `libraries`, and gives what is then there: another thread may be first. */
static struct hdf5_library *add_library(size_t place, void *handle,
                                        const char *const *replaced_names)
{
    struct hdf5_library *loaded = load_library(handle, replaced_names);
    if (!loaded)
        return NULL;
    loaded->number = place;

    struct hdf5_library *present = NULL;
    if (atomic_compare_exchange_strong(&libraries[place], &present, loaded))
        return loaded;

    free(loaded);
    return present;
}

static struct hdf5_library *library_with_handle(void *handle, const char *const *replaced_names)
{
    if (!handle)
        return NULL;

    for (size_t i = 0; i < MAX_LIBRARIES; i++) {
        struct hdf5_library *library = libraries[i];
        if (!library)
            library = add_library(i, handle, replaced_names);
        if (library && library->handle == handle)
            return library;
    }
    return NULL;
}

static struct hdf5_library *library_defining(const void *symbol, const char *const *replaced_names)
{
    return library_with_handle(handle_defining(symbol), replaced_names);
}

/* The HDF5 among what a loaded object was linked against. */
static struct hdf5_library *library_linked_to(const char *path, const char *const *replaced_names)
{
    void *handle = handle_of(path);

    return handle ? library_defining(dlsym(handle, PROBE), replaced_names) : NULL;
}

static bool has_symbol_versions(const struct hdf5_library *library)
{
    struct link_map *map;
    if (dlinfo(library->handle, RTLD_DI_LINKMAP, &map))
        return false;

    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_VERDEF)
            return true;
    return false;
}

/* With two in one process, the loader binds by symbol version where both have one, and otherwise to
 * the global one. */
static struct hdf5_library *library_bound_to(const char *callers_path,
                                             const char *const *replaced_names)
{
    struct hdf5_library *global = library_defining(dlsym(RTLD_NEXT, PROBE), replaced_names);

    struct hdf5_library *own = library_linked_to(callers_path, replaced_names);
    if (!own)
        return global;
    if (!global)
        return own;
    return has_symbol_versions(own) && has_symbol_versions(global) ? own : global;
}

struct named_objects {
    const char *paths[MOST_NAMED_OBJECTS];
    size_t count;
};

/* For dl_iterate_phdr, within which nothing may be opened: lists what is named like HDF5. */
static int list_by_name(struct dl_phdr_info *object, size_t size, void *context)
{
    struct named_objects *named = context;
    (void)size;

    if (strstr(object->dlpi_name, "libhdf5"))
        named->paths[named->count++] = object->dlpi_name;
    return named->count == MOST_NAMED_OBJECTS;
}

static void load_all_by_name(const char *const *replaced_names)
{
    struct named_objects named = {0};

    (void)dl_iterate_phdr(list_by_name, &named);
    for (size_t i = 0; i < named.count; i++)
        (void)library_linked_to(named.paths[i], replaced_names);
}

bool library_is_loaded(void)
{
    struct named_objects named = {0};

    (void)dl_iterate_phdr(list_by_name, &named);
    return named.count > 0;
}

static void remember(const struct known_caller *caller)
{
    struct known_caller *known = malloc(sizeof *known);
    if (!known)
        return;

    *known = *caller;
    for (size_t i = 0; i < REMEMBERED_CALLERS; i++) {
        const struct known_caller *none = NULL;
        if (atomic_compare_exchange_strong(&known_callers[i], &none, known))
            return;
    }
    free(known);
}

static const struct known_caller *recall(uintptr_t caller)
{
    for (size_t i = 0; i < REMEMBERED_CALLERS; i++) {
        const struct known_caller *known = known_callers[i];
        if (!known || code_object_has(&known->code, caller))
            return known;
    }
    return NULL;
}

static struct hdf5_library *library_of(const struct known_caller *caller,
                                       const char *const *replaced_names)
{
    return caller->relay ? library_with_handle(caller->relay(), replaced_names) : caller->library;
}

/* Not inlined, so that a known caller does not pay for its frame. */
__attribute__((noinline)) static void look_up(uintptr_t caller, const char *const *replaced_names)
{
    int callers_errno = errno;

    struct known_caller found = {.code.path = ""};
    bool is_in_object = code_object_find(caller, &found.code);
    void *handle = handle_of(found.code.path);
    if (handle)
        load_function(&found.relay, handle, RELAY);
    if (!found.relay)
        found.library = library_bound_to(found.code.path, replaced_names);

    struct hdf5_library *library = library_of(&found, replaced_names);
    if (library)
        latest = library;
    if (library && is_in_object)
        remember(&found);

    /* A tail call hides the caller. The thread's latest library, or else any, is then a guess, and
     * is not remembered. */
    latest_is_guess = !library;
    if (!latest) {
        load_all_by_name(replaced_names);
        latest = libraries[0];
    }

    (void)dlerror(); /* a symbol that is missing is no error of the program's */
    errno = callers_errno;
}

struct hdf5_library *library_for(const void *caller, const char *const *replaced_names)
{
    if (!latest_caller || !code_object_has(&latest_caller->code, (uintptr_t)caller))
        latest_caller = recall((uintptr_t)caller);

    if (latest_caller)
        latest = library_of(latest_caller, replaced_names);
    else
        look_up((uintptr_t)caller, replaced_names);
    return latest;
}

bool library_follows_from(const void *caller)
{
    const struct known_caller *known = recall((uintptr_t)caller);

    return known && !known->relay;
}

/* Those in which the id is valid. Gives how many. */
static size_t find_owners(hid_t id, struct hdf5_library **owner)
{
    size_t count = 0;

    for (size_t i = 0; i < MAX_LIBRARIES && libraries[i]; i++) {
        struct hdf5_library *library = libraries[i];
        if (library->H5Iis_valid(id) > 0) {
            *owner = library;
            count++;
        }
    }
    return count;
}

struct hdf5_library *library_for_id(const void *caller, hid_t id, const char *const *replaced_names)
{
    (void)library_for(caller, replaced_names);
    if (latest_caller || !latest_is_guess)
        return latest;

    int callers_errno = errno;
    load_all_by_name(replaced_names);
    (void)dlerror();
    size_t owners = libraries[1] ? find_owners(id, &latest) : 1;
    errno = callers_errno;
    return owners > 1 ? NULL : latest;
}

bool library_has_code(const void *address)
{
    for (size_t i = 0; i < MAX_LIBRARIES; i++) {
        const struct hdf5_library *library = libraries[i];
        if (!library)
            return false;
        if (code_object_has(&library->code, (uintptr_t)address))
            return true;
    }
    return false;
}

void library_learn_version(struct hdf5_library *library)
{
    unsigned major, minor, release;
    if (library->H5get_libversion(&major, &minor, &release) < 0)
        return;

    library->release = release;
    library->minor = minor;
    library->major = major;
}

hid_t library_named_id(const struct hdf5_library *library, const char *name)
{
    struct list_class variable = load_list_class(library->handle, name);

    (void)dlerror();
    return list_class_id(&variable);
}

bool library_object_info(const struct hdf5_library *library, hid_t id, struct abi_object_info *info)
{
    herr_t (*get_info)(hid_t, struct abi_object_info *, unsigned) =
        library->H5Oget_info3 ? library->H5Oget_info3 : library->H5Oget_info2;

    return get_info && get_info(id, info, ABI_OBJECT_INFO_BASIC) >= 0;
}

/* The versions name it in three ways, but all can put it into a list. */
hid_t library_local_driver(const struct hdf5_library *library)
{
    hid_t list = library->H5Pcreate(list_class_id(&library->file_access));
    if (list < 0)
        return -1;

    hid_t driver = library->H5Pset_fapl_sec2(list) < 0 ? -1 : library->H5Pget_driver(list);
    return library->calls.H5Pclose(list) < 0 ? -1 : driver;
}

int library_attribute_kind(const struct hdf5_library *library)
{
    return hdf5_has_map_ids(library_version(library)) ? ID_ATTRIBUTE : ID_ATTRIBUTE_1_10;
}

bool library_is_list_of(const struct hdf5_library *library, hid_t list, hid_t list_class)
{
    if (id_kind(list) <= ID_ATTRIBUTE || library->H5Iis_valid(list) <= 0)
        return false;
    return library->H5Pisa_class(list, list_class) > 0;
}

hid_t list_class_id(const struct list_class *list_class)
{
    if (list_class->own && *list_class->own > 0)
        return *list_class->own;
    return list_class->copied ? *list_class->copied : -1;
}

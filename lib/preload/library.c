#include "preload/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define PROBE "H5get_libversion" /* which we do not define, so it can only be HDF5's */

#define REMEMBERED_CALLERS 256 /* objects; any further one is looked up at each call */

/* Added to without a lock, since the loader has its own and may call us while it holds it. */
static struct hdf5_library *_Atomic libraries[MAX_LIBRARIES];

/* An object that calls HDF5. It never changes, and its handle is kept, so it stays loaded. */
struct known_caller {
    struct code_object code;
    struct hdf5_library *library;
};

static const struct known_caller *_Atomic known_callers[REMEMBERED_CALLERS];
static PER_THREAD const struct known_caller *latest_caller;
static PER_THREAD struct hdf5_library *latest;

static void load_function(void *function_pointer, void *handle, const char *name)
{
    void *symbol = dlsym(handle, name);

    memcpy(function_pointer, &symbol, sizeof symbol);
}

static struct list_class load_list_class(void *handle, const char *name)
{
    return (struct list_class){.own = dlsym(handle, name), .copied = dlsym(RTLD_DEFAULT, name)};
}

#define LOAD_INSPECTOR_CALL(result, name, ...) load_function(&library->calls.name, handle, #name);
#define LOAD_PRELOAD_CALL(result, name, ...) load_function(&library->name, handle, #name);

static struct hdf5_library *load_library(void *handle, const char *const *replaced_names)
{
    size_t count = 0;
    while (replaced_names[count])
        count++;

    struct hdf5_library *library = calloc(1, sizeof *library + count * sizeof *library->replaced);
    if (!library)
        return NULL;

    for (size_t i = 0; i < count; i++)
        load_function(&library->replaced[i], handle, replaced_names[i]);
    INSPECTOR_CALLS(LOAD_INSPECTOR_CALL)
    PRELOAD_CALLS(LOAD_PRELOAD_CALL)
    library->file_access = load_list_class(handle, "H5P_CLS_FILE_ACCESS_ID_g");
    library->dataset_access = load_list_class(handle, "H5P_CLS_DATASET_ACCESS_ID_g");
    library->default_file_access = load_list_class(handle, "H5P_LST_FILE_ACCESS_ID_g");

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

/* Its handle is kept, so that it is never unloaded under us. */
static struct hdf5_library *library_defining(const void *symbol, const char *const *replaced_names)
{
    Dl_info object;
    if (!symbol || !dladdr(symbol, &object))
        return NULL;

    void *handle = dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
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

/* The HDF5 among what a loaded object was linked against. */
static struct hdf5_library *library_linked_to(const char *path, const char *const *replaced_names)
{
    if (!path || !*path)
        return NULL;

    void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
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

/* For dl_iterate_phdr: stops at the first object that is named like HDF5, and gives its path. */
static int find_by_name(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;

    *(const char **)path = object->dlpi_name;
    return strstr(object->dlpi_name, "libhdf5") != NULL;
}

static void remember(const struct code_object *code, struct hdf5_library *library)
{
    struct known_caller *known = malloc(sizeof *known);
    if (!known)
        return;

    *known = (struct known_caller){.code = *code, .library = library};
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

/* Not inlined, so that a known caller does not pay for its frame. */
__attribute__((noinline)) static void look_up(uintptr_t caller, const char *const *replaced_names)
{
    int callers_errno = errno;

    struct code_object code = {.path = ""};
    bool is_in_object = code_object_find(caller, &code);
    struct hdf5_library *library = library_bound_to(code.path, replaced_names);
    if (library)
        latest = library;
    if (library && is_in_object)
        remember(&code, library);

    /* A tail call hides the caller. The thread's latest library, or else any, is then a guess, and
     * is not remembered. */
    const char *path = NULL;
    if (!latest && dl_iterate_phdr(find_by_name, &path))
        latest = library_linked_to(path, replaced_names);

    (void)dlerror(); /* a symbol that is missing is no error of the program's */
    errno = callers_errno;
}

struct hdf5_library *library_for(const void *caller, const char *const *replaced_names)
{
    if (!latest_caller || !code_object_has(&latest_caller->code, (uintptr_t)caller))
        latest_caller = recall((uintptr_t)caller);

    if (latest_caller)
        latest = latest_caller->library;
    else
        look_up((uintptr_t)caller, replaced_names);
    return latest;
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

int library_attribute_kind(const struct hdf5_library *library)
{
    return library->major == 1 && library->minor == 10 ? ID_ATTRIBUTE_1_10 : ID_ATTRIBUTE;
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

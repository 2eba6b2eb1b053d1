#include "library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LIBRARIES 16
#define REMEMBERED_CALLERS 64
#define PROBE "H5get_libversion" /* which we do not define, so it can only be HDF5's */

/* Added to without a lock, since the loader has its own and may call us while it holds it. */
static struct library *_Atomic libraries[MAX_LIBRARIES];

static PER_THREAD struct {
    const void *caller;
    struct library *library;
} callers[REMEMBERED_CALLERS];
static PER_THREAD struct library *latest;

static int find_code(struct dl_phdr_info *object, size_t size, void *context)
{
    struct library *library = context;
    uintptr_t probe = (uintptr_t)library->H5get_libversion;
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        library->first = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
        library->end = library->first + object->dlpi_phdr[i].p_memsz;
        if (object->dlpi_phdr[i].p_type == PT_LOAD && probe >= library->first &&
            probe < library->end)
            return 1;
    }
    return 0;
}

static void load(void *pointer, void *handle, const char *name)
{
    void *symbol = dlsym(handle, name);
    memcpy(pointer, &symbol, sizeof symbol);
}

static struct library *describe(void *handle)
{
    struct library *library = calloc(1, sizeof *library);
    if (!library)
        return NULL;
    library->handle = handle;
    for (size_t i = 0; i < FUNCTIONS; i++)
        load(&library->real[i], handle, function_names[i]);
#define LOAD_QUERY(result, name, parameters) load(&library->name, handle, #name);
    QUERIES(LOAD_QUERY)
    for (int copied = 0; copied < 2; copied++) {
        library->file_access_class[copied] =
            dlsym(copied ? RTLD_DEFAULT : handle, "H5P_CLS_FILE_ACCESS_ID_g");
        library->dataset_access_class[copied] =
            dlsym(copied ? RTLD_DEFAULT : handle, "H5P_CLS_DATASET_ACCESS_ID_g");
    }
    (void)dlerror(); /* a symbol that this version lacks is no error of the program's */
    dl_iterate_phdr(find_code, library);
    return library;
}

/* The library that defines a symbol. Its handle is kept, so that it is never unloaded under us. */
static struct library *holding(const void *symbol)
{
    Dl_info found;
    void *handle =
        symbol && dladdr(symbol, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    for (size_t i = 0; handle && i < MAX_LIBRARIES; i++) {
        struct library *library = libraries[i], *made = library ? NULL : describe(handle);
        if (made && atomic_compare_exchange_strong(&libraries[i], &library, made))
            return made;
        free(made);
        if (library && library->handle == handle)
            return library;
    }
    return NULL;
}

/* The HDF5 among what an object was linked against. */
static struct library *linked_to(const char *object)
{
    void *handle = object && *object ? dlopen(object, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return handle ? holding(dlsym(handle, PROBE)) : NULL;
}

static int take_name(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    *(const char **)name = object->dlpi_name;
    return strstr(object->dlpi_name, "libhdf5") != NULL;
}

/* With two in one process, the loader binds by symbol version where both have one, else to the
 * global one. */
static bool is_versioned(const struct library *library)
{
    struct link_map *map;
    if (dlinfo(library->handle, RTLD_DI_LINKMAP, &map))
        return false;
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_VERDEF)
            return true;
    return false;
}

struct library *library_for(const void *caller)
{
    size_t place = ((uintptr_t)caller * 0x9e3779b1U >> 16) % REMEMBERED_CALLERS;
    if (callers[place].caller == caller)
        return latest = callers[place].library;
    Dl_info found;
    struct library *global = holding(dlsym(RTLD_NEXT, PROBE)),
                   *own = dladdr(caller, &found) ? linked_to(found.dli_fname) : NULL;
    struct library *library =
        own && (!global || (is_versioned(own) && is_versioned(global))) ? own : global;
    if (library) {
        callers[place].caller = caller;
        callers[place].library = latest = library;
    }
    /* A tail call hides the caller. This is then a guess, and is not remembered. */
    const char *name = NULL;
    if (!latest && dl_iterate_phdr(take_name, &name))
        latest = linked_to(name);
    (void)dlerror();
    return latest;
}

bool library_has_code(const void *address)
{
    const struct library *library;
    for (size_t i = 0; i < MAX_LIBRARIES && (library = libraries[i]); i++)
        if ((uintptr_t)address >= library->first && (uintptr_t)address < library->end)
            return true;
    return false;
}

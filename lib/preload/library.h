/* Finding the HDF5 libraries of the program that we are preloaded into, and their functions.
 * Any thread may call these. A library is never freed or unloaded. */
#ifndef PRELOAD_LIBRARY_H
#define PRELOAD_LIBRARY_H

#include "hdf5/abi.h"
#include "hdf5/versions.h"

#include <stdatomic.h>

#define MAX_LIBRARIES 16

/* Marks a function that stands in for the program's. No other symbol is visible. */
#define EXPORTED __attribute__((visibility("default")))

/* It comes out of the stack of every thread of the program, so keep it small. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

/* The executable or shared library that some code belongs to. */
struct code_object {
    const char *path;     /* "" for the executable; valid while the object is loaded */
    uintptr_t bias;       /* what the loader added to the object's own addresses */
    uintptr_t start, end; /* of the segment that has the code */
};

static inline bool code_object_has(const struct code_object *object, uintptr_t address)
{
    return address >= object->start && address < object->end;
}

/* False for code that is in none, as a just-in-time compiler's. */
bool code_object_find(uintptr_t address, struct code_object *object);

/* The variable that names a property list, a class of them or a kind of error.
 * HDF5 sets whichever of the two is in use. */
struct list_class {
    const hid_t *own;
    const hid_t *copied; /* the copy that an executable may have taken */
};

struct hdf5_library {
    /* Functions that its version lacks are NULL. */
    struct hdf5_calls calls; /* for the inspector and the chunk engine */
    PRELOAD_CALLS(DECLARE_CALL)

    struct list_class file_access;
    struct list_class dataset_access;
    struct list_class default_file_access;
    struct list_class default_transfer;
    struct list_class default_link_access;

    uint64_t number; /* among the process's libraries, and below MAX_LIBRARIES */

    /* All 0 until library_learn_version. The major number is set last. */
    atomic_uint major, minor, release;

    /* private */
    atomic_bool links_may_have_communicator;
    void *handle;
    struct code_object code;

    /* Its own versions of the functions that we stand in for, in the order of their names. Where
     * h5boost is preloaded after us, they are h5boost's. */
    void (*replaced[])(void);
};

/* Unless NULL, the hdf5_calls.explain of each. A constructor may set it. */
extern void (*library_explain)(const char *what);

/* The library that the code at `caller` would have called without us, or NULL. errno is kept.
 * `replaced_names` ends with NULL, and must be the same in every call. */
struct hdf5_library *library_for(const void *caller, const char *const *replaced_names);

/* The same, but where a tail call hides the caller it does not guess among several libraries: it
 * gives the one that knows the id, and NULL if more than one does. */
struct hdf5_library *library_for_id(const void *caller, hid_t id,
                                    const char *const *replaced_names);

/* Whether that caller is known always to have the same library. */
bool library_follows_from(const void *caller);

/* Whether the process has a shared object that is named like HDF5. It opens none. */
bool library_is_loaded(void);

/* Whether that code is part of a library that has been found. */
bool library_has_code(const void *address);

/* Asking starts HDF5 and erases its error stack, so do it only after a call has succeeded. */
void library_learn_version(struct hdf5_library *library);

static inline struct hdf5_version library_version(const struct hdf5_library *library)
{
    uint16_t major = (uint16_t)library->major;

    return (struct hdf5_version){major, (uint16_t)library->minor, (uint16_t)library->release};
}

static inline bool library_is_parallel(const struct hdf5_library *library)
{
    return library->H5Pset_fapl_mpio != NULL;
}

/* The numbers of an object's file and its address. */
bool library_object_info(const struct hdf5_library *library, hid_t id,
                         struct abi_object_info *info);

/* The id of its default driver, sec2; or a negative one. */
hid_t library_local_driver(const struct hdf5_library *library);

/* The kind of an attribute's id. */
int library_attribute_kind(const struct hdf5_library *library);

/* Whether an id is a property list of that class. Unlike HDF5's own test, it never fails. */
bool library_is_list_of(const struct hdf5_library *library, hid_t list, hid_t list_class);

/* Makes a key of a number that only this library gives a meaning, such as an id. */
static inline uint64_t library_key(const struct hdf5_library *library, uint64_t number)
{
    enum { UNUSED_BITS_SHIFT = 48 }; /* of ids and of the numbers of files */

    return number + (library->number << UNUSED_BITS_SHIFT);
}

/* That of any such variable, by its name. */
hid_t library_named_id(const struct hdf5_library *library, const char *name);

/* The id of the class once HDF5 has started, or a negative one. */
hid_t list_class_id(const struct list_class *list_class);

#endif

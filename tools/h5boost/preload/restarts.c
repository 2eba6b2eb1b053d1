/* However HDF5 ends, it closes its property lists. One of them is ours, and has a callback. */
#include "restarts.h"

#include "passing.h"

struct watch {
    atomic_bool has_list;
    atomic_uint ends;
};

static struct watch watches[MAX_LIBRARIES];

/* It takes no lock, since a signal's handler may call exit. */
static herr_t note_end(const char *name, size_t bytes, void *value)
{
    uint64_t number;
    (void)name, (void)bytes;
    memcpy(&number, value, sizeof number);

    watches[number].ends++;
    watches[number].has_list = false;
    passing_forget();
    return 0;
}

bool restarts_watch(const struct hdf5_library *library)
{
    struct watch *watch = &watches[library->number];
    if (watch->has_list)
        return true;

    hid_t list = library->H5Pcopy(list_class_id(&library->default_transfer));
    if (list <= 0)
        return false;

    uint64_t number = library->number;
    if (library->H5Pinsert2(list, "h5boost", sizeof number, &number, NULL, NULL, NULL, NULL, NULL,
                            note_end) < 0) {
        (void)library->calls.H5Pclose(list);
        return false;
    }

    watch->has_list = true;
    return true;
}

unsigned restarts_count(const struct hdf5_library *library)
{
    return watches[library->number].ends;
}

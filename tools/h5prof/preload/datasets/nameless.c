#include "h5prof/preload/datasets/datasets.h"

#include "base/map.h"
#include "h5prof/preload/record/record.h"

/* Its keys are the groups' ids. One that outlives its group costs only a look-up afterwards. */
static struct map groups;

bool path_is_known(const struct hdf5_library *library, hid_t place, const char *name)
{
    if (!name)
        return false;
    if (*name == '/' || id_kind(place) == ID_FILE)
        return true;
    if (id_kind(place) != ID_GROUP || !recorder_lock())
        return false;

    bool is_nameless = map_get(&groups, library_key(library, (uint64_t)place));
    recorder_unlock();
    return !is_nameless;
}

void nameless_group_add(const struct hdf5_library *library, hid_t group)
{
    if (!recorder_lock())
        return;

    uint64_t *is_nameless = map_at(&groups, library_key(library, (uint64_t)group));
    if (is_nameless)
        *is_nameless = true;
    recorder_unlock();
}

void nameless_group_remove(const struct hdf5_library *library, hid_t group)
{
    if (!recorder_lock())
        return;

    map_remove(&groups, library_key(library, (uint64_t)group));
    recorder_unlock();
}

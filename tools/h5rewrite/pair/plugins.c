#include "h5rewrite/pair/pair.h"

#include "base/map.h"
#include "dataset/input.h"
#include "dataset/plugin_guard.h"
#include "hdf5/h5.h"

static struct map stand_ins; /* with each one's number as both key and value */

static size_t refuse_to_run(unsigned flags, size_t parameter_count, const unsigned parameters[],
                            size_t bytes, size_t *capacity, void **buffer)
{
    (void)flags, (void)parameter_count, (void)parameters, (void)bytes, (void)capacity, (void)buffer;
    return 0;
}

static int register_stand_in(int id)
{
    const H5Z_class2_t filter = {
        .version = H5Z_CLASS_T_VERS,
        .id = id,
        .encoder_present = true,
        .decoder_present = true,
        .filter = refuse_to_run,
    };

    return H5Zregister(&filter) < 0 ? h5_fail("cannot register filter %d", id) : 0;
}

int plugins_add_stand_ins(const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++) {
        int id = filters->items[i].id;
        if (id < FIRST_PLUGIN_FILTER || map_get(&stand_ins, (uint64_t)id) != 0)
            continue;

        /* A dataset's creation list brings the filter's own name. */
        uint64_t *value = map_at(&stand_ins, (uint64_t)id);
        if (!value || register_stand_in(id))
            return -1;
        *value = (uint64_t)id;
    }
    return 0;
}

int plugins_remove_stand_ins(void)
{
    if (stand_ins.count == 0)
        return 0;

    for (size_t i = 0; i < stand_ins.capacity; i++) {
        int id = (int)stand_ins.cells[i].value;
        if (id != 0 && H5Zunregister(id) < 0)
            return h5_fail("cannot unregister filter %d", id);
    }

    map_free(&stand_ins);
    return plugins_restore_guards();
}

int refuse_missing_plugin(const struct filters *filters, const char *purpose)
{
    const struct filter *missing = input_missing_filter(filters);
    if (!missing)
        return 0;

    return fail("%s needs the plugin for %s (filter %d); %s", purpose, filter_name(missing).text,
                missing->id, filter_plugin_advice(missing->id));
}

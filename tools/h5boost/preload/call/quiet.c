#include "h5boost/preload/call/call.h"

static PER_THREAD hid_t kept_errors;

/* HDF5 refuses to give a handler by the other version's function. */
static herr_t get_handler(const struct hdf5_library *library, struct quiet *quiet)
{
    if (quiet->is_version_2)
        return library->H5Eget_auto2(ABI_DEFAULT_STACK, &quiet->handler, &quiet->data);
    return library->H5Eget_auto1(&quiet->handler, &quiet->data);
}

static herr_t set_handler(const struct hdf5_library *library, const struct quiet *quiet,
                          abi_error_handler handler)
{
    if (!quiet->handler)
        return 0;
    if (quiet->is_version_2)
        return library->H5Eset_auto2(ABI_DEFAULT_STACK, handler, quiet->data);
    return library->H5Eset_auto1(handler, quiet->data);
}

int quiet_begin(const struct hdf5_library *library, struct quiet *quiet)
{
    if (library->H5Eauto_is_v2(ABI_DEFAULT_STACK, &quiet->is_version_2) < 0)
        return -1;
    if (get_handler(library, quiet) < 0)
        return -1;
    return set_handler(library, quiet, NULL) < 0 ? -1 : 0;
}

void quiet_keep_errors(const struct hdf5_library *library)
{
    if (kept_errors <= 0 && library->H5Eget_num(ABI_DEFAULT_STACK) > 0)
        kept_errors = library->H5Eget_current_stack();
}

bool quiet_end(const struct hdf5_library *library, const struct quiet *quiet)
{
    hid_t errors = kept_errors;
    kept_errors = 0;
    (void)library->H5Eclear2(ABI_DEFAULT_STACK);
    (void)set_handler(library, quiet, quiet->handler);
    if (errors <= 0)
        return false;

    (void)library->H5Eset_current_stack(errors);
    if (quiet->handler && quiet->is_version_2)
        (void)((herr_t(*)(hid_t, void *))quiet->handler)(ABI_DEFAULT_STACK, quiet->data);
    else if (quiet->handler)
        (void)((herr_t(*)(void *))quiet->handler)(quiet->data);
    return true;
}

#include "h5boost/preload/call/call.h"

static PER_THREAD struct {
    const struct hdf5_library *library;
    bool minds_driver;
    hid_t kept_errors;
} current;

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
    current.library = library;
    if (library->H5Eauto_is_v2(ABI_DEFAULT_STACK, &quiet->is_version_2) < 0)
        return -1;
    if (get_handler(library, quiet) < 0)
        return -1;
    return set_handler(library, quiet, NULL) < 0 ? -1 : 0;
}

static herr_t note_harm(unsigned depth, const struct abi_error *error, void *does_harm)
{
    (void)depth;
    if (error->description &&
        (error_means_lost_chunk(error->description) ||
         (current.minds_driver && error_means_failed_driver(error->description))))
        *(bool *)does_harm = true;
    return 0;
}

void quiet_weigh_failure(const char *what)
{
    const struct hdf5_library *library = current.library;
    bool does_harm = false;
    (void)what;

    if (library && !quiet_has_kept_errors() &&
        library->calls.H5Ewalk2(ABI_DEFAULT_STACK, ABI_WALK_UPWARD, note_harm, &does_harm) >= 0 &&
        does_harm)
        current.kept_errors = library->H5Eget_current_stack();
}

__attribute__((constructor)) static void weigh_failures(void)
{
    library_explain = quiet_weigh_failure;
}

void quiet_mind_driver(void)
{
    current.minds_driver = true;
}

bool quiet_has_kept_errors(void)
{
    return current.kept_errors > 0;
}

void quiet_keep_errors(void)
{
    if (!quiet_has_kept_errors())
        current.kept_errors = current.library->H5Eget_current_stack();
}

hid_t quiet_take_errors(void)
{
    hid_t errors = quiet_has_kept_errors() ? current.kept_errors : 0;

    current.kept_errors = 0;
    return errors;
}

void quiet_give_errors(hid_t errors)
{
    if (!quiet_has_kept_errors())
        current.kept_errors = errors;
    else if (errors > 0)
        (void)current.library->H5Eclose_stack(errors);
}

bool quiet_end(const struct hdf5_library *library, const struct quiet *quiet)
{
    hid_t errors = quiet_take_errors();
    current.minds_driver = false;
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

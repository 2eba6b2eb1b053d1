/* h5prof's --cache, --slots and --w0, applied to every file and to datasets that bring their own
 * cache. */
#include "call.h"

/* The list of a call that failed, which could not be closed then without erasing the error stack.
 */
static PER_THREAD struct {
    struct library *library;
    hid_t list;
} leftover;

/* HDF5 sets whichever of the two variables is in use. */
static hid_t class_in(const hid_t *const variables[2])
{
    return variables[0] && *variables[0] > 0 ? *variables[0] : variables[1] ? *variables[1] : -1;
}

static hid_t copy_of(const struct library *library, hid_t list, hid_t class)
{
    bool fits = id_kind(list) > ID_LAST_OBJECT && library->H5Iis_valid(list) > 0 &&
                library->H5Pisa_class(list, class) > 0;
    return fits ? library->H5Pcopy(list) : -1;
}

void override_cache(struct call *call, struct arguments *arguments)
{
    const struct settings *given = recorder_settings();
    struct library *library = call->library;
    bool file = call->role == ROLE_FILE;
    size_t slots = SIZE_MAX, bytes = SIZE_MAX; /* for a dataset, these mean: as the file has it */
    double w0 = -1;
    if ((given->cache_bytes < 0 && given->slots < 0 && given->w0_millionths < 0) ||
        library->H5open() < 0)
        return;
    if (leftover.library && leftover.library->H5Iis_valid(leftover.list) > 0)
        (void)leftover.library->H5Pclose(leftover.list);
    leftover.library = NULL;
    hid_t class = class_in(file ? library->file_access_class : library->dataset_access_class);
    if (class > 0)
        call->own_list = file && !*arguments->list ? library->H5Pcreate(class)
                                                   : copy_of(library, *arguments->list, class);
    if (call->own_list <= 0 ||
        (file ? library->H5Pget_cache(call->own_list, NULL, &slots, &bytes, &w0)
              : library->H5Pget_chunk_cache(call->own_list, &slots, &bytes, &w0)) < 0)
        return;
    /* An unset list reads back as the library's defaults, which must not replace the file's
     * settings. */
    size_t usual_slots, usual_bytes;
    double usual_w0;
    hid_t usual = file ? -1 : library->H5Pcreate(class);
    if (usual > 0 &&
        library->H5Pget_chunk_cache(usual, &usual_slots, &usual_bytes, &usual_w0) >= 0) {
        slots = slots == usual_slots ? SIZE_MAX : slots;
        bytes = bytes == usual_bytes ? SIZE_MAX : bytes;
        w0 = w0 == usual_w0 ? -1 : w0;
    }
    if (usual > 0)
        (void)library->H5Pclose(usual);
    slots = given->slots < 0 ? slots : (size_t)given->slots;
    bytes = given->cache_bytes < 0 ? bytes : (size_t)given->cache_bytes;
    w0 = given->w0_millionths < 0 ? w0 : (double)given->w0_millionths / MILLION;
    if ((file ? library->H5Pset_cache(call->own_list, 0, slots, bytes, w0)
              : library->H5Pset_chunk_cache(call->own_list, slots, bytes, w0)) >= 0)
        *arguments->list = call->own_list;
}

void override_forget(void)
{
    leftover.library = NULL;
}

void override_end(struct call *call, bool succeeded)
{
    if (call->own_list <= 0)
        return;
    if (succeeded) {
        (void)call->library->H5Pclose(call->own_list);
    } else {
        leftover.library = call->library;
        leftover.list = call->own_list;
    }
}

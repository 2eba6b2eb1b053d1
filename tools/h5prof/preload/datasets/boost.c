#include "h5prof/preload/datasets/datasets.h"

#include "access/boost_rules.h"

#include <dlfcn.h>

static struct boosted_read *(*latest_read)(void);

__attribute__((constructor)) static void find_boost(void)
{
    void *symbol = dlsym(RTLD_NEXT, BOOSTED_READ_FUNCTION);

    memcpy(&latest_read, &symbol, sizeof symbol);
    (void)dlerror(); /* its absence is no error of the program's */
}

bool boost_is_loaded(void)
{
    return latest_read != NULL;
}

/* In a parallel library, any other driver may be MPI's. */
bool boost_could_help(const struct hdf5_library *library, const struct open_file *file)
{
    if (!file || boost_is_loaded())
        return false;

    struct boost_file way = {.has_mpi = library_is_parallel(library) && !file->has_default_driver,
                             .is_swmr = file->access.is_swmr,
                             .is_writable = file->access.is_writable,
                             .has_local_driver = file->has_default_driver,
                             .has_page_buffer = file->access.has_page_buffer};
    return boost_file_obstacle(way) == OBSTACLE_NONE;
}

void boost_note_read(struct call *call)
{
    struct boosted_read *read = latest_read ? latest_read() : NULL;
    if (!read)
        return;

    call->boosted = *read;
    call->time.filters_ns += read->decoding_ns;
    *read = (struct boosted_read){0};
}

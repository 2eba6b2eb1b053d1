#include "h5prof/preload/datasets/datasets.h"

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

void boost_note_read(struct call *call)
{
    struct boosted_read *read = latest_read ? latest_read() : NULL;
    if (!read)
        return;

    call->boosted = *read;
    call->time.filters_ns += read->decoding_ns;
    *read = (struct boosted_read){0};
}

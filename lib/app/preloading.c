#include "app/preloading.h"

#include "base/system.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The build tree and an installation both have them there, from the executable. */
#define LIBRARY_FOLDER "../lib/h5gauge"

int preloading_set(const char *name, const char *value)
{
    int result = value ? setenv(name, value, 1) : unsetenv(name);

    return result ? fail_errno("cannot set %s", name) : 0;
}

static int add_to_variable(const char *name, const char *item, enum preload_place place)
{
    const char *rest = getenv(name);
    if (!rest || !*rest)
        return preloading_set(name, item);

    return preloading_set(name, place == PRELOAD_FIRST ? text_join(item, ":", rest)
                                                       : text_join(rest, ":", item));
}

int preloading_add(const char *library, enum preload_place place)
{
    const char *own_folder = system_own_folder();
    if (!own_folder)
        return -1;

    const char *folder = text_format("%s/" LIBRARY_FOLDER, own_folder);
    const char *path = text_format("%s/%s", folder, library);
    if (access(path, R_OK))
        return fail_errno("cannot find '%s'", path);
    if (strchr(path, ':'))
        return fail("the loader cannot preload from '%s', which has a colon; install h5gauge "
                    "elsewhere",
                    folder);
    if (!strchr(path, ' '))
        return add_to_variable("LD_PRELOAD", path, place);

    /* LD_PRELOAD is split at spaces too, but the search path is not. */
    if (add_to_variable("LD_LIBRARY_PATH", folder, PRELOAD_FIRST))
        return -1;
    return add_to_variable("LD_PRELOAD", library, place);
}

#include "environment.h"

#include "access/record.h"
#include "base/system.h"
#include "variables.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The build tree and an installation both have it there, from the executable. */
#define LIBRARY_FOLDER "../lib/h5gauge"
#define LIBRARY "libh5prof.so"

/* NULL unsets it. */
static int set_variable(const char *name, const char *value)
{
    int result = value ? setenv(name, value, 1) : unsetenv(name);

    return result ? fail_errno("cannot set %s", name) : 0;
}

static int prepend_to_variable(const char *name, const char *item)
{
    const char *rest = getenv(name);

    return set_variable(name, rest && *rest ? text_join(item, ":", rest) : item);
}

static int preload_profiler(void)
{
    const char *own_folder = system_own_folder();
    if (!own_folder)
        return -1;

    const char *folder = text_format("%s/" LIBRARY_FOLDER, own_folder);
    const char *path = text_format("%s/" LIBRARY, folder);
    if (access(path, R_OK))
        return fail_errno("cannot find '%s'", path);
    if (strchr(path, ':'))
        return fail("the loader cannot preload from '%s', which has a colon; install h5gauge "
                    "elsewhere",
                    folder);
    if (!strchr(path, ' '))
        return prepend_to_variable("LD_PRELOAD", path);

    /* LD_PRELOAD is split at spaces too, but the search path is not. */
    if (prepend_to_variable("LD_LIBRARY_PATH", folder))
        return -1;
    return prepend_to_variable("LD_PRELOAD", LIBRARY);
}

static const char *count_text(uint64_t count)
{
    return count == UNKNOWN ? NULL : text_format("%zu", count);
}

static int instruct_profiler(const struct h5prof_options *options, const char *folder)
{
    bool verbose = options->shared->verbosity == VERBOSE;
    uint64_t w0_millionths = isnan(options->w0) ? UNKNOWN : (uint64_t)round(options->w0 * MILLION);
    const struct storage_profile *storage = &options->storage.profile;

    const struct {
        const char *name;
        const char *value;
    } variables[] = {
        {ENV_FOLDER, folder},
        {ENV_TRACE, options->trace ? "1" : NULL},
        {ENV_TIMELINE, options->timeline ? "1" : NULL},
        {ENV_VERBOSE, verbose ? count_text((uint64_t)getpid()) : NULL},
        {ENV_CACHE, count_text(options->cache_bytes)},
        {ENV_SLOTS, count_text(options->slots)},
        {ENV_W0, count_text(w0_millionths)},
        {ENV_LATENCY, count_text((uint64_t)round(storage->latency_s * NS_PER_S))},
        {ENV_BANDWIDTH, count_text((uint64_t)storage->bytes_per_s)},
    };

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (set_variable(variables[i].name, variables[i].value))
            return -1;
    return 0;
}

int environment_prepare(const struct h5prof_options *options, const char *folder)
{
    ARENA_SCOPE;

    /* The command may change its directory. */
    char absolute[PATH_MAX];
    if (!realpath(folder, absolute))
        return fail_errno("cannot use '%s'", folder);

    if (preload_profiler() || instruct_profiler(options, absolute))
        return -1;

    /* A text that could not be made would have gone in empty. */
    return error_status() ? -1 : 0;
}

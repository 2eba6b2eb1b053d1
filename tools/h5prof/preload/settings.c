#include "settings.h"

#include "../variables.h"
#include "access/record.h"

#include <stdlib.h>
#include <string.h>

static int64_t number_from(const char *variable)
{
    const char *text = getenv(variable);

    return text ? strtoll(text, NULL, 10) : -1;
}

void settings_from_environment(struct settings *settings)
{
    const char *folder = getenv(ENV_FOLDER);
    settings->recording = folder && strlen(folder) < sizeof settings->folder;
    if (settings->recording)
        memcpy(settings->folder, folder, strlen(folder) + 1);

    settings->trace = getenv(ENV_TRACE) != NULL;
    settings->timeline = getenv(ENV_TIMELINE) != NULL;
    settings->h5prof_pid = number_from(ENV_VERBOSE);
    settings->verbose = settings->h5prof_pid >= 0;

    settings->cache_bytes = number_from(ENV_CACHE);
    settings->slots = number_from(ENV_SLOTS);
    settings->w0 = (double)number_from(ENV_W0) / MILLION;

    settings->storage.latency_s = (double)number_from(ENV_LATENCY) / NS_PER_S;
    settings->storage.bytes_per_s = (double)number_from(ENV_BANDWIDTH);
}

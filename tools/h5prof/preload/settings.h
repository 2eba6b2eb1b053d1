/* What h5prof has asked of this process. */
#ifndef H5PROF_PRELOAD_SETTINGS_H
#define H5PROF_PRELOAD_SETTINGS_H

#include "access/storage.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define LEDGER_NAME_BYTES 64 /* what a path needs after the folder */

struct settings {
    bool recording;
    bool trace;
    bool timeline;
    bool verbose;
    int64_t h5prof_pid; /* if verbose */

    /* Each is negative unless it was given. */
    int64_t cache_bytes;
    int64_t slots;
    double w0;
    struct storage_profile storage;

    char folder[PATH_MAX - LEDGER_NAME_BYTES];
};

void settings_from_environment(struct settings *settings);

#endif
